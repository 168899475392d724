"""What the channel shows of a dialogue: envelopes, and never a letter's text."""

from dataclasses import dataclass
from typing import TypedDict

from bot.core.events import Event


class Envelope(TypedDict):
    """What anybody may know of a dialogue's letter."""

    ref: int  # the dialogue
    sender: str
    recipient: str
    round: int
    rounds: int
    position: int
    courier: str


@dataclass(kw_only=True)
class LetterSealed(Event):
    """The event of a dialogue's letter starting to wait for its courier."""

    kind = "envelope"
    ref: int
    sender: str
    recipient: str
    round: int
    rounds: int
    position: int
    courier: str
    ping: list[int]


@dataclass(kw_only=True)
class LetterRelayed(LetterSealed):
    kind = "relayed"
    carried_by: str


@dataclass(kw_only=True)
class DialogueClosed(Event):
    kind = "dialogue_closed"
    ref: int  # the dialogue
    opener: str
    reader: str
    letters: int
    totals: str
