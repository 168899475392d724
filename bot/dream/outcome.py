"""Putting a plan through the guards, and what comes of it: the new files, the figures and the record."""

import difflib
from collections import Counter
from collections.abc import Container
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from typing import Any

from bot.dream import book, builtin, cues, pruning, secrets
from bot.dream.draft import FLAG_ABOVE, HOLD_ABOVE, Change, Draft
from bot.dream.guards import Guards
from bot.dream.material import Material
from bot.dream.plan import Edit, Plan, Reflection
from bot.i18n import N_, _
from bot.memory import layout
from bot.text import fold, one_line

MOST_LISTED = 200
LONGEST_DIFF = 1_000_000
OLD_ENOUGH_TO_RESURFACE = timedelta(days=7)
VERBS = {"add": N_("Added"), "supersede": N_("Corrected"), "move": N_("Moved"), "mark_stale": N_("Marked stale")}


@dataclass
class Outcome:
    material: Material
    dreamer: str
    draft: Draft
    reflection: Reflection
    occasions: set[tuple[str, str]]
    left_out: list[str]
    accepted: int  # of the dreamer's own edits
    notes: list[str] = field(default_factory=list)

    @property
    def is_held(self) -> bool:
        return self.draft.change > HOLD_ABOVE


def work_out(
    material: Material, dreamer: str = "builtin", plan: Plan | None = None, shown: Container[str] = ()
) -> Outcome:
    """Without a plan this is the built-in dream. With one, that reads only the sources that were not shown."""
    guards = Guards(material)
    reading = builtin.Reading(guards, material.sources)
    left_out = [
        f"{_label(number, edit)}: {why}"
        for number, edit in enumerate(plan.edits if plan else [], 1)
        if (why := guards.attempt(edit))
    ]
    accepted = len(guards.draft.changes)
    builtin.confirm_marks(guards, only_todays=plan is not None)
    unseen = [source for source in material.sources if source.id not in shown] if plan else []
    if not plan or unseen:
        builtin.propose(guards, builtin.Reading(guards, unseen) if plan else reading)
    for edit in pruning.edits(guards.draft):
        guards.attempt(edit)
    guards.draft.lift_other_marks()
    reflection = _cleaned(plan.reflection if plan else builtin.reflect(material, reading))
    outcome = Outcome(material, dreamer, guards.draft, reflection, reading.occasions(), left_out, accepted)
    if unseen:
        outcome.notes.append(
            _("Sources that did not fit were read by the built-in dreamer: {count}.", count=len(unseen))
        )
    if pruning.is_over(guards.draft):
        outcome.notes.append(
            _("MEMORY.md is still too long. A dream does not move tables or code: move them to a topic file.")
        )
    return outcome


def _label(number: int, edit: Edit) -> str:
    # Not its text: that may be the very secret for which it was left out.
    return f"#{number} {edit.op} {one_line(edit.file, 60)}"


def _cleaned(reflection: Reflection) -> Reflection:
    parts = reflection.model_dump().items()
    return Reflection(
        **{
            name: [one_line(text, 400) for text in texts[:10] if not secrets.holds_secret(text[:2000])]
            for name, texts in parts
        }
    )


def count_lines(texts: list[str]) -> int:
    return sum(len(text.splitlines()) for text in texts)


def resurfaced(material: Material, turn: int) -> str | None:
    """An entry at least a week old that still stands. They take turns."""
    draft = Draft(material.files, "", [])
    known_since = material.persona.created_at[:10]
    old = [
        entry.says
        for entry in (copies[0] for copies in draft.old_entries() if len(copies) == 1)
        if (entry.day.isoformat() if entry.day else known_since)
        <= (material.today - OLD_ENOUGH_TO_RESURFACE).isoformat()
        and book.PRIVATE not in entry.first
        and not (book.STALE.search(entry.first) or book.POINTER.match(entry.first) or "/archive/" in entry.path)
    ]
    for offset in range(min(len(old), 50)):
        says = old[(turn * 7 + offset) % len(old)]
        if (
            not secrets.holds_secret(says)
            and not cues.NOISE.search(fold(says))
            and not cues.CURRENT_STATE.search(fold(says))
        ):
            return one_line(says, 160)
    return None


