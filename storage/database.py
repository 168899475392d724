"""The connection and its transactions."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

import aiosqlite

from storage.errors import Busy, StorageError
from storage.migrate import BUSY_SECONDS, migrate

Record = TypeVar("Record")
POLL_SECONDS = 0.06


class Transaction:
    """An open transaction. Each call is one trip to the connection's thread."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection

    async def run(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return list(await self._connection.execute_fetchall(sql, values))

    async def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        await self._connection.executemany(sql, rows)

    async def value(self, sql: str, *values: object) -> Any:
        rows = await self.run(sql, *values)
        return rows[0][0] if rows else None

    async def number(self, sql: str, *values: object) -> int:
        return int(await self.value(sql, *values) or 0)

    async def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in await self.run(sql, *values)]

    async def all(self, record: Callable[..., Record], sql: str, *values: object) -> list[Record]:
        return [record(**row) for row in await self.run(sql, *values)]

    async def one(self, record: Callable[..., Record], sql: str, *values: object) -> Record | None:
        found = await self.all(record, sql, *values)
        return found[0] if found else None

    async def insert(self, table: str, **columns: object) -> int:
        """Add a row and return its rowid. Table and column names come from code, never from users."""
        marks = ", ".join("?" * len(columns))
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks}) RETURNING rowid"
        return await self.number(sql, *columns.values())

    async def update(self, table: str, row_id: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        await self.run(f"UPDATE {table} SET {assignments} WHERE rowid = ?", *columns.values(), row_id)


class Database:
    """One process's handle on tavern.db, opened and migrated on first use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: aiosqlite.Connection | None = None
        self._watcher: sqlite3.Connection | None = None
        # Coroutines on one connection would share one transaction, so they take turns.
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def transaction(self, *, write: bool) -> AsyncIterator[aiosqlite.Connection]:
        async with self._turn:
            try:
                connection = self._connection or await self._open()
                try:
                    await connection.execute_fetchall("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield connection
                    await connection.commit()
                except BaseException:
                    await connection.rollback()
                    raise
            except sqlite3.Error as error:
                busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                raise (Busy if busy else StorageError)(f"{self.path}: {error}") from error

    async def _open(self) -> aiosqlite.Connection:
        await asyncio.to_thread(migrate, self.path)
        connection = await aiosqlite.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
        self._connection = connection
        connection.row_factory = sqlite3.Row
        await connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL;")
        return connection

    def version(self) -> int:
        """A number that changes at every commit, by any process.

        Waiters ask many times a second, so this has a plain connection of its own: under WAL
        the question does not block, and it spares the trip to another thread.
        """
        if self._watcher is None:
            self._watcher = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
        return int(self._watcher.execute("PRAGMA data_version").fetchone()[0])

    async def changed(self, since: int, timeout: float) -> bool:
        """Wait for a commit after version `since`. False if none came in time."""
        now = asyncio.get_running_loop().time
        deadline = now() + timeout
        while self.version() == since:
            left = deadline - now()
            if left <= 0:
                return False
            await asyncio.sleep(min(POLL_SECONDS, left))
        return True

    async def close(self) -> None:
        async with self._turn:
            if self._watcher:
                self._watcher.close()
            if self._connection:
                await self._connection.close()
            self._connection = self._watcher = None
