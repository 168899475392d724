"""What goes to a mind and what comes back: pydantic-ai's messages, whatever the kind of mind.

Loading pydantic-ai takes a second. So only code that is about to call a mind imports this module.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NotRequired, TypedDict

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from bot.core.i18n import _
from bot.core.markdown import mask_code_and_urls

THINKING_TAG = re.compile(r"<(/?)(?:\w{1,10}:)?(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
# An overflow in the words of coding agents and local servers, which pydantic-ai does not know.
TOO_LONG = re.compile(r"context.{0,30}(?:size|length|window|exceed)|too (?:long|large|many tokens)", re.IGNORECASE)
CALL_AS_TEXT = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<function=|<[|｜]tool.call")


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: dict[str, Any]


class Utterance(TypedDict):
    """A message as a reader gets it, without the model's reasoning. messages.jsonl has one on each line."""

    role: Literal["user", "assistant", "tool"]
    content: str
    tool_calls: NotRequired[list[ToolCall]]
    tool_call_id: NotRequired[str]
    name: NotRequired[str]  # of the tool


@dataclass(frozen=True)
class MindRequest:
    system: str
    history: Sequence[ModelMessage]
    tools: Sequence[ToolDefinition] = ()
    schema: dict[str, Any] | None = None  # a JSON schema that the reply has to fit
    schema_as_tool: bool = True  # False asks for a JSON schema response, for a server that has no tools
    goes_on: bool = False  # The next request will begin with this one, so all of it is worth caching.

    @property
    def text(self) -> str:
        return "\n".join([self.system, *(each["content"] for each in readable(self.history))])


class MindError(Exception):
    """The error for a call that got no usable reply. The message says why."""


class UnfitReply(MindError):
    """The error for a server that is up, but rejects the request's format or replies in another format."""


class Overflow(MindError):
    """The error for a request that is too long for the model's context."""


def said(*texts: str) -> ModelRequest:
    return ModelRequest([UserPromptPart(text) for text in texts if text])


def readable(messages: Sequence[ModelMessage]) -> list[Utterance]:
    found = []
    for message in messages:
        if isinstance(message, ModelResponse):
            found.append(Utterance(role="assistant", content=words_of(message)))
            if calls := calls_of(message):
                found[-1]["tool_calls"] = calls
            continue
        found += [
            Utterance(role="tool", content=str(part.content), tool_call_id=part.tool_call_id, name=part.tool_name)
            for part in message.parts
            if isinstance(part, ToolReturnPart)
        ]
        if words := [str(part.content) for part in message.parts if isinstance(part, UserPromptPart)]:
            found.append(Utterance(role="user", content="\n\n".join(words)))
    return found


def from_readable(said: Utterance) -> ModelMessage:
    """Return the message of which `readable` has made an utterance, without what only its provider understood."""
    if said["role"] == "user":
        return ModelRequest([UserPromptPart(said["content"])])
    if said["role"] == "tool":
        return ModelRequest([ToolReturnPart(said["name"], said["content"], said["tool_call_id"])])
    calls = [ToolCallPart(each["name"], each["arguments"], each["id"]) for each in said.get("tool_calls", [])]
    return ModelResponse([*([TextPart(said["content"])] if said["content"] else []), *calls])


def calls_of(response: ModelResponse) -> list[ToolCall]:
    return [
        ToolCall(id=each.tool_call_id, name=each.tool_name, arguments=json_in(each.args_as_json_str()) or {})
        for each in response.tool_calls
    ]


def words_of(response: ModelResponse) -> str:
    """Return a reply's text without the reasoning that some servers leave in it. A tag in code is no reasoning.

    A closing tag needs no opening one, since a chat template may have put that at the end of the prompt.
    """
    text, kept, position, is_thinking = response.text or "", list[str](), 0, False
    masked = mask_code_and_urls(text)
    for tag in THINKING_TAG.finditer(text):
        if masked[tag.start()] != "<" and not is_thinking:
            continue
        if not tag[1] and not is_thinking:
            kept.append(text[position : tag.start()])
        elif tag[1] and not is_thinking:
            kept.clear()
        position, is_thinking = tag.end(), not tag[1]
    return "".join([*kept, "" if is_thinking else text[position:]]).strip()


def with_written_calls(response: ModelResponse, request: MindRequest) -> ModelResponse:
    """Return a reply with the tool calls that it has written as text turned into calls.

    A server leaves them so if it has no parser for its model's calls, and a coding agent is asked for them in that way.
    """
    words = words_of(response)
    mark = CALL_AS_TEXT.search(mask_code_and_urls(words))
    if response.tool_calls or not (mark or words.startswith(("{", "```"))):
        return response
    calls = [_written_call(each) for each in (CALL_AS_TEXT.split(words[mark.end() :]) if mark else [words])]
    if mark and not all(calls):
        raise UnfitReply(_("it wrote a tool call as text that cannot be read, so nothing was run"))
    if not (mark or (calls[0] and calls[0].tool_name in [each.name for each in request.tools])):
        return response
    before = [TextPart(words[: mark.start()])] if mark and mark.start() else []
    return replace(response, parts=[*before, *filter(None, calls)])


def _written_call(text: str) -> ToolCallPart | None:
    match json_in(text):
        case {"tool": str(name), "arguments": dict(arguments)} | {"name": str(name), "arguments": dict(arguments)}:
            return ToolCallPart(name, arguments)
        case {"tool": str(name), **others} if not others:
            return ToolCallPart(name, {})
    return None


def json_in(text: str) -> Any:
    """Return the JSON object in a reply, which may have a fence or a sentence around it, or else None."""
    try:
        return json.loads(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, RecursionError):
        return None
