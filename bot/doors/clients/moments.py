"""The moments of a coding agent's conversation, in the tavern's own terms. Each client's module translates to these."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bot.core import typed
from bot.core.i18n import _
from bot.lessons import actions
from bot.lessons.holding import Call
from bot.wakes import parts
from bot.wakes.moment import NO_ID, Moment
from storage.files import textfiles

Event = dict[str, Any]
LONGEST_TAIL = 32 * textfiles.MEGABYTE


class Protocol(NamedTuple):
    """How one client's events are read, and how the tavern's text for the model goes back."""

    read: Callable[[str, Event], Moment | None]
    reply: Callable[[str, Moment, str], Event]
    silence: Callable[[str], Event | None] = lambda _name: None  # the answer when there is nothing to say
    # Whether one answer to a moment can hold a text.
    holds: Callable[[Moment, str], bool] = lambda _moment, text: parts.IN_A_HOOK.holds(text)
    # Whether a moment can put the first words into a new context. A window that is nobody is told how to wake then.
    opens_context: Callable[[Moment], bool] = lambda moment: moment.kind == "start" and not moment.is_resumed


def text_of(event: Event, key: str) -> str:
    value = event.get(key)
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""


def window_of(event: Event, key: str = "session_id") -> str:
    return text_of(event, key)[:200] or NO_ID


def folder_of(event: Event) -> str:
    """Return the folder of an event's window. Cursor and Antigravity run the user's hooks in a folder of their own."""
    roots = event.get("workspace_roots") or event.get("workspacePaths")
    root = text_of({"root": roots[0]}, "root") if isinstance(roots, list) and roots else ""
    folder = re.sub(r"^/(?=[A-Za-z]:)", "", root) or text_of(event, "cwd")  # Cursor writes C:/ as /C:/.
    return folder if folder and "\0" not in folder else os.getcwd()


def request_in(fields: object) -> str:
    """Return what a tool's input asks of the person: its questions, or else its command, file or address."""
    if not isinstance(fields, dict):
        return ""
    questions = fields.get("questions")
    asked = (
        [text_of(each, "question") for each in questions if isinstance(each, dict)]
        if isinstance(questions, list)
        else []
    )
    named = (text_of(fields, key) for key in ("command", "file_path", "filePath", "url", "prompt", "toolName", "title"))
    return " ".join(asked) or next(filter(None, named), "")


def before_call(event: Event, window: str, answer_of: Callable[[], str] = str) -> Moment | None:
    """Return the moment before a command or an edit. `answer_of` finds the model's answer that has made the call."""
    fields = event.get("tool_input")
    if not (found := actions.of_call(event.get("tool_name"), fields)):
        return None
    same = found if found[0][0] == "command" else fields  # A command's other fields only describe it.
    fingerprint = textfiles.fingerprint(json.dumps([window, same], sort_keys=True))[:16]
    return Moment("action", window, call=Call(found, fingerprint, text_of(event, "agent_id")[:200], answer_of()))


def failure(client: str, event: Event) -> Call | None:
    """Return the call of which the event is the result, if it may have failed."""
    found = actions.of_result(client, event)
    return Call(found, "failed", text_of(event, "agent_id")[:200]) if found else None


def hold(name: str, text: str) -> Event:
    """Return the answer that keeps a call from running, as Claude Code and Codex take it. The user sees its reason."""
    reason = f"{typed.SIGN} " + _("A lesson has held this call. It goes through if it is sent again.")
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": context(name, text)["hookSpecificOutput"] | decision}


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
