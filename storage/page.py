"""Reads across the whole tavern, for the owner's page. Nothing here writes."""

from typing import NamedTuple

from storage.chat import LIVE_ROOM, SELECT, Message
from storage.db.connection import Transaction


class Movement(NamedTuple):
    """The tokens that came in and went out of one account for one cause in one minute."""

    minute: str
    actor_id: int
    kind: str
    credits: int
    debits: int


class Held(NamedTuple):
    """One call that a lesson has held."""

    lesson_id: int
    at: str
    persona: str
    outcome: str


async def newest_messages(db: Transaction, characters: int) -> list[Message]:
    """Return as many messages as these characters hold: the main room's, newest first, and then the other rooms'."""
    order = "room != ?1, room, seq DESC"
    sql = f"""{SELECT} WHERE m.id IN (SELECT id FROM (
            SELECT id, sum(length(text) + 100) OVER (ORDER BY {order}) AS used FROM messages WHERE NOT deleted)
        WHERE used <= ?2) ORDER BY {order}"""
    return await db.all(Message, sql, LIVE_ROOM, characters)


async def movements(db: Transaction) -> list[Movement]:
    """Sum the ledger by the minute, which is fine enough for the days of any time zone."""
    sql = """SELECT substr(at, 1, 16) || 'Z' AS minute, coalesce(a.merged_into, a.id) AS actor_id, kind,
            sum(max(amount, 0)) AS credits, sum(max(-amount, 0)) AS debits
        FROM ledger l JOIN actors a ON a.id = l.actor_id WHERE amount != 0 GROUP BY 1, 2, 3 ORDER BY 1"""
    return await db.all(Movement, sql)


async def last_holds(db: Transaction, most: int) -> list[Held]:
    """Return each lesson's last holds, newest first."""
    sql = """SELECT lesson_id, at, persona, outcome FROM (
            SELECT h.*, p.name AS persona, row_number() OVER (PARTITION BY lesson_id ORDER BY h.id DESC) AS place
            FROM holds h JOIN windows w ON w.id = h.window_id JOIN personas p ON p.id = w.persona_id
            WHERE outcome != 'failed')
        WHERE place <= ? ORDER BY id DESC"""
    return await db.all(Held, sql, most)
