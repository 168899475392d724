"""Making an existing workspace a persona's memory folder, in place."""

import asyncio
import re
from pathlib import Path

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.steps import NO_STEPS, Steps
from bot.core.tavern import Tavern, Tx
from bot.memory import writes
from storage import people
from storage.files import locks
from storage.files.memory_folder import MemoryFolder
from storage.people import Persona


async def _check(tx: Tx, persona: Persona, workspace: Path) -> None:
    if not workspace.is_dir():
        raise Refusal("bad_path", _("{path} is not a folder.", path=workspace))
    if workspace.is_relative_to(tx.settings.home.resolve() / "memory") or workspace == tx.settings.home.resolve():
        raise Refusal("bad_path", _("{path} is the tavern's own. Adopt a folder outside it.", path=workspace))
    for other in await people.personas(tx):
        shared = other.workspace and (
            workspace == Path(other.workspace) or workspace.is_relative_to(Path(other.workspace) / "memory")
        )
        if shared and other.id != persona.id:
            raise Refusal(
                "already_adopted",
                _("{path} is {name}'s memory already. Two personas cannot share one.", path=workspace, name=other.name),
            )


async def adopt(
    tavern: Tavern, persona: Persona, directory: Path, *, approve: bool, steps: Steps = NO_STEPS
) -> tuple[Persona, list[str]]:
    """Make a folder the persona's memory. Return the persona as it now is, and warnings."""
    place = directory.expanduser().resolve()
    is_own_folder = place == (tavern.settings.home / "memory" / persona.name).resolve() and place.is_dir()
    workspace = None if is_own_folder else str(place)
    earlier = writes.folder_of(tavern.settings, persona)
    is_same = persona.workspace == workspace
    if not earlier.is_gone:
        await writes.flush(tavern, persona)
    async with locks.holding(earlier.lock, writes.LOCK_SECONDS), tavern.write() as tx:
        if workspace:
            await _check(tx, persona, place)
        if not is_same:
            earlier.retire_history(clock.file_stamp(tx.now))
        approved = approve or (is_same and persona.workspace_approved)
        await people.change(tx, persona, workspace=workspace, workspace_approved=approved)
        await steps.take(tx, "adopt")
    left_behind = _(
        "The earlier memory stays in {path}, and is no longer used. Adopting that folder brings it back.",
        path=earlier.root,
    )
    async with writes.locked(tavern, persona) as folder:
        _paths, problems = await asyncio.to_thread(writes.commit_valid, folder, _("Adopt the workspace"))
        problems += await asyncio.to_thread(writes.passed_over, folder)
    return persona, problems if is_same else [left_behind, *problems]


def session_logs(folder: MemoryFolder, registered: list[str]) -> list[Path]:
    """Return the transcripts in the registered files and folders, and those of an OpenClaw workspace's own agent.

    The transcripts of OpenClaw's other agents are never taken.
    """
    places = [Path(path) for path in registered]
    if folder.adopted:
        places.append(folder.root / "sessions")
        if workspace := re.fullmatch(r"workspace(?:-(.+))?", folder.root.name):
            places.append(folder.root.parent / "agents" / (workspace[1] or "main") / "sessions")
    files = [file for place in places for file in (sorted(place.glob("*.jsonl")) if place.is_dir() else [place])]
    return [
        file
        for file in dict.fromkeys(files)
        if file.is_file() and not file.is_symlink() and ".checkpoint" not in file.name
    ]
