-- The messages that ask one reader for something. Each waits in `today` until it is answered or dismissed.
CREATE TABLE questions (
    actor_id INTEGER NOT NULL,
    persona_id INTEGER NOT NULL,  -- 0: the actor itself
    seq INTEGER NOT NULL,
    is_open INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (actor_id, persona_id, seq)
) WITHOUT ROWID;
CREATE INDEX names_by_actor ON names (actor_id);
-- The last week's unanswered mentions may be waiting. `today` shows only those whose words ask something.
INSERT INTO questions (actor_id, persona_id, seq)
    SELECT b.actor_id, b.persona_id, b.seq FROM mentions b JOIN messages m ON m.room = 'tavern' AND m.seq = b.seq
    WHERE b.direct AND m.kind = 'chat' AND m.at >= (SELECT date(max(at), '-7 days') FROM messages)
    EXCEPT SELECT actor_id, coalesce(persona_id, 0), reply_to FROM messages WHERE reply_to IS NOT NULL;

-- The code of the repeating timer that left a ding. Its next ding takes this one's place.
ALTER TABLE dings ADD COLUMN timer TEXT;
UPDATE dings SET timer = (SELECT code FROM timed_dings t WHERE t.cron IS NOT NULL AND t.actor_id = dings.actor_id
    AND t.persona_id IS dings.persona_id AND t.to_persona_id IS dings.to_id
    AND (dings.text = t.text OR instr(dings.text, t.text || char(10)) = 1))
WHERE due_at IS NOT NULL AND answered_at IS NULL;
