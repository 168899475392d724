"""What has gone on in the tavern since a time, and when each reader last looked."""

from storage import chat
from storage.chat import Message
from storage.db.connection import Transaction
from storage.people import Speaker

SPOKEN = "m.at >= ? AND NOT m.deleted AND m.kind != 'notice'"
# The reader has replied to the message, or has since mentioned its writer in a message that is not a reply.
ANSWERED = """SELECT 1 FROM messages o WHERE o.room = 'tavern' AND o.seq > m.seq AND NOT o.deleted AND NOT o.stand_in
    AND o.actor_id = ?1 AND coalesce(o.persona_id, 0) = ?2 AND (o.reply_to = m.seq OR (o.reply_to IS NULL AND EXISTS (
        SELECT 1 FROM mentions b WHERE b.actor_id = m.actor_id AND b.persona_id = coalesce(m.persona_id, 0)
            AND b.seq = o.seq AND b.direct)))"""


async def last_look(db: Transaction, reader: Speaker) -> str | None:
    found: str | None = await db.value("SELECT at FROM last_looks WHERE actor_id = ? AND persona_id = ?", *reader.key)
    return found


async def note_look(db: Transaction, reader: Speaker, at: str) -> None:
    await db.run("REPLACE INTO last_looks VALUES (?, ?, ?)", *reader.key, at)


async def unanswered_mentions(db: Transaction, reader: Speaker, since: str) -> list[Message]:
    """Return the messages from a time on that name the reader, and that it has not answered. Newest first."""
    sql = f"""{chat.SELECT} WHERE m.room = 'tavern' AND m.seq IN (
            SELECT seq FROM mentions WHERE actor_id = ?1 AND persona_id = ?2 AND direct)
        AND m.at >= ?3 AND NOT m.deleted AND m.kind = 'chat' AND NOT EXISTS ({ANSWERED}) ORDER BY m.seq DESC"""
    return await db.all(Message, sql, *reader.key, since)


async def posts_by_author(db: Transaction, since: str) -> dict[str, int]:
    """Count each author's messages from a time on, the busiest first."""
    sql = f"""SELECT coalesce(p.name, m.sender, a.name, '?'), count(*) FROM messages m
        LEFT JOIN actors a ON a.id = m.actor_id LEFT JOIN personas p ON p.id = m.persona_id
        WHERE {SPOKEN} GROUP BY 1 ORDER BY 2 DESC, 1"""
    return {row[0]: row[1] for row in await db.run(sql, since)}


async def posts_by_tag(db: Transaction, since: str) -> dict[str, int]:
    sql = f"SELECT tag, count(*) FROM messages m WHERE {SPOKEN} AND tag IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
    return {row[0]: row[1] for row in await db.run(sql, since)}


async def first_seq(db: Transaction, since: str) -> int | None:
    found: int | None = await db.value(f"SELECT min(seq) FROM messages m WHERE {SPOKEN} AND room = 'tavern'", since)
    return found


async def counts(db: Transaction, since: str) -> tuple[int, int, int]:
    """Count the wakes, the letters and the dreams from a time on."""
    sql = """SELECT (SELECT count(*) FROM wakes WHERE started_at >= ?1 AND NOT carried_over),
        (SELECT count(*) FROM writings WHERE written_at >= ?1 AND kind = 'letter'),
        (SELECT count(*) FROM dreams WHERE at >= ?1 AND status = 'dreamed')"""
    [(wakes, letters, dreams)] = await db.run(sql, since)
    return wakes, letters, dreams


async def last_posts(db: Transaction) -> dict[int, str]:
    """Return when each actor last wrote in its own name."""
    sql = "SELECT actor_id, max(at) FROM messages WHERE actor_id IS NOT NULL AND persona_id IS NULL GROUP BY 1"
    return {row[0]: row[1] for row in await db.run(sql)}
