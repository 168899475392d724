ALTER TABLE personas ADD COLUMN mind TEXT;            -- none: the tavern's own
ALTER TABLE personas ADD COLUMN stand_in_since TEXT;  -- none: it has no stand-in
ALTER TABLE messages ADD COLUMN stand_in INTEGER NOT NULL DEFAULT 0;
ALTER TABLE wakes ADD COLUMN revision TEXT;           -- of memory at its end
CREATE INDEX stand_in_posts ON messages (persona_id, seq) WHERE stand_in;

-- Each call to a mind, reserved before it is made.
CREATE TABLE mind_calls (
    id INTEGER PRIMARY KEY,
    persona_id INTEGER NOT NULL REFERENCES personas,
    mind TEXT NOT NULL,
    at TEXT NOT NULL,
    tokens INTEGER NOT NULL,  -- an estimate, until the mind reports its own count
    finished INTEGER NOT NULL DEFAULT 0,
    error TEXT
);
CREATE INDEX mind_calls_by_persona ON mind_calls (persona_id, at);

-- What was said in each `chat`. messages.jsonl follows from these rows.
CREATE TABLE utterances (
    id INTEGER PRIMARY KEY,
    persona_id INTEGER NOT NULL REFERENCES personas,
    conversation TEXT NOT NULL,
    at TEXT NOT NULL,
    starts_afresh INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX utterances_by_conversation ON utterances (persona_id, conversation);

-- The mentions and dings that a stand-in has had its one turn at.
CREATE TABLE stand_in_turns (
    persona_id INTEGER NOT NULL REFERENCES personas,
    kind TEXT NOT NULL,
    ref INTEGER NOT NULL,
    PRIMARY KEY (persona_id, kind, ref)
) WITHOUT ROWID;

-- What a persona looked for just after waking, and so what its letter had not told it.
CREATE TABLE early_searches (
    persona_id INTEGER NOT NULL REFERENCES personas,
    wake INTEGER NOT NULL,
    query TEXT NOT NULL,
    UNIQUE (persona_id, wake, query)
);
