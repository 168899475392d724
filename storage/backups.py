"""The backups in a home: in which order they were made, and which can be trusted."""

import json
import tempfile
import zipfile
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from storage import health
from storage.errors import StorageError
from storage.files import file_store

BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
SHARED_FILES = "attachments.txt"  # in a nightly backup: the list of its attachments in the shared folder
MOST_FAULTS, LONGEST_FAULT = 20, 400  # A zip's comment holds 65,535 bytes.


@dataclass(frozen=True)
class Label:
    """The facts about a backup that are stored in its zip's comment. Backups of format 1 have no label."""

    number: int = 0  # counts up, since a date is only as good as the clock
    faults: list[str] = field(default_factory=list)  # what it lacks
    request: str = ""  # the request that made the backup
    at: str = ""

    def encode(self) -> bytes:
        faults = [fault[:LONGEST_FAULT] for fault in self.faults[:MOST_FAULTS]]
        return json.dumps(asdict(self) | {"faults": faults}, ensure_ascii=False).encode("utf-8", "replace")


def label_of(path: Path) -> Label:
    try:
        facts = path.stat()
        return Label(**json.loads(_comment_of(path, (facts.st_ino, facts.st_size, facts.st_mtime_ns))))
    except (OSError, ValueError, TypeError, *BROKEN_ZIP):
        return Label()


@lru_cache
def _comment_of(path: Path, _version: tuple[int, ...]) -> bytes:
    """Return a zip's comment. It is cached: opening a zip lists thousands of files, and each night reads all labels."""
    with zipfile.ZipFile(path) as archive:
        return archive.comment


def listed(home: Path, pattern: str = "*.zip") -> list[Path]:
    """Return the home's backups, newest first."""
    return sorted((home / "backups").glob(pattern), key=lambda path: (label_of(path).number, path.name), reverse=True)


def nightly(home: Path) -> list[Path]:
    return listed(home, "nightly-????-??-??.zip")


def newest_nightly(home: Path) -> tuple[Path | None, list[str]]:
    """Return the newest nightly backup, and what it lacks."""
    found = nightly(home)
    return (found[0], label_of(found[0]).faults) if found else (None, [])


def times(home: Path) -> list[datetime]:
    """Return when each of the home's backups was made."""
    return [
        datetime.fromisoformat(at) if (at := label_of(path).at) else datetime.fromtimestamp(path.stat().st_mtime, UTC)
        for path in (home / "backups").glob("*.zip")
        if zipfile.is_zipfile(path)
    ]


def shared_folder(backups: Path) -> Path:
    """Return where the nightly backups in a folder keep the attachments, once for all of them."""
    return backups / file_store.FOLDER


def shared_files(path: Path) -> set[str]:
    """Return the attachments that a backup has in the shared folder, and not inside itself."""
    with suppress(KeyError, *BROKEN_ZIP), zipfile.ZipFile(path) as archive:
        return {Path(name).name for name in archive.read(SHARED_FILES).decode("utf-8", "replace").splitlines()}
    return set()


def next_number(home: Path) -> int:
    return 1 + max((label_of(path).number for path in (home / "backups").glob("*.zip")), default=0)


def tavern_in(path: Path) -> str | None:
    """Return the id of the tavern in a backup, or None if the backup is damaged or its tavern empty."""
    try:
        return _tavern_in(path, path.stat().st_mtime_ns)
    except (KeyError, StorageError, *BROKEN_ZIP):
        return None


@lru_cache
def _tavern_in(path: Path, _modified: int) -> str | None:
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(prefix="tavernkeep-") as scratch:
        database = Path(archive.extract("tavern.db", scratch))
        health.verify_file(database)
        return None if archive.testzip() else health.tavern_in(database)


def newest_good(home: Path) -> Path | None:
    """Return the newest backup whose database is whole, and holds a tavern."""
    return next((path for path in listed(home) if tavern_in(path)), None)
