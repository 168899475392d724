CREATE TABLE dreams (
    id INTEGER PRIMARY KEY,
    persona_id INTEGER NOT NULL REFERENCES personas,
    number INTEGER NOT NULL,
    night TEXT NOT NULL,  -- a local date
    day TEXT NOT NULL,    -- the local date that it ran on, which is later for a missed night
    at TEXT NOT NULL,
    status TEXT NOT NULL
        CHECK (status IN ('dreamed', 'held', 'failed', 'rejected', 'rolled_back', 'expired')),
    dreamer TEXT NOT NULL,
    reported INTEGER NOT NULL DEFAULT 0,
    reflected INTEGER NOT NULL DEFAULT 0,
    lines INTEGER NOT NULL,  -- in all of memory afterwards, for the chart
    write_id INTEGER,
    status_before TEXT NOT NULL DEFAULT 'failed',
    summary TEXT NOT NULL,
    record TEXT NOT NULL,
    plan TEXT NOT NULL,
    steps TEXT NOT NULL,
    diff TEXT NOT NULL
);
CREATE INDEX dreams_by_persona ON dreams (persona_id, status);
CREATE TRIGGER dream_write_given_up AFTER UPDATE OF problem ON memory_writes BEGIN
    UPDATE dreams SET status = status_before WHERE write_id = new.id;
    DELETE FROM memory_writes WHERE id = new.id AND kind = 'swap';
END;

-- How far a dream read each source. It counts only once the dream is applied or turned down.
CREATE TABLE dream_progress (
    dream_id INTEGER NOT NULL REFERENCES dreams,
    source TEXT NOT NULL,
    marker TEXT NOT NULL,
    PRIMARY KEY (dream_id, source)
) WITHOUT ROWID;

-- The days on which a preference was met, for its promotion.
CREATE TABLE dream_occasions (
    dream_id INTEGER NOT NULL REFERENCES dreams,
    entry TEXT NOT NULL,
    day TEXT NOT NULL,
    PRIMARY KEY (dream_id, entry, day)
) WITHOUT ROWID;

-- What `dream begin` handed to an agent.
CREATE TABLE dream_offers (
    persona_id INTEGER PRIMARY KEY REFERENCES personas,
    at TEXT NOT NULL,
    offer TEXT NOT NULL
);

CREATE TABLE nights (
    day TEXT NOT NULL,
    scheduled INTEGER NOT NULL,
    PRIMARY KEY (day, scheduled)
);