def _fit_for_the_channel(warnings: list[str], draft: Draft) -> list[str]:
    lines = (line.text for page in draft.book.pages.values() for line in page if book.PRIVATE in line.text)
    private = [book.bare(line)[:100] for line in lines] if warnings else []
    return [warning for warning in warnings[:20] if not any(text in warning for text in private)][:3]


def facts(outcome: Outcome, number: int) -> dict[str, Any]:
    """What the report, the brief and the next dream need to know."""
    draft, pages = outcome.draft, outcome.draft.book.pages
    news = sorted(
        (change for change in draft.changes if change.line and book.PRIVATE not in change.line),
        key=lambda change: (change.op == "add", "/" in change.file),
    )
    touched = {change.entry for change in draft.changes}
    old = resurfaced(outcome.material, number)
    going = [
        _("About to go: {entry}", entry=one_line(mark.entry, 120))
        for mark in draft.marks
        if not secrets.holds_secret(mark.entry)
    ]
    unclear = [_("Which is right? {pair}", pair=pair) for pair in outcome.reflection.contradictions]
    return {
        "lines_before": count_lines(list(outcome.material.files.values())),
        "lines_after": sum(map(len, pages.values())),
        "index_before": count_lines([outcome.material.files.get(layout.INDEX, "")]),
        "index_after": len(pages.get(layout.INDEX, [])),
        "change": round(draft.change, 3),
        "large": draft.change > FLAG_ABOVE,
        "counts": dict(Counter(change.op for change in draft.changes)),
        "deleted": len(draft.deleted),
        "highlights": [one_line(book.bare(change.line), 120) for change in news[:2]],
        "resurfaced": None if old in touched else old,
        "going": _fit_for_the_channel(going, draft),
        "contradictions": _fit_for_the_channel(unclear, draft),
        "watch": (outcome.reflection.watch + unclear + going)[:8],
        "notes": outcome.notes,
        "skipped": outcome.material.skipped[:MOST_LISTED],
        "left_out": outcome.left_out[:MOST_LISTED],
        "workspace": outcome.material.persona.workspace,
        "marks": [asdict(mark) for mark in draft.marks],
        "keys": [key for change in draft.changes for key in change.keys],
    }


def diff(draft: Draft) -> str:
    parts = []
    for path, (before, after) in draft.book.changes().items():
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
    text = book.bare(change.line) or (_("(withheld)") if secrets.holds_secret(change.entry) else change.entry)
    verb = _("Deleted") if change.op == "mark_stale" and change.entry in deleted else _(VERBS[change.op])
    why = "; ".join(filter(None, (change.reason, change.source)))
    return _("{verb}, {file}: {text}", verb=verb, file=change.to or change.file, text=one_line(text, 300)) + (
        f" [{why}]" if why else ""
    )


def record(outcome: Outcome, number: int, watch: list[str]) -> str:
    """The dream record, for dreams/."""
    material, reflection, draft = outcome.material, outcome.reflection, outcome.draft
    days = [source.day for source in material.sources]
    period = (
        [_("{first} to {last}. Sources: {count}.", first=min(days), last=max(days), count=len(days))] if days else []
    )
    deleted = set(draft.deleted)
    changes = [_describe(change, deleted) for change in draft.changes[:MOST_LISTED]]
    if len(draft.changes) > MOST_LISTED:
        changes.append(
            _("And {count} more: {commands}", count=len(draft.changes) - MOST_LISTED, commands="`dream show --diff`")
        )
    changes += [
        _("Mark lifted: {entry}", entry=one_line(says, 200))
        for says in draft.lifted[:MOST_LISTED]
        if not secrets.holds_secret(says)
    ]
    if draft.change > FLAG_ABOVE:
        changes.insert(0, f"⚠️ LARGE CHANGE ({draft.change:.0%})")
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
