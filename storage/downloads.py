"""The messages whose files are still to be downloaded, and the files that are still to be deleted."""

from storage.chat import SELECT, Message
from storage.db.connection import Transaction


async def queue_download(db: Transaction, seq: int) -> None:
    await db.run("INSERT OR IGNORE INTO downloads SELECT id FROM messages WHERE room = 'tavern' AND seq = ?", seq)


async def to_download(db: Transaction) -> list[Message]:
    return await db.all(Message, f"{SELECT} WHERE m.id IN downloads AND NOT deleted ORDER BY m.id")


async def drop_file(db: Transaction, file: str) -> None:
    await db.run("INSERT OR IGNORE INTO dropped_files VALUES (?)", file)


async def has_dropped_files(db: Transaction) -> bool:
    return bool(await db.value("SELECT 1 FROM dropped_files"))


async def take_dropped_files(db: Transaction) -> list[str]:
    """Empty the list of files dropped from messages, and return the dropped files that no message still uses."""
    dropped = await db.column("DELETE FROM dropped_files RETURNING file")
    sql = """SELECT json_extract(value, '$.file') FROM messages, json_each(attachments)
        WHERE attachments != '[]' AND NOT deleted"""
    return sorted(set(dropped) - set(await db.column(sql)))


async def finish_download(db: Transaction, message: Message) -> None:
    await db.run("DELETE FROM downloads WHERE message_id = ?", message.id)
