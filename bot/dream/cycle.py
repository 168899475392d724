"""One persona's dream, from the gate to the commit."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from pydantic import ValidationError

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.steps import NO_STEPS, Steps
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from bot.dream import lesson_review, offers, outcome, with_mind
from bot.dream.dreamers import briefing
from bot.dream.edits.draft import Draft
from bot.dream.gather import material
from bot.dream.gather.material import Material
from bot.dream.outcome import Dreamt, Outcome, only_previews
from bot.dream.output import figures, journal
from bot.dream.plan import Plan
from bot.memory import layout, writes
from bot.minds import choice
from storage import dreams, wakes
from storage.errors import Busy
from storage.files import locks
from storage.files.memory_folder import MemoryFolder
from storage.people import Persona

TIME_LIMIT = timedelta(minutes=15)


@asynccontextmanager
async def alone(tavern: Tavern, persona: Persona) -> AsyncIterator[None]:
    """Hold the persona's dream lock, within the time limit. A persona has one dream at a time, across processes."""
    async with AsyncExitStack() as stack:
        try:
            await stack.enter_async_context(
                locks.holding(tavern.settings.home / "locks" / f"dream-{persona.id}.lock", 0)
            )
        except Busy:
            raise Refusal(
                "dreaming", _("{name} is dreaming already. Try again in a few minutes.", name=persona.name)
            ) from None
        try:
            async with asyncio.timeout(TIME_LIMIT.total_seconds()):
                yield
        except TimeoutError:
            raise Refusal("timeout", _("The dream took more than 15 minutes, and was stopped.")) from None


async def dream(
    tavern: Tavern,
    persona: Persona,
    night: str,
    *,
    by_hand: bool,
    force: bool = False,
    dry_run: bool = False,
    history: bool = False,
    steps: Steps = NO_STEPS,
) -> Dreamt:
    is_gated = not (force or dry_run or history)
    async with alone(tavern, persona):
        if earlier := await _dreamt_before(tavern, persona, steps):
            return earlier
        async with tavern.read() as tx:
            reason = await too_soon(tx, persona, night, by_hand=by_hand) if is_gated else None
            mind = await choice.of(tx, persona, for_dream=True)
        if reason:
            return Dreamt(persona, "skipped", facts={"reason": reason})
        found = await material.collect(tavern, persona, history=history)
        async with tavern.read() as tx:
            reason = await too_quiet(tx, found) if is_gated else None
        if reason:
            old = await asyncio.to_thread(figures.resurfaced, found, found.today.toordinal())
            return Dreamt(persona, "skipped", facts={"reason": reason, "resurfaced": old, "skipped": found.skipped})
        if mind and mind.can_judge:
            seconds, is_preview = TIME_LIMIT.total_seconds() - 60, dry_run or only_previews(persona)
            worked = await with_mind.dream(tavern, found, mind, seconds, is_preview=is_preview)
        else:
            worked = await asyncio.to_thread(outcome.work_out, found)
        return await conclude(tavern, worked, night, preview=dry_run, steps=steps)


async def _dreamt_before(tavern: Tavern, persona: Persona, steps: Steps) -> Dreamt | None:
    """Return the dream that an earlier try of this request recorded, once its files are written."""
    async with tavern.read() as tx:
        if not await steps.taken(tx, f"dream of {persona.id}"):
            return None
    await writes.flush(tavern, persona)  # If the dream's write is given up, its step is removed too.
    async with tavern.read() as tx:
        found = await dreams.get(tx, await steps.taken(tx, f"dream of {persona.id}") or 0)
    return Dreamt.of(persona, found) if found else None


