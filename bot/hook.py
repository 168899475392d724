"""What clients run as their hook: `python -m bot.hook`, with the options of `tavernkeep hook`.

Most events come between two tool calls, when the tavern has nothing to say. This module answers such events itself,
before any slow import. Clients' settings name this module, so it never moves.
"""

import binascii
import os
import sys
from itertools import pairwise

BEFORE_TOOL_EVENTS = ("PreToolUse", "BeforeTool", "preToolUse")
TOOL_EVENTS = ("PostToolUse", "PostToolUseFailure", "AfterTool", "postToolUse")
OTHER_MOMENTS = ("invoke_agent", "request_user_input")  # tools that start a subagent, or wait for the user
CALL_WAITS = 5  # seconds. After that a call runs, whatever keeps the tavern from answering.
LARGEST_EVENT = 64_000_000  # An event may hold a tool's whole result.


def unpacked(words: list[str]) -> list[str]:
    """Return the options, decoding --packed. `connect` packs options that a shell would need quotes for."""
    if len(words) == 2 and words[0] == "--packed":
        import json

        return list(json.loads(binascii.a2b_base64(words[1].replace("-", "+").replace("_", "/") + "==")))
    return words


def _may_matter(options: dict[str, str], event: dict[str, object], *, is_before: bool) -> bool:
    """Return whether a cue may apply to a tool call, or the call may have made a commit."""
    from bot.lessons import actions, cues
    from storage import quiet_hooks

    if is_before:
        found = actions.of_call(event.get("tool_name"), event.get("tool_input"))
    elif actions.that_may_commit(event):
        return True
    else:
        found = actions.of_result(options.get("--client", ""), event)
    known = quiet_hooks.cues(options["--home"], {kind for kind, _text in found}) if found else []
    return known is None or cues.any_may_apply(known, found, actions.field(event, "cwd") or os.getcwd())


def _is_quiet(options: dict[str, str], data: bytes) -> bool:
    import json  # A hook that has no part to bring needs neither.

    from storage import quiet_hooks

    event = json.loads(data)
    if event.get("hook_event_name") in BEFORE_TOOL_EVENTS and event.get("tool_name") not in OTHER_MOMENTS:
        if not _may_matter(options, event, is_before=True):
            return True
        _end_after(CALL_WAITS)
        return False
    is_between_tools = event.get("invocationNum") or event.get("hook_event_name") in TOOL_EVENTS
    if is_between_tools and _may_matter(options, event, is_before=False):
        return False
    if event.get("agent_id"):  # A subagent gets no news, but its permission prompt holds up the window.
        return bool(event.get("hook_event_name") != "PermissionRequest")
    if not is_between_tools or event.get("tool_name") == "invoke_agent":
        return False
    window = event.get("conversationId") or event.get("conversation_id") or event["session_id"]
    searched = quiet_hooks.if_quiet(options["--home"], window)
    if searched == quiet_hooks.NOBODY:  # In Cursor and Antigravity, this may be a window's first event.
        return "--as" not in options and "session_id" in event and options.get("--client") != "cursor"
    return searched is not None and not (options.get("--client") == "gemini" and _may_be_compacted(event, searched))


def _end_after(seconds: int) -> None:
    import threading

    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()


def _may_be_compacted(event: dict[str, str], searched: str) -> bool:
    """Return whether Gemini CLI's transcript may have a new summary, which is its only sign of a compaction."""
    size, _space, path = searched.partition(" ")
    if not os.path.isfile(transcript := event.get("transcript_path") or ""):
        return False
    with open(transcript, "rb") as file:
        is_same = path == transcript and file.seek(0, 2) >= int(size)
        file.seek(int(size) if is_same else 0)
        added = file.read(LARGEST_EVENT)
    return len(added) == LARGEST_EVENT or b"</state_snapshot>" in added


def main() -> int:
    words, data = unpacked(sys.argv[1:]), sys.stdin.buffer.read(LARGEST_EVENT + 1)
    options = dict(pairwise(words))
    if "--part" not in options and "--parts" not in options:
        return _answer(words, options, data)
    from contextlib import suppress

    from bot import hook_parts

    if "--part" in options:
        with suppress(OSError):
            hook_parts.bring(options, data)
        return 0
    place = words.index("--parts")
    try:
        return _answer(words[:place] + words[place + 2 :], options, data)
    finally:
        with suppress(OSError):
            hook_parts.signal(options, data)


def _answer(words: list[str], options: dict[str, str], data: bytes) -> int:
    try:
        if "--listen" not in words and _is_quiet(options, data):
            sys.stdout.write("{}\n" if options.get("--client") in ("cursor", "antigravity") else "")
            return 0
    except (ValueError, KeyError, TypeError, AttributeError, OSError, RecursionError):
        pass  # The full hook, below, reports what is wrong.
    import io

    from bot import main as program

    sys.stdin = io.TextIOWrapper(io.BytesIO(data))
    sys.argv[1:] = ["hook", *words]
    return program.main()


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # Every file is closed by now, and tearing down the modules would take a tenth of the time.
