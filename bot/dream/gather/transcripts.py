"""Transcripts of a client's conversations in JSONL, as Claude Code and OpenClaw write them.

Claude Code: `{"type": "user" | "assistant", "timestamp", "message": {"role", "content"}}`, with
`isMeta`, `isSidechain` and `isCompactSummary` on lines that nobody typed. OpenClaw:
`{"type": "message", "timestamp", "message": {...}}`. Content is a string or a list of blocks.
The sources are each one's own reader: `_internal/sessions.py` in anthropics/claude-agent-sdk-python,
and `session-files.ts` and `strip-inbound-meta.ts` in openclaw/openclaw.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, BinaryIO

from bot import dates, markdown
from bot.dream.gather.sources import Gathered
from bot.dream.language import statements
from bot.errors import explain
from bot.i18n import _
from storage import textfiles
from storage.memory_folder import MemoryFolder

LONGEST_LINE = 2 * textfiles.MEGABYTE  # Longer ones are pictures and tool output.
LONGEST_TURN = 8000  # Longer ones are pasted documents.
NOT_TYPED = ("isMeta", "isSidechain", "isCompactSummary")
MACHINE_TURN = re.compile(
    r"\s*(?:<(?:session-start-hook|tick|goal|ide_\w+|bash-\w+)>"
    r"|\[Request interrupted|\[cron:|\[OpenClaw |\[Inter-session"
    r"|System(?: \(untrusted\))?: \[|Read HEARTBEAT\.md|HEARTBEAT_OK|NO_REPLY|Stop hook feedback)"
)
DREAM_TASK = re.compile(r"`supersede`.*`mark_stale`", re.DOTALL)  # the text of `dream begin`, in any language
IN_A_GROUP = re.compile(r'"is_group_chat":\s*true')
WRAPPING = re.compile(
    r"^(?:Context: ⟦openclaw:ctx⟧|Untrusted context \(metadata).*\Z"
    r"|^[^\n]{0,80}(?:⟦openclaw:ctx⟧|\(untrusted[^\n]{0,20}\):)\n(?:```.*?```|.*?(?:\n\n|\Z))"
    r"|<active_memory_plugin>.*?(?:</active_memory_plugin>|\Z)|<<<BEGIN_OPENCLAW.*?(?:<<<END_OPENCLAW\w*>>>|\Z)"
    r"|^\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,20}\] ?",
    re.DOTALL | re.MULTILINE,
)


def find(folder: MemoryFolder, registered: list[str]) -> list[Path]:
    """Return the transcripts in the registered files and folders, and those of an OpenClaw workspace's own agent.

    Another agent's are never taken.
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


def gather(files: list[Path], gathered: Gathered, owner: str) -> None:
    for file in files:
        try:
            _gather_file(file, gathered, owner)
        except OSError as error:
            gathered.skipped.append(f"{file.name}: {explain(error).message}")


def _gather_file(file: Path, gathered: Gathered, owner: str) -> None:
    key, facts = f"log:{file}", file.stat()
    start = int(gathered.before.get(key, 0))
    start = start if start <= facts.st_size else 0
    turns: dict[tuple[date, str], list[str]] = defaultdict(list)
    broken, end = 0, start
    with file.open("rb") as stream:
        stream.seek(start)
        for line in _lines(stream):
            try:
                event = json.loads(line) if line.strip() else None
            except (ValueError, RecursionError):
                if not line.endswith(b"\n"):
                    break  # It is still being written.
                broken, event = broken + 1, None
            event = _with_queued_prompt(event)
            end = stream.tell()
            if turn := _turn(event):
                when = _time(event) or datetime.fromtimestamp(facts.st_mtime, UTC)
                turns[when.astimezone(gathered.zone).date(), turn[0]].append(turn[1])
    if end != start:
        gathered.progress[key] = str(end)
    if broken:
        gathered.skipped.append(_("{path}: lines that are not JSON: {count}", path=file.name, count=broken))
    for (day, role), texts in turns.items():
        gathered.add(
            f"log:{file.stem}:{day}:{role}", "log", day, "\n\n".join(texts), owner if role == "user" else "", key
        )


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    while line := stream.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            while line and not line.endswith(b"\n"):
                line = stream.readline(LONGEST_LINE)
            line = b"\n"
        yield line


def _with_queued_prompt(event: Any) -> Any:
    """Return a prompt that was typed while Claude Code was busy as the user's turn that it is."""
    queued = event.get("attachment") if isinstance(event, dict) else None
    if not isinstance(queued, dict) or (queued.get("type"), queued.get("commandMode")) != ("queued_command", "prompt"):
        return event
    message = {"role": "user", "content": queued.get("prompt")}
    return event | {"type": "user", "message": message, "isMeta": event.get("isMeta") or queued.get("isMeta")}


def _turn(event: Any) -> tuple[str, str] | None:
    """Return the role and the words of a line that a person or the agent really wrote."""
    if not isinstance(event, dict) or event.get("type") not in ("user", "assistant", "message"):
        return None
    message = event.get("message")
    if (
        not isinstance(message, dict)
        or message.get("role") not in ("user", "assistant")
        or any(map(event.get, NOT_TYPED))
    ):
        return None
    content = message.get("content")
    if isinstance(content, list):
        content = "\n\n".join(
            str(each.get("text", "")) for each in content if isinstance(each, dict) and each.get("type") == "text"
        )
    if not isinstance(content, str) or IN_A_GROUP.search(content):
        return None
    text = statements.without_injections(WRAPPING.sub("", content)).encode("utf-8", "replace").decode()
    if MACHINE_TURN.match(text) or DREAM_TASK.search(text) or len(text) > LONGEST_TURN:
        return None
    return message["role"], "\n".join(markdown.prose_lines(text))


def _time(event: Any) -> datetime | None:
    for value in (event["message"].get("timestamp"), event.get("timestamp")):
        if isinstance(value, str) and (moment := dates.find_moment(value)):
            return moment
        if isinstance(value, int | float) and 0 < value < 1e13:
            return dates.from_epoch(value)
    return None
