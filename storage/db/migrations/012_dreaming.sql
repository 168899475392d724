-- What a dream offers to its persona to keep or to drop.
CREATE TABLE dream_candidates (
    id INTEGER PRIMARY KEY,
    persona_id INTEGER NOT NULL REFERENCES personas,
    dream_id INTEGER NOT NULL REFERENCES dreams,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    source TEXT NOT NULL,
    change TEXT NOT NULL,  -- JSON: what keeping it does
    state TEXT NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'kept', 'dropped')),
    settled_at TEXT,
    write_id INTEGER       -- the memory write that keeps it
);
CREATE INDEX candidates_by_persona ON dream_candidates (persona_id, state);
CREATE TRIGGER keeping_given_up AFTER UPDATE OF problem ON memory_writes BEGIN
    UPDATE dream_candidates SET state = 'open', settled_at = NULL WHERE write_id = new.id;
END;
