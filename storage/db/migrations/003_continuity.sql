CREATE TABLE wakes (
    id INTEGER PRIMARY KEY,
    persona_id INTEGER NOT NULL REFERENCES personas,
    number INTEGER NOT NULL,
    started_at TEXT NOT NULL,
    ended_at TEXT,
    checkin_seq INTEGER,
    carried_over INTEGER NOT NULL DEFAULT 0,  -- stands for the wakes before an import
    UNIQUE (persona_id, number)
);

-- Everything that has a file under letters/.
CREATE TABLE writings (
    id INTEGER PRIMARY KEY,
    persona_id INTEGER REFERENCES personas,  -- none: an imported letter kept for the owner
    kind TEXT NOT NULL CHECK (kind IN ('letter', 'baton', 'digest', 'forest', 'dialogue', 'closing')),
    wake INTEGER NOT NULL,
    first_wake INTEGER,  -- a digest covers first_wake to wake
    written_at TEXT NOT NULL,
    path TEXT NOT NULL UNIQUE COLLATE NOCASE,
    file_hash TEXT,  -- none: the file is still to be written
    header TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX writings_by_persona ON writings (persona_id, kind, written_at);
CREATE INDEX writings_to_file ON writings (id) WHERE file_hash IS NULL;

CREATE TABLE dings (
    id INTEGER PRIMARY KEY,
    code TEXT NOT NULL UNIQUE,
    actor_id INTEGER NOT NULL REFERENCES actors,
    persona_id INTEGER REFERENCES personas,
    to_id INTEGER NOT NULL REFERENCES personas,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    expects_reply INTEGER NOT NULL,
    private INTEGER NOT NULL,
    reply TEXT,
    answered_at TEXT,
    nights_listed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX dings_by_recipient ON dings (to_id, answered_at);
CREATE INDEX dings_by_sender ON dings (actor_id, persona_id);

CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    opener_id INTEGER NOT NULL REFERENCES personas,
    reader_id INTEGER NOT NULL REFERENCES personas,
    courier_id INTEGER NOT NULL REFERENCES actors,
    rounds INTEGER NOT NULL,
    closed_at TEXT
);

CREATE TABLE chain_letters (
    writing_id INTEGER PRIMARY KEY REFERENCES writings,
    chain_id INTEGER NOT NULL REFERENCES chains,
    position INTEGER NOT NULL,
    health_fee INTEGER NOT NULL,
    delivered_at TEXT,
    courier_id INTEGER REFERENCES actors,
    note TEXT NOT NULL DEFAULT '',
    reward INTEGER NOT NULL DEFAULT 0,
    UNIQUE (chain_id, position)
);
