"""Reading a Markdown text as entries: its list items and paragraphs, each with the headings that it stands under."""

from typing import NamedTuple

from bot.core import audience
from bot.core.audience import Audience


class Entry(NamedTuple):
    """An entry of a memory file, with the blank lines after it."""

    place: int
    text: str
    headings: tuple[tuple[int, str], ...]  # those that it stands under, each with its place
    is_private: bool


def entries_of(body: str) -> list[Entry]:
    """Return a file's entries. A heading with nothing under it counts as one, unless it is only the file's title."""
    lines = body.splitlines()
    blocks, audiences = list(audience.blocks(lines)), audience.of_core_lines(lines)
    levels = [audience.heading_level(lines, block) for block in blocks]
    found, above = [], dict[int, tuple[int, str]]()
    for index, (block, level) in enumerate(zip(blocks, levels, strict=True)):
        is_last = index == len(blocks) - 1
        text = "\n".join(lines[block.start : None if is_last else blocks[index + 1].start])
        above = {depth: each for depth, each in above.items() if not level or depth < level}
        if level and (not index if is_last else not 0 < levels[index + 1] <= level):
            above[level] = (block.start, text)
        else:
            found.append(Entry(block.start, text, tuple(above.values()), audiences[block.start] is Audience.PERSONA))
    return found
