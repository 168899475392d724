-- A brief that was too long for its door, as it was cut into parts. Composing it again would move the cuts.
CREATE TABLE brief_parts (
    persona_id INTEGER NOT NULL REFERENCES personas,
    reader TEXT NOT NULL,       -- a window's name, or else a door's
    number INTEGER NOT NULL,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    ending TEXT NOT NULL,       -- how to get the next part
    marks TEXT NOT NULL,        -- JSON: the news that it shows
    by_hook INTEGER NOT NULL,   -- the window's hooks bring it unasked
    sent_by INTEGER,            -- the process that has sent it
    PRIMARY KEY (persona_id, reader, number)
);
ALTER TABLE windows ADD COLUMN briefed_at TEXT;  -- when a hook last gave it the brief

CREATE INDEX messages_by_persona ON messages (persona_id, seq) WHERE persona_id IS NOT NULL;
