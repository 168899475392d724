"""The connections to tavern.db and their transactions: one writer, and a reader for each read under way."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import aiosqlite

from storage.db.doorbell import Doorbell
from storage.db.migrate import BUSY_SECONDS, check_sqlite, migrate
from storage.errors import BadDatabase, Busy, NoTavern, ReplacedDatabase, StorageError
from storage.files import home, privacy

Connection = aiosqlite.Connection
Record = TypeVar("Record")
MOST_IDLE_READERS = 4
MANY_ROWS = 500
LARGEST_LOG = 4_000_000  # bytes of the write-ahead log, past which it is copied into the database


class Transaction:
    """An open transaction. Each statement runs on its connection's own thread."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.rights_changed = False  # if set, rights.json is written anew

    async def run(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return list(await self._connection.execute_fetchall(sql, values))

    async def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            await self._connection.executemany(sql, rows)

    async def value(self, sql: str, *values: object) -> Any:
        """Return the first column of the first row, or None."""
        rows = await self.run(sql, *values)
        return rows[0][0] if rows else None

    async def number(self, sql: str, *values: object) -> int:
        """Return the first column of the first row as an integer, or 0."""
        return int(await self.value(sql, *values) or 0)

    async def column(self, sql: str, *values: object) -> list[Any]:
        """Return the first column of every row."""
        return [row[0] for row in await self.run(sql, *values)]

    async def all(self, record: Callable[..., Record], sql: str, *values: object) -> list[Record]:
        """Return a record for each row. Many records are built in a thread, so as not to hold up the event loop."""
        rows = await self.run(sql, *values)
        records = (record(**row) for row in rows)
        return await asyncio.to_thread(list, records) if len(rows) > MANY_ROWS else list(records)

    async def one(self, record: Callable[..., Record], sql: str, *values: object) -> Record | None:
        found = await self.all(record, sql, *values)
        return found[0] if found else None

    async def insert(self, table: str, **columns: object) -> int:
        """Add a row and return its id. Table and column names come from code, never from users."""
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        row = await self._connection.execute_insert(sql, tuple(columns.values()))
        return int(row[0]) if row else 0

    async def update(self, table: str, row_id: int, **columns: object) -> None:
        sql = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in columns)} WHERE rowid = ?"
        await self.run(sql, *columns.values(), row_id)


