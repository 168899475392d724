-- Other words by which a prompt finds a shared lesson. NULL until somebody, or a dream, has given them.
ALTER TABLE lessons ADD COLUMN search_words TEXT;
CREATE TRIGGER search_words_changed AFTER UPDATE OF search_words ON lessons BEGIN
    REPLACE INTO search_queue (origin, ref) VALUES ('lesson', new.id);
END;
REPLACE INTO search_queue (origin, ref) SELECT 'lesson', id FROM lessons;

DROP INDEX documents_of_memory;
