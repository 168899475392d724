"""Dings and their answers, and the timed dings that wait for their time."""

from typing import NamedTuple, NotRequired, TypedDict, Unpack

from storage.db.connection import Transaction
from storage.people import Speaker

SELECT = """SELECT d.*, coalesce(p.name, a.name) AS sender, coalesce(t.name, r.name) AS recipient,
        r.id AS to_actor_id, r.role AS recipient_role, a.role AS sender_role
    FROM dings d JOIN actors a ON a.id = d.actor_id LEFT JOIN personas p ON p.id = d.persona_id
    LEFT JOIN personas t ON t.id = d.to_id JOIN actors r ON r.id = coalesce(t.actor_id, d.to_person_id)"""
FROM_SPEAKER = "d.actor_id = ? AND coalesce(d.persona_id, 0) = ?"
SELECT_TIMED = """SELECT d.*, coalesce(p.name, a.name) AS sender, coalesce(t.name, r.name) AS recipient
    FROM timed_dings d JOIN actors a ON a.id = d.actor_id LEFT JOIN personas p ON p.id = d.persona_id
    JOIN actors r ON r.id = d.to_actor_id LEFT JOIN personas t ON t.id = d.to_persona_id"""
# A pause holds back the timed dings set by agents. A retired sender or recipient holds back any timed ding.
MAY_GO = "(a.human OR NOT (SELECT paused FROM house)) AND p.retired_at IS NULL AND t.retired_at IS NULL"


class Ding(NamedTuple):
    id: int
    code: str
    actor_id: int
    persona_id: int | None
    to_id: int | None  # the recipient persona; None if the ding is for a person
    at: str
    text: str
    expects_reply: bool
    private: bool
    reply: str | None
    answered_at: str | None
    nights_listed: int
    sender: str
    recipient: str
    to_actor_id: int
    recipient_role: str
    sender_role: str
    to_person_id: int | None = None
    due_at: str | None = None  # if it was a timed ding, the time that it was set for
    timer: str | None = None  # the code of the repeating timer that left it


class NewDing(TypedDict):
    code: str
    actor_id: int
    persona_id: int | None
    to_id: int | None
    at: str
    text: str
    expects_reply: bool
    private: bool
    nights_listed: NotRequired[int]
    to_person_id: NotRequired[int | None]
    due_at: NotRequired[str | None]
    timer: NotRequired[str | None]


class DingChanges(TypedDict, total=False):
    reply: str | None
    answered_at: str
    nights_listed: int


async def add(db: Transaction, **columns: Unpack[NewDing]) -> Ding:
    return await get(db, await db.insert("dings", **columns))


async def change(db: Transaction, ding: Ding, **columns: Unpack[DingChanges]) -> Ding:
    await db.update("dings", ding.id, **columns)
    return await get(db, ding.id)


async def correct_reply(db: Transaction, ding: Ding, text: str) -> None:
    """Replace a ding's answer, which is then news to its sender again."""
    await change(db, ding, reply=text)
    sql = "DELETE FROM announced WHERE actor_id = ? AND persona_id = ? AND kind = 'reply' AND ref = ?"
    await db.run(sql, ding.actor_id, ding.persona_id or 0, ding.id)


async def get(db: Transaction, ding_id: int) -> Ding:
    return (await db.all(Ding, f"{SELECT} WHERE d.id = ?", ding_id))[0]


async def by_code(db: Transaction, code: str) -> Ding | None:
    return await db.one(Ding, f"{SELECT} WHERE code = ?", code)


async def inbox(db: Transaction, persona_id: int, *, open_only: bool) -> list[Ding]:
    condition = "AND answered_at IS NULL" if open_only else ""
    return await db.all(Ding, f"{SELECT} WHERE to_id = ? {condition} ORDER BY d.id", persona_id)


async def received(db: Transaction, reader: Speaker, *, open_only: bool) -> list[Ding]:
    """Return the dings for a persona, or for a person in their own name."""
    if reader.persona:
        return await inbox(db, reader.persona.id, open_only=open_only)
    sql = f"{SELECT} WHERE to_id IS NULL AND to_person_id = ? AND (NOT ? OR answered_at IS NULL) ORDER BY d.id"
    return await db.all(Ding, sql, reader.actor.id, open_only)


async def unanswered(db: Transaction) -> list[Ding]:
    return await db.all(Ding, f"{SELECT} WHERE answered_at IS NULL ORDER BY d.at")


async def sent(db: Transaction, sender: Speaker) -> list[Ding]:
    return await db.all(Ding, f"{SELECT} WHERE {FROM_SPEAKER} ORDER BY d.id", *sender.key)


async def dealings(db: Transaction, persona_id: int, count: int) -> list[tuple[str, int | None]]:
    """Return the time and the other persona of a persona's last dings, sent or received."""
    sql = """SELECT at, iif(to_id = ?1, persona_id, to_id) FROM dings WHERE ?1 IN (to_id, persona_id)
        ORDER BY id DESC LIMIT ?2"""
    return [(at, other) for at, other in await db.run(sql, persona_id, count)]


async def new_replies(db: Transaction, sender: Speaker) -> list[Ding]:
    sql = f"""{SELECT} WHERE {FROM_SPEAKER} AND reply IS NOT NULL AND d.id NOT IN (
        SELECT ref FROM announced WHERE actor_id = ? AND persona_id = ? AND kind = 'reply') ORDER BY d.id"""
    return await db.all(Ding, sql, *sender.key, *sender.key)


async def overdue(db: Transaction, before: str, most_nights: int) -> list[Ding]:
    sql = f"{SELECT} WHERE answered_at IS NULL AND at < ? AND nights_listed < ? ORDER BY at"
    return await db.all(Ding, sql, before, most_nights)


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


async def add_timed(db: Transaction, **columns: Unpack[NewTimedDing]) -> TimedDing:
    return (await db.all(TimedDing, f"{SELECT_TIMED} WHERE d.id = ?", await db.insert("timed_dings", **columns)))[0]


async def timed_by_code(db: Transaction, code: str) -> TimedDing | None:
    return await db.one(TimedDing, f"{SELECT_TIMED} WHERE code = ?", code)


async def timed(db: Transaction) -> list[TimedDing]:
    return await db.all(TimedDing, f"{SELECT_TIMED} ORDER BY due_at, d.id")


async def running_timed(db: Transaction) -> list[TimedDing]:
    """Return the timed dings that are not held back, the earliest first."""
    return await db.all(TimedDing, f"{SELECT_TIMED} WHERE {MAY_GO} ORDER BY due_at, d.id")


async def postpone_timed(db: Transaction, timed: TimedDing, due_at: str) -> None:
    await db.update("timed_dings", timed.id, due_at=due_at)


async def close_earlier(db: Transaction, timed: TimedDing, at: str) -> None:
    """Close what a repeating timer has left and nobody has answered."""
    await db.run("UPDATE dings SET answered_at = ? WHERE timer = ? AND answered_at IS NULL", at, timed.code)


async def remove_timed(db: Transaction, timed: TimedDing) -> None:
    await db.run("DELETE FROM timed_dings WHERE id = ?", timed.id)
