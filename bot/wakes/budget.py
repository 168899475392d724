"""Fitting texts into a number of characters. A text that is cut names the command that shows it whole."""

from dataclasses import dataclass, field
from itertools import accumulate

from bot.core.i18n import _, listed
from bot.core.printed import Command
from bot.core.text import neutralise, printable
from storage.chat import Mark

SHORTEST_EXCERPT = 160
FIRST_CALL, LATER = 0, 1


@dataclass
class Section:
    """A piece of text that `fit` may cut short."""

    text: str
    command: Command | None = None  # shows it whole; a section without one is never cut
    rank: int = LATER
    mark: Mark | None = None

    def __post_init__(self) -> None:
        self.text = printable(neutralise(self.text))  # Before measuring, since both lengthen the text.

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
    """Sections under one heading, which share a part of the budget. Sections that do not fit are shown as a count."""

    sections: list[Section]
    heading: str = ""
    weight: int = 0  # its share beside the others; 0: it is never cut
    excerpt: int = SHORTEST_EXCERPT  # rather than cut a section shorter than this, it shows fewer
    whole_list: Command | None = None  # the command that shows every section
    first_call: float = 0  # the part of the budget that it may take before any is shared
    texts: list[str] = field(default_factory=list, init=False)  # of the sections that it shows

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [self.heading, *self.texts, self._rest(len(self.texts))]))

    @property
    def whole_size(self) -> int:
        return len(self.heading) + sum(len(section.text) + 2 for section in self.sections)

    @property
    def shown_whole(self) -> list[Section]:
        return [section for section, text in zip(self.sections, self.texts, strict=False) if text == section.text]

    def _rest(self, shown: int) -> str:
        if not (rest := self.sections[shown:]):
            return ""
        lists = [self.whole_list] if self.whole_list else [_list_of(each.command) for each in rest if each.command]
        return _("And {count} more: {commands}", count=len(rest), commands=listed(map(str, dict.fromkeys(lists))))

    def cut_to(self, limit: int) -> None:
        """Show as much as fits. A chapter without a heading always shows at least the start of its first section."""
        if not self.weight or self.whole_size <= limit:
            self.texts = [section.text for section in self.sections]
            return
        space = limit - len(self.heading) - (len(self._rest(0)) + 2 if self.heading else 0)
        sizes = accumulate(len(section.cut_to(self.excerpt)) + 2 for section in self.sections)
        most = sum(size <= space for size in sizes)
        is_begun = not self.heading or space >= len(self.sections[0].cut_to(0)) + 2
        self.texts = fit(self.sections[: max(most, is_begun)], space)


def _list_of(command: Command) -> Command:
    """Return the `list` command that goes with a `show` command. Any other command is returned as it is."""
    return Command((command.words[0], "list")) if command.words[1:2] == ("show",) else command


def share(chapters: list[Chapter], budget: int) -> None:
    """Cut the chapters to fit the budget together.

    Each chapter gets a share by its weight. Chapters that need the least for their weight go first, so that their
    unused share goes to the rest.
    """
    for chapter in chapters:
        chapter.cut_to(0)
    for chapter in filter(lambda each: each.first_call, chapters):
        chapter.cut_to(len(chapter.text) + int(_spare(chapters, budget) * chapter.first_call))
    for _round in range(2):  # A list grows by whole items, so the first round can leave some over.
        cut = [each for each in chapters if len(each.shown_whole) < len(each.sections)]
        cut.sort(key=lambda each: (each.whole_size - len(each.text)) / each.weight)
        for done, chapter in enumerate(cut):
            _grow(chapter, _spare(chapters, budget) * chapter.weight // sum(each.weight for each in cut[done:]))


def _spare(chapters: list[Chapter], budget: int) -> int:
    return max(0, budget - sum(len(each.text) + 2 for each in chapters))


def _grow(chapter: Chapter, more: int) -> None:
    texts, size = chapter.texts, len(chapter.text)
    chapter.cut_to(size + more)
    if len(chapter.text) > size + more or sum(map(len, chapter.texts)) < sum(map(len, texts)):
        chapter.texts = texts
