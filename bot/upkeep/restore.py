"""Restoring a backup: into an empty home, or in place of a database that is lost or damaged.

A mark in the home keeps every other command out until the restore is whole, and lets a killed one run again.
"""

import re
import shlex
import shutil
import zipfile
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot.core import clock, env_file, printed
from bot.core.errors import Refusal, Unfinished, explain
from bot.core.i18n import N_, _, listed
from bot.core.settings import Settings, from_files, variable
from bot.core.tavern import Tavern
from bot.core.text import one_line
from bot.upkeep import backup, survivors
from bot.upkeep.survivors import Survivors
from storage import backups, database_copy, health, rights
from storage.db.connection import Database
from storage.errors import Busy, InterruptedRestore, NewerDatabase, StorageError
from storage.files import file_store, home, locks, privacy, textfiles

WAIT_SECONDS, MOST_NAMED = 60, 20
STAGE = ".restore"
HARMLESS_IN_A_NEW_HOME = {".env", "locks", "logs", "backups", rights.FILE, home.USED, STAGE, backup.SCRATCH}
DATABASE_FILES = ("tavern.db-wal", "tavern.db-shm", "tavern.db")
INTO_EMPTY, IN_PLACE = "tavernkeep restore ", "tavernkeep restore --in-place"


@dataclass
class Restored:
    source: Path | None
    lacking: list[str] = field(default_factory=list)  # the attachments that a nightly backup came without
    warnings: list[str] = field(default_factory=list)
    replaced: Path | None = None  # the folder that keeps the replaced database
    survivors: Survivors | None = None  # of a restore in place

    def describe(self, folder: Path) -> str:
        no_keys = _("A backup holds no bearer key. `tavernkeep actor key NAME` makes a new one for MCP over HTTP.")
        if self.survivors is None:
            lines = [_("Restored into {path}. A backup holds no token: `tavernkeep init` sets it again.", path=folder)]
        elif self.source:
            lines = [
                _("The record is back to {path}. Newer letters and memory are kept.", path=self.source),
                _(
                    "The bot reads again what was said in Discord since. Other newer chat, to-dos, dings and "
                    "payments are lost."
                ),
            ]
        else:
            lines = [_("There was no good backup, so the record starts anew. Letters and memory are kept.")]
        if self.replaced:
            lines.append(_("The earlier database is in {path}.", path=self.replaced))
        if self.survivors and self.survivors.strangers:
            message = N_(
                "Found only by their folders, and put under guest actors: {names}. "
                "`tavernkeep persona set NAME --actor ACTOR` moves one."
            )
            lines.append(_(message, names=listed(self.survivors.strangers)))
        return "\n".join(lines if self.survivors and self.survivors.has_rights else [*lines, no_keys])


async def restore(settings: Settings, source: Path) -> Restored:
    """Restore a backup into an empty home."""
    database = settings.home / "tavern.db"
    async with _alone(settings):
        if (earlier := home.unfinished_restore(settings.home)) and earlier.startswith(IN_PLACE):
            raise InterruptedRestore(earlier)
        if not earlier:
            if _is_restored(database, source):
                return _restored(settings, source)
            _check_empty(settings, source)
        with _marked(settings, INTO_EMPTY + shlex.quote(str(source.resolve()))) as stage:
            _unpack(source, stage)
            if not earlier and _has_data(database) and not health.remove_if_unused(database):
                raise _not_empty(settings.home)
        for name in (*DATABASE_FILES, rights.FILE):
            (settings.home / name).unlink(missing_ok=True)
        for name, folder in backup.folders(settings).items():
            for leftover in folder.glob("*"):  # Only a killed restore can have put anything there.
                _remove(leftover)
            _move_missing(stage / name, folder)
        _copy_shared_files(settings, source)
        if "owner" in from_files(settings.home / ".env") and (owner := database_copy.owner_name(stage / "tavern.db")):
            env_file.write(settings.home / ".env", {variable("owner"): owner})  # Else `run` would rename the owner.
        _finish(settings, stage)
        return _restored(settings, source)


async def in_place(settings: Settings, source: Path | None) -> Restored:
    """Replace the database with a backup's, by default the newest good backup's. Surviving files stay as they are."""
    async with _alone(settings):
        if (earlier := home.unfinished_restore(settings.home)) and not earlier.startswith(IN_PLACE):
            raise InterruptedRestore(earlier)
        if source is None and not earlier:
            _check_broken(settings.home)
        source = source or backups.newest_good(settings.home)
        with _marked(settings, IN_PLACE + (f" {shlex.quote(str(source.resolve()))}" if source else "")) as stage:
            if source:
                _unpack(source, stage)
        (stage / "record").mkdir()  # Beside the unpacked letters, a missing database would count as lost, not new.
        if source:
            (stage / "tavern.db").replace(stage / "record" / "tavern.db")
            _copy_shared_files(settings, source)
        found = await _catch_up(settings, stage)
        (stage / "record" / "tavern.db").replace(stage / "tavern.db")
        replaced = _set_database_aside(settings.home)
        _finish(settings, stage)
        done = _restored(settings, source) if source else Restored(None)
    return replace(done, warnings=done.warnings + found.warnings, replaced=replaced, survivors=found)


