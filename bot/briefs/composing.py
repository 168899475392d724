"""Putting chapters together as a brief. Every door does it here, each with the chapters that its reader may see."""

from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from bot.briefs import memory_chapters
from bot.briefs.budget import Chapter, Tier, share
from bot.core import audience
from bot.core.tavern import Tx
from bot.memory import layout
from bot.memory.layout import CoreFile
from bot.people import accounts
from storage.chat import Mark


class PartData(TypedDict):
    name: str
    characters: int
    shown: int


class CoreChapters(NamedTuple):
    binding: list[Chapter]  # the owner's standing rules, and who the persona is
    rest: list[Chapter]


@dataclass(frozen=True)
class Brief:
    chapters: list[Chapter]

    @property
    def text(self) -> str:
        return "\n\n".join(chapter.text for chapter in self.chapters)

    @property
    def news(self) -> dict[Mark, str]:
        """The news that it shows whole, each with its text."""
        return {each.mark: each.text for chapter in self.chapters for each in chapter.shown_whole if each.mark}

    @property
    def parts(self) -> list[PartData]:
        """How much there is of each kind of chapter, and how much of that is shown."""
        found: dict[str, PartData] = {}
        for chapter in self.chapters:
            part = found.setdefault(chapter.name, PartData(name=chapter.name, characters=0, shown=0))
            part["characters"] += chapter.characters
            part["shown"] += chapter.shown
        return list(found.values())


def budget_for_a_mind(tx: Tx) -> int:
    """Return the budget of a brief in a mind's prompt. A mind with a small context needs room for the talk too."""
    return min(tx.settings.brief_budget, tx.settings.mind_context * 3 // 4)


def fitted(chapters: list[Chapter], budget: int) -> Brief:
    chapters = [chapter for chapter in chapters if chapter.sections]
    share(chapters, budget)
    return Brief(chapters)


async def core_chapters(tx: Tx, files: list[CoreFile], *, unmarked_only: bool = False) -> CoreChapters:
    if unmarked_only:  # A persona's own lessons are private with or without a mark.
        files = [file for file in files if file.path != layout.LESSONS]
        files = [file._replace(body=audience.public_part(file.body, keeps=memory_chapters.TYPE_MARK)) for file in files]
    names = await accounts.folded_names(tx, await accounts.owner(tx))
    return CoreChapters(memory_chapters.binding(files, names), memory_chapters.core(files, names))


def is_outgrown(core: CoreChapters, budget: int) -> bool:
    """Return whether core memory, once fitted into a brief, is too large to arrive, and not just crowded out."""
    size = sum(chapter.characters for chapter in core.binding + core.rest)
    return size > budget or (size > budget / 2 and any(each.is_cut for each in core.rest if each.tier is Tier.CORE))
