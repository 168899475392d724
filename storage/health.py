"""Checking the database, and mending what can be derived."""

import sqlite3
from contextlib import closing
from pathlib import Path

from storage.db.connection import Transaction
from storage.db.migrate import format_of
from storage.errors import StorageError

# No other table needs checking: their rows belong to a persona, or to an actor besides the owner.
UNUSED = """SELECT NOT EXISTS (SELECT 1 FROM actors WHERE role != 'owner' UNION ALL SELECT 1 FROM personas
    UNION ALL SELECT 1 FROM messages UNION ALL SELECT 1 FROM ledger UNION ALL SELECT 1 FROM triggers
    UNION ALL SELECT 1 FROM topics UNION ALL SELECT 1 FROM lessons UNION ALL SELECT 1 FROM writings)"""
UID = "SELECT uid FROM house"


async def damage(db: Transaction) -> list[str]:
    """Return the faults that SQLite's integrity and foreign key checks find."""
    found = [line for line in await db.column("PRAGMA integrity_check(5)") if line != "ok"]
    return found + [f"{row[0]} row {row[1]} → {row[2]}" for row in (await db.run("PRAGMA foreign_key_check"))[:5]]


async def set_balance(db: Transaction, actor_id: int, ledger_total: int) -> None:
    await db.update("actors", actor_id, balance=ledger_total)


def verify_file(path: Path) -> None:
    """Refuse a database file that is damaged, or from a newer release."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
            if verdict == "ok" and (orphan := connection.execute("PRAGMA foreign_key_check").fetchone()):
                verdict = f"{orphan[0]} row {orphan[1]} → {orphan[2]}"
        if verdict != "ok" or not format_of(path):
            raise StorageError(f"tavern.db: {verdict}")
    except sqlite3.Error as error:
        raise StorageError(f"tavern.db: {error}") from error


async def times_of_use(db: Transaction) -> tuple[str | None, str | None]:
    """Return when the tavern was first and last used. What an import has brought does not count."""
    sql = """SELECT (SELECT min(at) FROM (
            SELECT * FROM (SELECT at FROM messages WHERE NOT imported AND NOT deleted ORDER BY seq LIMIT 1)
            UNION ALL SELECT min(started_at) FROM wakes WHERE NOT carried_over
            UNION ALL SELECT min(created_at) FROM personas
                WHERE id NOT IN (SELECT ref FROM imported WHERE key > 'persona ' AND key < 'persona!'))),
        (SELECT max(active_at) FROM actors)"""
    [(first, last)] = await db.run(sql)
    return first, last


async def is_unused(db: Transaction) -> bool:
    return bool(await db.value(UNUSED))


def tavern_in(path: Path) -> str | None:
    """Return the id of the tavern in a database file, or None if nothing has happened in it."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            return None if connection.execute(UNUSED).fetchone()[0] else str(connection.execute(UID).fetchone()[0])
    except sqlite3.Error as error:
        raise StorageError(f"{path}: {error}") from error


def remove_if_unused(path: Path) -> bool:
    """Remove a database that was only created, as by `init` or `doctor`, and that no other process has open."""
    try:
        with closing(sqlite3.connect(path, timeout=0)) as connection:
            if not connection.execute(UNUSED).fetchone()[0]:
                return False
            connection.execute("PRAGMA journal_mode = DELETE")  # This fails if another connection is open.
    except sqlite3.Error:
        return False
    path.unlink()
    return True
