"""The marks by which a home tells a new tavern from one that has lost its database, or is half restored."""

import os
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from storage.errors import InterruptedRestore

USED = ".used"
HEARD = ".heard"  # Its modification time is the time of the newest Discord message that was handled.
RESTORING = ".restoring"  # holds the command that finishes the restore


def was_used(home: Path) -> bool:
    """Return whether a tavern has lived here. A home of format 1 has no mark, so a tavern's files count too."""
    traces = (USED, "memory/*/*", "letters/*/*", "histories/*", "backups/nightly-*.zip")
    return any(next(home.glob(trace), None) for trace in traces)


def nightly_backup(home: Path, night: date) -> Path:
    return home / "backups" / f"nightly-{night}.zip"


def mark_used(home: Path) -> None:
    if not (home / USED).exists():
        (home / USED).touch()


def note_heard(home: Path, at: datetime) -> None:
    """Move the mark of how far the channel has been handled. The mark is a file, so it survives a lost database."""
    with suppress(OSError):  # The mark then lags, and a restore takes fewer messages as handled.
        if (known := last_heard(home)) is None:
            (home / HEARD).touch()
        if known is None or known < at:
            seconds = at.timestamp() + 0.0005  # A file's time is not exact to the microsecond.
            os.utime(home / HEARD, (seconds, seconds))


def last_heard(home: Path) -> datetime | None:
    try:
        return datetime.fromtimestamp((home / HEARD).stat().st_mtime, UTC)
    except FileNotFoundError:
        return None


def unfinished_restore(home: Path) -> str | None:
    """Return the command of a restore that is under way or was killed."""
    try:
        return (home / RESTORING).read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return None


def check_not_restoring(home: Path) -> None:
    if command := unfinished_restore(home):
        raise InterruptedRestore(command)
