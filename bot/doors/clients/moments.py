"""The moments of a coding agent's conversation, in the tavern's own terms. Each client's module translates to these."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bot.wakes.moment import Moment
from storage.files import textfiles

Event = dict[str, Any]
LONGEST_TAIL = 32 * textfiles.MEGABYTE


class Protocol(NamedTuple):
    """How one client's events are read, and how the tavern's text for the model goes back."""

    read: Callable[[str, Event], Moment | None]
    reply: Callable[[str, Moment, str], Event]
    silence: Callable[[str], Event | None] = lambda _name: None  # the answer when there is nothing to say


def text_of(event: Event, key: str) -> str:
    value = event.get(key)
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""


def window_of(event: Event, key: str = "session_id") -> str:
    return text_of(event, key)[:200] or "default"


def context(name: str, text: str) -> Event:
    """Return the answer that adds context, in the shape that Claude Code has set and others follow."""
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def inside(tag: str, text: str) -> str:
    """Return what the last element of this name holds, or the whole text if there is none."""
    return text.rpartition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def last_lines(transcript: str, sign: bytes) -> Iterator[tuple[Event, int]]:
    """Yield a transcript's JSON lines that hold `sign`, newest first, each with how many bytes follow it."""
    if not os.path.isfile(transcript):  # A device has no end, and opening a pipe would wait for ever.
        return
    with suppress(OSError, ValueError), Path(transcript).open("rb") as file:
        file.seek(max(file.seek(0, 2) - LONGEST_TAIL, 0))
        following = 0
        for line in reversed(file.read(LONGEST_TAIL).split(b"\n")):
            with suppress(ValueError, RecursionError):  # The client may be halfway through writing it.
                if sign in line and isinstance(entry := json.loads(line), dict):
                    yield entry, following
            following += len(line)