async def conclude(tavern: Tavern, worked: Outcome, night: str, *, preview: bool, steps: Steps = NO_STEPS) -> Dreamt:
    """Apply a worked-out dream and record it, or hold it for the owner, or only preview it."""
    persona, draft = worked.material.persona, worked.draft
    async with tavern.read() as tx:
        number = await dreams.next_number(tx, persona.id)
        is_news = worked.dreamer == "builtin" and not await dreams.has_told_of_minds(tx)
        tells_of_minds = is_news and not await choice.of(tx, persona)
    worked.left_out += await lesson_review.try_cues(tavern, worked.material, worked.review)
    facts = await asyncio.to_thread(figures.facts, worked, number)
    facts["tells_of_minds"] = tells_of_minds
    diff = await asyncio.to_thread(journal.diff, draft)
    if preview or only_previews(persona):
        return Dreamt(persona, "preview", number, facts, diff=diff)
    record = await asyncio.to_thread(journal.record, worked, number, facts["watch"])
    plan = await asyncio.to_thread(_plan_of, draft)
    line_steps = "[]" if worked.is_held else await asyncio.to_thread(steps_of, draft)
    async with writes.locked(tavern, persona) as folder:
        if await asyncio.to_thread(material.editable_files, folder, []) != worked.material.files:
            raise Refusal(
                "changed",
                _("Memory changed while {name} was dreaming, so nothing was applied. Dream again.", name=persona.name),
            )
        files = None if worked.is_held else await prepare_files(folder, draft, record)
        async with tavern.write() as tx:
            await dreams.expire_held(tx, persona.id)
            await dreams.withdraw_offer(tx, persona.id)
            write_id = (
                await writes.queue_swap(tx, persona, _("Dream {number}", number=number), files) if files else None
            )
            row = await dreams.add(
                tx,
                worked.material.progress,
                worked.occasions,
                persona_id=persona.id,
                number=number,
                night=night,
                day=draft.today,
                at=tx.stamp,
                status="held" if worked.is_held else "dreamed",
                dreamer=worked.dreamer,
                lines=facts["lines_after"],
                write_id=write_id,
                summary=json.dumps(facts, ensure_ascii=False),
                record=record,
                plan=plan,
                steps=line_steps,
                diff=diff,
            )
            await lesson_review.record(tx, row, worked.review)
            await offers.add(tx, row, worked.offers)
            await steps.take(tx, f"dream of {persona.id}", row.id, write_id=write_id)
        await writes.finish_writes(tavern, persona, folder)
        await asyncio.to_thread(show_proposal, folder, draft.documents.text(layout.INDEX) if worked.is_held else None)
    return replace(Dreamt.of(persona, row), diff=diff if worked.is_held else "")


def show_proposal(folder: MemoryFolder, text: str | None) -> None:
    """Write or remove MEMORY.md.proposed.

    The file is only a copy and the dream is already recorded, so a failure here must not fail the dream.
    """
    with suppress(OSError):
        folder.write("MEMORY.md.proposed", text)


def _plan_of(draft: Draft) -> str:
    return json.dumps([asdict(change) for change in draft.changes], ensure_ascii=False)


def steps_of(draft: Draft) -> str:
    return json.dumps([list(vars(step).values()) for step in draft.documents.steps], ensure_ascii=False)


async def prepare_files(folder: MemoryFolder, draft: Draft, record: str) -> writes.Changes:
    """Commit the persona's own edits, and return the changes that the dream has to write.

    Committing first keeps the persona's edits out of the dream's commit.
    """
    return await asyncio.to_thread(_prepare_files, folder, draft, record)


def _prepare_files(folder: MemoryFolder, draft: Draft, record: str) -> writes.Changes:
    writes.commit_valid(folder, _("Save memory before dreaming"))
    changes = draft.documents.changes()
    before = writes.examine_disk(folder).problems
    after = writes.examine_disk(
        folder, {path: (text or "").encode() for path, (_old, text) in changes.items()}
    ).problems
    if new := [problem for path, problem in after.items() if path not in before]:
        raise Refusal("invalid_memory", new[0])
    if layout.INDEX in draft.documents.before:
        folder.write("MEMORY.md.pre-dream", draft.documents.before[layout.INDEX])
    path = f"dreams/{draft.today}.md"
    earlier = folder.read(path)
    return changes | {path: (earlier, f"{earlier}\n{record}\n" if earlier else f"{record}\n")}


async def _gather_for_agent(tavern: Tavern, persona: Persona) -> Material:
    """Gather the material for an agent's own dream.

    If the built-in dreamer ran in the last 24 hours, its sources are included again. The agent may read them better.
    """
    async with tavern.read() as tx:
        since = clock.stamp(tx.now - timedelta(hours=24))
        recent = [each for each in await dreams.listed(tx, persona.id, ("dreamed",), 50) if since < each.at <= tx.stamp]
    return await material.collect(tavern, persona, again=next((d.id for d in recent if d.dreamer == "builtin"), 0))


async def begin(tavern: Tavern, persona: Persona) -> tuple[Material, briefing.Briefing]:
    """Start an agent's own dream: return its material and its first page, and record what was offered."""
    async with alone(tavern, persona):
        found = await _gather_for_agent(tavern, persona)
        first, *unread = await asyncio.to_thread(briefing.pages, found)
        offer = {
            "files": found.fingerprints(),
            "progress": briefing.progress(found, [first], unread),
            "shown": list(first.shown),
            "unread": len(unread),
        }
        async with tavern.write() as tx:
            await dreams.save_offer(tx, persona.id, tx.stamp, offer)
    found.skipped += [_more_to_read(len(unread))] if unread else []
    return found, briefing.with_task(found, first)


