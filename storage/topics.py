"""Topics, and their entries."""

from typing import Literal, NamedTuple, TypedDict, Unpack

from storage.db.connection import Transaction

EntryKind = Literal["state", "decision", "pitfall", "pointer"]
ENTRIES = """SELECT e.*, coalesce(p.name, a.name) AS author FROM topic_entries e
    JOIN actors a ON a.id = e.actor_id LEFT JOIN personas p ON p.id = e.persona_id"""


class Topic(NamedTuple):
    id: int
    name: str
    folded: str
    about: str
    closed_at: str | None


class Entry(NamedTuple):
    id: int
    topic_id: int
    kind: EntryKind
    text: str
    at: str
    actor_id: int
    persona_id: int | None
    is_replaced: bool
    author: str


class NewEntry(TypedDict):
    topic_id: int
    kind: EntryKind
    text: str
    at: str
    actor_id: int
    persona_id: int | None


async def add(db: Transaction, name: str, folded: str, about: str = "", closed_at: str | None = None) -> Topic:
    topic_id = await db.insert("topics", name=name, folded=folded, about=about, closed_at=closed_at)
    return Topic(topic_id, name, folded, about, closed_at)


async def get(db: Transaction, topic_id: int) -> Topic:
    return (await db.all(Topic, "SELECT * FROM topics WHERE id = ?", topic_id))[0]


async def named(db: Transaction, folded: str) -> Topic | None:
    return await db.one(Topic, "SELECT * FROM topics WHERE folded = ?", folded)


async def listed(db: Transaction) -> list[Topic]:
    """Return all topics, the one that was last written in first."""
    sql = "SELECT * FROM topics t ORDER BY (SELECT max(at) FROM topic_entries WHERE topic_id = t.id) DESC, id DESC"
    return await db.all(Topic, sql)


async def concerning(db: Transaction, persona_id: int, since: str) -> list[Topic]:
    """Return the open topics in which a persona holds a to-do, and then those in which it has written since a time."""
    sql = """WITH held AS (SELECT topic_id FROM todos WHERE owner_persona_id = ?1 AND status = 'open' AND topic_id)
        SELECT * FROM topics t WHERE closed_at IS NULL AND (id IN held
            OR id IN (SELECT topic_id FROM topic_entries WHERE persona_id = ?1 AND at >= ?2))
        ORDER BY id IN held DESC, (SELECT max(at) FROM topic_entries WHERE topic_id = t.id) DESC"""
    return await db.all(Topic, sql, persona_id, since)


async def set_closed(db: Transaction, topic: Topic, at: str | None) -> None:
    await db.update("topics", topic.id, closed_at=at)


async def add_entry(db: Transaction, **columns: Unpack[NewEntry]) -> int:
    return await db.insert("topic_entries", **columns)


async def entry(db: Transaction, entry_id: int) -> Entry | None:
    return await db.one(Entry, f"{ENTRIES} WHERE e.id = ?", entry_id)


async def entries(db: Transaction, topic_id: int) -> list[Entry]:
    """Return a topic's entries, the newest first."""
    return await db.all(Entry, f"{ENTRIES} WHERE e.topic_id = ? ORDER BY e.at DESC, e.id DESC", topic_id)


async def state(db: Transaction, topic_id: int) -> Entry | None:
    sql = f"{ENTRIES} WHERE e.topic_id = ? AND e.kind = 'state' AND NOT is_replaced ORDER BY e.at DESC, e.id DESC"
    return await db.one(Entry, sql, topic_id)


async def mark_replaced(db: Transaction, entry_id: int) -> None:
    await db.run("UPDATE topic_entries SET is_replaced = 1 WHERE id = ? AND NOT is_replaced", entry_id)
