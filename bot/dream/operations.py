"""Dreaming, and reviewing dreams."""

import json
from dataclasses import replace
from typing import NotRequired, TypedDict

from bot.chat import messages
from bot.core import limits, refusals
from bot.core.errors import UsageError
from bot.core.events import Notice
from bot.core.i18n import N_, _, listed, sentences
from bot.core.operations import Caller, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.runner import Ticket
from bot.core.tavern import Tavern, Tx
from bot.dream import cycle, night, offers, review
from bot.dream.outcome import Dreamt
from bot.dream.output import report
from bot.dream.plan import Plan
from bot.people import identity, names
from storage import dreams

STATES = {
    "dreamed": N_("in force"),
    "held": N_("waiting for the owner"),
    "rejected": N_("rejected"),
    "rolled_back": N_("rolled back"),
    "expired": N_("overtaken by a later dream"),
}
EXAMPLE = {
    "edits": [{"op": "add", "file": "memory/projects/NAME.md", "type": "project", "source": "ID", "quote": "…"}],
    "reflection": {"watch": ["…"]},
}


class DreamData(TypedDict):
    status: str
    report: str
    number: int | None
    diff: str
    left_out: list[str]


class NightTurn(TypedDict):
    persona: str
    status: str


class Night(TypedDict):
    report: str
    dreams: list[NightTurn]


class SourceData(TypedDict):
    id: str
    kind: str
    date: str
    text: str


class Task(TypedDict):
    text: str
    schema: dict[str, object]
    sources: list[SourceData]


class DreamNumber(TypedDict):
    number: int


class Decision(DreamNumber):
    status: str
    changed_since: NotRequired[list[str]]


class NightUndone(TypedDict):
    night: str
    personas: list[str]
    failed: list[str]
    changed_since: list[str]


class Record(DreamNumber):
    status: str
    text: str
    diff: str


class LastDream(TypedDict):
    persona: str
    number: int | None
    status: str | None
    at: str | None
    streak: int


class Status(TypedDict):
    dreams: list[LastDream]
    schedule: str


def _today(tavern: Tavern) -> str:
    return tavern.now().astimezone(tavern.settings.zone).date().isoformat()


async def _told(tavern: Tavern, dreamt: Dreamt) -> Result[DreamData]:
    text = (await night.tell_one(tavern, dreamt, _today(tavern))).text
    more = _("--force dreams anyway.") if dreamt.status == "skipped" else dreamt.diff
    result = Result(
        f"{text}\n\n{more}".strip(),
        DreamData(
            status=dreamt.status,
            report=text,
            number=dreamt.number or None,
            diff=dreamt.diff,
            left_out=dreamt.facts.get("left_out", []),
        ),
    )
    result.warnings += [
        *dreamt.facts.get("notes", []),
        *dreamt.facts.get("skipped", []),
        *dreamt.facts.get("left_out", []),
    ]
    return result


declare_family("dream", Group.STORED, N_("The nightly tidying of memory:"))


@operation(
    "dream run", example="dream run --dry-run --as ridge", role=Role.MEMBER, writes=True, private=True, slow=True
)
async def run(
    tavern: Tavern, caller: Caller, *, force: bool = False, dry_run: bool = False, history: bool = False
) -> Result[DreamData] | Result[Night]:
    """Dream now: as one persona, or without --as the whole tavern's night.

    A persona dreams once a day, and only after a new session. --force dreams anyway. --dry-run shows what
    that would change, and writes nothing. --history also reads imported letters and digests, and waits for the
    owner's approval.
    """
    today, steps = _today(tavern), caller.steps
    if caller.persona or not caller.actor.is_owner:
        async with tavern.read() as tx:
            persona = await names.require_persona(tx, caller)
        dreamt = await cycle.dream(
            tavern, persona, today, by_hand=True, force=force, dry_run=dry_run, history=history, steps=steps
        )
        return await _told(tavern, dreamt)
    results, whole = await night.run(
        tavern, today, by_hand=True, force=force, dry_run=dry_run, history=history, steps=steps
    )
    text = whole.text if whole.cards or whole.lines else _("Nobody had anything to dream about.")
    result = Result(
        text, Night(report=text, dreams=[NightTurn(persona=each.persona.name, status=each.status) for each in results])
    )
    result.ok = all(each.status != "failed" for each in results)
    result.is_partial = not result.ok and any(each.dream_id for each in results)
    return result


