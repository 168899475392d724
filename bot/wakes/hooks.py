"""What the tavern does at each moment of a client's conversation. `bot.doors.clients.hook` calls these."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import Any, TypedDict

from bot.briefs.budget import FIRST_CALL, Section, fit
from bot.core import hints
from bot.core.i18n import _
from bot.core.operations import Caller, NoData, Result
from bot.core.printed import command
from bot.core.tavern import Tavern, Tx
from bot.core.text import printable
from bot.dings import timed
from bot.lessons import bearing, holding
from bot.letters import letter_folder, letters
from bot.memory import prompts, turns, writes
from bot.triggers import firing
from bot.wakes import blocked, checkin, windows
from bot.wakes.hook_answers import NEWS_CHARACTERS, answer, news_for
from bot.wakes.moment import Kind, Moment
from storage import conversations, holds, wakes
from storage import letters as stored_letters
from storage.conversations import Window, WindowChanges
from storage.wakes import Wake

UNNAMED_SUBAGENT = "subagent"  # for a client whose events do not say which subagent they are of
LARGEST_UPDATE = 3000  # characters. A larger core memory is updated by its changed lines.
WORK_WORTH_A_LETTER = timedelta(hours=1)


class Started(TypedDict):
    has_brief: bool


async def _reminders(tx: Tx, caller: Caller, conversation: str) -> list[str]:
    found = await turns.audited(tx, caller.me)
    talk, _cached = await prompts.conversation(tx, found, conversation, None)
    return await prompts.take_reminders(tx, caller, caller.me, talk, found, LARGEST_UPDATE)


async def note(tx: Tx, caller: Caller, moment: Moment, client: str) -> bool:
    """Record what any event tells of its window, and return whether the window is owed a brief."""
    window = await conversations.touch_window(tx, caller.me.id, moment.window, tx.stamp)
    await conversations.change(tx, window, **_facts(moment, client))
    await blocked.note(tx, window, moment)
    is_new_summary = moment.summary_mark not in ("", window.summary_mark)  # It shows a compaction.
    if moment.kind in ("tool", "prompt", "stop", "end"):
        await holds.settle(tx, window.id)
    if is_new_summary or moment.compacted or moment.kind in ("forgot", "compacted", "subagent"):
        await holds.forget(tx, window.id, UNNAMED_SUBAGENT if moment.kind == "subagent" else "")
    if is_new_summary:
        await conversations.change(tx, window, summary_mark=moment.summary_mark, owes_brief=True)
        await _keep_summary(tx, caller, window, moment.summary, await wakes.number(tx, caller.me.id))
    return bool(window.owes_brief)


def _facts(moment: Moment, client: str) -> WindowChanges:
    facts = WindowChanges(client=client)
    if moment.attended is not None:
        facts["attended"] = moment.attended
    if moment.kind == "forgot":
        facts["owes_brief"] = True
    if moment.kind == "subagent" or moment.ends_subagent:
        facts["in_subagent"] = not moment.ends_subagent
    if moment.kind in ("start", "forgot"):  # A conversation can be resumed in another folder.
        facts["folder"] = moment.folder
    if moment.transcript_mark:
        facts["transcript_mark"] = moment.transcript_mark
    return facts


async def start(tx: Tx, caller: Caller, window: Window, moment: Moment) -> Result[Started]:
    """Wake, and give the brief. A resumed conversation still has it, and gets only what is new.

    The brief stays owed until the hook has printed it. So if a brief is lost on the way, the next event brings it.
    """
    others = [each for each in await windows.active(tx, caller.me.id) if each.name != window.name]
    if others:
        tx.warn(
            _(
                "{name} is also awake in another window, since {at}. You share its letters, inbox and memory.",
                name=caller.name,
                at=tx.local(others[0].opened_at),
            )
        )
    last, compacted = await wakes.latest(tx, caller.me.id), moment.compacted or bool(moment.summary_mark)
    await conversations.change(tx, window, idle=window.idle or not compacted, deferral="none")
    if moment.is_resumed and last and not window.owes_brief and await conversations.get(tx, caller.me.id, window.name):
        await wakes.reopen(tx, last)
        reminders, sections = await _reminders(tx, caller, window.name), await news_for(tx, caller, window)
        return _started(answer(tx, caller, window, reminders, sections), has_brief=False)
    await conversations.change(tx, window, compacted_wake=last.number if compacted and last else None)
    # A headless run beside an open window is an errand. A new wake would undo that window's check-in.
    if window.attended or not any(each.attended for each in others) or not last or last.ended_at:
        await checkin.wake_up(tx, caller, caller.me)
    await conversations.forget(tx, caller.me.id, window.name)
    return await _brief(tx, caller, window, summary=not compacted)


def _started(said: Result[NoData], *, has_brief: bool) -> Result[Started]:
    return Result(said.text, Started(has_brief=has_brief), receipt=said.receipt)


async def _brief(tx: Tx, caller: Caller, window: Window, *, summary: bool) -> Result[Started]:
    from bot.wakes import brief  # Most events are prompts, and are answered sooner without it.

    await conversations.change(tx, window, owes_brief=True)
    reminders = await _reminders(tx, caller, window.name)
    told = await brief.compose(tx, caller, caller.me, brief.Reading(guests=False, summary=summary))
    texts = [*map(printable, reminders), told.text, *(Section(warning).text for warning in tx.warnings)]
    shown = list(told.news)
    receipt = (lambda later: windows.announce_brief(later, caller, window, shown)) if shown else None
    return Result("\n\n".join(texts), Started(has_brief=True), receipt=receipt)


async def prompt(tx: Tx, caller: Caller, window: Window, moment: Moment) -> Result[NoData]:
    """Fire the keys in what the user typed, and add reminders, new dings and mentions."""
    await conversations.change(tx, window, idle=False, in_subagent=False)
    if moment.text:
        await conversations.change(tx, window, prompts=window.prompts + 1, prompted_at=tx.stamp)
    await conversations.take_back_news(tx, caller.me.id)
    if (last := await wakes.latest(tx, caller.me.id)) and last.ended_at:
        await wakes.reopen(tx, last)  # It went idle or said good night, and works on in the same context.
    reminders = await _reminders(tx, caller, window.name)
    fired = await turns.fire_on_prompt(tx, caller, moment.text)
    sections = [Section(firing.describe_fire(fire), command("trigger list --json"), FIRST_CALL) for fire in fired.fired]
    if fired.fired:
        sections.append(Section(fired.describe_fee()))
    sections += await _letter_request(tx, window) + await news_for(tx, caller, window)
    sections += await bearing.on_prompt(tx, caller, window, moment.text, "\n".join(reminders))
    return answer(tx, caller, window, reminders, sections)


async def tool(tx: Tx, caller: Caller, window: Window, moment: Moment) -> Result[NoData]:
    """Give what should not wait for the end of the turn: dings, the owner's mentions, and the request for a letter."""
    await conversations.change(tx, window, idle=False)
    if moment.text.endswith(("wait", "tavern")):
        await conversations.confirm_news(tx, window.id)
    sections = await _lessons(tx, window, moment)
    if not window.in_subagent:
        sections += await _letter_request(tx, window) + await news_for(tx, caller, window, only_urgent=True)
    return answer(tx, caller, window, [], sections)


