"""The processes of coding agents. A client that gives its tools no id for their window is known by its process."""

import os
import re
from contextlib import suppress
from datetime import datetime

import psutil

OUR_COMMAND = re.compile(r"""-m bot\.(?:hook|main)\b|\btavernkeep(?:\.exe)?['"]? (?:hook|mcp)\b""")
THREAD = "CODEX_THREAD_ID"
CLOCK_ERROR = 1  # seconds. Linux gives a process's start from a boot time that has only whole seconds.


def words_of(process: psutil.Process) -> list[str]:
    with suppress(psutil.Error):
        return list(process.cmdline())
    return []


def variable_of(process: psutil.Process, name: str) -> str | None:
    with suppress(psutil.Error):
        return process.environ().get(name, "").strip() or None
    return None


def is_ours(process: psutil.Process) -> bool:
    """Return whether a process is our hook or server, or the shell or launcher that started one."""
    return bool(OUR_COMMAND.search(" ".join(words_of(process))))


def client() -> psutil.Process | None:
    """Return the program that started this hook or server."""
    with suppress(psutil.Error):
        process = psutil.Process().parent()
        while process and is_ours(process):
            process = process.parent()
        return process
    return None


def ancestors() -> list[int]:
    with suppress(psutil.Error):
        return [each.pid for each in psutil.Process().parents()]
    return []


def programs_above() -> list[str]:
    """Return the name of each ancestor's program, the nearest ancestor first."""
    with suppress(psutil.Error):
        return [_program_of(each) for each in psutil.Process().parents()]
    return []


def _program_of(process: psutil.Process) -> str:
    """Return a process's program, or for Node the package or script that it runs."""
    program, *rest = words_of(process) or [""]
    is_node = os.path.basename(program).lower() in ("node", "node.exe")
    script = next((word for word in rest if not word.startswith("-")), "") if is_node else ""
    return (script.rpartition("node_modules")[2] or os.path.basename(program)).lower()


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def started(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return float(process.create_time())
    return 0


def running(pid: int, seen_at: str) -> psutil.Process | None:
    """Return the process that had this id at that time, if it still runs. The system gives old ids to new processes."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if is_alive(process) and started(process) <= datetime.fromisoformat(seen_at).timestamp() + CLOCK_ERROR:
            return process
    return None


def runs_a_command(client: psutil.Process | None, since: str, codex_thread: str | None) -> bool:
    """Return whether a client has started a command since a time, which still runs.

    Codex's commands may be children of its daemon, so they are known by the thread that their environment names.
    """
    earliest = datetime.fromisoformat(since).timestamp() - CLOCK_ERROR
    with suppress(psutil.Error):
        found = psutil.process_iter() if codex_thread else client.children() if client else []
        new = [each for each in found if started(each) >= earliest and is_alive(each) and not is_ours(each)]
        return any(not codex_thread or _is_started_by(each, codex_thread) for each in new)
    return False


def _is_started_by(process: psutil.Process, thread: str) -> bool:
    """Return whether Codex itself started the process, unlike a child of a command that has been running for long."""
    with suppress(psutil.Error):
        parent = process.parent()
        return variable_of(process, THREAD) == thread and not (parent and variable_of(parent, THREAD) == thread)
    return False
