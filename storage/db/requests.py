"""The results of writes that carried a request id, and the steps of requests that take several transactions."""

from storage.db.connection import Transaction


async def get(db: Transaction, actor_id: int, request_id: str, oldest: str) -> tuple[str, str] | None:
    """Return a stored request's fingerprint of its arguments and its result, or None.

    Requests older than `oldest` are forgotten.
    """
    await db.run("DELETE FROM requests WHERE at < ?", oldest)
    sql = "SELECT arguments, result FROM requests WHERE actor_id = ? AND request_id = ?"
    rows = await db.run(sql, actor_id, request_id)
    return (rows[0][0], rows[0][1]) if rows else None


async def add(db: Transaction, actor_id: int, request_id: str, at: str, arguments: str, result: str) -> None:
    await db.run("INSERT OR IGNORE INTO requests VALUES (?, ?, ?, ?, ?)", actor_id, request_id, at, arguments, result)


async def step(db: Transaction, request: str, name: str) -> str | None:
    found = await db.column("SELECT value FROM request_steps WHERE request = ? AND name = ?", request, name)
    return found[0] if found else None


async def has_steps(db: Transaction, request: str) -> bool:
    return bool(await db.value("SELECT 1 FROM request_steps WHERE request = ?", request))


async def add_step(db: Transaction, request: str, name: str, at: str, value: str, write_id: int | None) -> None:
    await db.run("REPLACE INTO request_steps VALUES (?, ?, ?, ?, ?)", request, name, at, value, write_id)


async def forget_steps(db: Transaction, oldest: str) -> None:
    await db.run("DELETE FROM request_steps WHERE at < ?", oldest)
