"""The hooks that bring the later parts of a long brief to Claude Code, where one hook's answer holds 10,000 characters.

Claude Code starts all hooks of an event at once, and takes their answers in the order in which they end. The first hook
composes the brief, stores its parts, and leaves a signal file for each of the others. Each of those then waits for the
process before it to end. They run at every prompt, so they import nothing slow until they have a part to bring.
"""

import binascii
import os
import sys
import time

LONGEST_WAIT = 25  # seconds, for the first hook. The client gives up on every hook after 30.
LONGEST_TURN = 5  # seconds, for the hook before
POLL = 0.004


def _signal(options: dict[str, str], event: bytes, number: int) -> str:
    scope = "project" if "--as" in options else "user"
    return os.path.join(options["--home"], "locks", "signals", f"{binascii.crc32(event):08x}-{scope}-{number}")


def signal(options: dict[str, str], event: bytes) -> None:
    """Tell each of the other hooks that the first is done, and which window has parts for them, if any."""
    import json

    from storage import quiet_hooks

    folder = os.path.dirname(_signal(options, event, 0))
    if not os.path.isfile(os.path.join(options["--home"], "tavern.db")):
        return
    try:
        window = str(json.loads(event)["session_id"])
    except (ValueError, KeyError, TypeError, RecursionError):
        window = ""
    is_due = quiet_hooks.has_sent_first_part(options["--home"], window, os.getpid())
    os.makedirs(folder, exist_ok=True)
    for old in os.scandir(folder):  # of hooks that were killed
        try:
            if old.stat().st_mtime < time.time() - 2 * LONGEST_WAIT:
                os.remove(old)
        except OSError:  # Its hook has just taken it.
            continue
    for number in range(2, int(options["--parts"]) + 1):
        with open(draft := f"{_signal(options, event, number)}.{os.getpid()}", "wb") as file:
            file.write(window.encode() if is_due else b"")
        os.replace(draft, _signal(options, event, number))


def bring(options: dict[str, str], event: bytes) -> None:
    """Answer with this hook's part, if there is one. A part that is not brought here comes with a later event."""
    home, number = options["--home"], int(options["--part"])
    if not os.path.isfile(os.path.join(home, "tavern.db")) or not (
        window := _wait_for(_signal(options, event, number))
    ):
        return
    import json

    from storage import quiet_hooks

    if not quiet_hooks.part_is_due(home, window, number):
        return
    import psutil

    deadline = time.monotonic() + LONGEST_TURN
    while not (earlier := quiet_hooks.sender_of_part(home, window, number - 1)) or psutil.pid_exists(earlier):
        if time.monotonic() > deadline:
            return
        time.sleep(POLL)
    with quiet_hooks.sending_part(home, window, number, os.getpid()) as text:
        answer = {"hookEventName": json.loads(event)["hook_event_name"], "additionalContext": text}
        sys.stdout.write(json.dumps({"hookSpecificOutput": answer}) + "\n" if text else "")
        sys.stdout.flush()


def _wait_for(path: str) -> str:
    deadline = time.monotonic() + LONGEST_WAIT
    while not os.path.exists(path):
        if time.monotonic() > deadline:
            return ""
        time.sleep(POLL)
    with open(path, "rb") as file:
        window = file.read().decode()
    os.remove(path)
    return window
