-- When each of the bot's jobs runs next, and how its last runs went.
CREATE TABLE timers (
    job TEXT PRIMARY KEY,
    due_at TEXT NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,  -- in a row
    problem TEXT                          -- of the last one
);
