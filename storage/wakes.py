"""A persona's sessions."""

from typing import NamedTuple

from storage.db.connection import Transaction


class Wake(NamedTuple):
    """One session of a persona, from wake to sleep."""

    id: int
    persona_id: int
    number: int
    started_at: str
    ended_at: str | None
    checkin_seq: int | None
    carried_over: bool = False
    revision: str | None = None  # of memory at its end


async def latest(db: Transaction, persona_id: int) -> Wake | None:
    return await db.one(Wake, "SELECT * FROM wakes WHERE persona_id = ? ORDER BY number DESC LIMIT 1", persona_id)


async def current(db: Transaction, persona_id: int) -> Wake | None:
    wake = await latest(db, persona_id)
    return wake if wake and wake.ended_at is None else None


async def number(db: Transaction, persona_id: int) -> int:
    return await db.number("SELECT max(number) FROM wakes WHERE persona_id = ?", persona_id)


async def start(db: Transaction, persona_id: int, at: str) -> Wake:
    await end(db, persona_id, at)
    following = await number(db, persona_id) + 1
    wake_id = await db.insert("wakes", persona_id=persona_id, number=following, started_at=at)
    return Wake(wake_id, persona_id, following, at, None, None)


async def end(db: Transaction, persona_id: int, at: str) -> None:
    await db.run("UPDATE wakes SET ended_at = ? WHERE persona_id = ? AND ended_at IS NULL", at, persona_id)


async def check_in(db: Transaction, wake: Wake, seq: int) -> None:
    await db.update("wakes", wake.id, checkin_seq=seq)


async def starts_since(db: Transaction, persona_id: int, since: str) -> list[str]:
    sql = "SELECT started_at FROM wakes WHERE persona_id = ? AND started_at > ? AND NOT carried_over"
    return await db.column(sql, persona_id, since)


async def starts_after(db: Transaction, persona_id: int, wake: int) -> list[str]:
    sql = "SELECT started_at FROM wakes WHERE persona_id = ? AND number > ? AND NOT carried_over"
    return await db.column(sql, persona_id, wake)


async def raise_to(db: Transaction, persona_id: int, count: int, at: str) -> None:
    """Carry over a wake count from elsewhere, unless the persona has counted further here."""
    if count > await number(db, persona_id) and not await current(db, persona_id):
        await db.insert("wakes", persona_id=persona_id, number=count, started_at=at, ended_at=at, carried_over=True)


async def count_lived(db: Transaction, persona_id: int) -> int:
    """Count the persona's wakes in this tavern, without a count that was carried over."""
    return await db.number("SELECT count(*) FROM wakes WHERE persona_id = ? AND NOT carried_over", persona_id)


async def reopen(db: Transaction, wake: Wake) -> None:
    await db.update("wakes", wake.id, ended_at=None, revision=None)


async def cancel(db: Transaction, wake: Wake) -> None:
    """Remove a wake in which nothing was written, and reopen the wake that its start had ended."""
    if not await db.value("SELECT 1 FROM writings WHERE persona_id = ? AND wake = ?", wake.persona_id, wake.number):
        await db.run("DELETE FROM wakes WHERE id = ?", wake.id)
        if (before := await latest(db, wake.persona_id)) and before.ended_at == wake.started_at:
            await reopen(db, before)


async def get(db: Transaction, persona_id: int, number: int) -> Wake | None:
    return await db.one(Wake, "SELECT * FROM wakes WHERE persona_id = ? AND number = ?", persona_id, number)


async def keep_revision(db: Transaction, wake: Wake, revision: str | None) -> None:
    await db.update("wakes", wake.id, revision=revision)


async def add_early_search(db: Transaction, wake: Wake, query: str) -> None:
    await db.run("INSERT OR IGNORE INTO early_searches VALUES (?, ?, ?)", wake.persona_id, wake.number, query)


async def early_searches(db: Transaction, persona_id: int, limit: int) -> list[str]:
    """Return what the persona has looked for just after waking: the most frequent first, and then the newest."""
    sql = """SELECT query FROM early_searches WHERE persona_id = ?
        GROUP BY query COLLATE NOCASE ORDER BY count(*) DESC, max(rowid) DESC LIMIT ?"""
    return await db.column(sql, persona_id, limit)