@operation(
    "dream begin",
    example="dream begin --as ridge",
    needs=Needs.PERSONA,
    writes=True,
    private=True,
    slow=True,
    long=True,
)
async def begin(tavern: Tavern, caller: Caller) -> Result[Task]:
    """Dream by yourself: get the task, your memory, the new material and the schema of a plan."""
    found, told = await cycle.begin(tavern, caller.me)
    schema = Plan.model_json_schema()
    closing = _(
        "Within 15 minutes, run `tavernkeep dream submit PLAN --as {name}`, where PLAN is JSON like the first"
        " line and fits the schema on the second. --dry-run tries it out.",
        name=caller.name,
    )
    text = "\n\n".join(
        [
            told.text,
            closing,
            *(json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in (EXAMPLE, schema)),
        ]
    )
    sources = [
        SourceData(id=each.id, kind=each.kind, date=str(each.day), text=told.shown[each.id])
        for each in found.sources
        if told.shown.get(each.id)
    ]
    result = Result(text, Task(text=text, schema=schema, sources=sources))
    result.warnings += found.skipped
    return result


@operation(
    "dream submit",
    example="dream submit --file plan.json --as ridge",
    needs=Needs.PERSONA,
    writes=True,
    private=True,
    slow=True,
)
async def submit(tavern: Tavern, caller: Caller, plan: Text, *, dry_run: bool = False) -> Result[DreamData]:
    """Hand in the plan, as JSON, for the dream that you began."""
    limits.check_hard(limits.PROMPT, plan)
    return await _told(
        tavern, await cycle.submit(tavern, caller.me, cycle.parse_plan(plan), dry_run=dry_run, steps=caller.steps)
    )


