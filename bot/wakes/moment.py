"""What a client's hook event means, in one shape for every client."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["start", "forgot", "prompt", "tool", "subagent", "stop", "compacting", "compacted", "end"]


@dataclass(frozen=True)
class Moment:
    """One event of a client. `forgot` is a loss of context, reported by an event that the hook cannot answer."""

    kind: Kind
    window: str
    transcript: str = ""
    attended: bool | None = None  # whether a person is at the window; None if the client does not say
    resumed: bool = False
    compacted: bool = False  # it starts after a compaction
    may_be_first: bool = False  # the client reports no start, so a window's first event counts as its start
    text: str = ""  # the prompt, or the name of the tool
    ends_subagent: bool = False
    held: bool = False  # this stop follows one that was held
    has_space: bool | None = None  # whether the context has room for a step or two more; None if unknown
    summary: str = ""
    summary_mark: str = ""  # tells one summary in a transcript from the next
    transcript_mark: str = ""
