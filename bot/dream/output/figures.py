"""The figures and highlights of a dream, which are stored with it for the report, the brief and the next dream."""

from collections import Counter
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from bot.core import audience, secrets
from bot.core.i18n import _
from bot.core.text import fold, one_line
from bot.dream import lesson_review
from bot.dream.edits import document
from bot.dream.edits.draft import FLAG_ABOVE, Change, Draft
from bot.dream.gather.material import Material
from bot.dream.language import cues
from bot.dream.outcome import Outcome
from bot.memory import layout

MOST_LISTED = 200
OLD_ENOUGH_TO_RESURFACE = timedelta(days=7)


def count_lines(texts: list[str]) -> int:
    return sum(len(text.splitlines()) for text in texts)


def resurfaced(material: Material, turn: int) -> str | None:
    """Return an entry that is at least a week old and still stands. `turn` rotates through such entries."""
    draft = Draft(material.files, "", [])
    known_since = material.persona.created_at[:10]
    old = [
        entry.says
        for entry in (copies[0] for copies in draft.old_entries() if len(copies) == 1)
        if (entry.day or "/" not in entry.path)  # A line of an undated topic file may be part of any document.
        and (entry.day.isoformat() if entry.day else known_since)
        <= (material.today - OLD_ENOUGH_TO_RESURFACE).isoformat()
        and not (document.STALE.search(entry.first) or document.POINTER.match(entry.first) or "/archive/" in entry.path)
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


def _is_public(change: Change) -> bool:
    return change.file not in (layout.LESSONS, layout.MORE_LESSONS) and bool(audience.public_part(change.line))


def _highlights(news: list[Change]) -> list[str]:
    return [one_line(document.bare(change.line), 160) for change in news[:3]]


def facts(outcome: Outcome, number: int) -> dict[str, Any]:
    """Return what the report, the brief and the next dream need to know."""
    draft, pages = outcome.draft, outcome.draft.documents.pages
    news = sorted(
        (change for change in draft.changes if change.line),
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
        "large": draft.change > FLAG_ABOVE or draft.adds_too_much,
        "adds_too_much": draft.adds_too_much,
        "offered": len(outcome.offers) + len(outcome.review.cues),
        "cues": lesson_review.offers(outcome.review),
        "counts": dict(Counter(change.op for change in draft.changes)),
        "deleted": len(draft.deleted),
        "highlights": _highlights(news),
        "public_highlights": _highlights([each for each in news if _is_public(each)]),
        "resurfaced": None if old in touched else old,
        "going": going[:3],
        "contradictions": unclear[:3],
        "watch": (outcome.reflection.watch + unclear + going)[:8],
        "notes": outcome.notes,
        "skipped": outcome.material.skipped[:MOST_LISTED],
        "left_out": outcome.left_out[:MOST_LISTED],
        "workspace": outcome.material.persona.workspace,
        "marks": [asdict(mark) for mark in draft.marks],
        "keys": [key for change in draft.changes for key in change.keys],
    }
