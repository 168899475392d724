-- Every text but a message is now indexed entry by entry. Files are indexed again when they are next searched.
INSERT OR REPLACE INTO search_queue (origin, ref)
    SELECT DISTINCT origin, CAST(ref AS INTEGER) FROM search_documents WHERE origin = 'writing';
DELETE FROM search_documents WHERE signature IS NOT NULL;
