"""Where a source, such as `tavern:12` or `letter:4`, is on the page, and what its reader calls it."""

import re
from typing import NamedTuple

from bot.core import dates
from bot.core.i18n import N_, _
from bot.doors.page.personas import Portrait
from bot.memory import layout
from storage.chat import LIVE_ROOM

NAMES = {
    LIVE_ROOM: N_("message #{ref}"),
    "letter": N_("letter {ref}"),
    "dialogue": N_("a dialogue's letter"),
    "ding": N_("ding {ref}"),
    "answer": N_("the answer to ding {ref}"),
    "log": N_("a session's transcript"),
}
CITED = re.compile(r"(?m)(?: \[|(?<=; ))([a-z]+:[\w:.-]+|[\w./-]+\.md)\]$")  # at the end of a line of a dream's record


class Link(NamedTuple):
    name: str
    anchor: str | None  # None if the page does not have it


def anchors(portrait: Portrait) -> dict[str, str]:
    """Return the anchor of each letter and file that the page has of a persona, by its name as a source."""
    prefix = f"p{portrait.persona.id}"
    turns = [turn for thread in portrait.threads for turn in thread.turns]
    return {
        **portrait.memory.anchors(prefix),
        **{f"letter:{each.id}": f"letter-{each.id}" for each in portrait.letters},
        **{f"dialogue:{each.id}": f"{prefix}-turn-{each.id}" for each in turns},
    }


def link(source: str, known: dict[str, str]) -> Link:
    kind, _colon, ref = source.partition(":")
    if kind in NAMES:
        return Link(_(NAMES[kind], ref=ref), f"m{ref}" if kind == LIVE_ROOM else known.get(source))
    day = layout.is_note(source) and dates.find_day(source)
    return Link(_("the note of {day}", day=day) if day else source, known.get(source))


def in_record(record: str, known: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Return a dream's record with its sources as Markdown links, and the anchors of those."""
    found = {each: link(each, known) for each in CITED.findall(record)}
    text = CITED.sub(lambda each: f"{' [' if each[0][0] == ' ' else ''}[{found[each[1]].name}]({each[1]})]", record)
    return text, {source: each.anchor for source, each in found.items() if each.anchor}
