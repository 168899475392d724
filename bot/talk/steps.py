"""The tool calls of a chat's turn, as its reader is shown them."""

import json
from typing import Any, TypedDict

from bot.core.i18n import _
from bot.core.text import neutralise, one_line


class StepData(TypedDict):
    tool: str
    arguments: dict[str, Any]
    ok: bool
    result: str
    memory_changed: bool


def describe(step: StepData) -> str:
    lines = [
        f"⚙ {one_line(step['tool'])} {one_line(json.dumps(step['arguments'], ensure_ascii=False), 120)}",
        f"{'✓' if step['ok'] else '✗'} {one_line(step['result'], 120)}",
    ]
    return neutralise("\n".join(lines + ["↻ " + _("memory changed")] * step["memory_changed"]))
