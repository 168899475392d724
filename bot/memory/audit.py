"""Checking memory: as it lies on disk, and each new revision once."""

import asyncio
import json

from bot.core.tavern import Tavern
from bot.memory import layout, lesson_file, writes
from bot.memory.layout import Core
from storage import memory
from storage.files.history import Blob, History
from storage.files.memory_folder import MemoryFolder
from storage.memory import Audit
from storage.people import Persona

REVISIONS_TO_SEARCH = 50


def examine_blobs(history: History, blobs: dict[str, Blob], *, adopted: bool) -> Core:
    """Sort the root Markdown files among these git blobs into core memory and problems."""
    root = {path: blob for path, blob in blobs.items() if "/" not in path and path.endswith(".md") and path[0] != "."}
    contents = history.contents({path: blob for path, blob in root.items() if not blob.is_link})
    return layout.examine({path: contents.get(path) for path in root}, adopted=adopted)


async def refresh(tavern: Tavern, persona: Persona) -> Audit:
    """Return the audit of the newest revision, making it first if none is stored."""
    if standing := await _standing_audit(tavern, persona):
        return standing
    async with writes.locked(tavern, persona) as folder:
        async with tavern.read() as tx:
            before = await memory.audit(tx, persona.id)
        found = await asyncio.to_thread(_audit, folder, persona.id, before)
        if found != before:
            async with tavern.write() as tx:
                await memory.save_audit(tx, found)
                await lesson_file.follow(tx, persona, found.core)
    return found


async def _standing_audit(tavern: Tavern, persona: Persona) -> Audit | None:
    """Return the stored audit if memory has not changed since. This runs for every prompt, so it takes no lock."""
    async with tavern.read() as tx:
        stored, pending = await memory.audit(tx, persona.id), await memory.unfinished(tx, persona.id)
    folder = writes.folder_of(tavern.settings, persona)
    if not stored or pending or folder.is_gone:
        return None
    return stored if await asyncio.to_thread(folder.history.resolve) == stored.head else None


def _audit(folder: MemoryFolder, persona_id: int, before: Audit | None) -> Audit:
    head = folder.history.resolve()
    if before and before.head == head:
        return before
    core, rendered = read_core(folder, head)
    newest = Audit(persona_id, head or "", json.dumps(list(core.problems.values())), head or "", rendered)
    if not core.problems:
        return newest
    for commit in folder.history.log(REVISIONS_TO_SEARCH)[1:]:
        if before and commit.revision == before.head:
            break
        earlier, rendered = read_core(folder, commit.revision)
        if not earlier.problems:
            return Audit(persona_id, newest.head, newest.problems, commit.revision, rendered)
    was_ever_valid = before and (before.problems == "[]" or before.revision != before.head)
    if before and was_ever_valid and folder.history.resolve(before.revision):
        return Audit(persona_id, newest.head, newest.problems, before.revision, before.core)
    return newest  # An adopted workspace may start out invalid. Then its valid files are in force.


def read_core(folder: MemoryFolder, revision: str | None) -> tuple[Core, str]:
    """Return core memory at a revision, and how it reads in a prompt."""
    blobs = folder.history.tree(revision)
    core = examine_blobs(folder.history, blobs, adopted=folder.adopted)
    return core, layout.render(core, [path for path in blobs if path.endswith(".md")])
