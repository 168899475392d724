"""What the owner and the persona can do with a dream afterwards."""

import asyncio
import json
from dataclasses import dataclass, field

from bot.core import limits
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import _
from bot.core.steps import NO_STEPS, Steps
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from bot.dream import cycle
from bot.dream.edits import index_upkeep
from bot.dream.edits.document import Documents, Step
from bot.dream.edits.draft import Change, Draft, Unfit
from bot.dream.gather import material
from bot.dream.output import journal
from bot.memory import entries, writes
from storage import dreams, people
from storage.dreams import Dream, DreamStatus
from storage.people import Persona


async def find(tx: Tx, persona: Persona, statuses: tuple[DreamStatus, ...], number: int | None) -> Dream:
    """Return the dream of that number, or the latest, if it is in one of these states."""
    for dream in await dreams.listed(tx, persona.id, statuses):
        if number in (None, dream.number):
            return dream
    if statuses == ("held",):
        message = _("{name} has no such dream waiting for approval. See `tavernkeep dream status`.", name=persona.name)
    elif statuses == ("dreamed",):
        message = _("{name} has no such dream in force. See `tavernkeep dream status`.", name=persona.name)
    else:
        message = _("{name} has no such dream. See `tavernkeep dream status`.", name=persona.name)
    raise Refusal("no_dream", message)


def _check_same_folder(dream: Dream, persona: Persona) -> None:
    if dream.facts.get("workspace", persona.workspace) != persona.workspace:
        message = _("Dream {number} was in another memory folder, which is no longer used.", number=dream.number)
        raise Refusal("changed", message)


def _replay(files: dict[str, str], dream: Dream, plan: str, last: Dream | None, allowance: int) -> Draft:
    draft = Draft(files, dream.day, material.marks_of(last))
    try:
        for change in json.loads(plan):
            draft.apply(Change(**change))
    except Unfit as unfit:
        raise Refusal(
            "changed", _("The proposal no longer fits the files: {why} Reject it, or dream again.", why=unfit)
        ) from None
    index_upkeep.add_missing(draft, allowance)
    draft.lift_other_marks()
    return draft


async def _decided_before(tx: Tx, steps: Steps) -> tuple[Dream, list[str]] | None:
    """Return the dream that an earlier try of this request decided on, and the entries that it could not undo."""
    dream_id, changed = await steps.taken(tx, "decide") or (0, [])
    dream = await dreams.get(tx, dream_id)
    return (dream, changed) if dream else None


async def approve(tavern: Tavern, persona: Persona, number: int | None, steps: Steps = NO_STEPS) -> Dream:
    async with cycle.alone(tavern, persona), writes.locked(tavern, persona) as folder:
        async with tavern.read() as tx:
            if earlier := await _decided_before(tx, steps):
                cycle.show_proposal(folder, None)
                return earlier[0]
            dream = await find(tx, persona, ("held",), number)
            _check_same_folder(dream, persona)
            details = await dreams.details(tx, dream)
            last = await dreams.latest(tx, persona.id, ("dreamed", "rolled_back"))
        allowance = material.allowance(await asyncio.to_thread(writes.examine_disk, folder))
        editable = await asyncio.to_thread(material.editable_files, folder, [])
        draft = await asyncio.to_thread(_replay, editable, dream, details.plan, last, allowance)
        files = await cycle.prepare_files(folder, draft, details.record)
        diff = await asyncio.to_thread(journal.diff, draft)
        async with tavern.write() as tx:
            write_id = await writes.queue_swap(tx, persona, _("Dream {number}, approved", number=dream.number), files)
            await dreams.change(
                tx,
                dream,
                status="dreamed",
                status_before="held",
                write_id=write_id,
                steps=cycle.steps_of(draft),
                diff=diff,
            )
            await steps.take(tx, "decide", [dream.id, []], write_id=write_id)
        await writes.finish_writes(tavern, persona, folder)
        cycle.show_proposal(folder, None)
    return dream


