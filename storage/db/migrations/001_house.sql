-- Times are ISO 8601 in UTC with milliseconds, so they sort as text.

CREATE TABLE house (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    uid TEXT NOT NULL DEFAULT (lower(hex(randomblob(8)))),
    paused INTEGER NOT NULL DEFAULT 0,
    trigger_version INTEGER NOT NULL DEFAULT 0,  -- tells each process that its matcher is stale
    reserved_seq INTEGER NOT NULL DEFAULT 0,     -- numbers up to here belong to an import
    duet_seq INTEGER NOT NULL DEFAULT 0,         -- the last notice about two agents in a loop
    channel_id INTEGER,
    owner_discord_id INTEGER
);
INSERT INTO house (id) VALUES (1);

CREATE TABLE actors (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL CHECK (role IN ('owner', 'member', 'guest')),
    human INTEGER NOT NULL DEFAULT 0,
    free_use INTEGER NOT NULL DEFAULT 0,
    courier INTEGER NOT NULL DEFAULT 0,
    balance INTEGER NOT NULL DEFAULT 0 CHECK (balance >= 0),
    read_seq INTEGER NOT NULL DEFAULT 0,
    active_at TEXT,
    recent_writes TEXT NOT NULL DEFAULT '',  -- seconds since the epoch, for the rate limit
    told_broke INTEGER NOT NULL DEFAULT 0,
    key_hash TEXT UNIQUE,
    merged_into INTEGER REFERENCES actors
);
CREATE UNIQUE INDEX one_owner ON actors (role) WHERE role = 'owner';

CREATE TABLE personas (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    actor_id INTEGER NOT NULL REFERENCES actors,
    parent_id INTEGER REFERENCES personas,
    avatar TEXT,
    private_dreams INTEGER NOT NULL DEFAULT 0,
    read_seq INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    seen_at TEXT,
    listening_until TEXT,
    workspace TEXT,  -- an adopted folder
    workspace_approved INTEGER NOT NULL DEFAULT 0
);

-- Actors, their aliases and personas share one namespace.
CREATE TABLE names (
    folded TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    actor_id INTEGER NOT NULL REFERENCES actors,
    persona_id INTEGER REFERENCES personas
);

CREATE TABLE discord_accounts (
    discord_id INTEGER PRIMARY KEY,
    actor_id INTEGER NOT NULL REFERENCES actors,
    webhook INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL DEFAULT 'tavern',
    seq INTEGER NOT NULL,
    at TEXT NOT NULL,
    actor_id INTEGER REFERENCES actors,
    persona_id INTEGER REFERENCES personas,
    kind TEXT NOT NULL CHECK (kind IN ('chat', 'checkin', 'notice')),
    reply_to INTEGER,
    discord_id INTEGER,
    channel_id INTEGER,
    imported INTEGER NOT NULL DEFAULT 0,
    deleted INTEGER NOT NULL DEFAULT 0,
    sender TEXT,  -- an imported message's display name, when it has no actor
    attachments TEXT NOT NULL DEFAULT '[]',
    text TEXT NOT NULL,
    UNIQUE (room, seq)
);
CREATE INDEX live_messages ON messages (seq, actor_id, persona_id, imported, deleted)
    WHERE NOT imported AND NOT deleted;
CREATE UNIQUE INDEX messages_from_discord ON messages (discord_id) WHERE discord_id IS NOT NULL;

CREATE TABLE mentions (
    actor_id INTEGER NOT NULL,
    persona_id INTEGER NOT NULL,  -- 0: the actor itself
    seq INTEGER NOT NULL,
    direct INTEGER NOT NULL,
    wakes INTEGER NOT NULL,
    PRIMARY KEY (actor_id, persona_id, seq)
) WITHOUT ROWID;

-- What `wait`, a hook or a brief has already shown to whom.
CREATE TABLE announced (
    actor_id INTEGER NOT NULL,
    persona_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    ref INTEGER NOT NULL,
    PRIMARY KEY (actor_id, persona_id, kind, ref)
) WITHOUT ROWID;

CREATE TABLE ledger (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    actor_id INTEGER NOT NULL REFERENCES actors,
    kind TEXT NOT NULL,
    amount INTEGER NOT NULL,
    cause TEXT NOT NULL
);
CREATE INDEX ledger_by_actor ON ledger (actor_id, at);
CREATE INDEX ledger_rewards ON ledger (actor_id, kind, at) WHERE kind IN ('checkin', 'courier');
CREATE TRIGGER ledger_moves_balance AFTER INSERT ON ledger BEGIN
    UPDATE actors SET balance = balance + new.amount WHERE id = new.actor_id;
END;
CREATE TRIGGER ledger_is_never_changed BEFORE UPDATE ON ledger BEGIN
    SELECT RAISE(ABORT, 'the ledger is append-only');
END;
CREATE TRIGGER ledger_is_never_cut BEFORE DELETE ON ledger BEGIN
    SELECT RAISE(ABORT, 'the ledger is append-only');
END;

CREATE TABLE triggers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    mode TEXT NOT NULL,
    scope TEXT NOT NULL,
    actor_id INTEGER NOT NULL REFERENCES actors,
    registered_at TEXT NOT NULL
);
CREATE TABLE trigger_keys (
    folded TEXT PRIMARY KEY,
    key TEXT NOT NULL,
    trigger_id INTEGER NOT NULL REFERENCES triggers ON DELETE CASCADE
);
CREATE INDEX keys_by_trigger ON trigger_keys (trigger_id);

-- The keys that an actor has used up in this session.
CREATE TABLE spent_keys (
    actor_id INTEGER NOT NULL,
    trigger_id INTEGER NOT NULL REFERENCES triggers ON DELETE CASCADE,
    PRIMARY KEY (actor_id, trigger_id)
) WITHOUT ROWID;

-- What each message injected, as it read then.
CREATE TABLE fires (
    seq INTEGER NOT NULL,
    trigger_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    registered_by TEXT NOT NULL,
    PRIMARY KEY (seq, trigger_id)
) WITHOUT ROWID;

CREATE TABLE requests (
    actor_id INTEGER NOT NULL,
    request_id TEXT NOT NULL,
    at TEXT NOT NULL,
    arguments TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (actor_id, request_id)
);
CREATE INDEX requests_by_age ON requests (at);
