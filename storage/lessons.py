"""Shared lessons, and each persona's recurring mistakes."""

from dataclasses import dataclass
from typing import NamedTuple, TypedDict, Unpack

from storage.db.connection import Transaction


class Mistake(NamedTuple):
    path: str  # of the memory file that describes the mistake in full
    text: str
    times: int


async def mistakes(db: Transaction, persona_id: int) -> list[Mistake]:
    """Return the persona's mistakes, the most frequent first."""
    sql = "SELECT path, text, times FROM mistakes WHERE persona_id = ? ORDER BY times DESC, path"
    return await db.all(Mistake, sql, persona_id)


@dataclass(frozen=True)
class Lesson:
    id: int
    at: str
    author: str
    text: str


class NewLesson(TypedDict):
    at: str
    actor_id: int
    persona_id: int | None
    text: str


async def add(db: Transaction, **columns: Unpack[NewLesson]) -> int:
    return await db.insert("lessons", **columns)


async def listed(db: Transaction) -> list[Lesson]:
    sql = """SELECT l.id, l.at, coalesce(p.name, a.name) AS author, l.text FROM lessons l
        JOIN actors a ON a.id = l.actor_id LEFT JOIN personas p ON p.id = l.persona_id ORDER BY l.id"""
    return await db.all(Lesson, sql)
