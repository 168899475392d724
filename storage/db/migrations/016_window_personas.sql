-- A window has one row for each persona that it has been. The row of its present persona has no left_at.
ALTER TABLE windows ADD COLUMN left_at TEXT;
ALTER TABLE windows ADD COLUMN absences TEXT NOT NULL DEFAULT '[]';  -- JSON: [from, to] for each time as somebody else
ALTER TABLE windows ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;    -- launched with TAVERN_AS: it keeps its actor
ALTER TABLE windows ADD COLUMN scope TEXT NOT NULL DEFAULT 'project';  -- whose hooks answer it: 'user' or 'project'
ALTER TABLE windows ADD COLUMN folder TEXT NOT NULL DEFAULT '';
ALTER TABLE windows ADD COLUMN process INTEGER;                      -- the client's process id
CREATE INDEX windows_by_name ON windows (name);

-- A window that has stopped, and waits for a person.
CREATE TABLE blocks (
    window_id INTEGER PRIMARY KEY REFERENCES windows,
    reason TEXT NOT NULL,
    since TEXT NOT NULL,
    tool TEXT NOT NULL,
    detail TEXT NOT NULL,       -- the command or the question: for the owner alone
    transcript TEXT NOT NULL,   -- the client's files that show whether the person has answered
    transcript_size INTEGER NOT NULL,
    status_file TEXT NOT NULL,
    alerted INTEGER NOT NULL DEFAULT 0
);

-- The window that a transcript is of. A persona's dream reads only the turns in which the window was that persona.
ALTER TABLE transcripts ADD COLUMN window_id INTEGER REFERENCES windows;

-- The clients that `connect --user` has set up.
CREATE TABLE user_connections (
    client TEXT PRIMARY KEY,
    hook_file TEXT NOT NULL,  -- empty for a client that has no hooks
    connected_at TEXT NOT NULL,
    own_approvals TEXT NOT NULL,
    own_blanks TEXT NOT NULL
);
