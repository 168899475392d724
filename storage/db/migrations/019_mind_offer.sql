-- 1: `init` or `connect` has asked whether a coding agent may dream for the persona, and does not ask again.
ALTER TABLE personas ADD COLUMN was_offered_mind INTEGER NOT NULL DEFAULT 0;
