"""The chapters of a brief that come from the persona's memory folder."""

import re
from collections.abc import Iterator
from contextlib import suppress

from bot.briefs.budget import Chapter, FileChapter, Section, Tier
from bot.core import audience
from bot.core.i18n import _
from bot.core.printed import command
from bot.core.text import fold_name
from bot.memory import layout
from bot.memory.file_entries import Entry, entries_of
from bot.memory.layout import CoreFile
from storage.errors import Unreadable
from storage.files.memory_folder import MemoryFolder, OutsideFolder

IDENTITY_FILES = ("persona.md", "SOUL.md", "IDENTITY.md")
CORE_CHAPTERS = {"human.md": "human", "USER.md": "human", layout.INDEX: "memory", layout.LESSONS: "lessons"}
LONGEST_VIEW = 2500
DATE = re.compile(r"\((\d{4}-\d\d-\d\d)\)")
SPEAKER = re.compile(r"[^\s:]+: ")
TYPE_MARK = re.compile(r" ?<!-- type: \w+ -->")
RULES_HEADING = re.compile(r"\b(?:rules?|instructions?)\b|規則|规则|規矩|规矩|指示", re.IGNORECASE)


def is_owners_rule(text: str, headings: list[str], owner: list[str]) -> bool:
    """Return whether an entry of MEMORY.md is the owner's standing word. `owner` has his names, folded.

    The tavern puts his name before his words. Other rules are known by a dream's mark, or by a heading about rules.
    What a dream took from a colleague has that colleague's name before it, and binds nobody.
    """
    if "<!-- dream:stale" in text or audience.LINK_TO_MEMORY.search(text.partition("\n")[0][:300]):
        return False
    start = fold_name(text.lstrip("-*+ ")[:80])
    is_his = any(start.startswith(f"{name}:") for name in owner)
    is_marked = "<!-- type: feedback -->" in text or any(map(RULES_HEADING.search, headings))
    return is_his or (is_marked and not ("<!-- type:" in text and SPEAKER.match(start)))


def binding(files: list[CoreFile], owner: list[str]) -> list[Chapter]:
    """Return the owner's standing rules, and who the persona is."""
    index = next((file.body for file in files if file.path == layout.INDEX), "")
    rules = [
        Section(_shown(entry.text).rstrip() + _mark_if_lost(entry), place=entry.place, headings=_subject(entry))
        for entry in entries_of(index)
        if _is_rule(entry, owner)
    ]
    own = [Section(file.body) for file in files if file.path in IDENTITY_FILES and file.body]
    return [
        FileChapter("rules", rules, "## " + _("Standing rules, which you follow")),
        Chapter("identity", own, "## " + _("Who you are")),
    ]


def _subject(entry: Entry) -> tuple[tuple[int, str], ...]:
    """Return the heading of a rule that was written by hand, which may make no sense without it."""
    return () if DATE.search(entry.text) else tuple((place, f"#{text.strip()}") for place, text in entry.headings[-1:])


def _is_rule(entry: Entry, owner: list[str]) -> bool:
    return is_owners_rule(entry.text, [text for _place, text in entry.headings], owner)


def _mark_if_lost(entry: Entry) -> str:
    """Return the private mark for an entry that is shown apart from the heading or line that has its mark."""
    return f" {audience.MARK}" if entry.is_private and not audience.ANY_MARK.search(entry.text) else ""


def _shown(text: str) -> str:
    return TYPE_MARK.sub("", text)


def core(files: list[CoreFile], owner: list[str]) -> list[Chapter]:
    """Return a chapter for each core file but the identity, without the owner's rules."""
    chapters: list[Chapter] = []
    for file in (each for each in files if each.path not in IDENTITY_FILES):
        entries = [each for each in entries_of(file.body) if file.path != layout.INDEX or not _is_rule(each, owner)]
        chapter = _of_file(
            CORE_CHAPTERS.get(file.path, file.path), file.path, entries, _("From your {path}", path=file.path)
        )
        chapter.tier, chapter.weight = Tier.CORE, 4 if file.path == layout.INDEX else 2
        chapters.append(chapter)
    return chapters


def _of_file(name: str, path: str, entries: list[Entry], heading: str) -> FileChapter:
    whole = command("memory show {path}", path=path)
    sections = [
        Section(_shown(entry.text), whole, place=entry.place, headings=entry.headings)
        for entry in _most_wanted_first(entries)
    ]
    return FileChapter(name, sections, f"## {heading}", whole_list=whole)


def _most_wanted_first(entries: list[Entry]) -> Iterator[Entry]:
    """Yield the newest entries first, and those marked stale last. An undated entry is as new as the one above it."""
    ranked, day = [], ""
    for entry in entries:
        day = next(iter(DATE.findall(entry.text.partition("\n")[0])[-1:] or DATE.findall(entry.text)[-1:]), day)
        is_last = entry is entries[-1] and not DATE.search(entry.text)  # What is written by hand goes at the end.
        ranked.append((("<!-- dream:stale" not in entry.text, is_last, day, entry.place), entry))
    return (entry for _rank, entry in sorted(ranked, reverse=True))


def view_files(folder: MemoryFolder) -> dict[str, list[str]]:
    """Return the paths of the persona's views of its colleagues, by the colleague's folded name."""
    found: dict[str, list[str]] = {}
    with suppress(OSError):
        for file in sorted((folder.root / layout.PEOPLE).glob("*.md"), reverse=True):
            name = re.sub(r"-imported-\d+$", "", file.stem)
            found.setdefault(fold_name(name), []).append(f"{layout.PEOPLE}/{file.name}")
    return found


def view(folder: MemoryFolder, path: str, colleague: str, *, unmarked_only: bool) -> list[Chapter]:
    """Return the chapter of one view, if its file can be read. `doctor` names the files that cannot."""
    with suppress(OSError, Unreadable, OutsideFolder):
        body = layout.without_header(folder.read(path) or "")
        entries = entries_of(audience.public_part(body) if unmarked_only else body)
        chapter = _of_file("colleagues", path, entries, _("Your view of {name}", name=colleague))
        chapter.tier, chapter.most = Tier.IF_THERE_IS_ROOM, LONGEST_VIEW
        return [chapter]
    return []
