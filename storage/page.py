"""Reads across the whole tavern, for the owner's page. Nothing here writes."""

from dataclasses import dataclass

from storage.chat import LIVE_ROOM, SELECT, Message
from storage.db.connection import Transaction


@dataclass(frozen=True)
class Movement:
    """The tokens that came in and went out for one cause in one minute."""

    minute: str
    kind: str
    credits: int
    debits: int


async def newest_messages(db: Transaction, limit: int) -> list[Message]:
    """Return the main room's last messages, newest first."""
    return await db.all(Message, f"{SELECT} WHERE room = ? AND NOT deleted ORDER BY seq DESC LIMIT ?", LIVE_ROOM, limit)


async def messages_by_room(db: Transaction) -> dict[str, int]:
    return {row[0]: row[1] for row in await db.run("SELECT room, count(*) FROM messages WHERE NOT deleted GROUP BY 1")}


async def movements(db: Transaction) -> list[Movement]:
    """Sum the ledger by the minute, which is fine enough for the days of any time zone."""
    sql = """SELECT substr(at, 1, 16) || 'Z' AS minute, kind,
            sum(max(amount, 0)) AS credits, sum(max(-amount, 0)) AS debits
        FROM ledger WHERE amount != 0 GROUP BY 1, 2 ORDER BY 1"""
    return await db.all(Movement, sql)
