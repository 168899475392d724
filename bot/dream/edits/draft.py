"""A draft of memory with checked changes applied but not yet written, and how large the change is."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from bot.core import audience
from bot.core.i18n import _
from bot.core.text import fold
from bot.dream.edits import document
from bot.dream.edits.document import Documents, Entry
from bot.dream.gather.material import Mark
from bot.memory import layout

SMALLEST_BASE = 20  # lines, so that a young memory can grow
FLAG_ABOVE, HOLD_ABOVE = 0.3, 0.5
MOST_ADDED, MOST_ADDED_BYTES = 40, 16_000  # in all files together. A dream that adds more is held.


@dataclass(frozen=True)
class Change:
    """An edit that has passed the guards. A dream's stored plan is a list of these."""

    op: str
    file: str
    entry: str = ""  # what the old entry says
    line: str = ""  # the new line
    to: str = ""
    repeats: bool = False
    reason: str = ""
    source: str = ""
    under: str | None = None  # the old entry's section, if another entry has the same words
    quote: str = ""
    author: str = ""  # of the quote, if that is not the persona
    about: str = ""  # a description of the topic file, for the index
    at_once: bool = False  # a rule of the owner's, or who they are. It does not count as growth of the index.

    @property
    def keys(self) -> list[str]:
        """The keys that stop this change from being proposed again, if the owner turns it down."""
        added = [f"add {fold(document.bare(self.line))}"] if self.line else []
        return added + ([f"{'move' if self.op == 'move' else 'mark'} {fold(self.entry)}"] if self.entry else [])


class Unfit(Exception):
    """The error for an edit that cannot be applied. The message says why."""


