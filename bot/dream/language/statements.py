"""Cutting untidy Markdown into whole statements, each with the heading that it stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from bot.core import dates, markdown
from bot.core.audience import Audience, of_source

SourceKind = Literal["note", "letter", "post", "owner", "ding", "dialogue", "log"]
BULLET = re.compile(
    r"(\s*)(?:[-*+·]\s+|[•・‧※●▪◆]\s*|\d{1,2}(?:[.)]\s+|[、）])|[（(]\d{1,2}[)）]\s*|[一二三四五六七八九十]、)"
)
HEADING = re.compile(r"\s{0,3}#{1,6}\s+(.*)|(?:\*\*|__)([^*_]{1,40})(?:\*\*|__)\s*[:：]?$|【([^】]{1,20})】$")
TIME = (
    r"(?:\d{4}-\d\d-\d\d[ T])?\d{1,2}[:：]\d\d(?::\d\d)?(?:\s*[ap]m\b)?(?:\s*[-–~]\s*\d{1,2}:\d\d)?"
    r"(?:\s*(?:UTC|GMT|Z)\b)?"
)
# A bare time before 前 or 到 is part of the sentence.
CLOCK = re.compile(
    rf"(?:(?:\*\*|[\[(（`]){TIME}(?:\*\*|[\])）`])|~?{TIME}(?![\d:]|\s*[前後后以之到至]))\s*[-–—:：|]*\s*",
    re.IGNORECASE,
)
SENTENCE_END = re.compile(r"(?<=[。！？])(?![」』”）)])\s*|(?:(?<=[.!?])|(?<=[.!?][\"”)]))\s+(?=[^a-z\s])")
ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs|etc|mrs?|ms|dr|st|no|approx|[a-z])\.$", re.IGNORECASE)
# What the tavern, a harness or another dreamer put into a text.
INJECTED = re.compile(
    r"<(system-reminder|memory_update|core-memory|relevant-memories|command-\w+|local-command-\w+|task-notification)>.*?(?:</\1>|\Z)"
    r"|<!-- openclaw:dreaming:\w+:start -->.*?(?:<!-- openclaw:dreaming:\w+:end -->|\Z)"
    r"|^##+ (?:Light|REM|Deep) Sleep\b.*?(?=^##? |\Z)"
    r"|<!--.*?(?:-->|\Z)|^⚡ [^\n]*(?:\n>[^\n]*)*",
    re.DOTALL | re.MULTILINE,
)
FIELD = re.compile(r"[\w/]{1,20}[:：]")

LONGEST_BLOCK = 4000


@dataclass(frozen=True)
class Source:
    """One text that a dream reads, such as a note, a letter or a post."""

    id: str
    kind: SourceKind
    day: date
    text: str
    author: str = ""  # when the words are not the persona's own
    marker: str = ""  # the key under which a dream records its progress through this source

    @property
    def audience(self) -> Audience:
        return of_source(self.kind)


@dataclass(frozen=True)
class Block:
    """A list item, a paragraph or a table row."""

    text: str
    heading: str = ""
    lead_in: str = ""  # the item above, when this one is nested under it
    timed: bool = False  # it began with a time of day
    day: date | None = None  # from a dated heading
    depth: int = 0  # of its bullet, or 0 if it has none

    def sentences(self) -> list[tuple[int, int]]:
        """Return where each sentence starts and ends."""
        spans, start = [], 0
        for end in SENTENCE_END.finditer(self.text):
            piece = self.text[start : end.start()]
            if piece and not ABBREVIATION.search(piece[-8:]) and not _is_open(piece):
                spans.append((start, end.start()))
                start = end.end()
        return [*spans, (start, len(self.text))] if start < len(self.text) else spans


def _is_open(text: str) -> bool:
    return any(text.count(left) > text.count(right) for left, right in ("「」", "“”", "（）", "()"))


def without_injections(text: str) -> str:
    return INJECTED.sub("", text)


def _items(text: str) -> Iterator[str]:
    """Yield the text's lines, joining wrapped lines back into one."""
    item = ""
    for line in markdown.prose_lines(text):
        starts_anew = (
            not line
            or BULLET.match(line)
            or HEADING.match(line)
            or line.lstrip()[0] in "|>"
            or CLOCK.match(line.lstrip())
        )
        is_wrapped = not item.endswith(tuple(".!?。！？|")) and (
            line[:1].isspace()
            or item.endswith(tuple(",，、"))
            or (len(item) > 60 and line[:1].islower() and not FIELD.match(line))
        )
        if item and not starts_anew and is_wrapped and not HEADING.match(item) and len(item) < LONGEST_BLOCK:
            item += " " + line.strip()
            continue
        if item:
            yield item
        item = line
    if item:
        yield item


def blocks(text: str) -> Iterator[Block]:
    """Yield the text's list items, paragraphs and table rows, each with its heading."""
    heading, day = "", None
    lead_in, lead_depth = "", 0
    for item in _items(text):
        if found := HEADING.match(item):
            heading, lead_in = (found[1] or found[2] or found[3] or "").strip("#*: ："), ""
            if len(heading) < 40:
                day = _heading_day(heading) or day
            continue
        bullet = BULLET.match(item)
        depth = len(bullet[1]) + 1 if bullet else 0
        body = item[bullet.end() if bullet else 0 :].lstrip("> \t")
        if depth <= lead_depth:
            lead_in = ""
        clock = CLOCK.match(body)
        body = body[clock.end() if clock else 0 :][:LONGEST_BLOCK]
        if body.rstrip("*").endswith((":", "：")):
            lead_in, lead_depth = body.strip("*:： "), depth
        elif body.strip("-=*_|: "):
            yield Block(body, heading, lead_in, bool(clock), day, depth)


def _heading_day(heading: str) -> date | None:
    """Return the day that a heading gives to what follows, if any.

    Only a heading that starts with its date dates what follows: "Launch on 2026-05-01" does not.
    """
    starts_dated = re.match(rf"\W*(?:\w+day\W+)?(?:\d|(?:{dates.MONTH})\b)", heading, re.IGNORECASE)
    return dates.find_day(heading) if starts_dated else None
