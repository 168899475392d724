"""What has gone on in the tavern since a time, and when each reader last looked."""

from storage.db.connection import Transaction
from storage.people import Speaker

SPOKEN = "m.at >= ? AND NOT m.deleted AND m.kind != 'notice'"


async def last_look(db: Transaction, reader: Speaker) -> str | None:
    found: str | None = await db.value("SELECT at FROM last_looks WHERE actor_id = ? AND persona_id = ?", *reader.key)
    return found


async def note_look(db: Transaction, reader: Speaker, at: str) -> None:
    await db.run("REPLACE INTO last_looks VALUES (?, ?, ?)", *reader.key, at)


async def posts_by_author(db: Transaction, since: str) -> dict[str, int]:
    """Count each author's messages from a time on, the busiest first."""
    sql = f"""SELECT coalesce(p.name, m.sender, a.name, '?'), count(*) FROM messages m
        LEFT JOIN actors a ON a.id = m.actor_id LEFT JOIN personas p ON p.id = m.persona_id
        WHERE {SPOKEN} GROUP BY 1 ORDER BY 2 DESC, 1"""
    return {row[0]: row[1] for row in await db.run(sql, since)}


async def posts_by_tag(db: Transaction, since: str) -> dict[str, int]:
    sql = f"SELECT tag, count(*) FROM messages m WHERE {SPOKEN} AND tag IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
    return {row[0]: row[1] for row in await db.run(sql, since)}


async def first_seq(db: Transaction, since: str) -> int | None:
    found: int | None = await db.value(f"SELECT min(seq) FROM messages m WHERE {SPOKEN} AND room = 'tavern'", since)
    return found


async def counts(db: Transaction, since: str) -> tuple[int, int, int]:
    """Count the wakes, the letters and the dreams from a time on."""
    sql = """SELECT (SELECT count(*) FROM wakes WHERE started_at >= ?1 AND NOT carried_over),
        (SELECT count(*) FROM writings WHERE written_at >= ?1 AND kind = 'letter'),
        (SELECT count(*) FROM dreams WHERE at >= ?1 AND status = 'dreamed')"""
    [(wakes, letters, dreams)] = await db.run(sql, since)
    return wakes, letters, dreams


async def last_posts(db: Transaction) -> dict[int, str]:
    """Return when each actor last wrote in its own name."""
    sql = "SELECT actor_id, max(at) FROM messages WHERE actor_id IS NOT NULL AND persona_id IS NULL GROUP BY 1"
    return {row[0]: row[1] for row in await db.run(sql)}
