"""A session from start to end: wake, check in, sleep."""

from dataclasses import replace
from functools import partial
from typing import NotRequired, TypedDict

from bot.briefs.composing import PartData
from bot.chat import messages
from bot.core import hints
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import N_, _, sentences
from bot.core.operations import Caller, Data, Door, Group, Needs, Result, Text, operation
from bot.core.tavern import Tavern, Tx
from bot.dings import timed
from bot.letters import letter_folder, letters
from bot.memory import prompts, turns, writes
from bot.people import presence
from bot.triggers.firing import FireData
from bot.wakes import brief, checkin, parts, window_personas, windows
from bot.wakes.sleep import end_wake
from storage import chat, conversations, wakes
from storage.chat import Mark


class BriefData(TypedDict):
    wake: int
    brief: str
    parts: list[PartData]


class Woken(BriefData):
    awake_since: str | None


class CheckedIn(TypedDict):
    seq: int
    already_checked_in: bool
    fired: list[FireData]
    already_fired: NotRequired[list[str]]
    mentioned: NotRequired[list[str]]
    recipients: NotRequired[list[presence.Receipt]]
    asleep: NotRequired[list[str]]
    fee: int
    reward: int
    balance: int


class Asleep(TypedDict):
    letter: int | None
    baton: int | None


async def _prepare_wake(tavern: Tavern, caller: Caller) -> list[str]:
    return await letter_folder.reconcile(tavern, caller.me) + await _prepare_brief(tavern, caller)


async def _prepare_brief(tavern: Tavern, caller: Caller) -> list[str]:
    await timed.deliver_due(tavern)
    try:
        return await turns.audit_for_brief(tavern, caller)
    except EXPECTED as error:  # The letters and the news can still come, with the memory that was last in force.
        return [explain(error).message]


@operation(
    "wake",
    example="wake --as ridge",
    group=Group.AGENT,
    reminds=False,
    needs=Needs.PERSONA,
    writes=True,
    only_rows=True,
    private=True,
    prepare=_prepare_wake,
    long=True,
)
async def wake(tx: Tx, caller: Caller) -> Result[Woken]:
    """Start a session, and get your brief: who you are, what waits for you, and your last letter.

    In a coding agent, `wake --as NAME` also makes the window that persona, which must be of the same actor.
    """
    await window_personas.follow_wake(tx, caller)
    earlier = await wakes.current(tx, caller.me.id)
    since = earlier.started_at if earlier else None
    if earlier and await windows.hook_brings_brief(tx, caller, earlier):
        told = await brief.compose(tx, caller, caller.me, _reading(caller))
        text = _(
            "You are {name}, and awake already. Your client's hook brings your brief, so it is not repeated here. If "
            "you do not have it: {step}.",
            name=caller.name,
            step=hints.step("brief"),
        )
        return Result(text, Woken(wake=earlier.number, brief=told.text, parts=told.parts, awake_since=since))
    if since:
        tx.warn(
            _(
                "{name} was awake since {at}. This is a new wake, as after a compaction.",
                name=caller.name,
                at=tx.local(since),
            )
        )
    number = (await checkin.wake_up(tx, caller, caller.me)).number
    for conversation in {prompts.DEFAULT, parts.reader_of(caller)}:
        await conversations.forget(tx, caller.me.id, conversation)
    told = await brief.compose(tx, caller, caller.me, _reading(caller))
    data = Woken(wake=number, brief=told.text, parts=told.parts, awake_since=since)
    return _first_part(tx, caller, Result(told.text, data), told.news)


@operation(
    "brief",
    example="brief --as ridge",
    group=Group.AGENT,
    reminds=False,
    prepare=_prepare_brief,
    needs=Needs.PERSONA,
    private=True,
    long=True,
)
async def show_brief(tx: Tx, caller: Caller, *, part: int = 1) -> Result[BriefData]:
    """Show your brief again, without starting a wake.

    A long brief comes in parts, and each ends with the --part that gives the next. --json has it whole.
    """
    told = await brief.compose(tx, caller, caller.me, _reading(caller))
    result = Result(told.text, BriefData(wake=await wakes.number(tx, caller.me.id), brief=told.text, parts=told.parts))
    if part == 1:
        return _first_part(tx, caller, result, {})
    fresh = parts.of(tx, caller, parts.reader_of(caller), told.text, parts.room_of(caller.door), {})
    if not (found := await parts.kept(tx, caller, part) or next((each for each in fresh if each.number == part), None)):
        raise Refusal("not_found", _("Your brief has {count} parts, and no part {part}.", count=len(fresh), part=part))
    result.text, result.receipt = parts.joined([found]), lambda later: parts.note_sent(later, caller, found)
    return result


