"""What goes to a mind and what comes back, in one shape for every kind of mind."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict

MOST_OUTPUT_TOKENS = 8000


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: dict[str, Any]


class Utterance(TypedDict):
    """One message of a chat, as messages.jsonl has it."""

    role: Literal["user", "assistant", "tool"]
    content: str
    tool_calls: NotRequired[list[ToolCall]]
    tool_call_id: NotRequired[str]
    name: NotRequired[str]  # of the tool


class Tool(TypedDict):
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


@dataclass(frozen=True)
class MindRequest:
    system: str
    history: Sequence[Utterance]
    tools: Sequence[Tool] = ()
    schema: dict[str, Any] | None = None  # a JSON schema that the reply's text has to fit
    schema_as_tool: bool = True  # False asks for a JSON schema response, for a server that has no tools

    @property
    def text(self) -> str:
        return "\n".join([self.system, *(each["content"] for each in self.history)])


@dataclass(frozen=True)
class MindReply:
    text: str
    calls: Sequence[ToolCall] = ()
    tokens: int = 0  # in and out, or 0 if the mind does not say
    saw_all: bool = True  # False if the server's own count shows that it cut the request


class MindError(Exception):
    """The error for a call that got no usable reply. The message says why."""


class UnfitReply(MindError):
    """The error for a server that is up, but rejects the request's format or replies in another format."""


def said(text: str) -> list[Utterance]:
    """Return a history of one message from the user."""
    return [Utterance(role="user", content=text)]


def json_in(text: str) -> Any:
    """Return the JSON object in a reply, which may have a fence or a sentence around it, or else None."""
    try:
        return json.loads(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, RecursionError):
        return None
