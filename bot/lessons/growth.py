"""What the lessons have done since the last report: what they held, and what was repeated anyway."""

from collections import Counter, defaultdict

from bot.core.audience import Audience, Viewer
from bot.core.i18n import N_, _, in_quotes, listed
from bot.core.tavern import Tx
from bot.core.text import one_line
from storage import holds, lessons

MOST_LINES = 10
COUNTS = {
    "held": N_("held {count}"),
    "heeded": N_("changed course {count}"),
    "passed over": N_("passed over {count}"),
    "failed": N_("came after a failure {count}"),
    "repeated": N_("repeated {count}"),
}


async def lines(tx: Tx, viewer: Viewer, persona_id: int | None = None) -> list[str]:
    """Return a line for each lesson that has acted for one persona, or for any. The public gets own ones as a count."""
    found, unnamed = list[str](), list[Counter[str]]()
    for lesson_id, counts in sorted((await _counts(tx, persona_id)).items(), key=lambda each: -each[1].total()):
        lesson = await lessons.get(tx, lesson_id)
        is_shown = lesson and viewer.may_see(Audience.PERSONA if lesson.is_own else Audience.EVERYBODY)
        if lesson and is_shown and len(found) < MOST_LINES:
            text = in_quotes(one_line(lesson.text, 60))
            found.append(_("🛡️ Lesson {id}, {text}: {counts}.", id=lesson.id, text=text, counts=_told(counts)))
        else:
            unnamed.append(counts)
    if unnamed:
        total = _told(sum(unnamed, Counter[str]()))
        found.append(_("🛡️ Lessons that are not named here ({count}): {counts}.", count=len(unnamed), counts=total))
    return found


async def _counts(tx: Tx, persona_id: int | None) -> dict[int, Counter[str]]:
    found = defaultdict[int, Counter[str]](Counter)
    for hold in await holds.unreported(tx, persona_id):
        found[hold.lesson_id].update([hold.outcome] if hold.outcome == "failed" else ["held", hold.outcome])
    for lesson_id in await lessons.unreported_repeats(tx, persona_id):
        found[lesson_id]["repeated"] += 1
    return found


def _told(counts: Counter[str]) -> str:
    return listed(_(text, count=counts[name]) for name, text in COUNTS.items() if counts[name])


async def mark_reported(tx: Tx, persona_id: int | None = None) -> None:
    await holds.mark_reported(tx, persona_id)
    await lessons.mark_reported(tx, persona_id)
