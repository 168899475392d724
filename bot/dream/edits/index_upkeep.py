"""Keeping MEMORY.md in order after any dreamer: within its limits, and with a line for each topic file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from bot.briefs import memory_chapters
from bot.core import secrets
from bot.core.i18n import N_, _, listed
from bot.core.text import fold_name, neutralise, one_line
from bot.dream.edits import document
from bot.dream.edits.draft import Draft
from bot.dream.edits.guards import MARGIN
from bot.dream.plan import Edit
from bot.memory import layout
from storage.files import front_matter

ARCHIVE = "memory/archive/from-index.md"
REPEATS = "memory/archive/repeats.md"
PRUNED_LINES = 180  # Pruning goes below the limit, so that it is not needed again every night.
PRUNED_BYTES = 22_000
MOST_IN_A_FOLDER = 12  # A folder with more files gets a single line in the index.
LONGEST = 100
HOLDS = {
    "user": N_("habits and preferences"),
    "feedback": N_("rules, corrections and lessons"),
    "project": N_("decisions and deadlines"),
    "reference": N_("where to find things"),
}


def is_over(draft: Draft, lines: int = layout.INDEX_LINES, size: int = 25_000 - MARGIN) -> bool:
    """Return whether MEMORY.md has more lines or bytes than this."""
    return len(draft.documents.pages.get(layout.INDEX, [])) > lines or draft.documents.sizes[layout.INDEX] > size


def edits(draft: Draft, owner: str) -> Iterator[Edit]:
    """Yield the edits that bring MEMORY.md within its limits.

    Repeats go first, then the longest entries. The owner's rules go last, and only as far as the limits force it. The
    caller applies each edit before it asks for the next.
    """
    if not is_over(draft):
        return
    groups = [copies for copies in draft.old_entries() if copies[0].path == layout.INDEX]
    for copies in groups:
        if len(copies) > 1:
            yield Edit(
                op="mark_stale",
                file=layout.INDEX,
                entry=copies[0].text,
                under=copies[0].section,
                repeats=True,
                to=REPEATS,
                reason=_("repeated"),
            )
    movable = [
        entry
        for copies in groups
        for entry in draft.find(layout.INDEX, copies[0].says, copies[0].section)
        if not document.POINTER.match(entry.first)
    ]
    rules = [each for each in movable if memory_chapters.is_owners_rule(each.text, [each.heading], [fold_name(owner)])]
    for entry in sorted(movable, key=lambda entry: (entry in rules, -len(entry.text.encode()))):
        if not (is_over(draft) if entry in rules else is_over(draft, PRUNED_LINES, PRUNED_BYTES)):
            return
        if not document.STALE.search(entry.first):
            yield Edit(
                op="move",
                file=layout.INDEX,
                entry=entry.text,
                under=entry.section,
                to=ARCHIVE,
                reason=_("the index is full"),
            )


def _description(draft: Draft, path: str) -> str:
    text = draft.documents.text(path)[:20_000]
    header, body = front_matter.split(text) or ({}, text)
    headings = [line.strip("# \r") for line in body.split("\n") if line.startswith("#")]
    options = [
        *(change.about for change in draft.changes if change.file == path),
        header.get("description", ""),
        listed(each for each in headings[:6] if each != PurePosixPath(path).stem),
        listed(_(holds) for kind, holds in HOLDS.items() if f"<!-- type: {kind} -->" in body),
        *(entry.says for entry in draft.documents.entries(path)[:1]),
    ]
    found = (one_line(each, LONGEST) for each in options if each and not secrets.holds_secret(each[:500]))
    return neutralise(next(found, PurePosixPath(path).stem)).replace("<!--", "")


def add_missing(draft: Draft, allowance: int) -> None:
    """Add a line to the index for each topic file that lacks one.

    `allowance` is how many characters core memory could grow by before the draft's changes. Lines that do not fit are
    left out.
    """
    allowance -= sum(len(change.line) for change in draft.changes)
    index, folders = draft.documents.text(layout.INDEX), defaultdict(list)
    for path in sorted(draft.documents.pages):
        if layout.is_topic(path) and not path.endswith(f"/{layout.INDEX}") and draft.documents.pages[path]:
            folders[path.rpartition("/")[0]].append(path)
    for folder, paths in folders.items():
        if len(paths) <= MOST_IN_A_FOLDER:
            lines = {path: _description(draft, path) for path in paths if path not in index}
        else:
            names = one_line(listed(PurePosixPath(path).stem for path in paths), LONGEST)
            lines = {} if f"({folder}/)" in index else {f"{folder}/": _("many files, such as {names}", names=names)}
        for path, description in lines.items():
            if (allowance := allowance - 2 * len(path) - len(description)) > 0:
                draft.point_to(path, description)