async def action(tx: Tx, caller: Caller, window: Window, moment: Moment) -> Result[NoData]:
    """Give the lessons whose cues apply to a call. Any answer here holds the call, so there is nothing else in it."""
    return Result("\n\n".join(fit(await _lessons(tx, window, moment), NEWS_CHARACTERS)), NoData())


async def _lessons(tx: Tx, window: Window, moment: Moment) -> list[Section]:
    if not (call := moment.call):
        return []
    call = call._replace(subagent=UNNAMED_SUBAGENT) if window.in_subagent else call
    return await holding.lessons_for(tx, window, call, moment.folder)


async def stop(tx: Tx, caller: Caller, window: Window, moment: Moment) -> Result[NoData]:
    """Say why the agent should not stop yet, if there is a reason. Each reason holds the agent back only once."""
    await conversations.take_back_news(tx, caller.me.id)
    sections = await _letter_request(tx, window)
    if not moment.held and (wake := await wakes.current(tx, caller.me.id)):
        sections += await news_for(tx, caller, window, only_urgent=True, passive=False) + await _chores(
            tx, caller, window, wake
        )
    result = answer(tx, caller, window, [], sections)
    await conversations.change(tx, window, idle=not result.text, in_subagent=False)
    return result


async def _chores(tx: Tx, caller: Caller, window: Window, wake: Wake) -> list[Section]:
    chores = []
    can_check_in = wake.checkin_seq is None and not (await tx.state()).paused
    if can_check_in and await windows.is_first_nudge(tx, window, f"checkin {wake.number}"):
        chores.append(checkin.reminder(caller.me))
    worked_long = tx.now - datetime.fromisoformat(max(wake.started_at, window.opened_at)) >= WORK_WORTH_A_LETTER
    wrote = await letters.wrote_this_wake(tx, caller.me) or await letters.wrote_this_wake(tx, caller.me, "baton")
    if worked_long and not wrote and await windows.is_first_nudge(tx, window, f"letter {wake.number}"):
        step = hints.step("letter write TEXT")
        chores.append(_("You have worked for an hour and left nothing for your next self. Use {step}.", step=step))
    return [Section(chore) for chore in chores]


