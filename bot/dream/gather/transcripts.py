"""Session logs in JSONL, as Claude Code, Codex, Gemini CLI and OpenClaw write them.

| Client | A turn's line | Lines that nobody typed |
|---|---|---|
| Claude Code | `type` user or assistant, with a `message` | `isMeta`, `isSidechain`, `isCompactSummary` |
| Codex | `type` response_item, with a `payload` of type message | `content_item_kinds` other than user.* |
| Gemini CLI | `type` user or gemini, with its `content` | None are marked |
| OpenClaw | `type` message, with a `message` | None are marked |

Content is a string or a list of blocks. `tests/clients/check_transcripts.py` checks the first three against the real
clients. OpenClaw's format is from `session-files.ts` and `strip-inbound-meta.ts` in openclaw/openclaw.
"""

import json
import re
from collections import defaultdict
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from bot.core import clock, dates, markdown, typed
from bot.core.errors import explain
from bot.core.i18n import _
from bot.dream.gather.sources import Gathered
from bot.dream.language import statements
from storage.files import textfiles

Spans = list[tuple[str, str]]
LONGEST_TURN = 8000  # Longer ones are pasted documents.
NOT_TYPED = ("isMeta", "isSidechain", "isCompactSummary")
TEXT_BLOCKS = ("text", "input_text", "output_text")
REFERENCED_FILES = "--- Content from referenced files ---"  # Gemini CLI adds this, and the files, for each @path.
MACHINE_TURN = re.compile(
    r"\s*(?:<(?:session-start-hook|tick|goal|bash-\w+)>"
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


def gather(files: list[Path], gathered: Gathered, owner: str, times_away: dict[str, Spans]) -> None:
    """Gather the logs' new turns. `times_away` has, by log, the times in which its window was somebody else."""
    away = {Path(path): spans for path, spans in times_away.items()}
    for file in files:
        try:
            _gather_file(file, gathered, owner, away.get(file, []))
        except OSError as error:
            gathered.skipped.append(f"{file.name}: {explain(error).message}")


def _gather_file(file: Path, gathered: Gathered, owner: str, away: Spans) -> None:
    key, facts = f"log:{file}", file.stat()
    start = int(gathered.before.get(key, 0))
    start = start if start <= facts.st_size else 0
    turns: dict[tuple[date, str], list[str]] = defaultdict(list)
    broken, end = 0, start
    with file.open("rb") as stream:
        stream.seek(start)
        for line in textfiles.short_lines(stream):
            try:
                event: Any = json.loads(line) if line.strip() else None
            except (ValueError, RecursionError):
                if not line.endswith(b"\n"):
                    break  # It is still being written.
                broken, event = broken + 1, None
            end = stream.tell()
            message = _message(event)
            if message and message.get("role") in ("user", "assistant") and (text := _turn(message)):
                when = _time(message, event) or datetime.fromtimestamp(facts.st_mtime, UTC)
                if not any(since <= clock.stamp(when) < until for since, until in away):
                    turns[when.astimezone(gathered.zone).date(), message["role"]].append(text)
    if end != start:
        gathered.progress[key] = str(end)
    if broken:
        gathered.skipped.append(_("{path}: lines that are not JSON: {count}", path=file.name, count=broken))
    for (day, role), texts in turns.items():
        text = "\n\n".join(dict.fromkeys(texts))  # Gemini CLI writes a turn again each time that it changes.
        gathered.add(f"log:{file.stem}:{day}:{role}", "log", day, text, owner if role == "user" else "", key)


def _message(line: Any) -> dict[str, Any] | None:
    """Return a line's message with its `role` and `content`, or None if neither a person nor the agent wrote it."""
    if not isinstance(line, dict) or any(map(line.get, NOT_TYPED)):
        return None
    match line:
        case {"type": "user" | "assistant" | "message", "message": dict(message)}:
            return message
        case {"attachment": {"type": "queued_command", "commandMode": "prompt"} as queued}:  # typed during a turn
            return None if queued.get("isMeta") else {"role": "user", "content": queued.get("prompt")}
        case {"type": "response_item", "payload": {"type": "message"} as payload}:
            return payload if _is_said_in_codex(payload) else None
        case {"type": "user" | "gemini" as speaker, "content": content}:
            return {
                "role": "user" if speaker == "user" else "assistant",
                "content": line.get("displayContent") or content,
            }
    return None


def _is_said_in_codex(message: dict[str, Any]) -> bool:
    match message:
        case {"role": "user", "internal_chat_message_metadata_passthrough": {"content_item_kinds": list(kinds)}}:
            return any(str(kind).startswith("user.") for kind in kinds)
    return True


def _turn(message: dict[str, Any]) -> str:
    """Return the words of a message that a person or the agent really wrote."""
    content = message.get("content")
    blocks = [{"text": content}] if isinstance(content, str) else content if isinstance(content, list) else []
    texts = [
        str(each.get("text", ""))
        for each in blocks
        if isinstance(each, dict) and each.get("type", "text") in TEXT_BLOCKS and not each.get("thought")
    ]
    whole = "\n\n".join(filter(None, map(typed.words, texts))).partition(REFERENCED_FILES)[0]
    text = statements.without_injections(WRAPPING.sub("", whole)).encode("utf-8", "replace").decode()
    if IN_A_GROUP.search(whole) or MACHINE_TURN.match(text) or DREAM_TASK.search(text) or len(text) > LONGEST_TURN:
        return ""
    return "\n".join(markdown.prose_lines(text))


def _time(*holders: dict[str, Any]) -> datetime | None:
    for value in (each.get("timestamp") for each in holders):
        if isinstance(value, str) and (moment := dates.find_moment(value)):
            return moment
        if isinstance(value, int | float) and 0 < value < 1e13:
            return dates.from_epoch(value)
    return None
