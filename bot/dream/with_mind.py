"""Dreaming with a mind: a call for each page of the material, and one plan from all of them."""

import asyncio
import time

from bot.core.errors import Refusal
from bot.core.i18n import _, sentences
from bot.core.tavern import Tavern
from bot.dream import outcome, search_words
from bot.dream.dreamers import briefing
from bot.dream.edits import guards
from bot.dream.gather.material import Material
from bot.dream.outcome import Outcome
from bot.dream.plan import Plan, Reflection
from bot.minds import calls
from bot.minds.budget import MindFailed
from bot.minds.choice import Mind


def _as_one(plans: list[Plan]) -> Plan:
    parts = {
        name: [line for plan in plans for line in getattr(plan.reflection, name)] for name in Reflection.model_fields
    }
    return Plan(
        edits=[edit for plan in plans for edit in plan.edits],
        repeats=[repeat for plan in plans for repeat in plan.repeats],
        cues=[cue for plan in plans for cue in plan.cues],
        reflection=Reflection(**parts),
    )


def _with_material_kept(failure: Refusal) -> Refusal:
    return Refusal(failure.code, sentences(failure.message, _("The material is kept for the next dream.")))


async def dream(tavern: Tavern, material: Material, mind: Mind, seconds: float, *, is_preview: bool) -> Outcome:
    """Work out a dream from the pages that the mind can read within `seconds`. The rest wait for the next dream."""
    pages = await asyncio.to_thread(briefing.pages, material, tavern.settings.mind_context)
    plans: list[Plan] = []
    notes, last_start = [], time.monotonic() + seconds - 2 * mind.timeout
    for page in pages if pages[0].pieces else []:
        if plans and time.monotonic() > last_start:
            break
        try:
            plans.append(await calls.ask_for(tavern, material.persona, mind, briefing.task(material), page.text, Plan))
        except Refusal as failure:
            if not plans:
                raise _with_material_kept(failure) from None
            notes.append(failure.message)
            break
    read, unread = pages[: len(plans)], [page for page in pages[len(plans) :] if page.pieces]
    material.progress, plan = briefing.progress(material, read, unread), _as_one(plans)
    worked = await asyncio.to_thread(
        outcome.work_out, material, "model", plan, {name for p in read for name in p.shown}
    )
    invented = [
        why for why in worked.left_out if why[0] == "#" and why.endswith((_(guards.NOT_QUOTED), _(guards.NOT_GATHERED)))
    ]
    if plan.edits and len(invented) == len(plan.edits):
        raise _with_material_kept(MindFailed(mind, _("none of its edits passed the guards") + f" ({invented[0]})"))
    if unread:
        left = _("It read {read} of {all} pages. The rest is kept for the next dream.", read=len(read), all=len(pages))
        worked.notes.append(sentences(*notes, left))
    elif not is_preview and time.monotonic() <= last_start:
        worked.notes += await search_words.write_missing(tavern, material.persona, mind)
    return worked
