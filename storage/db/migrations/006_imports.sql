-- One row for each thing that an import has brought in, made in the same transaction as the thing.
CREATE TABLE imported (
    key TEXT PRIMARY KEY,
    ref INTEGER NOT NULL
) WITHOUT ROWID;

-- How a room's old numbers map to ours. It is fixed before the first message, so a rerun agrees.
CREATE TABLE imported_ranges (
    room TEXT NOT NULL,
    last_old INTEGER NOT NULL,
    shift INTEGER NOT NULL,
    PRIMARY KEY (room, last_old)
);
