"""The messages that ask a reader for something, until the reader answers or dismisses them."""

from collections.abc import Iterable

from storage import chat
from storage.chat import Message
from storage.db.connection import Transaction
from storage.people import Speaker


async def add(db: Transaction, reader: tuple[int, int], seq: int) -> None:
    await db.run("INSERT OR IGNORE INTO questions (actor_id, persona_id, seq) VALUES (?, ?, ?)", *reader, seq)


async def close(db: Transaction, reader: Speaker, seqs: Iterable[int]) -> None:
    sql = "UPDATE questions SET is_open = 0 WHERE actor_id = ? AND persona_id = ? AND seq = ?"
    await db.run_many(sql, [(*reader.key, seq) for seq in seqs])


async def open_for(db: Transaction, reader: Speaker) -> list[Message]:
    """Return the reader's open questions, newest first."""
    sql = f"""{chat.SELECT} WHERE m.room = 'tavern' AND NOT m.deleted AND m.seq IN (
        SELECT seq FROM questions WHERE actor_id = ? AND persona_id = ? AND is_open) ORDER BY m.seq DESC"""
    return await db.all(Message, sql, *reader.key)
