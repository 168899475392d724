"""Giving each topic file a line in MEMORY.md that says what it holds, since only that is in the prompt."""

from collections import defaultdict
from pathlib import PurePosixPath

from bot.dream.edits.draft import Draft
from bot.dream.language import secrets
from bot.i18n import N_, _, listed
from bot.memory import layout
from bot.text import neutralise, one_line
from storage import front_matter

MOST_IN_A_FOLDER = 12  # A larger folder gets one line for all.
LONGEST = 100
HOLDS = {
    "user": N_("habits and preferences"),
    "feedback": N_("rules, corrections and lessons"),
    "project": N_("decisions and deadlines"),
    "reference": N_("where to find things"),
}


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
    """Add the lines that the index lacks, as far as the characters go by which core memory could still grow."""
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
