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
