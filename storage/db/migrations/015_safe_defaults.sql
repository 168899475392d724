-- The number of a night's report in the chat, for `today`.
ALTER TABLE nights ADD COLUMN report_seq INTEGER;

-- A sealed file is no source for a dream, so what was offered from one is withdrawn.
DELETE FROM dream_candidates WHERE state = 'open' AND '/' || source LIKE '%/sealed/%';

-- 0: an agent added it, so its mind draws on the budgets of its actor's other personas.
ALTER TABLE personas ADD COLUMN own_budget INTEGER NOT NULL DEFAULT 1;

-- The last `backup FILE`, which may have gone anywhere.
ALTER TABLE house ADD COLUMN backed_up_at TEXT;
-- After a restore in place, the Discord messages up to this time are read for the second time.
ALTER TABLE house ADD COLUMN replay_until TEXT;

-- The stored files that a message has lost, by its deletion or an edit. Each goes, unless another message has it.
CREATE TABLE dropped_files (file TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER files_dropped AFTER UPDATE OF deleted, attachments ON messages WHEN old.attachments != '[]' BEGIN
    INSERT OR IGNORE INTO dropped_files SELECT file FROM (
        SELECT json_extract(value, '$.file') AS file FROM json_each(old.attachments)
        UNION SELECT json_extract(value, '$.file') FROM json_each(new.attachments))
    WHERE file NOT NULL AND (new.deleted OR NOT instr(new.attachments, file));
END;
INSERT OR IGNORE INTO dropped_files SELECT json_extract(value, '$.file') FROM messages, json_each(attachments)
    WHERE deleted AND json_extract(value, '$.file') NOT NULL;

-- JSON: the empty lists, tables and nulls that the user's settings had before `connect`, and that a removal puts back.
ALTER TABLE projects ADD COLUMN own_blanks TEXT NOT NULL DEFAULT '[]';

-- While the record is compared with the history after a gap: the id from whose time on edits may have been missed.
ALTER TABLE channel_cursors ADD COLUMN unchecked_id INTEGER;