async def reject(tavern: Tavern, persona: Persona, number: int | None, steps: Steps = NO_STEPS) -> Dream:
    async with cycle.alone(tavern, persona), writes.locked(tavern, persona) as folder:
        async with tavern.write() as tx:
            earlier = await _decided_before(tx, steps)
            dream = earlier[0] if earlier else await find(tx, persona, ("held",), number)
            await dreams.change(tx, dream, status="rejected")
            await steps.take(tx, "decide", [dream.id, []])
        cycle.show_proposal(folder, None)
    return dream


async def roll_back(
    tavern: Tavern, persona: Persona, number: int | None, steps: Steps = NO_STEPS
) -> tuple[Dream, list[str]]:
    """Undo a dream as a new commit. Return the dream, and the entries left alone because they had changed since."""
    async with cycle.alone(tavern, persona), writes.locked(tavern, persona) as folder:
        async with tavern.read() as tx:
            if earlier := await _decided_before(tx, steps):
                return earlier
            dream = await find(tx, persona, ("dreamed",), number)
            if number is None and await dreams.latest(tx, persona.id, ("dreamed", "rolled_back")) != dream:
                message = _(
                    "The latest dream is rolled back already. To undo the one before: "
                    "`tavernkeep dream rollback {number}`.",
                    number=dream.number,
                )
                raise Refusal("no_dream", message)
            _check_same_folder(dream, persona)
            done = [Step(*step) for step in json.loads((await dreams.details(tx, dream)).steps)]
        await asyncio.to_thread(writes.commit_valid, folder, _("Save memory before a rollback"))
        texts = {path: entries.current_text(folder, path) for path in {step.path for step in done}}
        documents = Documents({path: text for path, text in texts.items() if text is not None})
        changed = list(dict.fromkeys(await asyncio.to_thread(documents.undo, done)))
        async with tavern.write() as tx:
            files = documents.changes()
            write_id = (
                await writes.queue_swap(tx, persona, _("Roll back dream {number}", number=dream.number), files)
                if files
                else None
            )
            await dreams.change(tx, dream, status="rolled_back", status_before="dreamed", write_id=write_id)
            await steps.take(tx, "decide", [dream.id, changed], write_id=write_id)
        await writes.finish_writes(tavern, persona, folder)
    return dream, changed


@dataclass
class UndoneNight:
    night: str
    undone: list[str] = field(default_factory=list)  # the personas whose dreams were undone
    changed: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


async def roll_back_night(tavern: Tavern, night: str | None, steps: Steps = NO_STEPS) -> UndoneNight:
    """Undo everybody's dreams of one night, the last by default. One failed rollback does not stop the others."""
    async with tavern.read() as tx:
        night = await steps.taken(tx, "night") or night or await dreams.last_night(tx) or tx.today
        found = [(await people.persona(tx, each.persona_id), each) for each in await dreams.in_force(tx, night)]
        if not found and not await steps.taken(tx, "night"):
            message = _(
                "No dream of the night {night} is in force. --date YYYY-MM-DD names another.", night=one_line(night)
            )
            raise Refusal("no_dream", message)
    async with tavern.write() as tx:
        await steps.take(tx, "night", night)
    done = UndoneNight(night)
    for persona, dream in found:
        try:
            done.changed += (await roll_back(tavern, persona, dream.number))[1]
            done.undone += [persona.name] * (persona.name not in done.undone)
        except EXPECTED as error:
            done.failures.append(f"{persona.name}: {explain(error).message}")
    return done


async def reflect(tx: Tx, persona: Persona, text: str) -> Dream:
    """Add the persona's own words to the record of its latest dream in force."""
    limits.check(tx, limits.NOTE, text)
    dream = await find(tx, persona, ("dreamed",), None)
    heading = f"## {_('In my own words')}"
    record = (await dreams.details(tx, dream)).record
    await dreams.change(tx, dream, reflected=True, record=writes.appended(record, text.strip(), heading, once=False))
    await writes.queue(
        tx,
        persona,
        "append",
        _("Reflect on dream {number}", number=dream.number),
        path=f"dreams/{dream.day}.md",
        text=text.strip(),
        heading=heading,
        once=False,
    )
    return dream
