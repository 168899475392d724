"""What windows have been shown of lessons: the holds, and the lines that are in a window's context."""

from typing import Literal, NamedTuple, TypedDict, Unpack

from storage.db.connection import Transaction

# A hold is open until its window moves on. It is then heeded, unless the agent sends the call again.
# "failed" is no hold: the lesson came after a tool had failed.
Outcome = Literal["open", "heeded", "passed over", "failed"]
OF_PERSONA = "(?1 IS NULL OR window_id IN (SELECT id FROM windows WHERE persona_id = ?1))"


class Hold(NamedTuple):
    id: int
    lesson_id: int
    window_id: int
    subagent: str
    at: str
    call: str
    answer: str
    outcome: Outcome
    reported: bool


class NewHold(TypedDict):
    lesson_id: int
    window_id: int
    subagent: str
    at: str
    call: str
    answer: str
    outcome: Outcome


async def add(db: Transaction, **columns: Unpack[NewHold]) -> None:
    await db.insert("holds", **columns)


async def in_mind(db: Transaction, window_id: int, subagent: str) -> list[Hold]:
    sql = "SELECT * FROM holds WHERE window_id = ? AND call != '' AND subagent = ? ORDER BY id"
    return await db.all(Hold, sql, window_id, subagent)


async def pass_over(db: Transaction, hold: Hold) -> None:
    await db.update("holds", hold.id, outcome="passed over")


async def settle(db: Transaction, window_id: int) -> None:
    await db.run(
        "UPDATE holds SET outcome = 'heeded' WHERE window_id = ? AND call != '' AND outcome = 'open'", window_id
    )


async def forget(db: Transaction, window_id: int, subagent: str) -> None:
    await db.run("UPDATE holds SET call = '' WHERE window_id = ? AND call != '' AND subagent = ?", window_id, subagent)


async def forget_outside(db: Transaction, since: str, until: str) -> None:
    await db.run("UPDATE holds SET call = '' WHERE call != '' AND at NOT BETWEEN ? AND ?", since, until)


async def unreported(db: Transaction, persona_id: int | None) -> list[Hold]:
    """Return the holds that no report has told of: in one persona's windows, or in all."""
    return await db.all(Hold, f"SELECT * FROM holds WHERE NOT reported AND {OF_PERSONA} ORDER BY id", persona_id)


async def mark_reported(db: Transaction, persona_id: int | None) -> None:
    await db.run(f"UPDATE holds SET reported = 1 WHERE NOT reported AND {OF_PERSONA}", persona_id)


async def shown_lines(db: Transaction, window_id: int) -> set[str]:
    return set(str(await db.value("SELECT checksums FROM shown_lines WHERE window_id = ?", window_id) or "").split())


async def save_shown_lines(db: Transaction, window_id: int, checksums: set[str]) -> None:
    await db.run("REPLACE INTO shown_lines VALUES (?, ?)", window_id, " ".join(checksums))


async def forget_shown_lines(db: Transaction, before: str) -> None:
    """Forget what was shown to the windows that have not been seen since this time."""
    sql = "DELETE FROM shown_lines WHERE (SELECT seen_at FROM windows WHERE id = window_id) < ?"
    await db.run(sql, before)
