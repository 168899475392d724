"""Backing up the whole home while it is in use. No token or key goes into a backup."""

import asyncio
import errno
import os
import shutil
import zipfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from bot.core import clock, env_file
from bot.core.errors import EXPECTED, Refusal, explain, not_read
from bot.core.i18n import _
from bot.core.settings import Settings, from_files, variable, without_url_secrets
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line, printable
from bot.memory import writes
from bot.upkeep.archive import Archive
from storage import backups, database_copy, health, memory, people
from storage.backups import Label
from storage.db import state
from storage.files import file_store, locks, privacy
from storage.files.home import nightly_backup
from storage.files.memory_folder import MemoryFolder
from storage.people import Persona

NIGHTS_KEPT = 7
LONGEST_GAP = timedelta(days=3)
FOLDERS = ("letters", "memory", "histories", "conversations", "imports", file_store.FOLDER)
LEFT_OUT = ("discord_token", "dream_api_key", "mind_api_key", "home", "letters_dir", "as")
SCRATCH = ".backup"  # in the home, so that a kill leaves no copy of the database anywhere else
LOCK_SECONDS = 600


async def create(tavern: Tavern, target: Path, request: str = "") -> list[str]:
    """Write a backup of the whole home to a new zip file, and return what had to be left out."""
    check_outside(tavern.settings, target)
    async with alone(tavern.settings):
        if not target.exists():
            faults = await _write(tavern, target, request)
            async with tavern.write() as tx:
                await state.change(tx, backed_up_at=tx.stamp)
            return faults
    label = await asyncio.to_thread(backups.label_of, target)
    if not request or label.request != request:
        raise Refusal("exists", _("{path} exists already. Choose a new name.", path=target))
    return label.faults


async def nightly(tavern: Tavern, night: date) -> Path | None:
    """Make this night's backup unless it exists, and drop the old ones."""
    target = nightly_backup(tavern.settings.home, night)
    async with alone(tavern.settings):
        if target.exists():
            return None
        await _write(tavern, target, shares=True)
        await asyncio.to_thread(_rotate, tavern.settings.home)
    return target


async def renew(tavern: Tavern, night: date) -> None:
    """Make this night's backup again. A restore from before the dreams would dream the same material twice."""
    async with alone(tavern.settings):
        await _write(tavern, nightly_backup(tavern.settings.home, night), shares=True)


async def mend(tavern: Tavern) -> None:
    """Clear a killed backup's leftovers. Make a nightly backup if one is overdue, and redo an incomplete newest one."""
    async with tavern.read() as tx:
        is_overdue = await overdue_since(tx)
    if is_overdue:
        await nightly(tavern, tx.local_now.date())
    async with alone(tavern.settings):
        newest, faults = await asyncio.to_thread(backups.newest_nightly, tavern.settings.home)
        if newest and faults:
            await _write(tavern, newest, shares=True)


async def overdue_since(tx: Tx) -> str | None:
    """Return the time of the last backup, or of first use if there is none, when a new backup is overdue.

    A backup is overdue if that time is three days ago or more, and the tavern has been used since.
    """
    first_use, last_use = await health.times_of_use(tx)
    made = [
        *map(clock.stamp, await asyncio.to_thread(backups.times, tx.settings.home)),
        (await tx.state()).backed_up_at,
    ]
    # A backup that is dated in the future was made under a wrong clock, and is ignored.
    since = max((each for each in made if each and each <= tx.stamp), default=first_use)
    return since if since and since <= min(last_use or "", clock.stamp(tx.now - LONGEST_GAP)) else None


@asynccontextmanager
async def alone(settings: Settings) -> AsyncIterator[None]:
    async with locks.holding(settings.home / "locks" / "backup.lock", LOCK_SECONDS):
        await asyncio.to_thread(_clear_scratch, settings.home)
        try:
            yield
        finally:
            await asyncio.to_thread(_clear_scratch, settings.home)


def _clear_scratch(home: Path) -> None:
    shutil.rmtree(home / SCRATCH, ignore_errors=True)


