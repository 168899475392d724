"""The whole tavern's night. Nights are rows, keyed by local date, so none is run or reported twice."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial

from bot.core import clock
from bot.core.audience import Viewer
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import _
from bot.core.steps import NO_STEPS, Steps
from bot.core.tavern import Tavern, Tx
from bot.dream import cycle
from bot.dream.outcome import Dreamt
from bot.dream.output import report
from bot.dream.output.report import Report
from bot.lessons import growth
from bot.memory import audit, writes
from bot.minds import budget
from bot.wakes import brief
from storage import dreams, minds, people
from storage.files import locks
from storage.people import Persona

log = logging.getLogger(__name__)
IDLE_AFTER = timedelta(days=14)
NIGHT_LOCK_SECONDS = 3600
WORTH_A_RETRY, RETRIES = ("mind_failed", "mind_resting", "timeout"), 3


async def run(
    tavern: Tavern,
    night: str,
    *,
    by_hand: bool,
    force: bool = False,
    dry_run: bool = False,
    history: bool = False,
    steps: Steps = NO_STEPS,
    remarks: Sequence[str] = (),
) -> tuple[list[Dreamt], Report]:
    """Let every persona dream, and publish the report, which ends with `remarks`.

    Return the results, and the fuller report that is for the owner.
    """
    dream = partial(
        cycle.dream, tavern, night=night, by_hand=by_hand, force=force, dry_run=dry_run, history=history, steps=steps
    )
    async with locks.holding(tavern.settings.home / "locks" / "night.lock", NIGHT_LOCK_SECONDS):
        async with tavern.read() as tx:
            done = not by_hand and await dreams.night_was_run(tx, night, by_schedule=True)
            again = await dreams.due_for_retry(tx, night, tx.stamp) if done else []
            personas = [each for each in await people.personas(tx) if not each.retired_at]
        personas = [each for each in personas if not done or each.id in again]
        results = [await _try(tavern, persona, dream) for persona in personas]
        async with tavern.write() as tx:
            whole = await _compose(tx, night, results, Viewer.OWN)
            if not dry_run and not done:
                whole.lines += await _tell(tx, night, results, remarks, steps, by_hand=by_hand)
            elif mended := [each for each in results if done and each.dream_id]:  # A failure is told only once.
                await _tell(tx, night, mended, (), steps, by_hand=False)
            if not (dry_run or by_hand) and (again or not done):
                failed = [each.persona.id for each in results if each.facts.get("code") in WORTH_A_RETRY]
                await dreams.plan_retry(tx, night, failed, tx.stamp, RETRIES)
    return results, whole


async def _tell(
    tx: Tx, night: str, results: list[Dreamt], remarks: Sequence[str], steps: Steps, *, by_hand: bool
) -> list[str]:
    """Record the night and publish its report. Return the report's lines about what is still waiting."""
    await dreams.forget_nights_after(tx, tx.today)
    was_told = not await steps.is_first(tx, "report") or await dreams.night_was_run(tx, night, by_schedule=False)
    is_again = was_told and not remarks
    async with report.in_public(tx) as viewer:
        public = await _compose(tx, night, results, viewer)
        waiting = [] if is_again else await report.waiting_lines(tx)
    public.lines += [*remarks, *waiting]
    await dreams.add_night(
        tx, night, await _publish_news(tx, public, results, is_again=is_again), scheduled=not by_hand
    )
    return waiting


async def _try(tavern: Tavern, persona: Persona, dream: Callable[[Persona], Awaitable[Dreamt]]) -> Dreamt:
    """Run one persona's dream, and return a failure as a result, so that it holds up nobody else."""
    try:
        dreamt = await _with_one_more_try(persona, dream)
    except Exception as error:
        log.error("The dream of %s failed: %s", persona.name, error, exc_info=not isinstance(error, EXPECTED))
        return Dreamt(persona, "failed", facts={"reason": explain(error).message, "code": explain(error).code})
    log.info("The night of %s: %s", persona.name, dreamt.status)
    if dreamt.status == "dreamed":
        with suppress(*EXPECTED):  # The dream stands even if packing fails, and `doctor` finds a damaged history.
            await asyncio.to_thread(writes.folder_of(tavern.settings, persona).history.pack)
    await _audit(tavern, persona)
    return dreamt


async def _with_one_more_try(persona: Persona, dream: Callable[[Persona], Awaitable[Dreamt]]) -> Dreamt:
    """Dream, and try once more if memory changed meanwhile.

    That is likely when a missed night is made up, because the personas have just started work.
    """
    try:
        return await dream(persona)
    except Refusal as refusal:
        if refusal.code != "changed":
            raise
    return await dream(persona)


async def _is_idle(tx: Tx, dreamt: Dreamt) -> bool:
    last = await dreams.latest(tx, dreamt.persona.id)
    active = max(dreamt.persona.seen_at or dreamt.persona.created_at, last.at if last else "")
    return dreamt.status == "skipped" and active < clock.stamp(tx.now - IDLE_AFTER)


