"""Renaming and merging personas.

The rows change in one transaction, which also lists the folders that have to move. If the process is killed before they
have all moved, the next process that opens the tavern moves the rest.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from bot.core import clock
from bot.core.errors import Refusal, not_read
from bot.core.i18n import _
from bot.core.steps import Steps
from bot.core.tavern import Tavern, Tx
from bot.core.text import fold_name
from bot.letters import letter_folder
from bot.memory import writes
from bot.people import accounts, names
from storage import conversations, letters, memory, people, personas, wakes
from storage.errors import Unreadable
from storage.files import locks
from storage.files.memory_folder import MemoryFolder, OutsideFolder, is_memory_path
from storage.people import Name, Persona

LOCK_SECONDS = 60


def folder_for(merged: str) -> str:
    """Return the folder that holds a merged persona's files, inside the target persona's memory."""
    return f"memory/from-{merged.replace('~', '-')}/"


async def finish_moves(tavern: Tavern) -> None:
    """Carry out the pending moves of a renamed or merged persona's files."""
    async with tavern.read() as tx:
        if not await personas.pending_moves(tx):
            return
    async with locks.holding(letter_folder.lock_of(tavern), LOCK_SECONDS):
        await _carry(tavern)


async def _carry(tavern: Tavern) -> None:
    async with tavern.read() as tx:
        pending = await personas.pending_moves(tx)
    for move in pending:
        root = tavern.settings.letters if move.root == "letters" else tavern.settings.home
        await asyncio.to_thread(personas.carry_move, root / move.source, root / move.target)
        async with tavern.write() as tx:
            await personas.finish_move(tx, move)


@asynccontextmanager
async def _at_rest(tavern: Tavern, persona: Persona, *more_locks: Path) -> AsyncIterator[None]:
    """Lock dreams, memory writes and letters out of the persona's folders. After the block, move the folders."""
    dream = tavern.settings.home / "locks" / f"dream-{persona.id}.lock"
    memory_locks = {
        fold_name(str(each)): each for each in (*more_locks, writes.folder_of(tavern.settings, persona).lock)
    }
    async with AsyncExitStack() as stack:
        for lock in (dream, letter_folder.lock_of(tavern), *memory_locks.values()):  # in the same order as a backup
            await stack.enter_async_context(locks.holding(lock, LOCK_SECONDS))
        yield
        await _carry(tavern)


async def rename(tavern: Tavern, name: str, new_name: str, steps: Steps) -> tuple[str, list[str]]:
    """Rename a persona, and return the name that it had, with warnings."""
    await finish_moves(tavern)
    async with tavern.read() as tx:
        if old := await steps.taken(tx, "renamed"):
            return old, []
        persona = await names.find_persona(tx, name)
        await _check_name(tx, persona, new_name)
    new_lock = MemoryFolder(tavern.settings.home, new_name, None).lock
    async with _at_rest(tavern, persona, new_lock), tavern.write() as tx:
        persona = await names.find_persona(tx, name)
        old = persona.name
        await _check_name(tx, persona, new_name)
        await rename_rows(tx, persona, new_name)
        await steps.take(tx, "renamed", old)
    return old, tx.warnings


async def _check_name(tx: Tx, persona: Persona, name: str) -> None:
    """Refuse a name that is unfit or in use. A persona may take its own earlier name, or an actor's alias."""
    if name == persona.name:
        raise Refusal("name_taken", _("{name} has that name already.", name=name))
    holder = await names.lookup(tx, name)
    is_alias = holder and not holder.persona and fold_name(holder.actor.name) != fold_name(name)
    if not (holder and (is_alias or holder.key.persona_id == persona.id) and names.is_legal(name, spaces=False)):
        await names.check_new(tx, name, spaces=False)
    if fold_name(name) != fold_name(persona.name):
        accounts.check_no_folders(tx, name)
        if (history := tx.settings.home / "histories" / f"{name}.git").exists():
            raise Refusal("name_taken", _("{path} is in the way. Move it, or choose another name.", path=history))
    if holder and is_alias:
        tx.warn(_("{name} was another name of {actor}, and now means this persona.", name=name, actor=holder.name))
    await names.warn_if_retiring(tx, name)