class Database:
    """One process's handle on tavern.db, which is opened and migrated on first use."""

    def __init__(self, path: Path, *, may_create: bool = False) -> None:
        self.path = path
        self.may_create = may_create
        self._log = path.with_name(f"{path.name}-wal")
        self._writer: Connection | None = None
        self._writer_lock = asyncio.Lock()
        self._writing_task: asyncio.Task[Any] | None = None
        self._readers: set[Connection] = set()
        self._idle_readers: list[Connection] = []
        self._watcher: sqlite3.Connection | None = None
        self._file_id: int | None = None  # of the file that the connections have open
        self._doorbell = Doorbell(path.parent / "locks" / "doorbell")

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Connection]:
        """Open a transaction that sees the last commit. It waits for no write, and for no other read."""
        self._check_file()
        with self._as_storage_errors():
            reader = self._idle_readers.pop() if self._idle_readers else await self._connect()
            self._readers.add(reader)
            try:
                async with _transaction(reader, "BEGIN"):
                    yield reader
            finally:
                await self._put_back(reader)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Connection]:
        """Open a transaction that may write. It waits for this process's earlier writes."""
        if self._writing_task is asyncio.current_task():
            raise RuntimeError("A write inside a write would wait for itself. Pass the open transaction on.")
        async with self._writer_lock:
            self._check_file()
            with self._as_storage_errors():
                writer = self._writer = self._writer or await self._connect()
                self._writing_task, changes = asyncio.current_task(), writer.total_changes
                try:
                    async with _transaction(writer, "BEGIN IMMEDIATE"):
                        yield writer
                finally:
                    self._writing_task = None
                if writer.total_changes != changes:
                    self._doorbell.ring()
                    await self._checkpoint_if_due(writer)

    def _check_file(self) -> None:
        """Refuse to go on once the file is deleted or replaced. On Linux, writes to it would succeed and be lost."""
        if self._file_id is None:
            return
        try:
            facts = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            raise BadDatabase(self.path) from None
        if not facts.st_size:
            raise BadDatabase(self.path)
        if facts.st_ino != self._file_id:
            raise ReplacedDatabase(str(self.path))

    async def _checkpoint_if_due(self, writer: Connection) -> None:
        """Copy a long log into the database, while holding the write lock.

        SQLite's own checkpoints take no such lock. Before 3.51.3, one that starts while another connection commits
        can skip that commit for good (sqlite.org/wal.html, "The WAL-Reset Bug"), and many processes write here.
        """
        with suppress(OSError, sqlite3.Error):  # The commit stands, and the next commit tries the checkpoint again.
            if self._log.stat().st_size > LARGEST_LOG:
                async with _transaction(writer, "BEGIN IMMEDIATE"):
                    await _despite_cancellation(asyncio.to_thread(_checkpoint, self.path))

    async def _put_back(self, reader: Connection) -> None:
        if reader in self._readers and len(self._idle_readers) < MOST_IDLE_READERS:
            self._idle_readers.append(reader)
        else:
            self._readers.discard(reader)
            await _despite_cancellation(reader.close())

    async def _connect(self) -> Connection:
        # Not opened by aiosqlite: after a failure there, its thread can outlive the loop and print a traceback.
        opened = await asyncio.to_thread(_open, self.path, may_create=self.may_create)
        self._file_id = self._file_id or self.path.stat().st_ino
        return await aiosqlite.Connection(lambda: opened, iter_chunk_size=64)

    @contextmanager
    def _as_storage_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise BadDatabase(self.path, str(error)) from error
            raise (Busy if name.startswith("SQLITE_BUSY") else StorageError)(f"{self.path}: {error}") from error

    def version(self) -> int:
        """Return a number that changes at every commit.

        SQLite counts only other connections' commits, so this has a connection of its own. It reads shared
        memory and waits for no writer, so it needs no thread.
        """
        with self._as_storage_errors():
            if self._watcher is None:
                self._watcher = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
            return int(self._watcher.execute("PRAGMA data_version").fetchone()[0])

    async def changed(self, since: int, timeout: float) -> bool:
        """Wait for a commit after version `since`, and return whether one came in time."""
        now = asyncio.get_running_loop().time
        deadline = now() + timeout
        while True:
            ring = self._doorbell.next_ring()
            if self.version() != since:
                return True
            if (left := deadline - now()) <= 0:
                return False
            await self._doorbell.wait(ring, left)

    async def close(self) -> None:
        """Close every connection. A read that is under way closes its own connection when it ends."""
        async with self._writer_lock:
            self._doorbell.close()
            if self._watcher:
                self._watcher.close()
            connections = [*self._idle_readers, *filter(None, [self._writer])]
            self._readers, self._idle_readers, self._writer, self._watcher = set(), [], None, None
            self._file_id = None
            for connection in connections:
                await _despite_cancellation(connection.close())


def _open(path: Path, *, may_create: bool) -> sqlite3.Connection:
    check_sqlite()
    home.check_not_restoring(path.parent)
    if not (may_create or path.exists() or home.was_used(path.parent)):
        raise NoTavern(str(path.parent))
    privacy.close_mode(path.parent)
    migrate(path)
    home.mark_used(path.parent)
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    connection.executescript(
        f"""PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL;
        PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {LARGEST_LOG};"""
    )
    return connection


def _checkpoint(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)")


@asynccontextmanager
async def _transaction(connection: Connection, begin: str) -> AsyncIterator[None]:
    try:
        await connection.execute_fetchall(begin)
        yield
        await connection.commit()
    except BaseException:
        await _despite_cancellation(connection.rollback())
        raise


async def _despite_cancellation(step: Awaitable[None]) -> None:
    """Finish a rollback or a close even if the task is cancelled meanwhile, as MCP does at every await."""
    task = asyncio.ensure_future(step)
    cancelled = None
    while not task.done():
        try:
            await asyncio.shield(task)
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled
