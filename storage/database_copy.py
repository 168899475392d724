"""The copy of the database that goes into a backup, and comes out of one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from storage import health
from storage.db import migrate
from storage.errors import StorageError

# The search index is most of the database, and the next `recall` makes it again. Dropping it is quicker than emptying.
WITHOUT_THE_INDEX = """
    INSERT OR IGNORE INTO search_queue (origin, ref)
        SELECT origin, ref FROM search_documents WHERE signature IS NULL AND origin != 'message';
    UPDATE search_progress SET message_id = 0;
    DROP TABLE search_terms;
    {create_search_terms};
    DELETE FROM search_documents;
    INSERT INTO memory_terms (memory_terms) VALUES ('optimize');
    UPDATE memory_audits SET indexed_head = NULL;"""
WITHOUT_KEYS = "UPDATE actors SET key_hash = NULL WHERE key_hash NOT NULL"
# Memory is copied after the database, so the copied memory may already hold a write that the database has as pending.
# Marking each write as begun makes the restored tavern look for the write's commit before carrying it out.
WRITES_AS_BEGUN = "UPDATE memory_writes SET changes = '{}' WHERE changes IS NULL"


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise StorageError(f"{path}: {error}") from error


def make(source: Path, target: Path) -> None:
    """Copy the database for a backup, while others go on writing. The copy has no bearer key and no search index."""
    migrate.copy_database(source, target)
    with _opened(target) as copy:
        [create] = copy.execute("SELECT sql FROM sqlite_master WHERE name = 'search_terms'").fetchone()
        steps = f"{WITHOUT_THE_INDEX.format(create_search_terms=create)} {WITHOUT_KEYS}; {WRITES_AS_BEGUN};"
        copy.executescript(f"PRAGMA journal_mode = OFF; BEGIN; {steps} COMMIT; VACUUM; PRAGMA journal_mode = WAL;")
    health.verify_file(target)


def revoke_keys(path: Path) -> None:
    """Take the bearer keys out of a backup's database. Any of them may have been revoked since."""
    with _opened(path) as copy:
        copy.execute(WITHOUT_KEYS)


def attachment_names(path: Path) -> dict[str, str]:
    """Map each attachment's file in the store to its message number and its name, as in "#12 photo.png"."""
    sql = """SELECT json_extract(value, '$.file'), '#' || seq || ' ' || json_extract(value, '$.name')
        FROM messages, json_each(attachments) WHERE attachments != '[]' AND NOT deleted"""
    with _opened(path) as copy:
        return dict(copy.execute(sql).fetchall())


def owner_name(path: Path) -> str | None:
    with _opened(path) as copy:
        return next((name for [name] in copy.execute("SELECT name FROM actors WHERE role = 'owner'")), None)
