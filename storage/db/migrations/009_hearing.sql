-- Edits are numbered across the tavern, and each reader has a place among them, as among messages.
ALTER TABLE messages ADD COLUMN edit_number INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mentions ADD COLUMN edit_number INTEGER NOT NULL DEFAULT 0;  -- of the edit that brought it
ALTER TABLE actors ADD COLUMN read_edit INTEGER NOT NULL DEFAULT 0;
ALTER TABLE personas ADD COLUMN read_edit INTEGER NOT NULL DEFAULT 0;
CREATE INDEX edited_messages ON messages (edit_number) WHERE edit_number > 0;
CREATE INDEX late_mentions ON mentions (actor_id, persona_id, edit_number) WHERE edit_number > 0;

-- An excerpt of what a reply answers, as JSON, if that is not in the record.
ALTER TABLE messages ADD COLUMN answers TEXT;

-- The messages whose files are still to be downloaded.
CREATE TABLE downloads (message_id INTEGER PRIMARY KEY REFERENCES messages);

-- What agents have lately said to each other since a person last spoke, for the loop guard.
CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    actor_id INTEGER NOT NULL,
    persona_id INTEGER NOT NULL,  -- 0: the actor itself
    addressed TEXT NOT NULL,      -- JSON pairs of the same
    length INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    muted INTEGER NOT NULL
);
