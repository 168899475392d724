"""One piece of news. Each feature makes its own, and `bot.news` gathers them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.core.printed import Command
from storage.chat import Mark


class NewsKind(NamedTuple):
    name: str  # It is stored in each mark, so it never changes.
    field: str  # the list in `wait --json` that holds its items

    def mark(self, ref: int) -> Mark:
        return Mark(self.name, ref)


@dataclass(frozen=True, kw_only=True)
class NewsItem:
    kind: NewsKind
    ref: int
    text: str  # as the reader is shown it
    command: Command  # shows it whole
    data: Mapping[str, object]  # its fields in --json
    size: int  # the characters that its writer wrote, for paging
    authors: Sequence[tuple[int, int | None]]  # each one's actor and persona, for `wait --from`
    at: str | None = None  # An item older than a window is in that window's brief, and does not wake the window.
    is_private: bool = False
    has_guests_words: bool = False
    is_urgent: bool = False  # An urgent item is told between tool calls, and keeps the agent from stopping.
    is_passive: bool = False  # A passive item wakes nobody, ends no `wait`, and keeps nobody from stopping.

    @property
    def mark(self) -> Mark:
        return self.kind.mark(self.ref)