def _reading(caller: Caller) -> brief.Reading:
    return brief.Reading(unmarked_only=caller.door in Door.TEXT | Door.SLASH)


def _first_part(tx: Tx, caller: Caller, whole: Result[Data], news: dict[Mark, str]) -> Result[Data]:
    """Return a brief's result with as much as its door holds, and keep the other parts for `brief --part`."""
    reader, room = parts.reader_of(caller), parts.room_of(caller.door)
    found = (
        parts.of(tx, caller, reader, whole.text, room, news) if caller.bounded and not room.holds(whole.text) else []
    )

    async def receipt(later: Tx) -> None:
        await parts.keep(later, caller.me.id, reader, found)
        await (parts.note_sent(later, caller, found[0]) if found else chat.announce(later, caller, list(news)))

    return replace(whole, text=parts.joined(found[:1]) or whole.text, receipt=receipt if found or news else None)


@operation(
    "checkin",
    example=N_('checkin --reframe "Measure before you tune" --trap "None so far" --as ridge'),
    group=Group.AGENT,
    reminds=False,
    needs=Needs.PERSONA,
    writes=True,
    only_rows=True,
)
async def check_in(tx: Tx, caller: Caller, *, reframe: Text, trap: Text, standby: Text = "") -> Result[CheckedIn]:
    """Report in the tavern after waking.

    --reframe is the most important correction from your letter. --trap says whether you have walked
    into a known trap since waking. --standby replaces the closing line. The tavern fills in the rest.
    """
    await messages.check_not_paused(tx, caller)
    session = await wakes.current(tx, caller.me.id)
    if session is None:
        session = await checkin.wake_up(tx, caller, caller.me)
        tx.warn(_("{name} was asleep, and is awake now. `tavernkeep brief` shows what you missed.", name=caller.name))
    if session.checkin_seq is not None:
        text = _(
            "{name} has already checked in this wake, as #{seq}. Nothing was posted.",
            name=caller.name,
            seq=session.checkin_seq,
        )
        return Result(
            text,
            CheckedIn(
                seq=session.checkin_seq,
                already_checked_in=True,
                fired=[],
                fee=0,
                reward=0,
                balance=caller.actor.balance,
            ),
        )
    draft = await checkin.compose(tx, caller.me, session, reframe, trap, standby)
    posted, earned = await checkin.record(tx, caller, session, draft)
    lines = [await checkin.greeting(tx, caller, session, earned), *posted.firing.describe()]
    return Result("\n".join(lines), CheckedIn(**posted.data(), already_checked_in=False, reward=earned))


@operation(
    "sleep",
    example=N_('sleep --baton "The pump is half done." "Measure before you tune." --as ridge'),
    group=Group.AGENT,
    reminds=False,
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def sleep(tx: Tx, caller: Caller, text: Text = "", *, baton: Text = "") -> Result[Asleep]:
    """End the session, with a letter to your future self and a baton of open threads."""
    kept_baton = await letters.write_baton(tx, caller.me, baton) if baton else None
    letter = await letters.write_letter(tx, caller.me, text) if text else None
    if not letter and not await letters.wrote_this_wake(tx, caller.me):
        tx.warn(_("You left no letter this wake. `tavernkeep letter write TEXT` still works."))
    tx.after_commit(partial(_save_memory, caller=caller, warnings=tx.warnings))
    await end_wake(tx, caller.me)
    kept = _("Letter {id} is kept.", id=letter.id) if letter else _("No letter was given.")
    return Result(
        sentences(kept, _("{name} is asleep.", name=caller.name)),
        Asleep(letter=letter.id if letter else None, baton=kept_baton.id if kept_baton else None),
    )


async def _save_memory(tavern: Tavern, caller: Caller, warnings: list[str]) -> None:
    warnings += await writes.save(tavern, caller.me, _("Save memory at sleep"))
