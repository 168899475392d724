"""Whether news reaches a persona now: because it waits, or because its idle agent can be woken."""

from datetime import timedelta
from pathlib import Path
from typing import Literal, TypedDict

from bot.core import clock
from bot.core.i18n import _
from bot.core.settings import Settings
from bot.core.tavern import Tx
from storage import conversations
from storage.conversations import Window
from storage.files import locks
from storage.people import Actor, Persona, Speaker

Status = Literal["woken", "listening", "next_wake"]
LISTENING_LEASE = timedelta(seconds=120)  # A waiter that is killed stops counting as a listener after this.


class Receipt(TypedDict):
    """What a sender learns of one recipient."""

    name: str
    status: Status


def waiter_lock(settings: Settings, window: Window) -> Path:
    """Return the lock that a window's one waiter holds. The system frees it if the waiter is killed."""
    return settings.home / "locks" / "waiters" / f"{window.id}.lock"


def has_waiter(tx: Tx, window: Window) -> bool:
    path = waiter_lock(tx.settings, window)
    return path.exists() and locks.is_held(path)


async def may_be_woken(tx: Tx, persona: Persona) -> bool:
    """Return whether neither a pause nor the hour's limit forbids waking the persona."""
    now = tx.tavern.now()
    count = await conversations.count_nudges(tx, persona.id, clock.stamp(now - timedelta(hours=1)), clock.stamp(now))
    return count < tx.settings.wakes_per_hour and not (await tx.state()).paused


async def wakeable(tx: Tx, persona: Persona) -> list[Window]:
    """Return the persona's windows that have a waiter, if it may be woken."""
    found = [each for each in await conversations.open_windows(tx, persona.id) if has_waiter(tx, each)]
    return found if found and await may_be_woken(tx, persona) else []


async def status(tx: Tx, sender: Actor, persona: Persona, *, wakes: bool = True) -> Status:
    if wakes and is_listening(tx, persona):
        return "listening"
    if wakes and not sender.is_guest and (windows := await wakeable(tx, persona)):
        return "woken" if any(window.idle for window in windows) else "listening"
    return "next_wake"


async def receipts(tx: Tx, sender: Actor, recipient: Speaker) -> list[Receipt]:
    """Return the recipient's receipt if it is a persona. We cannot tell whether a person is listening."""
    persona = recipient.persona
    return [Receipt(name=persona.name, status=await status(tx, sender, persona))] if persona else []


def describe(receipt: Receipt) -> str:
    if receipt["status"] == "woken":
        return _("{name} is being woken.", name=receipt["name"])
    if receipt["status"] == "listening":
        return _("{name} is listening.", name=receipt["name"])
    return _("{name} will see it at its next wake or prompt.", name=receipt["name"])


def is_listening(tx: Tx, persona: Persona) -> bool:
    """Return whether one of the persona's `wait` calls holds a lease.

    A lease that ends too far in the future came from a wrong clock, and is ignored.
    """
    now = tx.tavern.now()
    return clock.stamp(now) < (persona.listening_until or "") <= clock.stamp(now + 2 * LISTENING_LEASE)
