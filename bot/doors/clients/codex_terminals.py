"""Finding the terminal that shows a Codex window.

By default Codex runs every window in one daemon, which keeps the environment of the launch that started it. Nothing
says which terminal shows which window, so the terminal is found by its folder and the time of its launch.
"""

import os
from contextlib import suppress
from itertools import pairwise
from uuid import UUID

import psutil

from bot.core import processes
from bot.wakes.moment import Launch

LAUNCH_SECONDS = 5  # A terminal opens its first thread about a second after it has a daemon.


def is_codex(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.name().lower() in ("codex", "codex.exe")
    return False


def above() -> psutil.Process | None:
    """Return the Codex process that runs this hook or server."""
    return next(filter(is_codex, psutil.Process().parents()), None)


def is_terminal(process: psutil.Process) -> bool:
    words = processes.words_of(process) if is_codex(process) else []
    return bool(words) and not {"app-server", "exec", "queue"} & set(words[1:])


def _is_daemon(process: psutil.Process) -> bool:
    """Return whether this is the shared daemon. An editor's own app-server has neither option."""
    return not is_terminal(process) and bool({"--managed-daemon", "--listen"} & set(processes.words_of(process)))


def _folder_of(process: psutil.Process) -> str | None:
    """Return the folder that a terminal's window works in, which `--cd` can make another than the terminal's own."""
    words = [
        part
        for word in processes.words_of(process)
        for part in (word.split("=", 1) if word.startswith("--cd=") else [word])
    ]
    chosen = next((folder for option, folder in pairwise(words) if option in ("--cd", "-C")), "")
    with suppress(psutil.Error):
        return os.path.normcase(os.path.realpath(os.path.join(process.cwd(), chosen)))
    return None


def likely(folder: str) -> list[psutil.Process]:
    """Return the daemon's terminals in a folder. If there are none, as after a resume elsewhere, return all of them."""
    found = [
        each for each in psutil.process_iter() if is_terminal(each) and "--no-daemon" not in processes.words_of(each)
    ]
    return [each for each in found if _folder_of(each) == os.path.normcase(os.path.realpath(folder))] or found


def launch_of(new_thread: str | None, folder: str, taken: set[int | None], own_name: str | None) -> Launch:
    """Return a window's launch. `new_thread` is its id if the launch made it. `taken` has other windows' processes."""
    codex = above()
    if codex is None or not _is_daemon(codex):
        return Launch(own_name, codex.pid if codex else None)
    terminals = likely(folder)
    if made := _time_in(new_thread):
        ready = {each: max(processes.started(each), processes.started(codex)) for each in terminals}
        earlier = [each for each in terminals if ready[each] <= made] or terminals
        recent = [each for each in earlier if 0 <= made - ready[each] <= LAUNCH_SECONDS and each.pid not in taken]
        terminals = recent or earlier
    names = {processes.variable_of(each, "TAVERN_AS") for each in terminals}
    if len(names) > 1:
        return Launch(is_known=False)
    return Launch(next(iter(names), None), terminals[0].pid if len(terminals) == 1 else None)


def _time_in(thread: str | None) -> float | None:
    """Return when a thread was made. Its id is a UUID of version 7, which starts with the time in milliseconds."""
    with suppress(ValueError):
        if (parsed := UUID(thread or "")).version == 7:
            return (parsed.int >> 80) / 1000
    return None