async def rename_rows(tx: Tx, persona: Persona, name: str) -> None:
    old = persona.name
    await people.remove_name(tx, fold_name(name))
    await people.add_name(tx, Name(fold_name(name), name, persona.actor_id, persona.id))
    await people.change(tx, persona, name=name)
    await personas.rename_author(tx, old, name)
    await _move_texts(tx, old, name)
    await personas.add_move(tx, "home", f"memory/{old}", f"memory/{name}")
    await personas.add_move(tx, "home", f"histories/{old}.git", f"histories/{name}.git")


async def _move_texts(tx: Tx, old: str, new: str) -> None:
    """Queue the moves of letters and chats. A letter whose file name is taken there gets a number."""
    for letter in await letters.under(tx, f"{old}/"):
        wanted = f"{new}/{letter.path.partition('/')[2]}"
        path = wanted if wanted.lower() == letter.path.lower() else await letters.free_path(tx, wanted)
        await letters.change(tx, letter.id, path=path)
        if path != wanted:
            await personas.add_move(tx, "letters", letter.path, path)
    await personas.add_move(tx, "letters", old, new)
    await personas.add_move(tx, "home", f"conversations/{old}", f"conversations/{new}")


async def merge(tavern: Tavern, source_name: str, target_name: str, steps: Steps) -> tuple[str, str, list[str]]:
    """Fold one persona into another, and return both names, with warnings."""
    await finish_moves(tavern)
    async with tavern.read() as tx:
        if done := await steps.taken(tx, "merged"):
            return done[0], done[1], []
        source, target = await _pair(tx, source_name, target_name)
    # A letter that was added or edited by hand is read in first, so that no file is moved without its row.
    warnings = await letter_folder.reconcile(tavern, source) + await letter_folder.reconcile(tavern, target)
    if not writes.folder_of(tavern.settings, source).is_gone:
        await writes.flush(tavern, source)
    async with _at_rest(tavern, source):
        files = await asyncio.to_thread(_memory_files, writes.folder_of(tavern.settings, source), source, warnings)
        async with tavern.write() as tx:
            source, target = await _pair(tx, source_name, target_name)
            await merge_rows(tx, source, target, files)
            await steps.take(tx, "merged", [source.name, target.name])
    return source.name, target.name, warnings + tx.warnings + await letter_folder.reconcile(tavern, target)


async def _pair(tx: Tx, source_name: str, target_name: str) -> tuple[Persona, Persona]:
    source, target = await names.find_persona(tx, source_name), await names.find_persona(tx, target_name)
    if source.id == target.id:
        raise Refusal("same_persona", _("Those two names are already one persona, {name}.", name=target.name))
    await writes.present_folder(tx, target)
    return source, target


def _memory_files(folder: MemoryFolder, source: Persona, warnings: list[str]) -> dict[str, str]:
    """Return a persona's memory files by their new paths. Each file that cannot be copied adds a warning."""
    files = {}
    for path in folder.paths():
        new_path = folder_for(source.name) + path
        try:
            if not is_memory_path(new_path):
                raise OutsideFolder(path)
            files[new_path] = folder.read(path) or ""
        except OutsideFolder:
            warnings.append(not_read(path, _("Its path would be too long.")))
        except (OSError, Unreadable) as error:
            warnings.append(not_read(path, error))
    return files


async def merge_rows(tx: Tx, source: Persona, target: Persona, files: dict[str, str]) -> None:
    if await memory.writes(tx, source.id):
        raise Refusal(
            "busy", _("{name} has a write to memory that is not finished. See `tavernkeep doctor`.", name=source.name)
        )
    if source.actor_id != target.actor_id:
        await accounts.move_persona(tx, source, await people.actor(tx, target.actor_id))
    for window in await conversations.open_windows(tx, source.id):
        await conversations.change(tx, window, ended_at=tx.stamp)
    await wakes.end(tx, source.id, tx.stamp)
    await personas.merge_rows(tx, source.id, target.id, folder_for(source.name))
    await personas.rename_author(tx, source.name, target.name)
    await _move_texts(tx, source.name, target.name)
    if files:
        await writes.queue(tx, target, "seed", _("Merge in the memory of {name}", name=source.name), files=files)
    kept = f"histories/{source.name}@merged-{clock.file_stamp(tx.now)}"
    await personas.add_move(tx, "home", f"memory/{source.name}", kept)
    await personas.add_move(tx, "home", f"histories/{source.name}.git", f"{kept}.git")
