"""What a dream does for lessons: it counts their repeats, and proposes cues for those that have none."""

import json
from dataclasses import dataclass, field

from bot.core import secrets
from bot.core.errors import Refusal
from bot.core.i18n import _, in_quotes
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from bot.dream.edits.draft import Unfit
from bot.dream.edits.guards import Guards
from bot.dream.gather.material import Material
from bot.dream.plan import Plan, ProposedCue
from bot.lessons import lessons, trials
from storage import dreams
from storage import lessons as stored_lessons
from storage.dreams import Candidate, Dream
from storage.lessons import Cue, Lesson

MOST_PROPOSED = 10
SOURCE = "lesson:"  # with the lesson's id, it is the source of a candidate that is a cue


@dataclass
class Review:
    """The repeats and the cues of a plan that have passed their checks."""

    repeats: list[Lesson] = field(default_factory=list)
    cues: list[tuple[Lesson, Cue]] = field(default_factory=list)
    trials: dict[Cue, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def checked(guards: Guards, plan: Plan) -> Review:
    review, counted = Review(), dict[tuple[int, str], Lesson]()
    for number, repeat in enumerate(plan.repeats, 1):
        try:
            guards.check_repeat(repeat, lesson := _lesson(guards.material, repeat.lesson))
            counted[lesson.id, repeat.source] = lesson
        except Unfit as unfit:
            review.left_out.append(f"repeats #{number}: {unfit}")
    for number, proposed in enumerate(plan.cues, 1):
        try:
            lesson = _lesson(guards.material, proposed.lesson)
            review.cues.append((lesson, _cue(guards.material, lesson, proposed)))
        except Unfit as unfit:
            review.left_out.append(f"cues #{number}: {unfit}")
    review.repeats, review.cues = list(counted.values()), list(dict.fromkeys(review.cues))
    if review.cues[MOST_PROPOSED:]:
        review.left_out.append("cues: " + _("One dream may propose {limit}.", limit=MOST_PROPOSED))
        del review.cues[MOST_PROPOSED:]
    return review


def _lesson(material: Material, lesson_id: int) -> Lesson:
    if lesson := next((each for each in material.lessons if each.id == lesson_id), None):
        return lesson
    raise Unfit(_("There is no lesson {id}. See `tavernkeep lesson list`.", id=lesson_id))


def _cue(material: Material, lesson: Lesson, proposed: ProposedCue) -> Cue:
    cue = Cue(proposed.on, proposed.pattern)
    if lesson.cues:
        raise Unfit(_("Lesson {id} has a cue already.", id=lesson.id))
    if len(cue.pattern) > lessons.CUE_LIMIT.hard:
        raise Unfit(_("It is longer than {limit} characters.", limit=lessons.CUE_LIMIT.hard))
    if secrets.holds_secret(cue.pattern) or not cue.pattern.isprintable():
        raise Unfit(_("It holds a secret."))
    if lessons.is_too_broad(cue):
        raise Unfit(lessons.too_broad(cue))
    if any(text.startswith(_opening(lesson, cue)) for text in material.dropped + material.on_offer):
        raise Unfit(_("It was offered before."))
    return cue


def _opening(lesson: Lesson, cue: Cue) -> str:
    return f"lesson set {lesson.id} {lessons.option(cue)}"


async def try_cues(tavern: Tavern, material: Material, review: Review) -> list[str]:
    """Try the proposed cues on the persona's session logs. Drop those that match most calls, and return why."""
    tried = await trials.on_logs(tavern, [material.persona], [cue for _lesson, cue in review.cues])
    review.trials = {each.cue: each.describe() for each in tried if not each.is_too_broad}
    review.cues = [(lesson, cue) for lesson, cue in review.cues if cue in review.trials]
    return [f"{lessons.too_broad(each.cue)} ({each.describe()})" for each in tried if each.is_too_broad]


def offers(review: Review) -> list[str]:
    return [
        f"{_opening(lesson, cue)} ({review.trials[cue]}) {in_quotes(one_line(lesson.text))}"
        for lesson, cue in review.cues
    ]


async def record(tx: Tx, dream: Dream, review: Review) -> None:
    """Count the repeats, and offer the cues as candidates."""
    for lesson in review.repeats:
        await stored_lessons.add_repeat(tx, lesson.id, dream.persona_id, dream.id)
    for (lesson, cue), text in zip(review.cues, offers(review), strict=True):
        await dreams.add_candidate(
            tx,
            persona_id=dream.persona_id,
            dream_id=dream.id,
            at=tx.stamp,
            text=text,
            source=f"{SOURCE}{lesson.id}",
            change=json.dumps(cue, ensure_ascii=False),
        )


def is_cue(candidate: Candidate) -> bool:
    return candidate.source.startswith(SOURCE)


async def accept(tx: Tx, candidate: Candidate) -> None:
    lesson_id = int(candidate.source.removeprefix(SOURCE))
    lesson = await stored_lessons.get(tx, lesson_id)
    if lesson is None or lesson.retired_at:
        raise Refusal("already_ended", _("Lesson {id} is retired.", id=lesson_id))
    await lessons.set_cues(tx, lesson, [*lesson.cues, Cue(*json.loads(candidate.change))])
