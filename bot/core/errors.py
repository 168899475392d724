"""Refusals, and turning every other error into a refusal."""

import errno

from bot.core import printed
from bot.core.i18n import _, sentences
from bot.core.printed import Command
from storage.errors import (
    BadDatabase,
    Busy,
    InterruptedRestore,
    NewerDatabase,
    NoTavern,
    ReplacedDatabase,
    StorageError,
    TooOld,
    Unreadable,
)


class Refusal(Exception):
    """The error for a request that is turned down, with nothing changed.

    The message names the cause and the way out; the code is never translated. Programs branch on the code, so
    none is ever renamed, and docs/errors.md lists them all.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class UsageError(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__("usage", message)


class Unfinished(Refusal):
    """The error for a request that failed after it had changed something, and so must not exit with 1."""

    def __init__(self, cause: str, command: Command | None = None) -> None:
        if command:
            message = _("This is begun, but not finished. Once that is mended, run {command} again.", command=command)
        else:
            message = _(
                "This is begun, but not finished. `tavernkeep doctor` shows what is left; the same --request-id goes "
                "on with it."
            )
        super().__init__("unfinished", sentences(cause, message))


# The errors that a door explains in a sentence. Anything else is a fault of ours.
EXPECTED = (Refusal, StorageError, Unreadable, OSError)


def explain(error: BaseException) -> Refusal:
    """Return any error as a refusal with a code and a message for the user."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, Unreadable):
        return Refusal("too_long" if error.cause == "size" else "unreadable", _unreadable(error))
    if _is_full_disk(error):
        return Refusal("disk_full", _("The disk is full. Free some space and try again. ({error})", error=error))
    if isinstance(error, StorageError):
        return _storage_refusal(error)
    if isinstance(error, OSError):
        return Refusal("file", _file_error(error))
    return Refusal("internal", _("tavernkeep has a fault: {error}", error=repr(error)))


def _storage_refusal(error: StorageError) -> Refusal:
    if isinstance(error, NewerDatabase):
        message = _("{path} is from a newer tavernkeep and was left untouched. Upgrade tavernkeep.", path=error)
        return Refusal("newer_database", message)
    if isinstance(error, NoTavern):
        message = _(
            "There is no tavern in {path}. Check TAVERN_HOME, or set one up there with `tavernkeep init`.", path=error
        )
        return Refusal("no_tavern", message)
    if isinstance(error, Busy):
        return Refusal("busy", _("Another process is holding {what}. Try again in a moment.", what=error))
    if isinstance(error, BadDatabase):
        message = _bad_database(error)
    elif isinstance(error, ReplacedDatabase):
        message = _("{path} has been replaced since this process opened it. Start the process again.", path=error)
    elif isinstance(error, InterruptedRestore):
        message = _(
            "A restore of this home has not finished. If it was stopped, run {command} again.",
            command=printed.parsed(str(error).removeprefix("tavernkeep ")),
        )
    elif isinstance(error, TooOld):
        message = _("tavernkeep needs {needed} or later, and found {found}.", needed=error.needed, found=error.found)
    elif "disk I/O error" in str(error):
        message = _("The disk took no more, and may be full or over its quota: {error}", error=error)
    else:
        message = sentences(_("Storage failed: {error}.", error=error), _ask_doctor())
    return Refusal("storage", message)


def _file_error(error: OSError) -> str:
    # When a file is replaced, `filename` is our temporary file and `filename2` is the real one.
    path, windows = error.filename2 or error.filename, getattr(error, "winerror", None)
    if path and windows in (5, 32, 33):
        return _("{path} is open in another program, or read-only. Close it there.", path=path)
    if path and (error.errno == errno.ENAMETOOLONG or windows == 206 or (windows == 3 and len(path) >= 260)):
        return _("The path {path} is too long for this system.", path=path)
    if path and isinstance(error, FileNotFoundError):
        return _("There is no file {path}.", path=error.filename)
    return _("A file could not be used: {error}", error=f"{path}: {error.strerror}" if path else error)


def _ask_doctor() -> str:
    return _("Run `tavernkeep doctor`.")


def without_advice(problem: str) -> str:
    """Return a problem without the advice to run `doctor`, which is no help in `doctor`'s own report."""
    return problem.replace(_ask_doctor(), "").rstrip()


def _bad_database(error: BadDatabase) -> str:
    from storage import backups  # zipfile is slow to load.

    if error.damage:
        what = _("{path} is damaged: {what}.", path=error.path, what=error.damage)
    else:
        what = _("{path} is missing or empty, though this home has been used.", path=error.path)
    if backup := backups.newest_good(error.path.parent):
        way_out = _(
            "The newest good backup is {path}. `tavernkeep restore --in-place` goes back to it, and keeps newer "
            "letters and memory.",
            path=backup,
        )
    else:
        way_out = _(
            "backups/ holds no good backup. `tavernkeep restore --in-place` starts a new record around the letters "
            "and memory that are left; add a FILE if you have a backup elsewhere."
        )
    return sentences(what, way_out)


def not_read(path: object, cause: BaseException | str) -> str:
    return _(
        "{path} was not read. {cause}", path=path, cause=cause if isinstance(cause, str) else explain(cause).message
    )


def _is_full_disk(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return isinstance(error, StorageError) and any(words in str(error) for words in ("disk is full", "No space left"))


def _unreadable(error: Unreadable) -> str:
    if error.cause == "size":
        return _("It is larger than the limit of {limit:,} bytes.", limit=error.limit)
    if error.cause == "kind":
        return _("It is not a regular file.")
    return _("It is not UTF-8, nor UTF-16 with a byte-order mark (Big5 or GBK, perhaps). Save it as UTF-8.")
