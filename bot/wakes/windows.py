"""A persona's harness conversations, called windows. It sleeps once the last one has ended or gone idle."""

import json

from bot import news
from bot.core import limits
from bot.core.tavern import Tx
from bot.people import presence
from bot.wakes.sleep import end_wake
from storage import chat, conversations, people
from storage.chat import Mark
from storage.conversations import Window
from storage.people import Persona, Speaker

ABANDON_CALLS = ("gemini", "codex")


async def close(tx: Tx, window: Window) -> None:
    """End a window, and put its persona to sleep if no other is active."""
    await conversations.change(tx, window, ended_at=tx.stamp)
    if not await active(tx, window.persona_id):
        await end_wake(tx, await people.persona(tx, window.persona_id))


async def active(tx: Tx, persona_id: int) -> list[Window]:
    return [each for each in await conversations.open_windows(tx, persona_id) if not limits.is_idle(tx, each.seen_at)]


async def close_idle(tx: Tx) -> None:
    """Close the windows that have gone idle along with their personas. A harness that is killed reports no end."""
    for window in await conversations.open_windows(tx):
        persona = await people.persona(tx, window.persona_id)
        if all(limits.is_idle(tx, each.seen_at) for each in (window, persona)) and not presence.has_waiter(tx, window):
            await close(tx, window)


async def is_first_nudge(tx: Tx, window: Window, about: str) -> bool:
    """Return whether this window has not been nudged about this yet, and record that it now has."""
    given = json.loads(window.nudges)
    if about not in given:
        await conversations.change(tx, window, nudges=json.dumps([*given[-20:], about]))
    return about not in given


async def main(tx: Tx, persona_id: int) -> Window | None:
    """Return the window in which the persona really is: where its user last went on talking, or else the oldest."""
    found = sorted(await active(tx, persona_id), key=lambda each: (not each.attended, each.opened_at))
    in_use = [each for each in found if each.attended and each.prompts > 1]
    return max(in_use, key=lambda each: each.prompted_at or "", default=found[0] if found else None)


async def announce(tx: Tx, reader: Speaker, window: Window, marks: list[Mark]) -> None:
    """Record that a window was told this. Only what the main one is told is the persona's for good."""
    if (found := await main(tx, window.persona_id)) and found.id != window.id:
        await conversations.add_news(tx, window.id, marks, "told")
    else:
        await chat.announce(tx, reader, marks)


async def await_confirmation(tx: Tx, persona: Persona, marks: list[Mark]) -> None:
    """Note news that `wait` has returned to a client that may have stopped listening without a word.

    Its hook reports each result that reaches the model. If something else comes first, the news is new again.
    """
    if (window := await main(tx, persona.id)) and window.client in ABANDON_CALLS:
        await conversations.add_news(tx, window.id, marks, "unconfirmed")


async def nudges_due(tx: Tx, window: Window) -> list[Mark]:
    """Return the news for which the window is to be woken now. What waited before it opened is in its brief."""
    persona = await people.persona(tx, window.persona_id)
    if not window.idle or window.ended_at or not await presence.may_be_woken(tx, persona):
        return []
    found = await news.unannounced(tx, await people.speaker(tx, persona.actor_id, persona.id), guests=False)
    marks = {item.mark for item in found if (item.at or window.opened_at) >= window.opened_at}
    marks -= await conversations.told_news(tx, window.id)
    return [mark for mark in marks if not await conversations.was_nudged(tx, persona.id, mark)]


async def claim_nudge(tx: Tx, persona_id: int, name: str) -> bool:
    """Record a nudge for the window if one is due, and return whether it was. It comes first, so no fault can loop."""
    window = await conversations.window(tx, persona_id, name)
    marks = await nudges_due(tx, window) if window else []
    await conversations.add_nudge(tx, persona_id, marks, tx.stamp)
    return bool(marks)
