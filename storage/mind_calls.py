"""The calls that personas have made to their minds."""

from dataclasses import dataclass

from storage.connection import Transaction
from storage.roster import Persona


@dataclass(frozen=True)
class MindCall:
    id: int
    persona_id: int
    mind: str
    at: str
    tokens: int
    finished: bool
    error: str | None


async def reserve(db: Transaction, persona_id: int, mind: str, at: str, tokens: int) -> int:
    return await db.insert("mind_calls", persona_id=persona_id, mind=mind, at=at, tokens=tokens)


async def finish(db: Transaction, call_id: int, at: str, tokens: int, error: str | None = None) -> None:
    await db.update("mind_calls", call_id, finished=True, at=at, tokens=tokens, error=error)


async def use(db: Transaction, persona: Persona, since: str, until: str) -> tuple[int, int]:
    """Return the calls and tokens between two times that count against the persona's budget.

    A persona with no budget of its own draws on that of every other persona of its actor.
    """
    sql = """SELECT count(*), total(tokens) FROM personas p JOIN mind_calls c ON c.persona_id = p.id
        WHERE p.actor_id = ?1 AND (p.id = ?2 OR NOT ?3 OR NOT p.own_budget) AND c.at BETWEEN ?4 AND ?5"""
    [(calls, tokens)] = await db.run(sql, persona.actor_id, persona.id, persona.own_budget, since, until)
    return calls, int(tokens)


async def minds_called(db: Transaction) -> list[str]:
    return await db.column("SELECT DISTINCT mind FROM mind_calls")


async def last_finished(db: Transaction, mind: str, count: int) -> list[MindCall]:
    """Return anybody's last calls to a mind, newest first."""
    sql = "SELECT * FROM mind_calls WHERE mind = ? AND finished ORDER BY id DESC LIMIT ?"
    return await db.all(MindCall, sql, mind, count)


async def last_failure(db: Transaction, persona_id: int, mind: str) -> MindCall | None:
    sql = "SELECT * FROM mind_calls WHERE persona_id = ? AND mind = ? AND error NOT NULL ORDER BY id DESC LIMIT 1"
    return await db.one(MindCall, sql, persona_id, mind)
