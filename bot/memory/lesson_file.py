"""LEARN.md, where a persona's own lessons can be read and edited. The list of lessons follows each commit of it."""

import re
from itertools import groupby
from typing import NamedTuple

from bot.core import audience
from bot.core.tavern import Tx
from bot.memory import layout
from bot.memory.file_entries import Entry, entries_of
from storage import lessons
from storage.lessons import Lesson
from storage.people import Persona

COMMENT = re.compile(r"(?<!\s)[ \t]*<!--(?:(?!<!--).)*?-->")
DAY = re.compile(r" \((\d{4}-\d\d-\d\d)\)$", re.MULTILINE)
WORD = re.compile(r"[a-z0-9]{3,}|(?=([^\0-\x7f\W]{2}))")  # or a pair of characters, in other scripts
STILL_THE_SAME = 0.4  # An edited entry is still its lesson if the shorter wording shares this much with the longer.


class Written(NamedTuple):
    """A lesson as a file has it."""

    body: str
    heading: str
    day: str
    lines: range
    is_stale: bool

    @property
    def text(self) -> str:
        return f"{self.heading}: {self.body}" if self.heading else self.body

    def is_of(self, key: str) -> bool:
        return key in (key_of(self.body), key_of(self.text))


def is_list(path: str) -> bool:
    """Return whether a file is a list of lessons: the persona's own, or that of a persona which was merged into it."""
    return path.endswith((layout.LESSONS, layout.MORE_LESSONS))


def key_of(text: str) -> str:
    """Return what is left of a text without its spacing, punctuation, marks and date."""
    plain = DAY.sub("", COMMENT.sub("", text)).casefold()
    return re.sub(r"[\W_]+", "", plain) or re.sub(r"[\0-\x7f]+", "", plain)  # An entry may be only emoji.


def written_in(body: str) -> list[Written]:
    """Return a file's lessons. Each list item is one, but a section that starts with prose is one as a whole."""
    found = []
    for headings, group in groupby(entries_of(body), key=lambda entry: entry.headings):
        entries = list(group)
        heading = next((COMMENT.sub("", text).strip("# \n") for _place, text in headings[-1:] if text[:2] == "##"), "")
        is_whole = heading and not audience.BULLET.match(entries[0].text) and not heading[:4].isdigit()
        found += [_written(each, heading) for each in ([entries] if is_whole else [[each] for each in entries])]
    return [each for each in found if key_of(each.body) and not each.body.startswith("#")]


def _written(entries: list[Entry], heading: str) -> Written:
    text = "\n".join(entry.text for entry in entries).rstrip()
    lines = range(entries[0].place, entries[0].place + text.count("\n") + 1)
    if bullet := audience.BULLET.match(text):
        text = text[bullet.end() :].replace("\n  ", "\n")
    text, is_stale = COMMENT.sub("", text).strip(), "<!-- dream:stale" in text
    day = next(iter(DAY.findall(text)[-1:]), "")
    return Written(DAY.sub("", text), "" if heading[:4].isdigit() else heading, day, lines, is_stale)


def without(file: str, lesson: Lesson) -> str:
    """Return a file's text without a lesson."""
    key = key_of(lesson.text)
    gone = {number for each in written_in(file) if each.is_of(key) for number in each.lines}
    return "".join(line for number, line in enumerate(file.splitlines(keepends=True)) if number not in gone)


async def follow(tx: Tx, persona: Persona, core: str) -> None:
    """Bring the persona's own lessons into line with the LEARN.md of this core memory.

    An entry that is gone or marked stale ends its lesson, unless the lesson has a cue: condensing the file must not
    switch off a check. A new wording, or a dream's correction, takes over the lesson.
    """
    body = next((file.body for file in layout.files_in(core) if file.path == layout.LESSONS), "")
    known = {key_of(each.text): each for each in await lessons.own(tx, persona.id)}
    gone = {each.id: each for each in known.values() if each.path == layout.LESSONS}
    new = {}
    for entry in (each for each in written_in(body) if not each.is_stale):
        lesson = known.get(key_of(entry.text)) or known.get(key_of(entry.body))
        if lesson is None:
            new[key_of(entry.text)] = entry
        elif not gone.pop(lesson.id, None) and not lesson.path:
            await lessons.change(tx, lesson, path=layout.LESSONS, retired_at=None)
    for entry in new.values():
        if edited := _edited(entry, [each for each in gone.values() if not each.retired_at]):
            await lessons.change(tx, gone.pop(edited.id), text=entry.text)
        else:
            await _add(tx, persona, entry)
    for lesson in gone.values():
        await lessons.change(tx, lesson, path="", retired_at=lesson.retired_at or (None if lesson.cues else tx.stamp))


async def _add(tx: Tx, persona: Persona, entry: Written) -> None:
    at = f"{entry.day}T00:00:00.000Z" if entry.day and entry.day < tx.today else tx.stamp
    await lessons.add(
        tx, at=at, actor_id=persona.actor_id, persona_id=persona.id, text=entry.text, is_own=True, path=layout.LESSONS
    )


def _edited(entry: Written, gone: list[Lesson]) -> Lesson | None:
    """Return the lesson of which the entry is a new wording, if there is one."""
    new = _words(entry.text)
    shares = [(len(new & old) / min(len(new), len(old)), e.id, e) for e in gone if new and (old := _words(e.text))]
    return max(shares)[2] if shares and max(shares)[0] >= STILL_THE_SAME else None


def _words(text: str) -> set[str]:
    return {each[1] or each[0] for each in WORD.finditer(text.casefold())}
