"""The lessons in a brief."""

from itertools import chain

from bot.briefs.budget import Chapter, Tier
from bot.core import hints
from bot.core.i18n import _
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.lessons import lessons
from storage import lessons as stored
from storage.lessons import Lesson
from storage.people import Persona

WRITTEN_FOR_ALL = 10  # of the shared lessons that the persona wrote, so many count among its own
EXCERPT, SHARED_CHARACTERS = 400, 3000


def leading_first(some: list[Lesson]) -> list[Lesson]:
    """Return the most repeated and the newest in turn."""
    newest = sorted(some, key=lambda each: (each.at, each.id), reverse=True)
    repeated = sorted(newest, key=lambda each: each.times, reverse=True)
    return list(dict.fromkeys(chain.from_iterable(zip(repeated, newest, strict=True))))


async def of(tx: Tx, persona: Persona, *, shared_only: bool) -> tuple[Chapter, Chapter]:
    """Return the chapters of the persona's lessons, and of everybody else's. A prompt brings those that do not fit."""
    found = [each for each in await stored.listed(tx, None if shared_only else persona.id) if not each.is_guests]
    written = leading_first([each for each in found if each.persona_id == persona.id and not each.is_own])
    its = {*(each for each in found if each.is_own), *written[:WRITTEN_FOR_ALL]}
    own, shared = ([lessons.section(each) for each in leading_first(list(some))] for some in (its, set(found) - its))
    heading = "## " + _("Your lessons. Count a repeat with {step}.", step=hints.step("lesson again ID"))
    whole = command("lesson list")
    return (
        Chapter("lessons", own, heading, Tier.CORE, 2, EXCERPT, whole),
        Chapter("shared_lessons", shared, "## " + _("Shared lessons"), Tier.PAST, 1, EXCERPT, whole, SHARED_CHARACTERS),
    )
