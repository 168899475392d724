"""Who may see a text. This is the one rule, and every output asks it.

A text's audience is everybody, its persona, or nobody yet. Whatever is made from several texts has the narrowest
audience among them. A text that is not known to be public is its persona's.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from bot.core import markdown

MARK = "<!-- private -->"  # as the tavern writes it into memory
ANY_MARK = re.compile(
    r"<!\s?[-–—]{1,9}\s{0,9}(?:private(?![a-z])|私[人密]|[隱隐]私)(?:[^<>\n]{0,200}>)?", re.IGNORECASE
)
CLOSING_MARK = re.compile(r"<!--\s{0,9}(?:/|end[ -]?)private", re.IGNORECASE)
COMMENT = re.compile(r"[ \t]{0,9}<!--.*?(?:-->|\Z)", re.DOTALL)
HEADING = re.compile(r" {0,3}(#{1,6})(?!#)")
UNDERLINE = re.compile(r"(=+|--+)\s*")
BULLET = re.compile(r"[-*+]\s|[•・‧※●▪◆]|\d{1,3}(?:[.)]\s|[、）])")
LINK_TO_MEMORY = re.compile(r"\]\((?!\w+://)[^\n]{0,500}(?:\.md|/)\)")
PUBLIC_SOURCES = ("post", "owner", "chat", "lesson")  # said in the channel, or shared with every persona


class Audience(IntEnum):
    NOBODY = 0  # sealed
    PERSONA = 1
    EVERYBODY = 2


class Viewer(IntEnum):
    """Where a text is to be shown. The value is the narrowest audience that it may take."""

    OWN = Audience.PERSONA  # the persona's prompt, recall and dream, and the owner's page
    PUBLIC = Audience.EVERYBODY  # the channel, the dream report, a stand-in, and another persona

    def may_see(self, audience: Audience) -> bool:
        return audience >= self

    def shown(self, text: str, audience: Audience) -> str | None:
        """Return the text if it may be shown here."""
        return text if self.may_see(audience) else None


def of_source(kind: str) -> Audience:
    """Return the audience of a kind of text, such as a post, a note, a letter or a session log."""
    return Audience.EVERYBODY if kind in PUBLIC_SOURCES else Audience.PERSONA


def of_path(path: str) -> Audience:
    """Return the audience of a memory file. One in a folder called `sealed` is read only by `memory show PATH`."""
    return Audience.NOBODY if "sealed" in path.casefold().split("/")[:-1] else Audience.PERSONA


def of_ding(*, private: bool) -> Audience:
    return Audience.PERSONA if private else Audience.EVERYBODY


def of_dialogue_letter(*, carried: bool) -> Audience:
    return Audience.PERSONA if carried else Audience.NOBODY


def of_core_lines(lines: Sequence[str]) -> list[Audience]:
    """Return the audience of each line of a core memory file. A line is public unless a mark covers it.

    A mark covers its own entry. On a heading it covers the section, and on a list's lead-in the list. Alone on a
    line it covers the next entry, and after a blank line the rest of the section. A closing mark ends a range.
    """
    covered = set(_between_marks(lines))
    found = list(blocks(lines))
    levels = [heading_level(lines, block) for block in found]
    for index, block in enumerate(found):
        if any(ANY_MARK.search(lines[number]) for number in block):
            first, last = _reach(lines, found, levels, index)
            covered.update(range(found[first].start, found[last].stop))
    # A link names a topic file and says what it holds, and a topic file is the persona's own.
    covered.update(n for block in found if any(LINK_TO_MEMORY.search(lines[n]) for n in block) for n in block)
    return [Audience.PERSONA if number in covered else Audience.EVERYBODY for number in range(len(lines))]


def public_part(text: str, keeps: re.Pattern[str] | None = None) -> str:
    """Return what everybody may see of a core memory file.

    HTML comments are not for readers, so all are removed, except for those that `keeps` matches.
    """
    lines = text.splitlines()
    kept = (line for line, audience in zip(lines, of_core_lines(lines), strict=True) if Viewer.PUBLIC.may_see(audience))
    return COMMENT.sub(lambda found: found[0] if keeps and keeps.fullmatch(found[0]) else "", "\n".join(kept)).strip()


def _is_lone_mark(line: str) -> bool:
    return bool(ANY_MARK.fullmatch(line.strip()))


def _between_marks(lines: Sequence[str]) -> Iterator[int]:
    opened = None
    for number, line in enumerate(lines):
        if opened is None and _is_lone_mark(line):
            opened = number
        elif opened is not None and CLOSING_MARK.search(line):
            yield from range(opened, number + 1)
            opened = None


def blocks(lines: Sequence[str]) -> Iterator[range]:
    """Yield the headings, lone marks and entries. An entry has its wrapped lines, and what is indented under it."""
    inside_code = {number for fence in markdown.fences(lines) for number in fence.lines[1:]}
    start, last = None, 0
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        before = lines[last]
        is_over = number > last + 1 or HEADING.match(before) or _is_lone_mark(before) or UNDERLINE.fullmatch(before)
        is_new = is_over or HEADING.match(line) or BULLET.match(line.lstrip()) or _is_lone_mark(line)
        is_nested = start is not None and _indent(line) > _indent(lines[start]) and not HEADING.match(lines[start])
        if start is None or (is_new and not is_nested and number not in inside_code):
            yield from [] if start is None else [range(start, last + 1)]
            start = number
        last = number
    yield from [] if start is None else [range(start, last + 1)]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def heading_level(lines: Sequence[str], block: range) -> int:
    """Return the level of a heading, or 0 for any other block."""
    if found := HEADING.match(lines[block.start]):
        return len(found[1])
    underline = UNDERLINE.fullmatch(lines[block[-1]]) if len(block) > 1 else None
    return 0 if not underline else 1 if "=" in underline[1] else 2


def _reach(lines: Sequence[str], blocks: list[range], levels: list[int], index: int) -> tuple[int, int]:
    """Return the first and the last block that the mark in a block covers. In doubt it covers more."""
    block, last = blocks[index], len(blocks) - 1
    if not _is_lone_mark(lines[block.start]):
        return index, _end_of(lines, blocks, levels, index)
    following = _end_of(lines, blocks, levels, min(index + 1, last))
    if index == 0 or blocks[index - 1].stop < block.start:  # After a blank line, it opens a run of entries.
        while following < last and not levels[following + 1] and not _is_closed(lines, blocks[following]):
            following += 1
    if index < last and blocks[index + 1].start == block.stop:
        return index, following
    if index == 0:  # A mark that stands apart at the top covers the whole file.
        return 0, last
    is_about_the_block_above = levels[index - 1] or blocks[index - 1].stop == block.start
    return (
        (index - 1, max(following, _end_of(lines, blocks, levels, index - 1)))
        if is_about_the_block_above
        else (index, following)
    )


def _is_closed(lines: Sequence[str], block: range) -> bool:
    return any(CLOSING_MARK.search(lines[number]) for number in block)


def _end_of(lines: Sequence[str], blocks: list[range], levels: list[int], index: int) -> int:
    """Return the last block that belongs to block `index`: the end of a heading's section, or of a lead-in's list."""

    def belongs(other: int) -> bool:
        if levels[index]:
            return not 0 < levels[other] <= levels[index]
        return not is_item(index) and is_item(other)

    def is_item(other: int) -> bool:
        return bool(BULLET.match(lines[blocks[other].start].lstrip()))

    end = index
    while end + 1 < len(blocks) and belongs(end + 1):
        end += 1
    return end
