"""Backing up the whole home while it is in use. No secret goes into a backup."""

import asyncio
import errno
import os
import shutil
import zipfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from bot import env_file
from bot.continuity import letter_folder
from bot.errors import EXPECTED, Refusal, explain, not_read
from bot.i18n import _
from bot.memory import writes
from bot.settings import Settings, from_files, variable, without_url_secrets
from bot.tavern.context import Tavern
from bot.text import one_line, printable
from storage import backups, file_store, health, locks, memory, migrate, roster, textfiles
from storage.backups import Label
from storage.errors import Unreadable
from storage.memory_folder import MemoryFolder
from storage.roster import Persona

NIGHTS_KEPT = 7
FOLDERS = ("letters", "memory", "histories", "conversations", file_store.FOLDER)
LEFT_OUT = ("discord_token", "dream_api_key", "mind_api_key", "home", "letters_dir", "as")
SCRATCH = ".backup"  # in the home, so that a kill leaves no copy of the database anywhere else
LOCK_SECONDS = 600
LARGEST_FILE = 1000 * textfiles.MEGABYTE


async def create(tavern: Tavern, target: Path, request: str = "") -> list[str]:
    """Write a backup of the whole home to a new zip file, and return what had to be left out."""
    check_outside(tavern.settings, target)
    async with _alone(tavern.settings):
        if not target.exists():
            return await _write(tavern, target, request)
    label = await asyncio.to_thread(backups.label_of, target)
    if not request or label.request != request:
        raise Refusal("exists", _("{path} exists already. Choose a new name.", path=target))
    return label.faults


async def nightly(tavern: Tavern, night: date) -> Path | None:
    """Make this night's backup unless it exists, and drop the old ones."""
    target = tavern.settings.home / "backups" / f"nightly-{night}.zip"
    async with _alone(tavern.settings):
        if target.exists():
            return None
        await _write(tavern, target)
        await asyncio.to_thread(_rotate, tavern.settings.home)
    return target


async def mend(tavern: Tavern) -> None:
    """Clear what a killed backup left, and make the newest nightly one again if it lacks something."""
    async with _alone(tavern.settings):
        newest, faults = await asyncio.to_thread(backups.newest_nightly, tavern.settings.home)
        if newest and faults:
            await _write(tavern, newest)


@asynccontextmanager
async def _alone(settings: Settings) -> AsyncIterator[None]:
    async with locks.holding(settings.home / "locks" / "backup.lock", LOCK_SECONDS):
        await asyncio.to_thread(_clear_scratch, settings.home)
        try:
            yield
        finally:
            await asyncio.to_thread(_clear_scratch, settings.home)


def _clear_scratch(home: Path) -> None:
    # The first release worked beside the target.
    for folder in (home / SCRATCH, *(home / "backups").glob(".backup-*")):
        shutil.rmtree(folder, ignore_errors=True)


def _rotate(home: Path) -> None:
    """Keep the last seven nightly backups, the newest that lacks nothing, and any of another tavern.

    Another tavern's may be all that is left of one whose database was lost.
    """
    found = backups.nightly(home)
    ours = backups.tavern_in(found[0])
    whole = next((path for path in found if not backups.label_of(path).faults and backups.tavern_in(path)), None)
    for old in found[NIGHTS_KEPT:]:
        if old != whole and backups.tavern_in(old) in (ours, None):
            old.unlink()


async def _write(tavern: Tavern, target: Path, request: str = "") -> list[str]:
    """Write the backup under the locks, so that all is of one moment. Chat goes on; writes to memory wait."""
    settings = tavern.settings
    async with tavern.read() as tx:
        personas = await roster.personas(tx)
        seeding = {write.persona_id for write in await memory.unfinished(tx) if write.kind == "seed"}
    faults = []
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(locks.holding(letter_folder.lock_of(tavern), letter_folder.LOCK_SECONDS))
        for persona in personas:
            folder = writes.folder_of(settings, persona)
            await stack.enter_async_context(locks.holding(folder.lock, writes.LOCK_SECONDS))
            faults += [] if persona.id in seeding else await asyncio.to_thread(_prepare, persona, folder)
        label = Label(await asyncio.to_thread(backups.next_number, settings.home), faults, request)
        return await asyncio.to_thread(_write_archive, settings, target, label)


