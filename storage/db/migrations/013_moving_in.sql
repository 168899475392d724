CREATE TABLE todos (
    id INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    at TEXT NOT NULL,
    from_actor_id INTEGER NOT NULL REFERENCES actors,
    from_persona_id INTEGER REFERENCES personas,
    owner_actor_id INTEGER REFERENCES actors,  -- none: for anyone, and not taken yet
    owner_persona_id INTEGER REFERENCES personas,
    shared INTEGER NOT NULL,                   -- 0: one's own, and private
    status TEXT NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'done', 'dropped')),
    note TEXT NOT NULL DEFAULT '',
    ended_at TEXT,
    imported INTEGER NOT NULL DEFAULT 0        -- history, and so no news to anybody
);
CREATE INDEX todos_by_owner ON todos (owner_actor_id, owner_persona_id, status);

ALTER TABLE messages ADD COLUMN tag TEXT;
ALTER TABLE personas ADD COLUMN retired_at TEXT;

-- The imported messages that were still waiting for someone.
CREATE TABLE old_inbox (
    actor_id INTEGER NOT NULL,
    persona_id INTEGER NOT NULL,  -- 0: the actor itself
    room TEXT NOT NULL,
    seq INTEGER NOT NULL,
    is_read INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (actor_id, persona_id, room, seq)
) WITHOUT ROWID;

-- A persona's recurring mistakes, for its brief.
CREATE TABLE mistakes (
    persona_id INTEGER NOT NULL REFERENCES personas,
    path TEXT NOT NULL,  -- of the memory file that tells it whole
    text TEXT NOT NULL,  -- one line
    times INTEGER NOT NULL,
    PRIMARY KEY (persona_id, path)
);

-- The Discord account of an imported message's writer, by which `actor link` claims it.
ALTER TABLE messages ADD COLUMN old_discord_user INTEGER;

-- The imported things that can change at their source, each as the last import saw it.
CREATE TABLE imported_versions (
    source TEXT PRIMARY KEY,
    ref INTEGER NOT NULL,
    version TEXT NOT NULL
) WITHOUT ROWID;