async def _catch_up(settings: Settings, stage: Path) -> Survivors:
    """Move in the folders that the home has lost, and bring the staged database up to what the home still has."""
    async with Tavern(settings) as tavern:
        tavern.database = Database(stage / "record" / "tavern.db", may_create=True)
        later = await survivors.later_rights(tavern)
        for name, folder in backup.folders(settings).items():
            for old_name in survivors.names_given_up(later):  # The home has these folders under a new name.
                _remove(stage / name / (f"{old_name}.git" if name == "histories" else old_name))
            _move_missing(stage / name, folder)
        return await survivors.take_in(tavern, later)


def _copy_shared_files(settings: Settings, source: Path) -> None:
    """Fetch a nightly backup's attachments from the shared folder beside the backup, or from the one in the home."""
    places = [backups.shared_folder(each) for each in (source.parent, settings.home / "backups")]
    for name in backups.shared_files(source):
        found, target = (
            next((each / name for each in places if (each / name).is_file()), None),
            file_store.path_of(settings.home, name),
        )
        if found and not target.exists():
            textfiles.write_atomic(target, found.read_bytes())


def _restored(settings: Settings, source: Path) -> Restored:
    """Return the result of a restore, with warnings of the faults in the backup's label and of missing attachments."""
    done = Restored(
        source, warnings=[_("The backup is not whole: {why}", why=why) for why in backups.label_of(source).faults]
    )
    if missing := [
        name for name in backups.shared_files(source) if not file_store.path_of(settings.home, name).exists()
    ]:
        names = database_copy.attachment_names(settings.home / "tavern.db")
        done.lacking = sorted(names.get(name, name) for name in missing)
        message = _(
            "Attachments are missing: {count}. A nightly backup keeps them beside itself, in {path}. Copy that "
            "folder's files into {store}. They are: {names}",
            count=len(missing),
            path=backups.shared_folder(source.parent),
            store=settings.home / file_store.FOLDER,
            names=listed([*map(one_line, done.lacking[:MOST_NAMED]), *["…"] * (len(missing) > MOST_NAMED)]),
        )
        done.warnings.append(message)
    return done


@contextmanager
def unfinished_if_marked(settings: Settings) -> Iterator[None]:
    """Turn a disk's failure that leaves the home half restored into an error that says so."""
    try:
        yield
    except OSError as error:
        if command := home.unfinished_restore(settings.home):
            raise Unfinished(explain(error).message, printed.parsed(command.removeprefix("tavernkeep "))) from error
        raise


@asynccontextmanager
async def _alone(settings: Settings) -> AsyncIterator[None]:
    """Keep the bot, the night, a backup and a second restore from running meanwhile."""
    privacy.make_folder(settings.home)
    async with AsyncExitStack() as stack:
        try:
            await stack.enter_async_context(locks.holding(settings.home / "locks" / "bot.lock", 1))
        except Busy:
            message = _("A bot is already running on {path}. Stop it first.", path=settings.home)
            raise Refusal("already_running", message) from None
        for name in ("night.lock", "backup.lock"):
            await stack.enter_async_context(locks.holding(settings.home / "locks" / name, WAIT_SECONDS))
        yield


@contextmanager
def _marked(settings: Settings, command: str) -> Iterator[Path]:
    """Mark the home as being restored, and yield an empty staging folder.

    If the block fails, the folder is removed and the mark is put back as it was.
    """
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
    """Return whether the database is an untouched copy of the backup's, as after a restore killed at its very end."""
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
    """Refuse to pick a backup automatically while the database is whole. Going back would only lose newer data."""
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
            database_copy.revoke_keys(folder / "tavern.db")
        except NewerDatabase:
            raise NewerDatabase(str(source)) from None
        except StorageError as error:
            raise zipfile.BadZipFile(error) from None
    except backups.BROKEN_ZIP as error:
        message = _("{path} is not a whole tavernkeep backup ({error}).", path=source, error=error)
        raise Refusal("bad_backup", message) from None


def _move_missing(unpacked: Path, folder: Path) -> None:
    """Move in each unpacked entry that `folder` lacks. An entry that is already there is newer, and stays."""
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
    """Add the backup's settings to the home's .env. A variable that the home already sets keeps its value."""
    known = from_files(ours)
    rules = backup.rules(backed_up)
    if missing := {name: value for name, value in rules.items() if name not in map(variable, known)}:
        env_file.write(ours, missing)