class Draft:
    """The memory files with a dream's changes applied, not yet written to disk."""

    def __init__(self, files: dict[str, str], today: str, last_marks: list[Mark]) -> None:
        self.documents = Documents(files)
        self.today = today
        self.changes: list[Change] = []
        self.marks: list[Mark] = []
        self.deleted: list[str] = []
        self.lifted: list[str] = []
        self._last_marks = {(mark.file, mark.entry): mark for mark in last_marks}
        self._entries: dict[tuple[str, str], dict[str, list[Entry]]] = {}  # by file and words, then by section
        self._openings: dict[tuple[str, str], set[str]] = {}  # multi-line entries' words, by file and first line
        self._touched: set[Entry] = set()
        self._old_lines = {path: len(page) for path, page in self.documents.pages.items()}
        self._rewritten: Counter[str] = Counter()
        self._moved_in: Counter[str] = Counter()
        self._pointed_to = set(re.findall(r"\]\(([^()\n]{1,500}\.md)\)", files.get(layout.INDEX, "")))
        for path in files:
            for entry in self.documents.entries(path):
                self._index(entry)

    def _index(self, entry: Entry) -> None:
        says = entry.says
        self._entries.setdefault((entry.path, says), {}).setdefault(entry.section, []).append(entry)
        if len(entry.lines) > 1:
            self._openings.setdefault((entry.path, document.bare(entry.first)), set()).add(says)

    def old_entries(self) -> list[list[Entry]]:
        """Return each entry that the files began with, together with its copies."""
        return [copies for sections in self._entries.values() for copies in sections.values()]

    def find(self, path: str, says: str, under: str | None = None) -> list[Entry]:
        """Return the entries that have these words and that no edit has touched.

        If no entry has exactly these words, match the first line of multi-line entries instead.
        """
        wordings = [says] if (path, says) in self._entries else sorted(self._openings.get((path, says), ()))
        found: list[Entry] = []
        for sections in (self._entries[path, wording] for wording in wordings):
            for copies in sections.values() if under is None else [sections.get(under, [])]:
                found += [entry for entry in copies if entry not in self._touched]
        return found

    def apply(self, change: Change) -> None:
        if change.op == "add":
            self._append(change.file, "", [change.line], counts=not change.at_once)
        else:
            entries = self._one_with_its_copies(change)
            change = replace(change, entry=entries[0].says)
            edit = {"move": self._move, "supersede": self._supersede, "mark_stale": self._mark_stale}[change.op]
            edit(change, entries)
        self.changes.append(change)

    def _one_with_its_copies(self, change: Change) -> list[Entry]:
        entries = self.find(change.file, change.entry, change.under)
        if not entries:
            raise Unfit(_("{file} has no such entry, or another edit has changed it.", file=change.file))
        if len({(entry.says, entry.section) for entry in entries}) > 1:
            raise Unfit(
                _(
                    "That fits several entries of {file}. Give all its lines, and its heading as `under`.",
                    file=change.file,
                )
            )
        return entries

    def _append(self, path: str, heading: str, bodies: list[str], *, counts: bool = True) -> Entry:
        length = len(self.documents.pages.get(path, []))
        is_new = path not in self.documents.pages
        name = PurePosixPath(path)
        title = {layout.INDEX: _("Memory"), layout.LESSONS: _("Lessons")}.get(path, name.stem)
        entry = self.documents.append(
            path, title, heading or (_("From dreams") if path == layout.INDEX else ""), bodies
        )
        if is_new and layout.is_topic(path) and name.name != layout.INDEX:
            self.documents.append(
                str(name.with_name(layout.INDEX)), name.parent.name, "", [f"- [{name.stem}]({name.name})"]
            )
        if not counts:
            self._moved_in[path] += len(self.documents.pages[path]) - length
        return entry

    def point_to(self, path: str, description: str) -> None:
        """Give a topic file or folder its line in the index."""
        self._pointed_to.add(path)
        link = f"- [{PurePosixPath(path).stem}]({path})"
        self._append(layout.INDEX, _("Topic files"), [f"{link}: {description}"], counts=False)

    def _move(self, change: Change, entries: list[Entry]) -> None:
        self._relocate(entries[0], change.to, [line.body for line in entries[0].lines])

    def _relocate(self, entry: Entry, to: str, bodies: list[str]) -> None:
        self._touched.add(entry)
        lengths = {path: len(self.documents.pages.get(path, [])) for path in (entry.path, to)}
        place = self.documents.position(entry.path, entry.lines[0])
        self.documents.remove(entry)
        if "/archive/" in to:  # Pruning should free lines, and the archive gets the entry's heading anyway.
            self.documents.remove_heading_if_empty(entry.path, place)
        bodies = [body.lstrip("\ufeff") for body in bodies]
        is_core = "/" not in to
        if is_core and not audience.ANY_MARK.search(entry.text):  # A stand-in reads a core file's unmarked entries.
            bodies[0] += f" {audience.MARK}"
        self._append(to, "" if is_core else entry.heading, bodies)
        for path, length in lengths.items():
            self._moved_in[path] += len(self.documents.pages[path]) - length
        if entry.path == layout.INDEX and to not in self._pointed_to:
            self.point_to(to, _("entries moved out of this index"))

    def _supersede(self, change: Change, entries: list[Entry]) -> None:
        self.documents.insert(change.file, self.documents.position(change.file, entries[0].lines[-1]) + 1, change.line)
        self._mark_stale(change, entries)

    def _mark_stale(self, change: Change, entries: list[Entry]) -> None:
        """Mark the entries as stale. Delete an entry only if the last dream marked it, on another day."""
        last = self._last_marks.get((change.file, change.entry))
        if change.repeats:
            entries = entries[1:]
            if not entries:
                raise Unfit(_("That entry is there only once."))
        marked = False
        for entry in entries:
            self._touched.add(entry)
            is_marked = last is not None and bool(document.STALE.search(entry.first))
            if last and is_marked and last.day != self.today:
                self.documents.remove(entry)
                self._rewritten[change.file] += len(entry.lines)
                self.deleted.append(change.entry)
                continue
            marked = True
            if not is_marked:
                self._put_mark(entry, change)
        if marked:
            replacement = document.bare(change.line) or (last.replacement if last else "")
            self.marks.append(
                Mark(
                    change.to or change.file,
                    change.entry,
                    change.reason,
                    self.today,
                    replacement,
                    change.repeats and not change.to,
                )
            )

    def _put_mark(self, entry: Entry, change: Change) -> None:
        body = f"{document.STALE.sub('', entry.first)} <!-- dream:stale {self.today} {change.reason} -->"
        self._rewritten[entry.path] += 1
        if change.to:
            self._relocate(entry, change.to, [body, *(line.body for line in entry.lines[1:])])
        else:
            self.documents.rewrite(entry.path, entry.lines[0], body)

    def lift_other_marks(self) -> None:
        """Remove the stale marks from the entries that this dream has not touched."""
        for entry in (entry for copies in self.old_entries() for entry in copies):
            if entry not in self._touched and document.STALE.search(entry.first):
                self.documents.rewrite(entry.path, entry.lines[0], document.STALE.sub("", entry.first))
                self.lifted.append(entry.says)

    def share_changed(self, path: str, *, added: int = 0, rewritten: int = 0) -> float:
        """Return the share of a file's lines that has changed, counting `added` and `rewritten` more lines.

        Growth counts only in MEMORY.md. A moved line counts in neither of its two files.
        """
        old = self._old_lines.get(path, 0)
        growth = len(self.documents.pages.get(path, [])) + added - old - self._moved_in[path]
        return max(abs(growth) if path == layout.INDEX else 0, self._rewritten[path] + rewritten) / max(
            old, SMALLEST_BASE
        )

    @property
    def change(self) -> float:
        """The largest share by which any one file has changed."""
        return max(map(self.share_changed, self.documents.pages), default=0)

    @property
    def adds_too_much(self) -> bool:
        lines = [change.line for change in self.changes if change.line]
        return len(lines) > MOST_ADDED or sum(len(line.encode()) for line in lines) > MOST_ADDED_BYTES
