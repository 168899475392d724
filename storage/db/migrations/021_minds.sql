-- Each utterance is now one of pydantic-ai's messages. SQLite would end a text at a NUL.
UPDATE utterances SET body = replace(body, '\u0000', '\ufffd');
UPDATE utterances SET body = CASE json_extract(body, '$.role')
    WHEN 'user' THEN json_object('kind', 'request', 'parts', json_array(
        json_object('part_kind', 'user-prompt', 'content', json_extract(body, '$.content'), 'timestamp', at)))
    WHEN 'tool' THEN json_object('kind', 'request', 'parts', json_array(
        json_object('part_kind', 'tool-return', 'content', json_extract(body, '$.content'), 'timestamp', at,
            'tool_name', json_extract(body, '$.name'), 'tool_call_id', json_extract(body, '$.tool_call_id'))))
    ELSE json_object('kind', 'response', 'timestamp', at, 'parts', json((
        SELECT json_group_array(json(part)) FROM (
            SELECT json_object('part_kind', 'text', 'content', json_extract(utterances.body, '$.content')) AS part
            WHERE json_extract(utterances.body, '$.content') != ''
            UNION ALL
            SELECT json_object('part_kind', 'tool-call', 'tool_name', json_extract(value, '$.name'),
                'args', json_extract(value, '$.arguments'), 'tool_call_id', json_extract(value, '$.id'))
            FROM json_each(utterances.body, '$.tool_calls')))))
    END;
-- It was too long for the model, and is not sent again.
ALTER TABLE utterances ADD COLUMN is_set_aside INTEGER NOT NULL DEFAULT 0;

ALTER TABLE mind_calls ADD COLUMN input_tokens INTEGER NOT NULL DEFAULT 0;   -- as the mind has counted them
ALTER TABLE mind_calls ADD COLUMN cached_tokens INTEGER NOT NULL DEFAULT 0;  -- of those, read from its cache
ALTER TABLE mind_calls ADD COLUMN dollars REAL;
ALTER TABLE mind_calls ADD COLUMN overflowed INTEGER NOT NULL DEFAULT 0;     -- the request was at fault, not the mind
ALTER TABLE mind_calls ADD COLUMN reported INTEGER NOT NULL DEFAULT 0;
UPDATE mind_calls SET reported = 1;

-- A night on which some minds failed is tried again for those personas.
ALTER TABLE nights ADD COLUMN failed TEXT NOT NULL DEFAULT '[]';  -- JSON: their ids
ALTER TABLE nights ADD COLUMN retries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE nights ADD COLUMN retry_at TEXT;
