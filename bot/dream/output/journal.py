"""A dream's record and its diff, as the persona and the owner read them."""

import difflib
from collections import Counter

from bot.core import secrets
from bot.core.i18n import N_, _
from bot.core.printed import command
from bot.core.text import one_line
from bot.dream.edits import document
from bot.dream.edits.draft import FLAG_ABOVE, Change, Draft
from bot.dream.outcome import Outcome
from bot.dream.output.figures import MOST_LISTED

LONGEST_DIFF = 1_000_000
VERBS = {"add": N_("Added"), "supersede": N_("Corrected"), "move": N_("Moved"), "mark_stale": N_("Marked stale")}


def diff(draft: Draft) -> str:
    parts = []
    for path, (before, after) in draft.documents.changes().items():
        old, new = (before or "").splitlines(), (after or "").splitlines()
        if len(old) + len(new) > 4000:  # difflib takes quadratic time on repeated lines.
            gone, come = Counter(old) - Counter(new), Counter(new) - Counter(old)
            parts += [f"--- {path}", f"+++ {path}"]
            parts += [
                f"{sign}{line}" + (f"  (×{n})" if n > 1 else "")
                for sign, lines in (("-", gone), ("+", come))
                for line, n in lines.items()
            ]
        else:
            parts += difflib.unified_diff(old, new, path, path, n=1, lineterm="")
    return "\n".join(parts)[:LONGEST_DIFF]


def _describe(change: Change, deleted: set[str]) -> str:
    text = document.bare(change.line) or (_("(withheld)") if secrets.holds_secret(change.entry) else change.entry)
    verb = _("Deleted") if change.op == "mark_stale" and change.entry in deleted else _(VERBS[change.op])
    why = "; ".join(filter(None, (change.reason, change.source)))
    return _("{verb}, {file}: {text}", verb=verb, file=change.to or change.file, text=one_line(text, 300)) + (
        f" [{why}]" if why else ""
    )


def record(outcome: Outcome, number: int, watch: list[str]) -> str:
    """Return the dream's record as Markdown, for dreams/."""
    material, reflection, draft = outcome.material, outcome.reflection, outcome.draft
    days = [source.day for source in material.sources]
    period = (
        [_("{first} to {last}. Sources: {count}.", first=min(days), last=max(days), count=len(days))] if days else []
    )
    deleted = set(draft.deleted)
    changes = [_describe(change, deleted) for change in draft.changes[:MOST_LISTED]]
    if len(draft.changes) > MOST_LISTED:
        changes.append(
            _(
                "And {count} more: {commands}",
                count=len(draft.changes) - MOST_LISTED,
                commands=command("dream show --diff"),
            )
        )
    changes += [
        _("Mark lifted: {entry}", entry=one_line(says, 200))
        for says in draft.lifted[:MOST_LISTED]
        if not secrets.holds_secret(says)
    ]
    if draft.change > FLAG_ABOVE:
        changes.insert(0, "⚠️ " + _("LARGE CHANGE ({share:.0%})", share=draft.change))
    sections = [
        f"# {_('Dream {number}, {day}', number=number, day=material.today)}",
        _section(
            "##",
            _("Period covered"),
            period + outcome.notes + [_("Skipped {what}", what=each) for each in material.skipped],
        ),
        _section(
            "##",
            _("Memory changes"),
            changes + [_("Left out: {what}", what=each) for each in outcome.left_out[:MOST_LISTED]],
        ),
        f"## {_('Self-awareness')}",
        _section("###", _("What went well"), reflection.went_well),
        _section("###", _("What went wrong"), reflection.went_wrong),
        _section("###", _("How my human felt"), reflection.human_felt),
        _section("###", _("Where my judgement changed"), reflection.judgement),
        _section("##", _("Relationships"), reflection.relationships),
        _section("##", _("What the next dream should watch"), watch),
    ]
    return "\n\n".join(sections)


def _section(level: str, heading: str, lines: list[str]) -> str:
    return f"{level} {heading}\n\n" + ("\n".join(f"- {line}" for line in lines) or _("No evidence this time."))
