-- Where a text sorts, if that is not at `written_at`: the clock was ahead for an earlier one.
ALTER TABLE writings ADD COLUMN sort_at TEXT;
CREATE INDEX writings_in_order ON writings (persona_id, kind, coalesce(sort_at, written_at));

-- What an operation of several transactions has done so far, each step stored along with its effect.
CREATE TABLE request_steps (
    request TEXT NOT NULL,
    name TEXT NOT NULL,
    at TEXT NOT NULL,
    value TEXT NOT NULL,
    write_id INTEGER,  -- the memory write that the step stands or falls with
    PRIMARY KEY (request, name)
);
CREATE TRIGGER step_given_up AFTER UPDATE OF problem ON memory_writes BEGIN
    DELETE FROM request_steps WHERE write_id = new.id;
END;

-- What the bot had to leave undone in order to go on, for `doctor`.
CREATE TABLE set_aside (
    subject TEXT PRIMARY KEY,
    at TEXT NOT NULL,
    text TEXT NOT NULL
);
