"""Finding the project that a folder belongs to, as one of its subfolders or in one of its git worktrees."""

import os
from contextlib import suppress
from pathlib import Path

from bot.core.tavern import Tx
from storage import clients
from storage.errors import Unreadable
from storage.files import textfiles

LARGEST_POINTER = 10_000  # bytes


async def default_persona(tx: Tx, client: str, folder: str, given: str | None = None) -> str | None:
    """Return the persona of the nearest project that holds a folder.

    `given` is the --as of the entry that asks. It wins, unless it is the entry of a project further out.
    """
    known = [each for each in await clients.listed(tx) if each.client == client]
    here = Path(os.path.realpath(folder))
    there, found = _in_main_tree(here), []
    for project in known:
        if there.is_relative_to(place := _in_main_tree(Path(project.folder))):
            # A worktree that was connected by itself keeps its own persona. The others take the main tree's.
            rank = (len(place.parts), here.is_relative_to(project.folder), place == Path(project.folder))
            found.append((rank, project.persona))
        elif here.is_relative_to(project.folder):
            found.append(((0, True, True), project.persona))
    names = [name for _rank, name in sorted(found, reverse=True)]
    return names[0] if names and given in (None, *names) else given


def _in_main_tree(folder: Path) -> Path:
    """Return the place of a linked worktree's folder in the repository's main tree. Any other folder is its own."""
    root = next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)
    if root and (root / ".git").is_file():
        with suppress(OSError, Unreadable, ValueError):
            own = root / _pointer(root / ".git").removeprefix("gitdir: ")
            common = (own / _pointer(own / "commondir")).resolve()
            if (own / _pointer(own / "gitdir")).samefile(root / ".git"):  # Else any folder could claim to be one.
                return (common.parent if common.name == ".git" else common) / folder.relative_to(root)
    return folder


def _pointer(path: Path) -> str:
    return textfiles.read_text(path, LARGEST_POINTER).strip()
