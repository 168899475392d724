"""What the tavern tells the channel. A rule publishes an event, the outbox keeps it, and a cog draws it.

An event's `kind` and its fields' names are stored, so they never change, and a new field needs a default.
"""

from dataclasses import MISSING, dataclass, field, fields
from typing import Any, ClassVar, Self, TypedDict


class Place(TypedDict, total=False):
    """The place in Discord where an answer goes. An empty one is the channel itself."""

    channel_id: int
    reply_to: int  # a Discord message
    mention: int  # a bot's account, since many bots hear only messages that mention them
    private: bool  # never in the open channel, even if its back room is gone


@dataclass(kw_only=True)
class Event:
    """Something to show in the channel.

    A field called `ref` names the row that the event is about, and is stored beside the payload. `ping` lists the
    actors to ping.
    """

    kind: ClassVar[str]

    def payload(self) -> dict[str, Any]:
        """Return the fields to store, without those that are left at their defaults."""
        defaults = {
            each.name: each.default if each.default_factory is MISSING else each.default_factory()
            for each in fields(self)
        }
        return {name: value for name, value in vars(self).items() if name != "ref" and value != defaults[name]}

    @classmethod
    def from_payload(cls, ref: int | None, payload: dict[str, Any]) -> Self:
        stored = payload | {"ref": ref}
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})


@dataclass(kw_only=True)
class PlacedEvent(Event):
    """An event that may answer a Discord message, and so takes the fields of a `Place`."""

    channel_id: int | None = None
    reply_to: int | None = None
    mention: int | None = None
    private: bool = False


@dataclass(kw_only=True)
class Notice(PlacedEvent):
    """Words of the tavern's own, such as a command's result."""

    kind = "notice"
    text: str
    ping: list[int] = field(default_factory=list)
