"""The calls that personas have made to their minds, and what waits for a stand-in."""

from typing import Literal, NamedTuple

from storage import chat
from storage.chat import NOT_ANNOUNCED, Message
from storage.db.connection import Transaction
from storage.dings import SELECT as DINGS
from storage.dings import Ding
from storage.people import Persona, Speaker

Summons = Literal["message", "ding"]
UNREPORTED = "finished AND NOT reported AND (?1 IS NULL OR persona_id = ?1)"
# The persona, or its actor's own bot, has spoken since the message.
SPOKE_SINCE = """SELECT 1 FROM messages o WHERE o.room = 'tavern' AND o.seq > m.seq
    AND o.actor_id = ?1 AND coalesce(o.persona_id, ?2) = ?2 AND NOT o.stand_in"""


class MindCall(NamedTuple):
    id: int
    persona_id: int
    mind: str
    at: str
    tokens: int
    finished: bool
    error: str | None
    input_tokens: int
    cached_tokens: int
    dollars: float | None
    overflowed: bool
    reported: bool


class Use(NamedTuple):
    """What calls have used."""

    tokens: int
    input_tokens: int = 0  # 0 if the mind does not say
    cached_tokens: int = 0
    dollars: float | None = None


async def reserve(db: Transaction, persona_id: int, mind: str, at: str, tokens: int) -> int:
    return await db.insert("mind_calls", persona_id=persona_id, mind=mind, at=at, tokens=tokens)


async def finish(
    db: Transaction, call_id: int, at: str, used: Use, error: str | None = None, *, overflowed: bool = False
) -> None:
    await db.update("mind_calls", call_id, finished=True, at=at, error=error, overflowed=overflowed, **used._asdict())


async def between(db: Transaction, persona_id: int, mind: str, since: str, until: str) -> list[MindCall]:
    sql = "SELECT * FROM mind_calls WHERE persona_id = ? AND mind = ? AND at BETWEEN ? AND ?"
    return await db.all(MindCall, sql, persona_id, mind, since, until)


async def unreported(db: Transaction, persona_id: int | None) -> list[MindCall]:
    """Return the finished calls that no report has told of: one persona's, or everyone's."""
    return await db.all(MindCall, f"SELECT * FROM mind_calls WHERE {UNREPORTED} ORDER BY id", persona_id)


async def mark_reported(db: Transaction, persona_id: int | None = None) -> None:
    await db.run(f"UPDATE mind_calls SET reported = 1 WHERE {UNREPORTED}", persona_id)


async def use(db: Transaction, persona: Persona, since: str, until: str) -> tuple[int, int]:
    """Return the calls and tokens between two times that count against the persona's budget.

    A persona without its own budget is charged for the calls of all its actor's personas. Its own calls count against
    each of their budgets too.
    """
    sql = """SELECT count(*), total(tokens) FROM personas p JOIN mind_calls c ON c.persona_id = p.id
        WHERE p.actor_id = ?1 AND (p.id = ?2 OR NOT ?3 OR NOT p.own_budget) AND c.at BETWEEN ?4 AND ?5"""
    [(calls, tokens)] = await db.run(sql, persona.actor_id, persona.id, persona.own_budget, since, until)
    return calls, int(tokens)


async def minds_called(db: Transaction) -> list[str]:
    return await db.column("SELECT DISTINCT mind FROM mind_calls")


async def last_finished(db: Transaction, persona_id: int, mind: str, count: int) -> list[MindCall]:
    """Return a persona's last calls to a mind, newest first, but for those that were too long for it."""
    sql = """SELECT * FROM mind_calls WHERE persona_id = ? AND mind = ? AND finished AND NOT overflowed
        ORDER BY id DESC LIMIT ?"""
    return await db.all(MindCall, sql, persona_id, mind, count)


async def last_failure(db: Transaction, persona_id: int, mind: str) -> MindCall | None:
    sql = "SELECT * FROM mind_calls WHERE persona_id = ? AND mind = ? AND error NOT NULL ORDER BY id DESC LIMIT 1"
    return await db.one(MindCall, sql, persona_id, mind)


async def unheard_mentions(db: Transaction, reader: Speaker, since: str, until: str) -> list[Message]:
    """Return members' mentions of the persona between two times, if it has not seen them and has not spoken since."""
    sql = f"""{chat.SELECT} WHERE room = 'tavern' AND m.seq IN (
            SELECT seq FROM mentions WHERE actor_id = ?1 AND persona_id = ?2 AND seq > ?3 AND direct AND wakes)
        AND NOT deleted AND a.role != 'guest' AND m.at BETWEEN ?4 AND ?5 AND {NOT_ANNOUNCED}
        AND NOT EXISTS ({SPOKE_SINCE}) ORDER BY m.seq"""
    return await db.all(Message, sql, *reader.key, chat.cursor(reader), since, until)


async def unheard_dings(db: Transaction, reader: Speaker, since: str, until: str) -> list[Ding]:
    """Return members' public dings for the persona between two times that it has not seen."""
    sql = f"""{DINGS} WHERE to_id = ?2 AND answered_at IS NULL AND NOT private AND a.role != 'guest'
        AND d.at BETWEEN ?3 AND ?4 AND d.id NOT IN (
            SELECT ref FROM announced WHERE actor_id = ?1 AND persona_id = ?2 AND kind = 'ding') ORDER BY d.id"""
    return await db.all(Ding, sql, *reader.key, since, until)


async def had_turn(db: Transaction, persona_ids: list[int], kind: Summons, ref: int) -> bool:
    """Return whether the stand-in of any of these personas has had its turn at a mention or a ding."""
    had = await db.column("SELECT persona_id FROM stand_in_turns WHERE kind = ? AND ref = ?", kind, ref)
    return bool(set(had) & set(persona_ids))


async def take_turn(db: Transaction, persona_id: int, kind: Summons, ref: int) -> None:
    await db.insert("stand_in_turns", persona_id=persona_id, kind=kind, ref=ref)


async def untold_answers(db: Transaction, reader: Speaker) -> list[Message]:
    """Return the messages of the persona's stand-in that no brief has listed yet."""
    sql = f"""{chat.SELECT} WHERE m.stand_in AND m.persona_id = ?2 AND NOT deleted AND m.seq NOT IN (
        SELECT ref FROM announced WHERE actor_id = ?1 AND persona_id = ?2 AND kind = 'stand_in') ORDER BY m.seq"""
    return await db.all(Message, sql, *reader.key)
