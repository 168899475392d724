"""A persona's harness conversations, called windows. The persona sleeps once its last window ends or goes idle."""

import json
from datetime import timedelta

from bot import news
from bot.core import clock, limits
from bot.core.operations import Caller, Door
from bot.core.tavern import Tx
from bot.people import presence
from bot.wakes import blocked
from bot.wakes.sleep import end_wake
from storage import blocks, brief_parts, chat, conversations, people, wakes
from storage.chat import Mark
from storage.conversations import Window
from storage.people import Persona, Speaker
from storage.wakes import Wake

JUST_BRIEFED = timedelta(minutes=10)
ABANDON_CALLS = ("gemini", "codex")


async def close(tx: Tx, window: Window) -> None:
    """End a window, and put its persona to sleep if no other is active."""
    await conversations.change(tx, window, ended_at=tx.stamp)
    await blocks.remove(tx, window.id)
    await conversations.change(
        tx, window, owes_brief=bool(window.owes_brief or await brief_parts.due(tx, window.persona_id, window.name))
    )
    await brief_parts.replace(tx, window.persona_id, window.name, [])
    if not await active(tx, window.persona_id):
        await end_wake(tx, await people.persona(tx, window.persona_id))


async def active(tx: Tx, persona_id: int) -> list[Window]:
    return [each for each in await conversations.open_windows(tx, persona_id) if not limits.is_idle(tx, each.seen_at)]


async def close_idle(tx: Tx) -> None:
    """Close the windows that have gone idle along with their personas. A harness that is killed reports no end."""
    waiting = {each.window.id for each in await blocked.listed(tx) if each.window.process}
    for window in await conversations.open_windows(tx):
        persona = await people.persona(tx, window.persona_id)
        is_idle = all(limits.is_idle(tx, each.seen_at) for each in (window, persona))
        if is_idle and not presence.has_waiter(tx, window) and window.id not in waiting:
            await close(tx, window)


async def hook_brings_brief(tx: Tx, caller: Caller, wake: Wake) -> bool:
    """Return whether the caller has the brief of this wake from a hook, or gets it with its next event.

    A call that is not known as a window's counts if a hook has just begun the wake, and nobody has checked in yet.
    """
    agent, found = caller.agent, await conversations.open_windows(tx, caller.me.id)
    if agent and agent.window:
        return agent.persona == caller.name and any(each.name == agent.window for each in found)
    since = max(wake.started_at, clock.stamp(tx.now - JUST_BRIEFED))
    is_just_briefed = any(since <= (each.briefed_at or "") <= tx.stamp for each in found)
    return caller.door in Door.CLI | Door.MCP and wake.checkin_seq is None and is_just_briefed


async def is_first_nudge(tx: Tx, window: Window, about: str) -> bool:
    """Return whether this window has not been nudged about this yet, and record that it now has."""
    given = json.loads(window.nudges)
    if about not in given:
        await conversations.change(tx, window, nudges=json.dumps([*given[-20:], about]))
    return about not in given


async def main(tx: Tx, persona_id: int) -> Window | None:
    """Return the persona's main window.

    Among attended windows with more than one prompt, it is the one prompted last. Otherwise it is the oldest window,
    with attended windows first.
    """
    found = sorted(await active(tx, persona_id), key=lambda each: (not each.attended, each.opened_at))
    in_use = [each for each in found if each.attended and each.prompts > 1]
    return max(in_use, key=lambda each: each.prompted_at or "", default=found[0] if found else None)


async def announce(tx: Tx, reader: Speaker, window: Window, marks: list[Mark]) -> None:
    """Record that a window was told this news.

    News counts as told to the persona only when the main window gets it. For another window, it is recorded against
    that window alone.
    """
    if (found := await main(tx, window.persona_id)) and found.id != window.id:
        await conversations.add_news(tx, window.id, marks, "told")
    else:
        await chat.announce(tx, reader, marks)


async def announce_brief(tx: Tx, reader: Speaker, window: Window, marks: list[Mark]) -> None:
    """Record the news of a brief. The window also keeps what was new, which `undo_start` may have to give back."""
    told = {kind: await chat.announced(tx, reader, kind) for kind in {mark.kind for mark in marks}}
    await conversations.add_news(tx, window.id, [mark for mark in marks if mark.ref not in told[mark.kind]], "told")
    await announce(tx, reader, window, marks)


async def undo_start(tx: Tx, window: Window) -> None:
    """Take back the start of a window that has done nothing as its persona: its wake, and the news that it was shown.

    A window opens as its project's default before the person can greet another. That must not disturb the default.
    """
    wake = await wakes.current(tx, window.persona_id)
    if window.prompts or not wake or wake.checkin_seq is not None:
        return
    await conversations.give_back_news(tx, window)
    if window.opened_at <= wake.started_at <= (window.briefed_at or ""):
        await wakes.cancel(tx, wake)


async def await_confirmation(tx: Tx, persona: Persona, marks: list[Mark]) -> None:
    """Note news that `wait` has returned to a client that may have stopped listening without a word.

    The client's hook reports each tool result that reaches the model, which confirms the news. If a prompt, a stop or
    another `wait` comes first, the news counts as untold again.
    """
    if (window := await main(tx, persona.id)) and window.client in ABANDON_CALLS:
        await conversations.add_news(tx, window.id, marks, "unconfirmed")


async def nudges_due(tx: Tx, window: Window) -> list[Mark]:
    """Return the news for which the window is to be woken now. News older than the window is in its brief."""
    persona = await people.persona(tx, window.persona_id)
    if not window.idle or window.ended_at or not await presence.may_be_woken(tx, persona):
        return []
    found = await news.unannounced(tx, await people.speaker(tx, persona.actor_id, persona.id), guests=False)
    marks = {item.mark for item in found if (item.at or window.opened_at) >= window.opened_at and not item.is_passive}
    marks -= await conversations.told_news(tx, window.id)
    return [mark for mark in marks if not await conversations.was_nudged(tx, persona.id, mark)]


async def claim_nudge(tx: Tx, persona_id: int, name: str) -> bool:
    """Record a nudge for the window if one is due, and return whether it was.

    The nudge is recorded before it is sent, so a fault cannot cause a loop of nudges.
    """
    window = await conversations.window(tx, persona_id, name)
    marks = await nudges_due(tx, window) if window else []
    await conversations.add_nudge(tx, persona_id, marks, tx.stamp)
    return bool(marks)
