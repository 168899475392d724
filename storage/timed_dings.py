"""The dings that are to be left later, once or by a cron line."""

from typing import NamedTuple, TypedDict, Unpack

from storage.connection import Transaction

SELECT = """SELECT d.*, coalesce(p.name, a.name) AS sender, coalesce(t.name, r.name) AS recipient
    FROM timed_dings d JOIN actors a ON a.id = d.actor_id LEFT JOIN personas p ON p.id = d.persona_id
    JOIN actors r ON r.id = d.to_actor_id LEFT JOIN personas t ON t.id = d.to_persona_id"""
# A pause holds back what agents have set. So does the retirement of the sender or the recipient.
MAY_GO = "(a.human OR NOT (SELECT paused FROM house)) AND p.retired_at IS NULL AND t.retired_at IS NULL"


class TimedDing(NamedTuple):
    id: int
    code: str
    actor_id: int
    persona_id: int | None
    to_actor_id: int
    to_persona_id: int | None
    text: str
    expects_reply: bool
    private: bool
    due_at: str
    cron: str | None
    sender: str
    recipient: str


class NewTimedDing(TypedDict):
    code: str
    actor_id: int
    persona_id: int | None
    to_actor_id: int
    to_persona_id: int | None
    text: str
    expects_reply: bool
    private: bool
    due_at: str
    cron: str | None


async def add(db: Transaction, **columns: Unpack[NewTimedDing]) -> TimedDing:
    return (await db.all(TimedDing, f"{SELECT} WHERE d.id = ?", await db.insert("timed_dings", **columns)))[0]


async def by_code(db: Transaction, code: str) -> TimedDing | None:
    return await db.one(TimedDing, f"{SELECT} WHERE code = ?", code)


async def listed(db: Transaction) -> list[TimedDing]:
    return await db.all(TimedDing, f"{SELECT} ORDER BY due_at, d.id")


async def running(db: Transaction) -> list[TimedDing]:
    """Return the timers that are not held back, the next first."""
    return await db.all(TimedDing, f"{SELECT} WHERE {MAY_GO} ORDER BY due_at, d.id")


async def postpone(db: Transaction, timed: TimedDing, due_at: str) -> None:
    await db.update("timed_dings", timed.id, due_at=due_at)


async def remove(db: Transaction, timed: TimedDing) -> None:
    await db.run("DELETE FROM timed_dings WHERE id = ?", timed.id)
