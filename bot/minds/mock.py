"""The mock mind: offline and scripted, for trying things out and for tests."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart

from bot.core.i18n import _
from bot.minds.exchange import MindRequest, Utterance, readable
from storage.files import front_matter

IDENTITY = "persona.md"
REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)
UPDATE = re.compile(r"<memory_update>(.*?)</memory_update>", re.DOTALL)
SETTING = re.compile(r"(?:[设設]定|set)\s*[:：]\s*(\S.*)", re.IGNORECASE | re.DOTALL)
ENDING = re.compile(
    r"(?:回答末尾[总總]是加上|always end with) *(\S.*?)(?: \(\d{4}-\d\d-\d\d\).*| *<!--.*)?$", re.I | re.M
)


def reply(request: MindRequest) -> ModelResponse:
    heard, since = _last_words(readable(request.history))
    setting = SETTING.fullmatch(heard)
    if setting and any(tool.name == "memory_write" for tool in request.tools):
        results = [each["content"] for each in since if each["role"] == "tool"]
        if not results:
            return _call("memory_read", path=IDENTITY)
        if len(results) == 1:
            new = front_matter.render({"name": "persona", "description": _("Who I am")}, "")
            old = results[0] if front_matter.split(results[0]) else new
            return _call("memory_write", path=IDENTITY, text=f"{old.rstrip()}\n{setting[1]}\n")
    words = [_("(mock) I heard: {text}", text=heard), *ENDING.findall(_memory(request))[-1:]]
    return ModelResponse([TextPart(" ".join(words))])


def _last_words(history: Sequence[Utterance]) -> tuple[str, Sequence[Utterance]]:
    """Return what the user said last, without reminders, and all that came after."""
    for index in reversed(range(len(history))):
        if history[index]["role"] == "user" and (words := REMINDER.sub("", history[index]["content"]).strip()):
            return words, history[index + 1 :]
    return "", history


def _memory(request: MindRequest) -> str:
    updates = [
        found
        for each in readable(request.history)
        if each["role"] == "user"
        for found in UPDATE.findall(each["content"])
    ]
    return updates[-1] if updates else request.system


def _call(name: str, **arguments: Any) -> ModelResponse:
    return ModelResponse([ToolCallPart(name, arguments)])
