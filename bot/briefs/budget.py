"""Fitting texts into a number of characters. A text that is cut names the command that shows it whole."""

import sys
from dataclasses import dataclass, field
from enum import IntEnum

from bot.core.i18n import _, listed
from bot.core.printed import Command
from bot.core.text import count_fitting, neutralise, printable
from storage.chat import Mark

SHORTEST_EXCERPT = 160
FIRST_CALL, LATER = 0, 1


class Tier(IntEnum):
    """The order in which the chapters of a brief get their room."""

    UNCUT = 0
    NOW = 1  # what the persona is to do next
    CORE = 2
    PAST = 3
    IF_THERE_IS_ROOM = 4


@dataclass
class Section:
    """A piece of text that `fit` may cut short."""

    text: str
    command: Command | None = None  # shows it whole; a section without one is never cut
    rank: int = LATER
    mark: Mark | None = None
    place: int = 0  # in a memory file
    headings: tuple[tuple[int, str], ...] = ()  # of that file, that it stands under, each with its place

    def __post_init__(self) -> None:
        self.text = printable(neutralise(self.text))  # Before measuring, since both lengthen the text.
        self.headings = tuple((place, printable(neutralise(text))) for place, text in self.headings)

    def cut_to(self, limit: int) -> str:
        if len(self.text) <= limit or not self.command:
            return self.text
        pointer = "… " + _("(the rest: {command})", command=self.command)
        first_line = self.text.partition("\n")[0][:150]
        return self.text[: max(limit - len(pointer), len(first_line))] + pointer


def fit(sections: list[Section], budget: int) -> list[str]:
    """Return each section's text, cut to fit the budget.

    Every section keeps at least the start of its first line. The remaining budget is shared out: `FIRST_CALL` first,
    and short texts before long ones.
    """
    texts = [min(section.cut_to(0), section.text, key=len) for section in sections]
    spare = budget - sum(len(text) + 2 for text in texts)
    for rank in (FIRST_CALL, LATER):
        cut = [i for i, section in enumerate(sections) if section.rank == rank and texts[i] != section.text]
        cut.sort(key=lambda i: len(sections[i].text))
        for done, i in enumerate(cut):
            longer = sections[i].cut_to(len(texts[i]) + max(spare, 0) // (len(cut) - done))
            if longer == sections[i].text or len(longer) >= SHORTEST_EXCERPT:
                spare -= len(longer) - len(texts[i])
                texts[i] = longer
    return texts


@dataclass
class Chapter:
    """One part of a brief: sections under a heading, the most wanted first. Those that do not fit are counted."""

    name: str  # in `brief --json`
    sections: list[Section]
    heading: str = ""
    tier: Tier = Tier.UNCUT
    weight: int = 1  # its share beside the others of its tier
    excerpt: int = SHORTEST_EXCERPT  # rather than cut a section shorter than this, it shows fewer
    whole_list: Command | None = None  # the command that shows every section
    most: int = sys.maxsize  # characters, however much room there is
    texts: list[str] = field(default_factory=list, init=False)  # of the sections that it shows

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [self.heading, self._body(), self._rest(len(self.texts))]))

    @property
    def characters(self) -> int:
        return sum(len(section.text) for section in self.sections)

    @property
    def shown(self) -> int:
        """How many of its `characters` it shows."""
        return sum(min(len(text), len(each.text)) for each, text in zip(self.sections, self.texts, strict=False))

    @property
    def shown_whole(self) -> list[Section]:
        return [section for section, text in zip(self.sections, self.texts, strict=False) if text == section.text]

    @property
    def is_cut(self) -> bool:
        return len(self.shown_whole) < len(self.sections)

    def _body(self) -> str:
        return "\n\n".join(self.texts)

    def _rest(self, shown: int) -> str:
        if not (rest := self.sections[shown:]):
            return ""
        lists = [self.whole_list] if self.whole_list else [_list_of(each.command) for each in rest if each.command]
        return _("And {count} more: {commands}", count=len(rest), commands=listed(map(str, dict.fromkeys(lists))))

    def cut_to(self, limit: int) -> None:
        """Show as much as fits. A chapter without a heading always shows at least the start of its first section."""
        limit, self.texts = min(limit, self.most), [section.text for section in self.sections]
        if self.tier is not Tier.UNCUT and len(self.text) > limit:
            self.texts = self._fitted(limit - len(self.heading) - (len(self._rest(0)) + 2 if self.heading else 0))

    def _fitted(self, space: int) -> list[str]:
        most = count_fitting((len(section.cut_to(self.excerpt)) + 2 for section in self.sections), space)
        is_begun = not self.heading or space >= len(self.sections[0].cut_to(0)) + 2
        return fit(self.sections[: max(most, is_begun)], space)


@dataclass
class FileChapter(Chapter):
    """A memory file. Its sections are its entries, the newest first, and it shows them in the file's own order."""

    excerpt: int = sys.maxsize

    def _body(self) -> str:
        blocks: dict[int, str] = {}
        for section, text in zip(self.sections, self.texts, strict=False):
            blocks |= dict(section.headings) | {section.place: text}
        return "\n".join(blocks[place] for place in sorted(blocks)).rstrip()

    def _fitted(self, space: int) -> list[str]:
        texts, seen = list[str](), set[tuple[int, str]]()
        for section in self.sections:
            space -= sum(len(text) + 1 for _place, text in set(section.headings) - seen) + 2
            if len(section.text) > space:
                return texts or [section.cut_to(space)] * (len(section.cut_to(0)) <= space)
            space -= len(section.text) - 1
            texts.append(section.text)
            seen.update(section.headings)
        return texts


def _list_of(command: Command) -> Command:
    """Return the `list` command that goes with a `show` command. Any other command is returned as it is."""
    return Command((command.words[0], "list")) if command.words[1:2] == ("show",) else command


def share(chapters: list[Chapter], budget: int) -> None:
    """Cut the chapters to fit the budget together. Each tier takes what it needs before the next gets any.

    A quarter of the room is shared out beforehand, so that one huge letter cannot push out the newest memory.
    """
    for chapter in chapters:
        chapter.cut_to(0)
    needed = [each for each in chapters if each.tier is not Tier.IF_THERE_IS_ROOM]
    _share_among(needed, chapters, budget - _spare(chapters, budget) * 3 // 4)
    for tier in Tier:
        _share_among([each for each in chapters if each.tier is tier], chapters, budget)


def _share_among(some: list[Chapter], chapters: list[Chapter], budget: int) -> None:
    """Share out the room by weight. Chapters that need the least go first, and leave what they do not use."""
    for _round in range(2):  # A list grows by whole items, so the first round can leave some over.
        cut = sorted(
            (each for each in some if each.is_cut), key=lambda each: (each.characters - each.shown) / each.weight
        )
        for done, chapter in enumerate(cut):
            _grow(chapter, _spare(chapters, budget) * chapter.weight // sum(each.weight for each in cut[done:]))


def _spare(chapters: list[Chapter], budget: int) -> int:
    return max(0, budget - sum(len(each.text) + 2 for each in chapters))


def _grow(chapter: Chapter, more: int) -> None:
    texts, size = chapter.texts, len(chapter.text)
    chapter.cut_to(size + more)
    if len(chapter.text) > size + more or sum(map(len, chapter.texts)) < sum(map(len, texts)):
        chapter.texts = texts