def _more_to_read(pages: int) -> str:
    return _(
        "More pages of material are waiting: {count}. After `tavernkeep dream submit PLAN`, `tavernkeep dream"
        " begin` gives the next.",
        count=pages,
    )


def parse_plan(text: str) -> Plan:
    try:
        return Plan.model_validate_json(text.strip().removeprefix("```json").strip("`"))
    except ValidationError as error:
        faults = [
            f"- {'.'.join(map(str, each['loc'])) or 'JSON'}: {one_line(each['msg'], 200)}"
            for each in error.errors()[:30]
        ]
        raise Refusal(
            "bad_plan", "\n".join([_("The plan does not fit the schema that `tavernkeep dream begin` gives:"), *faults])
        ) from None


async def submit(tavern: Tavern, persona: Persona, plan: Plan, *, dry_run: bool, steps: Steps = NO_STEPS) -> Dreamt:
    """Check an agent's plan for the dream that it began, and conclude that dream."""
    async with alone(tavern, persona):
        if earlier := await _dreamt_before(tavern, persona, steps):
            return earlier
        async with tavern.read() as tx:
            offer = await dreams.offer(tx, persona.id, clock.stamp(tx.now - TIME_LIMIT))
        if offer is None:
            raise Refusal(
                "no_dream", _("No dream is under way. Run `tavernkeep dream begin`, and submit within 15 minutes.")
            )
        found = await _gather_for_agent(tavern, persona)
        if found.fingerprints() != offer["files"]:
            raise Refusal(
                "changed",
                _("Memory changed while {name} was dreaming, so nothing was applied. Dream again.", name=persona.name),
            )
        found.progress = offer["progress"]  # Sources that arrived after `begin` are left for the next dream.
        worked = await asyncio.to_thread(outcome.work_out, found, "agent", plan, set(offer["shown"]))
        if plan.edits and not (worked.accepted or worked.review.repeats or worked.review.cues):
            raise Refusal(
                "bad_plan",
                "\n".join([_("No edit passed the guards. Mend them, and submit again:"), *worked.left_out[:100]]),
            )
        worked.notes += [_more_to_read(offer["unread"])] if offer.get("unread") else []
        return await conclude(tavern, worked, found.today.isoformat(), preview=dry_run, steps=steps)


async def too_soon(tx: Tx, persona: Persona, night: str, *, by_hand: bool) -> str | None:
    """Return why it is too soon for the persona to dream, or None.

    The schedule counts nights, not hours. With a 24-hour rule, one late start would make it skip the next night.
    """
    last = await dreams.latest(tx, persona.id, dreams.HAPPENED)
    if last and night <= last.night <= tx.today:
        return _("it has already dreamed tonight")
    if last and by_hand and timedelta(0) <= tx.now - datetime.fromisoformat(last.at) < timedelta(hours=24):
        return _("it dreamed less than 24 hours ago")
    return None


async def too_quiet(tx: Tx, material: Material) -> str | None:
    """Return why too little has happened for a dream, or None.

    Each wake counts towards `dream_min_sessions`. So does a transcript, and any other day with new posts, notes or
    letters.
    """
    last = await dreams.latest(tx, material.persona.id, dreams.SETTLED)
    if counted := (await dreams.progress(tx, material.persona.id)).get("wake"):
        starts = await wakes.starts_after(tx, material.persona.id, int(counted))
    else:  # No wake number is stored before a first dream, or by format 1. Count from the last dream's time.
        starts = await wakes.starts_since(tx, material.persona.id, last.at if last and last.at <= tx.stamp else "")
    logs = [source for source in material.sources if source.kind == "log"]
    days = {source.day.isoformat() for source in material.sources if source.kind in ("note", "post", "letter")}
    days -= {tx.local(start)[:10] for start in starts} | {source.day.isoformat() for source in logs}
    sessions = max(len(starts), len({source.id.rsplit(":", 2)[0] for source in logs})) + len(days)
    wanted = tx.settings.dream_min_sessions
    if sessions >= wanted:
        return None
    return (
        _("sessions since the last dream: {count} of {wanted}", count=sessions, wanted=wanted)
        if sessions
        else _("no new session")
    )