@operation(
    "dream reflect",
    example=N_('dream reflect "I tuned before I measured." --as ridge'),
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def reflect(tx: Tx, caller: Caller, text: Text) -> Result[DreamNumber]:
    """Add your own words to your last dream's record."""
    dream = await review.reflect(tx, caller.me, text)
    return Result(_("Added to the record of dream {number}.", number=dream.number), DreamNumber(number=dream.number))


@operation("dream status", example="dream status --as ridge")
async def status(tx: Tx, caller: Caller) -> Result[Status]:
    """Show the last dream and the streak: yours, or for the owner everybody's."""
    own = await offers.own_personas(tx, caller)
    lines, data = [], []
    for persona in own:
        last = await dreams.latest(tx, persona.id, dreams.HAPPENED)
        streak = report.streak(list(await dreams.sizes(tx, persona.id, tx.today)))
        data.append(
            LastDream(
                persona=persona.name,
                number=last.number if last else None,
                status=last.status if last else None,
                at=last.at if last else None,
                streak=streak,
            )
        )
        if last:
            lines.append(
                sentences(
                    _(
                        "{name}: dream {number} of {night} is {state}.",
                        name=persona.name,
                        number=last.number,
                        night=last.night,
                        state=_(STATES[last.status]),
                    ),
                    report.describe_streak(streak),
                )
            )
        else:
            lines.append(_("{name} has not dreamed yet.", name=persona.name))
    lines.append(
        _(
            "Schedule: {cron} ({zone}).",
            cron=tx.settings.dream_cron,
            zone=tx.settings.zone,
        )
    )
    return Result("\n".join(lines), Status(dreams=data, schedule=tx.settings.dream_cron))


@operation("dream show", example="dream show --diff --as ridge", needs=Needs.PERSONA, private=True, long=True)
async def show(tx: Tx, caller: Caller, number: int | None = None, *, diff: bool = False) -> Result[Record]:
    """Read a dream's record, the latest by default, or with --diff its changes."""
    dream = await review.find(tx, caller.me, dreams.HAPPENED, number)
    details = await dreams.details(tx, dream)
    text = (details.diff or _("Nothing new was worth keeping.")) if diff else details.record
    return Result(text, Record(number=dream.number, status=dream.status, text=details.record, diff=details.diff))


async def _announce(tavern: Tavern, caller: Caller, number: int, state: str) -> Result[Decision]:
    text = _("🌙 Dream {number} of {name} is {state}.", number=number, name=caller.name, state=_(STATES[state]))
    async with tavern.write() as tx:
        if await caller.steps.is_first(tx, "announce"):
            await messages.notice(tx, text)
            await tx.publish(Notice(text=text))
    return Result(text, Decision(number=number, status=state))


@operation(
    "dream approve",
    example="dream approve --as ridge",
    role=Role.OWNER,
    owners_say=True,
    needs=Needs.PERSONA,
    writes=True,
    private=True,
    slow=True,
)
async def approve(tavern: Tavern, caller: Caller, number: int | None = None) -> Result[Decision]:
    """Apply a dream that was held for its size. For the owner, with --as PERSONA."""
    dream = await review.approve(tavern, caller.me, number, caller.steps)
    return await _announce(tavern, caller, dream.number, "dreamed")


@operation(
    "dream reject",
    example="dream reject --as ridge",
    role=Role.OWNER,
    owners_say=True,
    needs=Needs.PERSONA,
    writes=True,
)
async def reject(tavern: Tavern, caller: Caller, number: int | None = None) -> Result[Decision]:
    """Turn a held dream down for good. For the owner, with --as PERSONA."""
    dream = await review.reject(tavern, caller.me, number, caller.steps)
    return await _announce(tavern, caller, dream.number, "rejected")


@operation(
    "dream rollback", example="dream rollback 3 --as ridge", needs=Needs.NOBODY, writes=True, private=True, slow=True
)
async def rollback(
    tavern: Tavern, caller: Caller, number: int | None = None, *, night: bool = False, date: str | None = None
) -> Result[Decision] | Result[NightUndone]:
    """Undo a dream, the latest by default, keeping all that was written since.

    With --night the owner undoes everybody's dreams of the last night, or of --date.
    """
    if night or date:
        if number is not None:
            raise UsageError(_("--night goes with --date, and not with a dream's number."))
        return await _roll_back_night(tavern, caller, date)
    caller = await _as_persona(tavern, caller)
    dream, changed = await review.roll_back(tavern, caller.me, number, caller.steps)
    result = await _announce(tavern, caller, dream.number, "rolled_back")
    result.text += "\n" + _(
        "What it had changed: `tavernkeep dream show {number} --diff --as {name}`. No dream brings that back,"
        " unless the owner says it again.",
        number=dream.number,
        name=caller.name,
    )
    result.data["changed_since"] = changed
    result.warnings += _left_as_they_are(changed)
    return result


def _left_as_they_are(changed: list[str]) -> list[str]:
    return [
        _("Changed or removed since, so the rollback passed over it: {entry}", entry=entry) for entry in changed[:50]
    ]


async def _as_persona(tavern: Tavern, caller: Caller) -> Caller:
    """Identify the caller again, as if the operation had been declared with `Needs.PERSONA`."""
    account_id = caller.account.id if caller.account else None
    ticket = Ticket(caller.door, caller.name if caller.named else None, account_id=account_id, agent=caller.agent)
    async with tavern.read() as tx:
        return replace(await identity.identify(tx, ticket, Needs.PERSONA), steps=caller.steps)


async def _roll_back_night(tavern: Tavern, caller: Caller, date: str | None) -> Result[NightUndone]:
    if not caller.has_owners_rights:
        raise refusals.owner_only("dream rollback --night", caller.agent)
    done = await review.roll_back_night(tavern, date, caller.steps)
    text = _("🌙 The night of {night} is rolled back for: {names}", night=done.night, names=listed(done.undone) or "-")
    async with tavern.write() as tx:
        if done.undone and await caller.steps.is_first(tx, "announce"):
            await messages.notice(tx, text)
            await tx.publish(Notice(text=text))
    data = NightUndone(night=done.night, personas=done.undone, failed=done.failures, changed_since=done.changed)
    warnings = done.failures + _left_as_they_are(done.changed)
    return Result(text, data, warnings, ok=not done.failures, is_partial=bool(done.failures and done.undone))