def _prepare(persona: Persona, folder: MemoryFolder) -> list[str]:
    """Get a memory folder ready to be copied, and return what the copy will lack."""
    if folder.is_gone:
        return [writes.gone(persona, folder).message]
    try:
        folder.ensure()
        if damage := folder.history.damage():
            return [writes.damaged(persona, damage)]
        if not folder.adopted:
            return []
        writes.commit_valid(folder, _("Save the workspace for a backup"))  # Its history is what the home has of it.
        return [not_read(folder.root / path, error) for path, error in folder.unreadable().items()]
    except EXPECTED as error:
        return [f"{persona.name}: {explain(error).message}"]


def check_outside(settings: Settings, target: Path) -> None:
    """Refuse a target inside the letters or memory folders.

    Inside one persona's folder, everybody's letters would become that persona's.
    """
    if any(target.resolve().is_relative_to(folder.resolve()) for folder in folders(settings).values()):
        raise Refusal("bad_path", _("A copy cannot go into the letters or memory folders. Choose another place."))


def folders(settings: Settings) -> dict[str, Path]:
    """Return the folders that a backup holds, by their names in it."""
    return {name: settings.home / name for name in FOLDERS} | {"letters": settings.letters}


def rules(path: Path) -> dict[str, str]:
    """Return the variables of a .env file that are neither secret nor particular to one machine."""
    found = from_files(path).items()
    return {
        variable(name): value for name, value in found if name not in LEFT_OUT and value == without_url_secrets(value)
    }


def _write_archive(settings: Settings, target: Path, label: Label) -> list[str]:
    database, draft = settings.home / SCRATCH / "tavern.db", settings.home / SCRATCH / "backup.zip"
    migrate.copy_database(settings.home / "tavern.db", database)
    health.verify_file(database)
    draft.touch(0o600)
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.write(database, "tavern.db")
        archive.writestr(".env", env_file.with_values("", rules(settings.home / ".env")))
        unread = [fault for name, folder in folders(settings).items() for fault in _add_folder(archive, folder, name)]
        label = replace(label, faults=[one_line(printable(fault), 1000) for fault in label.faults + unread])
        archive.comment = label.encode()
    _move(draft, target)
    return label.faults


def _add_folder(archive: zipfile.ZipFile, folder: Path, name: str) -> list[str]:
    """Add what can be read of a folder, and return a sentence for each thing that cannot."""
    faults: list[str] = []
    walk = os.walk(folder, onerror=lambda error: faults.append(not_read(error.filename, error)))
    for parent, subfolders, files in walk if folder.exists() else ():
        for path in (Path(parent, each) for each in sorted(subfolders + files)):
            if path.is_symlink() or path.suffix in (".lock", ".tmp"):
                continue
            try:
                inside = f"{name}/{path.relative_to(folder).as_posix()}".encode().decode()
                entry = zipfile.ZipInfo.from_file(path, inside, strict_timestamps=False)
                data = b"" if path.is_dir() else textfiles.read_bytes(path, LARGEST_FILE)
            except (OSError, Unreadable) as error:
                faults.append(not_read(path, error))
            except UnicodeEncodeError:
                faults.append(not_read(path, _("Its name is not valid Unicode. Rename it.")))
            else:  # Not in the try: a failure to write is the whole backup's.
                # Images do not shrink, and writes to memory wait meanwhile.
                method = zipfile.ZIP_STORED if name == file_store.FOLDER else zipfile.ZIP_DEFLATED
                archive.writestr(entry, data, method, 1)
    return faults


def _move(draft: Path, target: Path) -> None:
    """Put the finished file in place in one step. To another disk it goes by a name that the next try reuses."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        _sync_and_rename(draft, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        arriving = target.with_name(f".{target.name}.partial")
        try:
            arriving.touch(0o600)
            _sync_and_rename(shutil.copyfile(draft, arriving), target)
        finally:
            arriving.unlink(missing_ok=True)


def _sync_and_rename(path: Path, target: Path) -> None:
    with path.open("r+b") as written:
        os.fsync(written.fileno())
    path.replace(target)