def _rotate(home: Path) -> None:
    """Delete the nightly backups beyond the last seven, and the shared attachments that no remaining backup needs.

    The newest complete backup is always kept. So is any backup of another tavern: if that tavern's database was lost,
    the backup may be all that is left of it.
    """
    found = backups.nightly(home)
    ours = backups.tavern_in(found[0])
    whole = next((path for path in found if not backups.label_of(path).faults and backups.tavern_in(path)), None)
    for old in found[NIGHTS_KEPT:]:
        if old != whole and backups.tavern_in(old) in (ours, None):
            old.unlink()
    needed = {name for path in backups.nightly(home) for name in backups.shared_files(path)}
    for file in backups.shared_folder(home / "backups").glob("*"):
        if file.name not in needed:
            file.unlink()


async def _write(tavern: Tavern, target: Path, request: str = "", *, shares: bool = False) -> list[str]:
    """Write a backup, and return what it lacks. With `shares`, its attachments go into the folder beside it."""
    settings = tavern.settings
    while True:
        async with tavern.read() as tx:
            personas = await people.personas(tx)
            seeding = {write.persona_id for write in await memory.unfinished(tx) if write.kind == "seed"}
        faults = [
            fault
            for persona in personas
            if persona.id not in seeding
            for fault in await asyncio.to_thread(_prepare, persona, writes.folder_of(settings, persona))
        ]
        label = Label(await asyncio.to_thread(backups.next_number, settings.home), faults, request, tx.stamp)
        shared = backups.shared_folder(target.parent) if shares else None
        label = await asyncio.to_thread(_write_draft, settings, personas, label, shared)
        async with tavern.read() as tx:
            # The folders of a persona that was added or renamed meanwhile would not fit the copy of the database.
            if [each.name for each in await people.personas(tx)] == [each.name for each in personas]:
                break
    await asyncio.to_thread(_move, settings.home / SCRATCH / "backup.zip", target)
    return label.faults


def _prepare(persona: Persona, folder: MemoryFolder) -> list[str]:
    """Get a memory folder ready to be copied, and return what the copy will lack."""
    if folder.is_gone:
        return [writes.gone(persona, folder).message]
    try:
        with locks.held(folder.lock, writes.LOCK_SECONDS):
            folder.ensure()
        if damage := folder.history.damage():
            return [writes.damaged(persona, damage)]
        if not folder.adopted:
            return []
        with locks.held(folder.lock, writes.LOCK_SECONDS):
            # An adopted workspace is outside the home, so the backup holds only its git history.
            writes.commit_valid(folder, _("Save the workspace for a backup"))
        return [not_read(folder.root / path, error) for path, error in folder.unreadable().items()]
    except EXPECTED as error:
        return [f"{persona.name}: {explain(error).message}"]


def check_outside(settings: Settings, target: Path) -> None:
    """Refuse a target inside the letters or memory folders.

    A copy holds everybody's letters. Inside one persona's folder, they would all be taken for that persona's.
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


def _write_draft(settings: Settings, personas: list[Persona], label: Label, shared: Path | None) -> Label:
    """Write the zip file in the scratch folder: the database first, since the files follow from its rows."""
    database, draft = settings.home / SCRATCH / "tavern.db", settings.home / SCRATCH / "backup.zip"
    database.unlink(missing_ok=True)
    database_copy.make(settings.home / "tavern.db", database)
    memories = [writes.folder_of(settings, persona) for persona in personas]
    lock_by_entry = {each.history.git_dir if each.adopted else each.root: each.lock for each in memories}
    privacy.make_file(draft)
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as file:
        file.write(database, "tavern.db")
        file.writestr(".env", env_file.with_values("", rules(settings.home / ".env")))
        archive = Archive(file, list(label.faults))
        for name, folder in folders(settings).items():
            if shared and name == file_store.FOLDER:
                archive.share_attachments(folder, shared)
            else:
                archive.add_folder(folder, name, lock_by_entry)
        label = replace(label, faults=[one_line(printable(fault), 1000) for fault in archive.faults])
        file.comment = label.encode()
    return label


def _move(draft: Path, target: Path) -> None:
    """Put the finished file in place in one step.

    For another disk, it is first copied to a `.partial` file there. That name is fixed, so the next try overwrites the
    leftover of a killed copy.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        _sync_and_rename(draft, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        arriving = target.with_name(f".{target.name}.partial")
        try:
            privacy.make_file(arriving)
            _sync_and_rename(shutil.copyfile(draft, arriving), target)
        finally:
            arriving.unlink(missing_ok=True)


def _sync_and_rename(path: Path, target: Path) -> None:
    with path.open("r+b") as written:
        os.fsync(written.fileno())
    path.replace(target)
