"""The events that carry chat to the channel."""

from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypedDict

from bot.core.events import Event, PlacedEvent
from bot.triggers.firing import FireData


class FoldedPost(TypedDict):
    kind: Literal["post"]
    seq: int
    at: str
    name: str
    text: str
    ping: NotRequired[list[int]]


class FoldedInjection(TypedDict):
    kind: Literal["injection"]
    seq: int
    at: str
    fired: list[FireData]


@dataclass(kw_only=True)
class MessagePosted(PlacedEvent):
    kind = "post"
    ref: int  # its seq
    name: str
    avatar: str | None
    answers: int | None  # a seq
    ping: list[int]
    excerpt: str = ""  # of the message that it answers
    files: list[tuple[str, str]] = field(default_factory=list)  # each file's own name, and its name in the store
    tag: str = ""
    text: str = ""  # not stored twice: the outbox takes it from the message


@dataclass(kw_only=True)
class PostsFolded(Event):
    """One summary in the place of many posts that piled up while the bot was down."""

    kind = "backlog"
    items: list[FoldedPost | FoldedInjection]
