-- The number of a night's report in the chat, for `today`.
ALTER TABLE nights ADD COLUMN report_seq INTEGER;

-- A sealed file is no source for a dream, so what was offered from one is withdrawn.
DELETE FROM dream_candidates WHERE state = 'open' AND '/' || source LIKE '%/sealed/%';
