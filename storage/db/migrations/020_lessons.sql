-- One list of lessons. A persona's own lesson is also in its memory, in the file `path`.
ALTER TABLE lessons ADD COLUMN is_own INTEGER NOT NULL DEFAULT 0;
ALTER TABLE lessons ADD COLUMN path TEXT NOT NULL DEFAULT '';
ALTER TABLE lessons ADD COLUMN first_times INTEGER NOT NULL DEFAULT 1;  -- how often it had come up when it was kept
ALTER TABLE lessons ADD COLUMN retired_at TEXT;
INSERT INTO lessons (at, actor_id, persona_id, text, is_own, path, first_times)
    SELECT p.created_at, p.actor_id, p.id, m.text, 1, m.path, m.times
    FROM mistakes m JOIN personas p ON p.id = m.persona_id ORDER BY p.id, m.path;
DROP TABLE mistakes;
REPLACE INTO search_queue (origin, ref) SELECT 'lesson', id FROM lessons;
CREATE TRIGGER lesson_changed AFTER UPDATE OF retired_at ON lessons BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('lesson', new.id);
END;

-- The next audit of each memory brings in the entries of its LEARN.md, which are then indexed as lessons.
UPDATE memory_audits SET head = '', revision = iif(revision = head, '', revision) WHERE instr(core, 'LEARN.md');
DELETE FROM search_documents WHERE signature IS NOT NULL AND ref = 'LEARN.md';

CREATE TABLE lesson_cues (
    lesson_id INTEGER NOT NULL REFERENCES lessons,
    kind TEXT NOT NULL,
    pattern TEXT NOT NULL,
    UNIQUE (lesson_id, kind, pattern)
);

-- A repeat that a dream has counted holds only while that dream does.
CREATE TABLE lesson_repeats (
    lesson_id INTEGER NOT NULL REFERENCES lessons,
    persona_id INTEGER REFERENCES personas,
    dream_id INTEGER REFERENCES dreams ON DELETE CASCADE,
    reported INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX repeats_by_lesson ON lesson_repeats (lesson_id);

-- Each time that a cue has brought a lesson to a window. The call itself is not stored.
CREATE TABLE holds (
    id INTEGER PRIMARY KEY,
    lesson_id INTEGER NOT NULL REFERENCES lessons,
    window_id INTEGER NOT NULL REFERENCES windows,
    subagent TEXT NOT NULL,     -- empty for the window's own agent
    at TEXT NOT NULL,
    call TEXT NOT NULL,         -- a fingerprint, until the hold is out of the agent's mind. Then it is empty.
    answer TEXT NOT NULL,       -- the id of the model's answer that made the call; empty if unknown
    outcome TEXT NOT NULL,
    reported INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX holds_by_lesson ON holds (lesson_id);
CREATE INDEX holds_in_mind ON holds (window_id) WHERE call != '';

-- What the tavern has put into a window's context since its last brief: a checksum of each line.
CREATE TABLE shown_lines (window_id INTEGER PRIMARY KEY REFERENCES windows, checksums TEXT NOT NULL);

-- Lessons and memory entries have a second, small index. Each prompt searches it, at a cost that chat does not raise.
CREATE VIRTUAL TABLE memory_terms USING fts5(terms, tokenize = "ascii tokenchars '+#'", detail = none);
INSERT INTO memory_terms (rowid, terms)
    SELECT d.id, t.terms FROM search_documents d JOIN search_terms t ON t.rowid = d.id
    WHERE d.source IN ('lesson', 'memory', 'topic');
CREATE INDEX documents_of_memory ON search_documents (reader, source) WHERE source IN ('lesson', 'memory', 'topic');
CREATE TRIGGER memory_document_removed AFTER DELETE ON search_documents WHEN old.source IN ('lesson', 'memory', 'topic') BEGIN
    DELETE FROM memory_terms WHERE rowid = old.id;
END;
ALTER TABLE memory_audits ADD COLUMN indexed_head TEXT;  -- the head at which a prompt last had its files indexed
