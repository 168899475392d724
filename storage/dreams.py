"""Dreams, how far they have read, the candidates that they offer, and the nights that have been run.

It also holds the offers of `dream begin`, and the queries for the chat that dreams read and report in.
"""

import json
from collections.abc import Collection
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

from storage.chat import SELECT as MESSAGES
from storage.chat import Message
from storage.db.connection import Transaction
from storage.people import Persona

DreamStatus = Literal["dreamed", "held", "failed", "rejected", "rolled_back", "expired"]
LIGHT = "SELECT id, persona_id, number, night, day, at, status, dreamer, reflected, lines, summary FROM dreams"
HAPPENED: tuple[DreamStatus, ...] = ("dreamed", "held", "rejected", "rolled_back", "expired")
# A dream that the owner undid has still used up its material, so that the material is not dreamt again.
SETTLED: tuple[DreamStatus, ...] = ("dreamed", "rejected", "rolled_back")
CandidateState = Literal["open", "kept", "dropped"]
DAYS_OPEN = 7  # A candidate that is neither kept nor dropped expires after this many days.
# A candidate is not on offer if its dream is held or undone.
OPEN_CANDIDATES = f"""SELECT c.* FROM dream_candidates c JOIN dreams d ON d.id = c.dream_id
    WHERE c.persona_id = ? AND state = 'open' AND d.status = 'dreamed' AND julianday(?) - julianday(c.at) < {DAYS_OPEN}
    ORDER BY c.dream_id DESC, c.id"""


class Dream(NamedTuple):
    id: int
    persona_id: int
    number: int
    night: str
    day: str
    at: str
    status: DreamStatus
    dreamer: str
    reflected: bool
    lines: int
    summary: str

    @property
    def facts(self) -> dict[str, Any]:
        return dict(json.loads(self.summary))

    @property
    def watch(self) -> list[str]:
        return list(self.facts.get("watch", []))


class Details(NamedTuple):
    """The large columns of a dream, which are loaded only on request."""

    record: str
    plan: str
    steps: str
    diff: str


class NewDream(TypedDict):
    persona_id: int
    number: int
    night: str
    day: str
    at: str
    status: DreamStatus
    dreamer: str
    lines: int
    write_id: int | None
    summary: str
    record: str
    plan: str
    steps: str
    diff: str


class DreamChanges(TypedDict, total=False):
    status: DreamStatus
    status_before: str
    reported: bool
    reflected: bool
    write_id: int | None
    record: str
    steps: str
    diff: str


async def add(
    db: Transaction, progress: dict[str, str], occasions: set[tuple[str, str]], **columns: Unpack[NewDream]
) -> Dream:
    dream_id = await db.insert("dreams", **columns)
    await db.run_many("INSERT INTO dream_progress VALUES (?, ?, ?)", [(dream_id, *each) for each in progress.items()])
    await db.run_many("INSERT INTO dream_occasions VALUES (?, ?, ?)", [(dream_id, *each) for each in occasions])
    return (await db.all(Dream, f"{LIGHT} WHERE id = ?", dream_id))[0]


async def change(db: Transaction, dream: Dream, **columns: Unpack[DreamChanges]) -> None:
    await db.update("dreams", dream.id, **columns)


async def get(db: Transaction, dream_id: int) -> Dream | None:
    return await db.one(Dream, f"{LIGHT} WHERE id = ?", dream_id)


async def details(db: Transaction, dream: Dream) -> Details:
    return (await db.all(Details, "SELECT record, plan, steps, diff FROM dreams WHERE id = ?", dream.id))[0]


async def listed(db: Transaction, persona_id: int, statuses: tuple[DreamStatus, ...], limit: int = -1) -> list[Dream]:
    """Return the persona's dreams in these states, newest first."""
    sql = f"{LIGHT} WHERE persona_id = ? AND status IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT ?"
    return await db.all(Dream, sql, persona_id, json.dumps(statuses), limit)


async def latest(db: Transaction, persona_id: int, statuses: tuple[DreamStatus, ...] = ("dreamed",)) -> Dream | None:
    found = await listed(db, persona_id, statuses, 1)
    return found[0] if found else None


