-- A ding may be for a person, who has no persona. SQLite can drop a NOT NULL only by making the table anew.
CREATE TABLE new_dings (
    id INTEGER PRIMARY KEY,
    code TEXT NOT NULL UNIQUE,
    actor_id INTEGER NOT NULL REFERENCES actors,
    persona_id INTEGER REFERENCES personas,
    to_id INTEGER REFERENCES personas,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    expects_reply INTEGER NOT NULL,
    private INTEGER NOT NULL,
    reply TEXT,
    answered_at TEXT,
    nights_listed INTEGER NOT NULL DEFAULT 0,
    to_person_id INTEGER REFERENCES actors,
    due_at TEXT,  -- the time that a timed ding was set for
    CHECK ((to_id IS NULL) != (to_person_id IS NULL))
);
INSERT INTO new_dings SELECT *, NULL, NULL FROM dings;
DROP TABLE dings;
ALTER TABLE new_dings RENAME TO dings;
CREATE INDEX dings_by_recipient ON dings (to_id, answered_at);
CREATE INDEX dings_by_sender ON dings (actor_id, persona_id);
CREATE TRIGGER ding_added AFTER INSERT ON dings BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('ding', new.id);
END;
CREATE TRIGGER ding_changed AFTER UPDATE OF reply, actor_id, persona_id, to_id, to_person_id ON dings BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('ding', new.id);
END;

-- The dings that are to be left later.
CREATE TABLE timed_dings (
    id INTEGER PRIMARY KEY,
    code TEXT NOT NULL UNIQUE,
    actor_id INTEGER NOT NULL REFERENCES actors,
    persona_id INTEGER REFERENCES personas,
    to_actor_id INTEGER NOT NULL REFERENCES actors,
    to_persona_id INTEGER REFERENCES personas,
    text TEXT NOT NULL,
    expects_reply INTEGER NOT NULL,
    private INTEGER NOT NULL,
    due_at TEXT NOT NULL,  -- the first time that is not delivered yet
    cron TEXT              -- none: only once
);

-- When each reader last ran `today`.
CREATE TABLE last_looks (
    actor_id INTEGER NOT NULL,
    persona_id INTEGER NOT NULL,  -- 0: the actor itself
    at TEXT NOT NULL,
    PRIMARY KEY (actor_id, persona_id)
) WITHOUT ROWID;

ALTER TABLE personas ADD COLUMN merged_into INTEGER REFERENCES personas;

-- The files and folders that have still to follow a renamed or merged persona.
CREATE TABLE moves (
    id INTEGER PRIMARY KEY,
    root TEXT NOT NULL CHECK (root IN ('home', 'letters')),
    source TEXT NOT NULL,
    target TEXT NOT NULL
);

CREATE TRIGGER todo_added AFTER INSERT ON todos BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('todo', new.id);
END;
CREATE TRIGGER todo_changed AFTER UPDATE ON todos BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('todo', new.id);
END;
REPLACE INTO search_queue (origin, ref) SELECT 'todo', id FROM todos;
CREATE INDEX private_documents ON search_documents (reader) WHERE reader != 0;

-- Accented letters and Korean have new terms, so what holds any is indexed again.
CREATE TEMP TABLE outdated AS SELECT id, origin, ref, signature FROM search_documents WHERE text GLOB
    '*[' || char(0xC0, 45, 0x3FF, 0x1100, 45, 0x11FF, 0x1E00, 45, 0x1FFF, 0x3130, 45, 0x318F, 0xAC00, 45, 0xD7A3) || ']*';
REPLACE INTO search_queue (origin, ref) SELECT origin, ref FROM outdated WHERE signature IS NULL;
DELETE FROM search_documents WHERE id IN (SELECT id FROM outdated WHERE signature IS NOT NULL);
DROP TABLE outdated;
