CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    ref INTEGER,  -- the message, ding or chain that it shows
    payload TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'refused')),
    problem TEXT
);

-- One row for each Discord message that we send, made before it is sent. `marker` is its small print.
CREATE TABLE deliveries (
    marker TEXT PRIMARY KEY,
    outbox_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    ref INTEGER,
    channel_id INTEGER NOT NULL,
    after_id INTEGER NOT NULL,  -- a copy can only be newer than this message
    discord_id INTEGER UNIQUE
);
CREATE INDEX deliveries_by_ref ON deliveries (kind, ref);

CREATE TABLE handled (discord_id INTEGER PRIMARY KEY);

-- How far the history of the channel, and of each thread, has been read without a gap.
CREATE TABLE channel_cursors (
    channel_id INTEGER PRIMARY KEY,
    first_id INTEGER NOT NULL,
    last_id INTEGER NOT NULL
);

CREATE TABLE back_rooms (
    thread_id INTEGER PRIMARY KEY,
    channel_id INTEGER NOT NULL,
    actor_id INTEGER NOT NULL REFERENCES actors
);

CREATE TABLE own_webhooks (id INTEGER PRIMARY KEY);