async def next_number(db: Transaction, persona_id: int) -> int:
    return await db.number("SELECT max(number) FROM dreams WHERE persona_id = ? AND status != 'failed'", persona_id) + 1


async def expire_held(db: Transaction, persona_id: int) -> None:
    sql = """UPDATE dreams SET status = 'expired', plan = '[]', steps = '[]', diff = ''
        WHERE persona_id = ? AND status = 'held'"""
    await db.run(sql, persona_id)


async def unreported(db: Transaction, persona_id: int) -> list[Dream]:
    return await db.all(Dream, f"{LIGHT} WHERE persona_id = ? AND NOT reported ORDER BY id", persona_id)


async def progress(db: Transaction, persona_id: int, without: int = 0) -> dict[str, str]:
    """Return how far the settled dreams have read each source, leaving out the dream `without`."""
    sql = """SELECT source, marker FROM dreams d JOIN dream_progress ON dream_id = d.id
        WHERE persona_id = ? AND status IN (SELECT value FROM json_each(?)) AND d.id != ? ORDER BY d.id"""
    return {row[0]: row[1] for row in await db.run(sql, persona_id, json.dumps(SETTLED), without)}


async def occasions(db: Transaction, persona_id: int) -> set[tuple[str, str]]:
    """Return the pairs of an entry and a day on which it came up, as recorded by the dreams in force."""
    sql = """SELECT entry, o.day FROM dreams d JOIN dream_occasions o ON dream_id = d.id
        WHERE persona_id = ? AND status = 'dreamed'"""
    return {(row[0], row[1]) for row in await db.run(sql, persona_id)}


async def sizes(db: Transaction, persona_id: int, until: str = "9") -> dict[str, int]:
    """Return the lines of memory after each night dreamed up to a date, oldest first."""
    sql = (
        "SELECT night, lines FROM dreams WHERE persona_id = ? AND status = 'dreamed' AND night <= ? ORDER BY night, id"
    )
    return {row[0]: row[1] for row in await db.run(sql, persona_id, until)}


async def chat_for(db: Transaction, persona: Persona, after_id: int) -> list[tuple[Message, bool]]:
    """Return the persona's own live posts and the owner's, each with whether it is known to mention the persona."""
    sql = f"""{MESSAGES} WHERE m.id > ? AND NOT deleted AND NOT imported AND kind != 'notice'
        AND NOT stand_in AND (m.persona_id = ? OR a.role = 'owner') ORDER BY m.id"""
    found = await db.all(Message, sql, after_id, persona.id)
    first = min((message.seq for message in found), default=0)
    sql = "SELECT seq FROM mentions WHERE actor_id = ? AND persona_id = ? AND seq >= ?"
    mentioning = set(await db.column(sql, persona.actor_id, persona.id, first))
    return [(message, message.seq in mentioning) for message in found]


async def save_offer(db: Transaction, persona_id: int, at: str, offer: dict[str, Any]) -> None:
    await db.run("REPLACE INTO dream_offers VALUES (?, ?, ?)", persona_id, at, json.dumps(offer))


async def offer(db: Transaction, persona_id: int, since: str) -> dict[str, Any] | None:
    """Return what `dream begin` offered the persona, if that was no earlier than `since`."""
    found = await db.value("SELECT offer FROM dream_offers WHERE persona_id = ? AND at >= ?", persona_id, since)
    return dict(json.loads(found)) if found else None


async def withdraw_offer(db: Transaction, persona_id: int) -> None:
    await db.run("DELETE FROM dream_offers WHERE persona_id = ?", persona_id)


async def night_was_run(db: Transaction, day: str, *, by_schedule: bool) -> bool:
    return bool(await db.value("SELECT 1 FROM nights WHERE day = ? AND scheduled >= ?", day, by_schedule))


async def add_night(db: Transaction, day: str, report_seq: int | None, *, scheduled: bool) -> None:
    await db.run(
        "INSERT OR IGNORE INTO nights (day, scheduled, report_seq) VALUES (?, ?, ?)", day, scheduled, report_seq
    )


