"""The git commits that personas have made in the user's repositories."""

from typing import NamedTuple

from storage.db.connection import Transaction


class Commit(NamedTuple):
    hash: str
    persona_id: int
    repository: str
    subject: str
    at: str
    is_amended: bool = False


async def add(db: Transaction, commit: Commit) -> bool:
    """Note a commit, and return whether it is new. It stays with the persona that it was first noted for."""
    sql = "INSERT OR IGNORE INTO commits VALUES (?, ?, ?, ?, ?, ?) RETURNING 1"
    return bool(await db.run(sql, *commit))


async def mark_amended(db: Transaction, earlier: str) -> bool:
    return bool(await db.run("UPDATE commits SET is_amended = 1 WHERE hash = ? RETURNING 1", earlier))


async def since_last_letter(db: Transaction, persona_id: int) -> list[Commit]:
    """Return a persona's commits since its last letter, the newest first."""
    sql = """SELECT * FROM commits WHERE persona_id = ?1 AND NOT is_amended AND at > (
            SELECT coalesce(max(written_at), '') FROM writings WHERE persona_id = ?1 AND kind = 'letter')
        ORDER BY at DESC, rowid DESC"""
    return await db.all(Commit, sql, persona_id)


async def counts(db: Transaction, since: str) -> dict[str, int]:
    """Count each persona's commits from a time on, the busiest first."""
    sql = """SELECT p.name, count(*) FROM commits c JOIN personas p ON p.id = persona_id
        WHERE c.at >= ? AND NOT is_amended GROUP BY 1 ORDER BY 2 DESC, 1"""
    return {row[0]: row[1] for row in await db.run(sql, since)}
