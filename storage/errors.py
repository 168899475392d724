"""Faults of the storage layer. The doors put them into the user's language."""

from pathlib import Path


class StorageError(Exception):
    """A failure of the database, the disk or git. The message is the one that they gave."""


class NewerDatabase(StorageError):
    """The error for a database that was written by a later release."""


class BadDatabase(StorageError):
    """The error for a database that a used home has lost, or that is damaged."""

    def __init__(self, path: Path, damage: str | None = None) -> None:
        super().__init__(f"{path}: {damage or 'missing or empty'}")
        self.path, self.damage = path, damage


class ReplacedDatabase(StorageError):
    """The error for a database file that has been replaced since this process opened it."""


class InterruptedRestore(StorageError):
    """The error for a home that a restore has not finished. The message is the command that was run."""


class TooOld(StorageError):
    """The error for an SQLite or a git that lacks what the tavern needs."""

    def __init__(self, found: str, needed: str) -> None:
        super().__init__(f"{found} < {needed}")
        self.found, self.needed = found, needed


class Busy(StorageError):
    """The error for a lock that another process kept for longer than we wait."""


class Unreadable(ValueError):
    """The error for a file that is too large, or is not text in an encoding that can be told for certain."""

    def __init__(self, cause: str, limit: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause  # "size", "encoding" or "kind"
        self.limit = limit


class NoTavern(StorageError):
    """The folder holds no tavern, and what was asked for does not set one up."""
