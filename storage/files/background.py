"""Starting a process that outlives its parent."""

import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path


def start(command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
    """Start a process and do not wait for it.

    The process inherits none of our standard streams, since a client waits until those streams close.
    """
    null = subprocess.DEVNULL
    popen = partial(subprocess.Popen, command, cwd=folder, env=environment, stdin=null, stdout=null, stderr=null)
    if sys.platform == "win32":
        # With no console at all, each git that the process runs would open a window of its own.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            process = popen(creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:
            # The client's Windows job lets no process leave. If the client ends the job, the next start resumes work.
            process = popen(creationflags=flags)
    else:
        process = popen(start_new_session=True)
    threading.Thread(target=process.wait, daemon=True).start()  # A server that runs for days must leave no zombie.
