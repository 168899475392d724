"""Numbered migrations. A released one is never edited: add the next number."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from storage.errors import BadDatabase, NewerDatabase, StorageError, TooOld
from storage.files import home, privacy
from storage.files.locks import held

BUSY_SECONDS = 60
LEAST_SQLITE = (3, 35)  # for RETURNING
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("[0-9]*.sql"))


def migrate(path: Path, migrations: list[Path] = MIGRATIONS) -> None:
    """Create the database or bring it up to date, after copying it to `backups/`.

    A used home that has lost its database never gets a new one. An empty database would look like a working tavern, and
    would let anybody take the names of its actors and personas.
    """
    if path.exists() and format_of(path, len(migrations)) == len(migrations):
        return
    privacy.make_folder(path.parent)
    with held(path.parent / "locks" / "migrate.lock", BUSY_SECONDS):
        current = format_of(path, len(migrations)) if path.exists() else 0
        if not current and home.was_used(path.parent):
            raise BadDatabase(path)
        if 0 < current < len(migrations):
            copy_database(path, path.parent / "backups" / f"before-format-{current + 1}.db")
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            steps = "\n".join(step.read_text(encoding="utf-8") for step in migrations[current:])
            connection.executescript(f"BEGIN IMMEDIATE;\n{steps}\nPRAGMA user_version = {len(migrations)};\nCOMMIT;")


@cache
def check_sqlite() -> None:
    """Refuse an SQLite that is too old, or was built without FTS5 or JSON."""
    needed = "SQLite {}.{} (FTS5, JSON)".format(*LEAST_SQLITE)
    if sqlite3.sqlite_version_info < LEAST_SQLITE:
        raise TooOld(f"SQLite {sqlite3.sqlite_version}", needed)
    try:
        with closing(sqlite3.connect(":memory:")) as probe:
            probe.executescript("CREATE VIRTUAL TABLE probe USING fts5(words); SELECT json('[]');")
    except sqlite3.OperationalError as error:
        raise TooOld(f"SQLite {sqlite3.sqlite_version} ({error})", needed) from None


def format_of(path: Path, newest: int = len(MIGRATIONS)) -> int:
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
        version = int(connection.execute("PRAGMA user_version").fetchone()[0])
    if version > newest:
        raise NewerDatabase(str(path))
    return version


def copy_database(source: Path, target: Path) -> None:
    """Make a consistent copy of the database, while others go on writing."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with (
            closing(sqlite3.connect(source, timeout=BUSY_SECONDS)) as original,
            closing(sqlite3.connect(target)) as copy,
        ):
            original.backup(copy)
    except sqlite3.Error as error:
        raise StorageError(f"{target}: {error}") from error
