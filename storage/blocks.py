"""The windows that have stopped, and wait for a person."""

from typing import Literal, NamedTuple

from storage.db.connection import Transaction

Reason = Literal["permission", "question", "rate_limit", "error"]


class Block(NamedTuple):
    window_id: int
    reason: Reason
    since: str
    tool: str
    detail: str  # the command or the question, which only the owner may read
    transcript: str
    transcript_size: int  # when the wait began
    status_file: str
    alerted: bool = False


async def save(db: Transaction, block: Block) -> None:
    await remove(db, block.window_id)
    await db.insert("blocks", **block._asdict())


async def get(db: Transaction, window_id: int) -> Block | None:
    return await db.one(Block, "SELECT * FROM blocks WHERE window_id = ?", window_id)


async def listed(db: Transaction, persona_id: int | None = None) -> list[Block]:
    """Return the blocks of open windows, the oldest first."""
    sql = """SELECT b.* FROM blocks b JOIN windows w ON w.id = window_id
        WHERE ended_at IS NULL AND persona_id = coalesce(?, persona_id) ORDER BY since"""
    return await db.all(Block, sql, persona_id)


async def remove(db: Transaction, window_id: int) -> None:
    await db.run("DELETE FROM blocks WHERE window_id = ?", window_id)
