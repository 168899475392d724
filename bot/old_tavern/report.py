"""The report of an import: a summary for the screen, and the full details in a file."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from bot.core import clock
from bot.core.i18n import N_, _, listed
from bot.core.tavern import Tavern
from bot.core.text import one_line, printable
from bot.old_tavern.importer import ALSO_COUNTED, COUNTED, ImportSummary
from bot.old_tavern.old_names import discord_user
from storage.files import textfiles

TALLY = N_(
    "messages {messages}, letters {letters}, digests {digests}, batons {batons}, dialogue letters {dialogues}, "
    "dings {dings}, triggers {triggers}, ledger entries {ledger}"
)
SECOND_TALLY = N_(
    "to-dos {todos}, identities {identities}, topic files {topics}, lessons {lessons}, shared topics {work}, "
    "tags {tags}, attachments {attachments}, waiting messages {waiting}"
)
MOST_NOTES, MOST_SKIPPED = 4, 2


def tallies(counts: Mapping[str, int]) -> tuple[str, str]:
    numbers = {name: counts.get(name, 0) for name in (*COUNTED, *ALSO_COUNTED, "batons")}
    return _(TALLY, **numbers), _(SECOND_TALLY, **numbers)


def _counted(summary: ImportSummary) -> list[str]:
    first, second = tallies(summary.counts)
    lines = [_("New: {tally}.", tally=first), _("Also: {tally}.", tally=second)]
    if summary.counts["updated"]:
        lines.append(
            _("Letters that were edited at the source, and are updated: {count}", count=summary.counts["updated"])
        )
    if summary.counts["named"]:
        lines.append(_("Attachments of which only the name is kept: {count}", count=summary.counts["named"]))
    return lines


def _with_reasons(template: str, found: list[dict[str, str]]) -> list[str]:
    return [_(template, what=f"{each['path']}: {each['reason']}") for each in found]


def _left_behind(folders: Iterable[str]) -> list[str]:
    """Name the folders in one paragraph. Folders with the same parent are grouped, as in `parent/{a, b}`."""
    by_parent = defaultdict(list)
    for folder in folders:
        parent, slash, name = folder.rstrip("/").rpartition("/")
        by_parent[parent + slash].append(one_line(name))
    groups = [
        f"{parent}{{{', '.join(names)}}}" if parent and len(names) > 1 else parent + ", ".join(names)
        for parent, names in sorted(by_parent.items())
    ]
    text = _("Left behind, whole or in part: {folders}", folders="; ".join(groups))
    return (
        textwrap.wrap(text, 116, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)
        if groups
        else []
    )


def screen(summary: ImportSummary, details: Path | None, *, dry_run: bool) -> str:
    tree = summary.old.tree
    lines = [*_counted(summary), _("Personas: {count}", count=len(summary.personas)), *summary.notes[:MOST_NOTES]]
    lines += _with_reasons(N_("Skipped {what}"), tree.skipped[:MOST_SKIPPED])
    lines += _left_behind(tree.left_behind())
    lines.append(
        _(
            "In all: notes {notes}, skipped {skipped}, guessed at {guessed}. Each is in {place}",
            notes=len(summary.notes),
            skipped=len(tree.skipped),
            guessed=len(tree.guessed),
            place=details or "`--json`",
        )
    )
    if dry_run:
        return "\n".join([*lines, _("A dry run: nothing was written."), _("Next: run it again without --dry-run.")])
    return "\n".join([*lines, *_next_steps(summary)])


def _next_steps(summary: ImportSummary) -> list[str]:
    lines = []
    writers = Counter(each.sender for each in summary.old.messages if each.sender in summary.unlinked)
    for sender, _count in writers.most_common(1):
        name = next(each.sender_name for each in reversed(summary.old.messages) if each.sender == sender)
        lines.append(
            _(
                "Next: `tavernkeep actor link NAME {id}` gives NAME the messages and tokens of the "
                "Discord user {user}.",
                id=discord_user(sender),
                user=one_line(name),
            )
        )
    latest = max(summary.personas, key=lambda persona: persona.seen_at or "", default=None)
    if latest:
        return [
            *lines,
            _(
                "Next: `tavernkeep today` shows what waits for you, and `tavernkeep brief --as {name}` what a persona"
                " wakes to.",
                name=latest.name,
            ),
        ]
    return [*lines, _("Next: `tavernkeep today` shows what waits for you.")]


def write_details(tavern: Tavern, summary: ImportSummary) -> Path:
    """Write the whole report into the home, and return its file."""
    tree = summary.old.tree
    parts = [
        [str(tree.root), *_counted(summary), listed(persona.name for persona in summary.personas)],
        summary.notes,
        [_("{alias} now means {name}.", alias=old, name=name) for old, name in summary.merged.items()],
        [
            _("The folder {folder} is taken as {name}'s.", folder=old, name=name)
            for old, name in summary.old.folders.items()
        ],
        _with_reasons(N_("Skipped {what}"), tree.skipped),
        _with_reasons(N_("Guessed at {what}"), tree.guessed),
        [_("Left behind: {folders}", folders=f"{folder} ({count})") for folder, count in tree.left_behind().items()],
    ]
    path = tavern.settings.home / "imports" / f"{clock.file_stamp(tavern.now())}.txt"
    textfiles.write_atomic(path, "\n\n".join("\n".join(map(printable, part)) for part in parts if part) + "\n")
    return path
