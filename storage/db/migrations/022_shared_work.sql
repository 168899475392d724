CREATE TABLE topics (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE,
    about TEXT NOT NULL DEFAULT '',  -- only an import gives one
    closed_at TEXT
);
CREATE TABLE topic_entries (
    id INTEGER PRIMARY KEY,
    topic_id INTEGER NOT NULL REFERENCES topics,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    at TEXT NOT NULL,
    actor_id INTEGER NOT NULL REFERENCES actors,
    persona_id INTEGER REFERENCES personas,
    is_replaced INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX entries_by_topic ON topic_entries (topic_id);
CREATE TRIGGER topic_entry_added AFTER INSERT ON topic_entries BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('topic', new.id);
END;
CREATE TRIGGER topic_entry_changed AFTER UPDATE ON topic_entries BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('topic', new.id);
END;
ALTER TABLE todos ADD COLUMN topic_id INTEGER REFERENCES topics;

-- The git commits that personas' windows have made in the user's repositories.
CREATE TABLE commits (
    hash TEXT PRIMARY KEY,
    persona_id INTEGER NOT NULL REFERENCES personas,
    repository TEXT NOT NULL,
    subject TEXT NOT NULL,
    at TEXT NOT NULL,
    is_amended INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX commits_by_persona ON commits (persona_id, at);
ALTER TABLE projects ADD COLUMN announces_commits INTEGER NOT NULL DEFAULT 0;

-- A message that stands in the briefs of those it names, until this time.
ALTER TABLE messages ADD COLUMN until TEXT;
CREATE INDEX messages_that_end ON messages (until) WHERE until IS NOT NULL;
