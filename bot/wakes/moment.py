"""What a client's hook event means, in one shape for every client."""

from typing import Literal, NamedTuple

from bot.lessons.actions import Ran
from bot.lessons.holding import Call
from storage.blocks import Reason

Kind = Literal[
    "start",
    "forgot",
    "prompt",
    "action",
    "tool",
    "subagent",
    "blocked",
    "dismissed",
    "stop",
    "compacting",
    "compacted",
    "end",
]
NO_ID = "default"  # the name of a window whose client gives it no id


class Launch(NamedTuple):
    """How a window's client was started."""

    name: str | None = None  # its TAVERN_AS
    process: int | None = None
    is_known: bool = True  # False: one of several launches, which differ in TAVERN_AS


class Wait(NamedTuple):
    """What a blocked window waits for."""

    reason: Reason
    tool: str = ""
    detail: str = ""  # the command, the question or the error
    transcript: str = ""
    status_file: str = ""


class Moment(NamedTuple):
    """One event of a client.

    `forgot` is a loss of context, reported by an event that the hook cannot answer. At `blocked` the window begins to
    wait for a person, and at `dismissed` the person has broken off its turn. At `action` a call is about to run, or a
    subagent's has ended: only lessons answer it.
    """

    kind: Kind
    window: str
    transcript: str = ""
    attended: bool | None = None  # whether a person is at the window; None if the client does not say
    source: str = ""  # of a start, in Claude Code's words: startup, resume, clear, fork or compact
    compacted: bool = False  # it starts after a compaction
    may_be_first: bool = False  # the client reports no start, so a window's first event counts as its start
    text: str = ""  # the prompt, or the name of the tool
    result_size: int = 0  # of the tool's result, in bytes, where the hook's answer shares its room
    ends_subagent: bool = False
    held: bool = False  # this stop follows one that was held
    has_space: bool | None = None  # whether the context has room for a step or two more; None if unknown
    summary: str = ""
    summary_mark: str = ""  # tells one summary in a transcript from the next
    transcript_mark: str = ""
    folder: str = ""
    wait: Wait | None = None
    call: Call | None = None  # that is about to run, or has failed
    ran: Ran | None = None  # a command that may have made a commit

    @property
    def is_fresh(self) -> bool:
        return self.source == "startup"

    @property
    def is_resumed(self) -> bool:
        return self.source == "resume"

    @property
    def is_cleared(self) -> bool:
        """Whether the window goes on under a new id."""
        return self.source in ("clear", "fork")
