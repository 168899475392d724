"""Imported chat: claiming a Discord user's old messages, and the old inboxes."""

from storage.chat import SELECT, Message
from storage.db.connection import Transaction
from storage.people import Speaker

IN_OLD_INBOX = """JOIN old_inbox i ON i.room = m.room AND i.seq = m.seq
    WHERE i.actor_id = ? AND i.persona_id = ? AND NOT i.is_read AND NOT m.deleted"""


async def old_writers(db: Transaction, discord_id: int) -> list[int]:
    """Return the actors that hold this Discord user's imported messages, and no live message or other user's."""
    sql = """SELECT actor_id FROM messages
        WHERE actor_id IN (SELECT actor_id FROM messages WHERE old_discord_user = ?1)
        GROUP BY actor_id HAVING NOT max(NOT imported OR coalesce(old_discord_user, ?1) != ?1)"""
    return await db.column(sql, discord_id)


async def claim(db: Transaction, discord_id: int, actor_id: int) -> int:
    """Make a Discord user's imported messages the actor's, and count them."""
    sql = """UPDATE messages SET actor_id = ?, sender = NULL
        WHERE old_discord_user = ? AND persona_id IS NULL RETURNING id"""
    return len(await db.run(sql, actor_id, discord_id))


async def count_old_inbox(db: Transaction, reader: Speaker) -> int:
    return await db.number(f"SELECT count(*) FROM messages m {IN_OLD_INBOX}", *reader.key)


async def old_inbox(db: Transaction, reader: Speaker, limit: int) -> list[Message]:
    return await db.all(Message, f"{SELECT} {IN_OLD_INBOX} ORDER BY m.at DESC, m.seq DESC LIMIT ?", *reader.key, limit)


async def mark_old_inbox_read(db: Transaction, reader: Speaker, read: list[Message]) -> None:
    sql = "UPDATE old_inbox SET is_read = 1 WHERE actor_id = ? AND persona_id = ? AND room = ? AND seq = ?"
    await db.run_many(sql, [(*reader.key, message.room, message.seq) for message in read])


async def clear_old_inbox(db: Transaction, reader: Speaker) -> None:
    await db.run("UPDATE old_inbox SET is_read = 1 WHERE actor_id = ? AND persona_id = ?", *reader.key)
