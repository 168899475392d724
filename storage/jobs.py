"""The jobs' timers, and what the bot has set aside in order to go on.

A timer moves only after its job has run, so a run that is killed is still due.
"""

from typing import NamedTuple

from storage.db.connection import Transaction


class Timer(NamedTuple):
    job: str
    due_at: str
    failures: int  # in a row
    problem: str | None


async def timer(db: Transaction, job: str) -> Timer | None:
    return await db.one(Timer, "SELECT * FROM timers WHERE job = ?", job)


async def save_timer(db: Transaction, timer: Timer) -> None:
    await db.run("REPLACE INTO timers VALUES (?, ?, ?, ?)", timer.job, timer.due_at, timer.failures, timer.problem)


async def failing_timers(db: Transaction, times: int) -> list[Timer]:
    """Return the timers of the jobs that have failed at least so many times in a row."""
    return await db.all(Timer, "SELECT * FROM timers WHERE failures >= ? ORDER BY job", times)


async def set_aside(db: Transaction, subject: str, at: str, text: str) -> None:
    await db.run("REPLACE INTO set_aside VALUES (?, ?, ?)", subject, at, text)


async def all_set_aside(db: Transaction) -> list[str]:
    return await db.column("SELECT text FROM set_aside ORDER BY rowid")


async def clear_set_aside(db: Transaction) -> None:
    await db.run("DELETE FROM set_aside")