async def due_for_retry(db: Transaction, day: str, now: str) -> list[int]:
    """Return the personas for which a scheduled night is now to be tried again."""
    sql = "SELECT value FROM nights, json_each(failed) WHERE day = ? AND scheduled AND retry_at <= ?"
    return await db.column(sql, day, now)


async def plan_retry(db: Transaction, day: str, failed: list[int], now: str, most: int) -> None:
    """Have a scheduled night tried again for these personas, after one hour, then two, then four, and so on."""
    sql = """UPDATE nights SET failed = ?, retries = retries + 1,
        retry_at = iif(retries < ?, strftime('%Y-%m-%dT%H:%M:%fZ', ?, (1 << retries) || ' hours'), NULL)
        WHERE day = ? AND scheduled"""
    await db.run(sql, json.dumps(failed), most, now, day)


async def reports_since(db: Transaction, since: str) -> list[Message]:
    """Return the nights' reports in the chat after a time, newest first."""
    sql = f"""{MESSAGES} WHERE room = 'tavern' AND m.seq IN (SELECT report_seq FROM nights) AND m.at > ?
        ORDER BY m.seq DESC"""
    return await db.all(Message, sql, since)


async def forget_nights_after(db: Transaction, day: str) -> None:
    """Forget the nights after `day`. They were run under a clock that was ahead, and must run again when due."""
    await db.run("DELETE FROM nights WHERE day > ?", day)


async def has_told_of_minds(db: Transaction) -> bool:
    return bool(await db.value("SELECT 1 FROM dreams WHERE json_extract(summary, '$.tells_of_minds') LIMIT 1"))


async def last_night(db: Transaction) -> str | None:
    """Return the night of the newest dream that was applied, whether or not it has been undone."""
    sql = "SELECT night FROM dreams WHERE status IN ('dreamed', 'rolled_back') ORDER BY id DESC LIMIT 1"
    night: str | None = await db.value(sql)
    return night


async def in_force(db: Transaction, night: str) -> list[Dream]:
    """Return everybody's dreams of one night that are in force, newest first."""
    return await db.all(Dream, f"{LIGHT} WHERE night = ? AND status = 'dreamed' ORDER BY id DESC", night)


async def plans(db: Transaction, persona_id: int) -> list[tuple[int, str]]:
    """Return the number and the plan of each of the persona's dreams in force, oldest first."""
    sql = "SELECT number, plan FROM dreams WHERE persona_id = ? AND status = 'dreamed' ORDER BY id"
    return [(row[0], row[1]) for row in await db.run(sql, persona_id)]


async def said_at(db: Transaction, times: Collection[str]) -> list[Message]:
    """Return the live messages of exactly these times."""
    sql = f"""{MESSAGES} WHERE NOT imported AND NOT deleted AND m.at IN (SELECT value FROM json_each(?))
        ORDER BY m.id DESC"""
    return await db.all(Message, sql, json.dumps(list(times)))


class Candidate(NamedTuple):
    id: int
    persona_id: int
    dream_id: int
    at: str
    text: str
    source: str
    change: str
    state: CandidateState
    settled_at: str | None
    write_id: int | None


class NewCandidate(TypedDict):
    persona_id: int
    dream_id: int
    at: str
    text: str
    source: str
    change: str


async def add_candidate(db: Transaction, **columns: Unpack[NewCandidate]) -> None:
    await db.insert("dream_candidates", **columns)


async def candidates_on_offer(db: Transaction, persona_id: int, now: str) -> list[Candidate]:
    """Return the open candidates, the newest dream's first. Within a dream, the best comes first."""
    return await db.all(Candidate, OPEN_CANDIDATES, persona_id, now)


async def candidate(db: Transaction, candidate_id: int) -> Candidate | None:
    return await db.one(Candidate, "SELECT * FROM dream_candidates WHERE id = ?", candidate_id)


async def candidates(db: Transaction, persona_id: int) -> list[Candidate]:
    return await db.all(Candidate, "SELECT * FROM dream_candidates WHERE persona_id = ? ORDER BY id", persona_id)


async def settle_candidate(
    db: Transaction, candidate: Candidate, state: CandidateState, at: str, write_id: int | None = None
) -> None:
    await db.update("dream_candidates", candidate.id, state=state, settled_at=at, write_id=write_id)
