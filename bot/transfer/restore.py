"""Restoring a backup: into an empty home, or in place of a database that is lost or damaged.

A mark in the home keeps every other command out until the restore is whole, and lets a killed one run again.
"""

import re
import shlex
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bot import clock, env_file, printed
from bot.continuity import letter_folder
from bot.errors import Refusal, Unfinished, explain
from bot.i18n import N_, _, listed
from bot.memory import entries, writes
from bot.settings import Settings, from_files, variable
from bot.tavern import names, people
from bot.tavern.context import Tavern, Tx
from bot.transfer import backup
from storage import backups, health, home, locks, memory, privacy, roster, textfiles
from storage.connection import Database
from storage.errors import InterruptedRestore, NewerDatabase, StorageError
from storage.memory import Write

STAGE = ".restore"
HARMLESS_IN_A_NEW_HOME = {".env", "locks", "logs", "backups", home.USED, STAGE, backup.SCRATCH}
DATABASE_FILES = ("tavern.db-wal", "tavern.db-shm", "tavern.db")
INTO_EMPTY, IN_PLACE = "tavernkeep restore ", "tavernkeep restore --in-place"


@dataclass(frozen=True)
class Restored:
    source: Path | None
    replaced: Path | None  # the folder that keeps the earlier database
    personas: list[str]  # those that had only their folders left
    warnings: list[str]

    def describe(self) -> str:
        lines = [
            _("The record is back to {path}. Newer letters and memory are kept.", path=self.source)
            if self.source
            else _("There was no good backup, so the record starts anew. Letters and memory are kept.")
        ]
        if self.source:
            lines.append(_("All else that is newer is not, such as chat, to-dos, dings and payments."))
        if self.replaced:
            lines.append(_("The earlier database is in {path}.", path=self.replaced))
        if self.personas:
            message = N_(
                "Found by their folders, and now the owner's: {names}. `tavernkeep persona set NAME --actor ACTOR` "
                "moves one."
            )
            lines.append(_(message, names=listed(self.personas)))
        return "\n".join(lines)


def restore(settings: Settings, source: Path) -> None:
    """Restore a backup into an empty home."""
    database = settings.home / "tavern.db"
    with _alone(settings):
        if (earlier := home.unfinished_restore(settings.home)) and earlier.startswith(IN_PLACE):
            raise InterruptedRestore(earlier)
        if not earlier:
            if _is_restored(database, source):
                return
            _check_empty(settings, source)
        with _marked(settings, INTO_EMPTY + shlex.quote(str(source.resolve()))) as stage:
            _unpack(source, stage)
            if not earlier and _has_data(database) and not health.remove_if_unused(database):
                raise _not_empty(settings.home)
        for name in DATABASE_FILES:
            (settings.home / name).unlink(missing_ok=True)
        for name, folder in backup.folders(settings).items():
            for leftover in folder.glob("*"):  # Only a killed restore can have put anything there.
                _remove(leftover)
            _move_missing(stage / name, folder)
        _finish(settings, stage)


async def in_place(settings: Settings, source: Path | None) -> Restored:
    """Replace the database with a backup's, the newest good one by default. Letters and memory stay as they are."""
    with _alone(settings):
        if (earlier := home.unfinished_restore(settings.home)) and not earlier.startswith(IN_PLACE):
            raise InterruptedRestore(earlier)
        if source is None and not earlier:
            _check_broken(settings.home)
        source = source or backups.newest_good(settings.home)
        with _marked(settings, IN_PLACE + (f" {shlex.quote(str(source.resolve()))}" if source else "")) as stage:
            if source:
                _unpack(source, stage)
        for name, folder in backup.folders(settings).items():
            _move_missing(stage / name, folder)
        (stage / "record").mkdir()  # by itself, so that a new database is not taken for a lost one
        if source:
            (stage / "tavern.db").replace(stage / "record" / "tavern.db")
        personas, warnings = await _catch_up(settings, Database(stage / "record" / "tavern.db", may_create=True))
        (stage / "record" / "tavern.db").replace(stage / "tavern.db")
        replaced = _set_database_aside(settings.home)
        _finish(settings, stage)
    return Restored(source, replaced, personas, warnings)


@contextmanager
def unfinished_if_marked(settings: Settings) -> Iterator[None]:
    """Turn a disk's failure that leaves the home half restored into an error that says so."""
    try:
        yield
    except OSError as error:
        if command := home.unfinished_restore(settings.home):
            raise Unfinished(explain(error).message, printed.parsed(command.removeprefix("tavernkeep "))) from error
        raise


@contextmanager
def _alone(settings: Settings) -> Iterator[None]:
    """Hold the bot's lock, so that neither a bot nor a second restore runs meanwhile."""
    privacy.make_folder(settings.home)
    lock = settings.home / "locks" / "bot.lock"
    if locks.is_held(lock):
        raise Refusal("already_running", _("A bot is already running on {path}. Stop it first.", path=settings.home))
    with locks.held(lock, 1):
        yield


@contextmanager
def _marked(settings: Settings, command: str) -> Iterator[Path]:
    """Mark the home as being restored, and yield an empty stage. A failure in the block takes both back."""
    stage, mark = settings.home / STAGE, settings.home / home.RESTORING
    earlier = home.unfinished_restore(settings.home)
    textfiles.write_atomic(mark, command)
    try:
        _remove(stage)
        stage.mkdir()
        yield stage
    except Exception:
        _remove(stage)
        if earlier:
            textfiles.write_atomic(mark, earlier)
        else:
            mark.unlink()
        raise


