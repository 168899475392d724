ALTER TABLE windows ADD COLUMN client TEXT NOT NULL DEFAULT 'claude-code';
ALTER TABLE windows ADD COLUMN attended INTEGER NOT NULL DEFAULT 1;     -- 0: a headless run
ALTER TABLE windows ADD COLUMN idle INTEGER NOT NULL DEFAULT 0;         -- it waits for a prompt
ALTER TABLE windows ADD COLUMN prompts INTEGER NOT NULL DEFAULT 0;      -- how many were typed
ALTER TABLE windows ADD COLUMN prompted_at TEXT;
ALTER TABLE windows ADD COLUMN in_subagent INTEGER NOT NULL DEFAULT 0;  -- where a client does not mark a subagent's events
ALTER TABLE windows ADD COLUMN owes_brief INTEGER NOT NULL DEFAULT 0;   -- it has lost its context, and no event could tell it
ALTER TABLE windows ADD COLUMN deferral TEXT NOT NULL DEFAULT 'none';   -- of an automatic compaction
ALTER TABLE windows ADD COLUMN compacted_wake INTEGER;                  -- whose summary is still to come
ALTER TABLE windows ADD COLUMN summary_mark TEXT NOT NULL DEFAULT '';   -- of the last summary found in its transcript
ALTER TABLE windows ADD COLUMN transcript_mark TEXT NOT NULL DEFAULT '';  -- the size and path of what was searched

-- News that one window was given, and that does not count as announced to the persona for good.
CREATE TABLE window_news (
    window_id INTEGER NOT NULL REFERENCES windows,
    kind TEXT NOT NULL,
    ref INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('told', 'unconfirmed', 'taken back')),
    PRIMARY KEY (window_id, kind, ref)
) WITHOUT ROWID;

-- The news for which an idle agent was woken. Rows with one time were one nudge.
CREATE TABLE nudges (
    persona_id INTEGER NOT NULL REFERENCES personas,
    kind TEXT NOT NULL,
    ref INTEGER NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (persona_id, kind, ref)
) WITHOUT ROWID;

-- The projects that `connect` has set up.
CREATE TABLE projects (
    folder TEXT NOT NULL,
    client TEXT NOT NULL,
    persona_id INTEGER NOT NULL REFERENCES personas,
    connected_at TEXT NOT NULL,
    own_approvals TEXT NOT NULL,  -- JSON: those that the user had made, and that a removal leaves
    PRIMARY KEY (folder, client)
);
