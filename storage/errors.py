"""Faults of the storage layer. The doors put them into the user's language."""


class StorageError(Exception):
    """The database, the disk or git failed. The message is theirs."""


class NewerDatabase(StorageError):
    """The database was written by a later release."""


class Busy(StorageError):
    """Another process kept a lock for longer than we wait."""


class Unreadable(ValueError):
    """A file is too large, or is not text in an encoding that can be told for certain."""

    def __init__(self, cause: str, limit: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause  # "size", "encoding" or "kind"
        self.limit = limit