def _finish(settings: Settings, stage: Path) -> None:
    for hook in (settings.home / "memory").glob("*/.git/hooks/pre-commit"):
        hook.chmod(0o755)
    _add_missing_settings(settings.home / ".env", stage / ".env")
    (stage / "tavern.db").replace(settings.home / "tavern.db")
    home.mark_used(settings.home)
    _remove(stage)
    (settings.home / home.RESTORING).unlink()


def _has_data(database: Path) -> bool:
    return database.exists() and database.stat().st_size > 0


def _is_restored(database: Path, source: Path) -> bool:
    """Return whether the database is the backup's, untouched: a restore was killed when it had just finished."""
    with suppress(OSError, KeyError, *backups.BROKEN_ZIP), zipfile.ZipFile(source) as archive:
        is_closed = not database.with_name("tavern.db-wal").exists()
        return is_closed and zlib.crc32(database.read_bytes()) == archive.getinfo("tavern.db").CRC
    return False


def _check_empty(settings: Settings, source: Path) -> None:
    database = settings.home / "tavern.db"
    harmless = {*HARMLESS_IN_A_NEW_HOME, *DATABASE_FILES}
    others = [path for path in settings.home.iterdir() if path.name not in harmless and path.suffix != ".tmp"]
    if any(path.resolve() != source.resolve() for path in others):
        raise _not_empty(settings.home)
    if any(settings.letters.glob("*")):
        raise _not_empty(settings.letters)
    with suppress(StorageError):
        if not _has_data(database) or not health.tavern_in(database):
            return
    raise _not_empty(settings.home)


def _not_empty(folder: Path) -> Refusal:
    message = _(
        "{path} is not empty, and a restore overwrites nothing. Set TAVERN_HOME to a new folder, or replace only "
        "the database with --in-place.",
        path=folder,
    )
    return Refusal("not_empty", message)


def _check_broken(folder: Path) -> None:
    """Refuse to choose a backup for a database that is whole: going back would only lose what came since."""
    with suppress(StorageError):
        if _has_data(folder / "tavern.db"):
            health.verify_file(folder / "tavern.db")
            if health.tavern_in(folder / "tavern.db"):
                raise Refusal("not_broken", _("The database is whole. To go back to a backup all the same, name it."))


def _unpack(source: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            members = archive.namelist()
            if "tavern.db" not in members or any(re.search(r"^/|\\|(^|/)\.\.(/|$)", name) for name in members):
                raise zipfile.BadZipFile("tavern.db")
            if sum(each.file_size for each in archive.infolist()) > shutil.disk_usage(folder).free / 2:
                raise StorageError("No space left for this backup")
            archive.extractall(folder)
        try:
            health.verify_file(folder / "tavern.db")
        except NewerDatabase:
            raise NewerDatabase(str(source)) from None
        except StorageError as error:
            raise zipfile.BadZipFile(error) from None
    except backups.BROKEN_ZIP as error:
        message = _("{path} is not a whole tavernkeep backup ({error}).", path=source, error=error)
        raise Refusal("bad_backup", message) from None


def _move_missing(unpacked: Path, folder: Path) -> None:
    """Move in each persona's folder that is not there. One that is there is newer, and stays."""
    for each in unpacked.glob("*"):
        if not (folder / each.name).exists():
            folder.mkdir(parents=True, exist_ok=True)
            shutil.move(each, folder / each.name)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _set_database_aside(folder: Path) -> Path | None:
    place = folder / "backups" / f"replaced-{clock.file_stamp(clock.utc_now())}"
    for name in reversed(DATABASE_FILES):
        if (folder / name).exists():
            place.mkdir(parents=True, exist_ok=True)
            (folder / name).replace(place / name)
    return place if place.exists() else None


def _add_missing_settings(ours: Path, backed_up: Path) -> None:
    """Add the backup's rules to the home's .env. What is set there stays."""
    known = from_files(ours)
    rules = backup.rules(backed_up)
    if missing := {name: value for name, value in rules.items() if name not in map(variable, known)}:
        env_file.write(ours, missing)


async def _catch_up(settings: Settings, database: Database) -> tuple[list[str], list[str]]:
    """Bring a backup's database up to the home's files. Return the personas that it lacked, and warnings."""
    async with Tavern(settings) as tavern:
        tavern.database = database
        finished = await _finished_since(tavern)
        async with tavern.write() as tx:
            await people.settle_owner(tx, rename=False)
            for write in finished:
                await memory.finish_write(tx, write)
            added = await _add_lost_personas(tx)
            personas = await roster.personas(tx)
        for persona in personas:
            tx.warnings += await letter_folder.reconcile(tavern, persona)
    return added, tx.warnings


async def _finished_since(tavern: Tavern) -> list[Write]:
    """Return the writes that were pending when the backup was made, and have been committed since."""
    async with tavern.read() as tx:
        pending = [(write, await roster.persona(tx, write.persona_id)) for write in await memory.unfinished(tx)]
    finished = []
    for write, persona in pending:
        with suppress(StorageError):
            if writes.folder_of(tavern.settings, persona).history.commit_of_write(write.name):
                finished.append(write)
    return finished


async def _add_lost_personas(tx: Tx) -> list[str]:
    """Give each folder without a persona one, under the owner, so that no stranger takes its name."""
    added = []
    for name in await people.unclaimed_folders(tx):
        if not await names.lookup(tx, name):
            persona = await people.add_persona(tx, await people.owner(tx), name, takes_folders=True)
            await entries.seed(tx, persona)
            added.append(name)
    return added
