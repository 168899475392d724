"""The append-only ledger. The database moves a balance when, and only when, an entry is added."""

from typing import NamedTuple, TypedDict

from storage.db.connection import Transaction
from storage.people import Actor


class LedgerEntry(NamedTuple):
    id: int
    at: str
    actor_id: int
    kind: str
    amount: int
    cause: str


class Total(TypedDict):
    """The entries of one kind, summed up."""

    kind: str
    entries: int
    received: int
    spent: int


async def add(db: Transaction, actor: Actor, at: str, kind: str, amount: int, cause: str) -> None:
    await db.insert("ledger", at=at, actor_id=actor.id, kind=kind, amount=amount, cause=cause)
    actor.balance += amount


async def entries(
    db: Transaction, actor_id: int, limit: int = -1, since: str = "", until: str = "9"
) -> list[LedgerEntry]:
    """Return the actor's newest ledger entries between two times, oldest first."""
    sql = "SELECT * FROM ledger WHERE actor_id = ? AND at BETWEEN ? AND ? ORDER BY at DESC, id DESC LIMIT ?"
    return (await db.all(LedgerEntry, sql, actor_id, since, until, limit))[::-1]


async def count(db: Transaction, actor_id: int, since: str = "", until: str = "9") -> int:
    sql = "SELECT count(*) FROM ledger WHERE actor_id = ? AND at BETWEEN ? AND ?"
    return await db.number(sql, actor_id, since, until)


async def has(db: Transaction, actor_id: int, kind: str, cause: str) -> bool:
    return bool(
        await db.value("SELECT 1 FROM ledger WHERE actor_id = ? AND kind = ? AND cause = ?", actor_id, kind, cause)
    )


async def totals(db: Transaction, actor_id: int | None, since: str = "", until: str = "9") -> list[Total]:
    """Sum up one actor's entries between two times, or everybody's, by kind. The largest comes first."""
    sql = """SELECT kind, count(*) AS entries, sum(max(amount, 0)) AS received, -sum(min(amount, 0)) AS spent
        FROM ledger WHERE actor_id = coalesce(?, actor_id) AND at BETWEEN ? AND ?
        GROUP BY kind ORDER BY max(received, spent) DESC, kind"""
    return await db.all(Total, sql, actor_id, since, until)


async def rewards_since(db: Transaction, actor_id: int, kind: str, since: str, until: str = "9") -> int:
    """Count the actor's rewards of this kind between two times, with those of the actors merged into it."""
    sql = """SELECT count(*) FROM ledger WHERE kind = ?2 AND at BETWEEN ?3 AND ?4
        AND actor_id IN (SELECT id FROM actors WHERE ?1 IN (id, merged_into))"""
    return await db.number(sql, actor_id, kind, since, until)


async def opening_left(db: Transaction, actor_id: int) -> int:
    """Return the opening balance less all that was spent since."""
    sql = "SELECT max(0, total(amount)) FROM ledger WHERE actor_id = ? AND (kind = 'opening' OR amount < 0)"
    return await db.number(sql, actor_id)


async def mismatches(db: Transaction) -> list[tuple[int, str, int, int]]:
    """Return the id, name, stored balance and ledger sum of each actor whose balance differs from its ledger sum."""
    sql = """SELECT id, name, balance,
        (SELECT coalesce(sum(amount), 0) FROM ledger WHERE actor_id = a.id) AS total
        FROM actors a WHERE balance != total"""
    return [(row[0], row[1], row[2], row[3]) for row in await db.run(sql)]
