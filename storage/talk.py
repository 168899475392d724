"""What was said in each chat with a persona's mind."""

from typing import NamedTuple

from storage.db.connection import Transaction

OF_CHAT = "persona_id = ?1 AND conversation = ?2"


class StoredUtterance(NamedTuple):
    id: int
    at: str
    body: str  # JSON


async def add(db: Transaction, persona_id: int, conversation: str, at: str, body: str, *, starts_afresh: bool) -> int:
    return await db.insert(
        "utterances", persona_id=persona_id, conversation=conversation, at=at, starts_afresh=starts_afresh, body=body
    )


async def listed(db: Transaction, persona_id: int, conversation: str, *, whole: bool) -> list[StoredUtterance]:
    """Return what the mind is given of a chat, or the whole of it."""
    sql = f"""SELECT id, at, body FROM utterances WHERE {OF_CHAT}
        AND (?3 OR NOT is_set_aside
            AND id >= (SELECT coalesce(max(id), 0) FROM utterances WHERE {OF_CHAT} AND starts_afresh)) ORDER BY id"""
    return await db.all(StoredUtterance, sql, persona_id, conversation, whole)


async def set_aside(db: Transaction, persona_id: int, conversation: str, start: int) -> None:
    await db.run(
        f"UPDATE utterances SET is_set_aside = 1 WHERE {OF_CHAT} AND id >= ?3", persona_id, conversation, start
    )


async def newest_time(db: Transaction, persona_id: int) -> str:
    return str(await db.value("SELECT max(at) FROM utterances WHERE persona_id = ?", persona_id) or "")