async def compacting(tx: Tx, caller: Caller, window: Window, moment: Moment) -> Result[NoData]:
    """Say why an automatic compaction should wait, if no letter has been written. It waits once.

    The request for a letter can only go with the next event, and the model answers it in the step after. So a deferral
    spans two calls of this hook. The second call defers only if the context is known to have space.
    """
    is_first = window.deferral == "none" and moment.has_space is not False
    is_second = window.deferral == "asked" and moment.has_space
    waits = (is_first or is_second) and not await letters.wrote_this_wake(tx, caller.me)
    await conversations.change(tx, window, deferral="put off" if waits and is_first else "over")
    return Result(_("{name} is asked to write a letter first.", name=caller.name) if waits else "", NoData())


async def _letter_request(tx: Tx, window: Window) -> list[Section]:
    if window.deferral != "put off":
        return []
    await conversations.change(tx, window, deferral="asked")
    text = _(
        "Your context is compacted after your next step. Make that step a letter to your future self: what you got "
        "wrong, what to watch for, what to do first. Use {step}.",
        step=hints.step("letter write TEXT"),
    )
    return [Section(text)]


async def compacted(tx: Tx, caller: Caller, window: Window, moment: Moment) -> Result[NoData]:
    """Keep the client's summary if no letter was written. Some clients report it only after the next wake began."""
    wake = (moment.compacted and window.compacted_wake) or await wakes.number(tx, caller.me.id)
    await conversations.change(tx, window, compacted_wake=None)
    await _keep_summary(tx, caller, window, moment.summary, wake)
    return Result("", NoData())


async def _keep_summary(tx: Tx, caller: Caller, window: Window, summary: str, wake: int) -> None:
    if summary.strip() and not await stored_letters.exists_in_wake(tx, caller.me.id, "letter", wake):
        from bot.core import secrets  # Its patterns are slow to compile.

        text = secrets.without_secrets(tx.settings.without_secrets(summary.strip()[: 2 * letters.BATON_LIMIT.hard]))
        await letters.keep_summary(tx, caller.me, wake, window.client, text)


async def end(tx: Tx, caller: Caller, window: Window, moment: Moment) -> Result[NoData]:
    """Close the window, and sleep if it was the last. `prepare` has already committed the valid memory."""
    await windows.close(tx, window)
    return Result("", NoData())


async def prepare(tavern: Tavern, caller: Caller, kind: Kind) -> list[str]:
    """Do the work with files and git that comes before a moment's transaction, and return warnings."""
    if kind in ("start", "prompt", "tool", "stop"):  # These show news, so deliver dings even if no bot runs.
        await timed.deliver_due(tavern)
    if kind == "start":
        return await letter_folder.reconcile(tavern, caller.me) + await turns.audit_for_brief(tavern, caller)
    if kind == "end":
        return await writes.save(tavern, caller.me, _("Save memory at the end of a session"))
    if kind == "prompt":
        warnings = await turns.audit_memory(tavern, caller)
        await bearing.prepare(tavern, caller.me)
        return warnings
    return []


ANSWERS: dict[Kind, Callable[[Tx, Caller, Window, Moment], Awaitable[Result[Any]]]] = {
    "start": start,
    "prompt": prompt,
    "action": action,
    "tool": tool,
    "stop": stop,
    "compacting": compacting,
    "compacted": compacted,
    "end": end,
}
