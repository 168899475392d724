-- A change to a memory folder is a row first, so that whoever holds the lock next can finish it.
CREATE TABLE memory_writes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    persona_id INTEGER NOT NULL REFERENCES personas,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    intent TEXT NOT NULL,
    changes TEXT,  -- each file's text before and after, once the write has begun
    problem TEXT   -- why it was given up
);

-- The last revision that was audited, and the core memory that is in force.
CREATE TABLE memory_audits (
    persona_id INTEGER PRIMARY KEY REFERENCES personas,
    head TEXT NOT NULL,
    problems TEXT NOT NULL,
    revision TEXT NOT NULL,
    core TEXT NOT NULL
);

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY,
    persona_id INTEGER NOT NULL REFERENCES personas,
    name TEXT NOT NULL,
    raw_prompt TEXT NOT NULL,
    compiled TEXT NOT NULL,
    revision TEXT NOT NULL,
    compiled_at TEXT NOT NULL,
    known_core TEXT NOT NULL,  -- the core as this conversation last saw it
    greeted INTEGER NOT NULL DEFAULT 0,
    warned_head TEXT,
    uncommitted TEXT NOT NULL DEFAULT '[]',
    UNIQUE (persona_id, name)
);

-- A harness's conversations, as its hooks report them.
CREATE TABLE windows (
    id INTEGER PRIMARY KEY,
    persona_id INTEGER NOT NULL REFERENCES personas,
    name TEXT NOT NULL,
    opened_at TEXT NOT NULL,
    seen_at TEXT NOT NULL,
    ended_at TEXT,
    nudges TEXT NOT NULL DEFAULT '[]',
    UNIQUE (persona_id, name)
);

CREATE TABLE transcripts (
    persona_id INTEGER NOT NULL REFERENCES personas,
    path TEXT NOT NULL,
    PRIMARY KEY (persona_id, path)
);

CREATE TABLE lessons (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    actor_id INTEGER NOT NULL REFERENCES actors,
    persona_id INTEGER REFERENCES personas,
    text TEXT NOT NULL
);

-- The search index is derived. The database queues what changes, and `recall` works the queue off.
CREATE TABLE search_queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    origin TEXT NOT NULL,
    ref INTEGER NOT NULL,
    UNIQUE (origin, ref)
);
CREATE TABLE search_documents (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    ref TEXT NOT NULL,
    reader INTEGER NOT NULL,  -- 0: everybody; above: a persona; below: an actor, negated
    source TEXT NOT NULL,
    at TEXT NOT NULL,
    author TEXT NOT NULL,
    place TEXT NOT NULL,
    room TEXT,
    seq INTEGER,
    signature TEXT,
    text TEXT NOT NULL
);
CREATE INDEX documents_by_origin ON search_documents (origin, ref);
CREATE INDEX documents_in_chat ON search_documents (room, seq) WHERE room IS NOT NULL;
CREATE INDEX documents_by_time ON search_documents (at);
-- The terms are made in Python, since FTS5's own tokenizers cannot find Chinese words.
CREATE VIRTUAL TABLE search_terms USING fts5(terms, tokenize = "ascii tokenchars '+#'");
CREATE VIRTUAL TABLE search_vocabulary USING fts5vocab(search_terms, row);
CREATE TRIGGER document_removed AFTER DELETE ON search_documents BEGIN
    DELETE FROM search_terms WHERE rowid = old.id;
END;

-- New messages are queued in bulk from here on, so that a post pays nothing for the index.
CREATE TABLE search_progress (message_id INTEGER NOT NULL);
INSERT INTO search_progress VALUES (0);
CREATE TRIGGER message_changed AFTER UPDATE OF text, deleted, actor_id ON messages BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('message', new.id);
END;
CREATE TRIGGER writing_added AFTER INSERT ON writings BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('writing', new.id);
END;
CREATE TRIGGER writing_changed AFTER UPDATE OF text ON writings BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('writing', new.id);
END;
CREATE TRIGGER letter_delivered AFTER UPDATE OF delivered_at ON chain_letters BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('writing', new.writing_id);
END;
CREATE TRIGGER ding_added AFTER INSERT ON dings BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('ding', new.id);
END;
CREATE TRIGGER ding_changed AFTER UPDATE OF reply, actor_id ON dings BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('ding', new.id);
END;
CREATE TRIGGER lesson_added AFTER INSERT ON lessons BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('lesson', new.id);
END;
