"""Trying a cue on the tool calls in session logs, to see how often it would have applied. Only counts come out."""

import asyncio
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bot.core.i18n import N_, _
from bot.core.tavern import Tavern
from bot.lessons import actions, cues
from bot.lessons.actions import Action
from bot.memory import workspace, writes
from storage import clients, conversations
from storage.files import textfiles
from storage.lessons import Cue
from storage.people import Persona

MOST_READ = 100 * textfiles.MEGABYTE  # of the newest logs
ENOUGH_TO_JUDGE = 20
RESULTS = {
    "command": N_("would have held {count} of {total} commands"),
    "file": N_("would have held {count} of {total} edits"),
    "error": N_("would have come after {count} of {total} failures"),
}


class Trial(NamedTuple):
    cue: Cue
    matched: int
    total: int

    @property
    def is_too_broad(self) -> bool:
        return self.total >= ENOUGH_TO_JUDGE and 2 * self.matched > self.total

    def describe(self) -> str:
        if not self.total:
            return _("not tried, since no registered session log has such a call")
        return _(RESULTS[self.cue.kind], count=self.matched, total=self.total)


async def on_logs(tavern: Tavern, personas: Sequence[Persona], tried: Sequence[Cue]) -> list[Trial]:
    if not tried:
        return []
    async with tavern.read() as tx:
        projects = [each.folder for each in await clients.listed(tx)]
        registered = [(each, await conversations.transcripts(tx, each.id)) for each in personas]
    logs = {
        file
        for persona, paths in registered
        for file in await asyncio.to_thread(workspace.session_logs, writes.folder_of(tavern.settings, persona), paths)
    }
    return await asyncio.to_thread(_tried, logs, tried, projects)


def _tried(logs: set[Path], tried: Sequence[Cue], projects: list[str]) -> list[Trial]:
    totals, matches = Counter[str](), Counter[Cue]()
    for folder, done in _calls(logs):
        prepared, roots = cues.prepared(done, folder), cues.roots_of(folder, done, projects)
        totals.update({kind for kind, _text in done})
        matches.update({cue for cue in tried if cues.applies(*cue, prepared, roots)})
    return [Trial(cue, matches[cue], totals[cue.kind]) for cue in tried]


def _calls(logs: set[Path]) -> Iterator[tuple[str, list[Action]]]:
    """Yield what each call did, with its folder. Gemini CLI writes a call again each time that it changes."""
    left, seen = MOST_READ, set[tuple[Path, str, str]]()
    for file in sorted(logs, key=lambda each: each.stat().st_mtime if each.exists() else 0, reverse=True):
        with suppress(OSError), file.open("rb") as stream:
            folder = ""
            for line in textfiles.short_lines(stream):
                if (left := left - len(line)) < 0:
                    return
                with suppress(ValueError, RecursionError):
                    entry = json.loads(line)
                    folder = _folder_in(entry) or folder
                    for name, done in _calls_in(entry):
                        if done and (file, name, done[0][0]) not in seen:
                            seen.update([(file, name, done[0][0])] if name else [])
                            yield folder, done


def _folder_in(entry: Any) -> str:
    return actions.field(entry, "cwd") or actions.field(isinstance(entry, dict) and entry.get("payload"), "cwd")


def _calls_in(entry: Any) -> Iterator[tuple[str, list[Action]]]:
    """Yield the id and the actions of each call or failure in a line of Claude Code, OpenClaw, Gemini CLI or Codex."""
    match entry:
        case {"message": {"role": "toolResult", "isError": True, "content": content}}:
            yield "", actions.of_error(_text_of(content))
        case {"message": {"content": list(blocks)}}:
            yield from ((actions.field(each, "id", "tool_use_id"), _of_block(each)) for each in blocks)
        case {"type": "gemini", "toolCalls": list(calls)}:
            for call in (each for each in calls if isinstance(each, dict)):
                name, result = actions.field(call, "id"), _text_of(call.get("result"))
                yield name, actions.of_call(call.get("name"), call.get("args"))
                yield (
                    name,
                    actions.of_error(result if call.get("status") == "error" or "\nExit Code: " in result else ""),
                )
        case {"payload": {"type": "item_completed", "item": {"command": [*_shell, str(line)]} as item}}:
            yield "", [("command", line)]
            yield "", actions.of_error(actions.field(item, "aggregated_output") if item.get("exit_code") else "")
        case {"payload": {"type": "item_completed", "item": {"type": "FileChange", "changes": dict(changes)}}}:
            yield "", [("file", path) for path in changes]


def _of_block(block: Any) -> list[Action]:
    match block:
        case {"type": "tool_use", "name": name, "input": fields} | {
            "type": "toolCall",
            "name": name,
            "arguments": fields,
        }:
            return actions.of_call(name, fields)
        case {"type": "tool_result", "is_error": True, "content": content}:
            return actions.of_error(_text_of(content))
    return []


def _text_of(value: Any) -> str:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value if isinstance(value, str) else "\n".join(map(_text_of, parts))
