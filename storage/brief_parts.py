"""The parts of briefs that were too long to be given at once."""

from typing import NamedTuple

from storage.db.connection import Transaction


class Part(NamedTuple):
    persona_id: int
    reader: str  # a window's name, or else a door's
    number: int
    at: str
    text: str
    ending: str  # how to get the next part
    marks: str  # JSON: the news that it shows
    by_hook: bool
    sent_by: int | None = None  # the process that has sent it


async def replace(db: Transaction, persona_id: int, reader: str, parts: list[Part]) -> None:
    await db.run("DELETE FROM brief_parts WHERE persona_id = ? AND reader = ?", persona_id, reader)
    for part in parts:
        await db.insert("brief_parts", **part._asdict())


async def remove_older(db: Transaction, at: str) -> None:
    """Remove the parts from before a time, except those that a hook has still to bring."""
    await db.run("DELETE FROM brief_parts WHERE at < ? AND NOT (by_hook AND sent_by IS NULL)", at)


async def numbered(db: Transaction, persona_id: int, number: int) -> list[Part]:
    """Return the part with this number of each of the persona's briefs, the newest first."""
    sql = "SELECT * FROM brief_parts WHERE persona_id = ? AND number = ? ORDER BY at DESC"
    return await db.all(Part, sql, persona_id, number)


async def due(db: Transaction, persona_id: int, window: str) -> list[Part]:
    """Return the parts that a window's hooks have still to bring."""
    sql = "SELECT * FROM brief_parts WHERE persona_id = ? AND reader = ? AND by_hook AND sent_by IS NULL"
    return await db.all(Part, f"{sql} ORDER BY number", persona_id, window)


async def mark_sent(db: Transaction, part: Part, process: int) -> None:
    sql = "UPDATE brief_parts SET sent_by = ? WHERE persona_id = ? AND reader = ? AND number = ? AND at = ?"
    await db.run(sql, process, part.persona_id, part.reader, part.number, part.at)