async def _compose(tx: Tx, night: str, results: list[Dreamt], viewer: Viewer) -> Report:
    """Compose the night's report. It includes any earlier dream that went unreported because of a crash."""
    whole, idle = Report(night), 0
    results = sorted(results, key=lambda each: each.status != "held")
    for dreamt in results:
        untold = [each for each in await dreams.unreported(tx, dreamt.persona.id) if each.status in ("dreamed", "held")]
        whole.cards += [report.card(Dreamt.of(dreamt.persona, each), viewer) for each in untold]
        if await _is_idle(tx, dreamt):
            idle += 1
            continue
        # A recorded dream that has been reported already means that this run is a retry.
        if dreamt.status == "preview" or (dreamt.dream_id and not untold):
            whole.cards.append(report.card(dreamt, viewer))
        elif dreamt.status != "failed" and not untold:
            whole.lines.append(await report.skip_line(tx, dreamt, night, viewer))
        whole.lines += await _outgrown(tx, dreamt)
        await report.add_sizes(tx, whole, dreamt)
    whole.lines[:0] = _failure_lines(results, viewer) + await growth.lines(tx, viewer)
    if idle and (whole.cards or whole.lines):
        whole.lines.append(_("Personas idle for two weeks: {count}.", count=idle))
    if whole.cards or whole.lines:
        whole.lines += await budget.report_lines(tx)
    return whole


def _failure_lines(results: list[Dreamt], viewer: Viewer) -> list[str]:
    """Return one line for each cause of failure.

    A mind may fail for several personas and then rest. Personas that found it resting join the same line.
    """
    names: dict[str, list[str]] = {}
    for dreamt in (each for each in results if each.status == "failed"):
        why = report.why_failed(dreamt, viewer)
        if dreamt.facts["code"] == "mind_resting" and why not in names:
            why = next((known for known in names if known.partition(": ")[2] == why.partition(": ")[2]), why)
        names.setdefault(why, []).append(dreamt.persona.name)
    return [report.failure_line(failed, why) for why, failed in names.items()]


async def _publish_news(tx: Tx, whole: Report, results: list[Dreamt], *, is_again: bool) -> int | None:
    """Publish the night's report if it has news, mark its dreams as reported, and return its number in the chat.

    A retry, or a second run on one date, posts only if it has a dream, a failure or a lesson to tell of.
    """
    if is_again:
        untold = {dream.id for each in results for dream in await dreams.unreported(tx, each.persona.id)}
        has_news = any(card.dream_id in untold for card in whole.cards)
        has_news |= any(each.status == "failed" for each in results) or bool(await growth.lines(tx, Viewer.PUBLIC))
    else:
        has_news = bool(whole.cards or whole.lines)
    for dreamt in results:
        await _mark_told(tx, dreamt.persona)
    if not has_news:
        return None
    await growth.mark_reported(tx)
    await minds.mark_reported(tx)
    return await report.publish(tx, whole)


async def _audit(tavern: Tavern, persona: Persona) -> None:
    """Bring the persona's audit up to date, since the report measures its core memory by that."""
    with suppress(*EXPECTED):  # `doctor` says what is wrong with the folder.
        await audit.refresh(tavern, persona)


async def _outgrown(tx: Tx, dreamt: Dreamt) -> list[str]:
    return [f"⚠️ {text}"] if (text := await brief.outgrown(tx, dreamt.persona)) else []


async def _mark_told(tx: Tx, persona: Persona) -> None:
    for dream in await dreams.unreported(tx, persona.id):
        await dreams.change(tx, dream, reported=True)


async def _closing_lines(tx: Tx, dreamt: Dreamt, viewer: Viewer) -> list[str]:
    own = dreamt.persona.id
    return await growth.lines(tx, viewer, own) + await _outgrown(tx, dreamt) + await budget.report_lines(tx, own)


async def tell_one(tavern: Tavern, dreamt: Dreamt, night: str) -> Report:
    """Return the report of one persona's dream by hand, and publish it.

    A skip or a preview is told only to the caller.
    """
    await _audit(tavern, dreamt.persona)
    async with tavern.write() as tx:
        own = await _closing_lines(tx, dreamt, Viewer.OWN)
        if dreamt.status == "skipped":
            return Report(night, lines=[await report.skip_line(tx, dreamt, night, Viewer.OWN), *own])
        if dreamt.dream_id in [dream.id for dream in await dreams.unreported(tx, dreamt.persona.id)]:
            async with report.in_public(tx) as viewer:
                public = Report(night, [report.card(dreamt, viewer)], await _closing_lines(tx, dreamt, viewer))
            await report.add_sizes(tx, public, dreamt)
            await report.publish(tx, public)
            await _mark_told(tx, dreamt.persona)
            await growth.mark_reported(tx, dreamt.persona.id)
            await minds.mark_reported(tx, dreamt.persona.id)
        return Report(night, [report.card(dreamt, Viewer.OWN)], own)
