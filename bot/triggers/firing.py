"""Firing auto-messages.

A key fires once, until it is armed again. A text is scanned in one pass, and its armed keys all fire or none do.
"""

import re
from dataclasses import dataclass, field
from typing import TypedDict

from bot import tokens
from bot.core import limits
from bot.core.errors import Refusal
from bot.core.events import PlacedEvent
from bot.core.i18n import N_, _, listed, sentences
from bot.core.tavern import Tx
from bot.core.text import quote
from bot.triggers.matching import Matcher
from storage import people, triggers
from storage import tokens as stored_tokens
from storage.people import Actor, Speaker
from storage.triggers import Fire, Trigger

PLACEHOLDER = re.compile(r"\{(date|time|actor|persona)\}")
NEAR_MISSES = {
    "spelling": N_("it is a `contains` key, which needs the exact spelling"),
    "longer_key": N_("it lies inside a longer key"),
    "inside_word": N_("it is only part of a word"),
    "code": N_("it is inside code or a URL"),
    "quote": N_("it is only quoted"),
    "typo": N_("it is one typo away, and the key is not fuzzy"),
}


class FireData(TypedDict):
    key: str
    value: str
    registered_by: str


class FiringData(TypedDict):
    fired: list[FireData]
    already_fired: list[str]
    fee: int
    balance: int


@dataclass
class Firing:
    """The keys that one text fires, those that have fired already, and the cost."""

    balance: int
    fired: list[Fire] = field(default_factory=list)
    already_fired: list[str] = field(default_factory=list)
    fee: int = 0
    unpaid: str | None = None  # why nothing fired, when the balance was short

    def data(self) -> FiringData:
        fired = [fire_data(fire) for fire in self.fired]
        return {"fired": fired, "already_fired": self.already_fired, "fee": self.fee, "balance": self.balance}

    def describe_fee(self) -> str:
        return _("Fee {fee}, balance {balance}.", fee=self.fee, balance=self.balance) if self.fee else _("No fee.")

    def describe(self) -> list[str]:
        lines = [describe_fire(fire) for fire in self.fired]
        if self.fired:
            lines.append(self.describe_fee())
        if self.already_fired:
            keys = listed(self.already_fired)
            lines.append(_("Already fired: {keys}. `tavernkeep trigger reset` arms them again.", keys=keys))
        return lines


def fire_data(fire: Fire) -> FireData:
    return {"key": fire.key, "value": fire.value, "registered_by": fire.registered_by}


def describe_fire(fire: Fire) -> str:
    heading = _("⚡ {key}, registered by {name}:", key=fire.key, name=fire.registered_by)
    return f"{heading}\n{quote(fire.value)}"


async def matcher(tx: Tx) -> Matcher:
    version = (await tx.state()).trigger_version
    cached: tuple[int, Matcher] | None = tx.tavern.cache.get("matcher")
    if cached is None or cached[0] != version:
        cached = tx.tavern.cache["matcher"] = version, Matcher(await triggers.keys(tx))
    return cached[1]


async def rearm_keys(tx: Tx, actor: Actor) -> None:
    await triggers.unspend(tx, actor.id)
    await people.change(tx, actor, told_broke=False)


async def note_activity(tx: Tx, speaker: Speaker, *, counted: bool) -> None:
    """Record a write by the speaker: count it, and arm its keys again if it had long been silent."""
    actor = speaker.actor
    recent = limits.count_write(tx, actor) if counted else actor.recent_writes
    if limits.is_idle(tx, actor.active_at):
        await rearm_keys(tx, actor)
    await people.change(tx, actor, active_at=tx.latest(actor.active_at), recent_writes=recent)
    if speaker.persona:
        await people.change(tx, speaker.persona, seen_at=tx.latest(speaker.persona.seen_at))


async def plan(
    tx: Tx, speaker: Speaker, text: str, *, leave_out: frozenset[int] = frozenset(), again: bool = False
) -> Firing:
    """Return what the text would fire, changing nothing. `again` ignores which keys are spent."""
    actor = speaker.actor
    firing = Firing(actor.balance)
    ids = [key.trigger_id for key in (await matcher(tx)).scan(text) if key.trigger_id not in leave_out]
    if not ids:
        return firing
    if (await tx.state()).paused:
        tx.warn(_("The tavern is paused, so no key fires."))
        return firing
    again = again or limits.is_idle(tx, actor.active_at)
    for trigger, spent in await triggers.with_spent(tx, ids, actor.id):
        if spent and not again:
            firing.already_fired.append(trigger.key)
        else:
            firing.fired.append(Fire(trigger.id, trigger.key, _fill(tx, speaker, trigger), trigger.registered_by))
    firing.fee = 0 if actor.free_use else tx.settings.fire_fee * len(firing.fired)
    try:
        tokens.require_funds(actor, firing.fee)
    except Refusal as refusal:
        keys = listed(fire.key for fire in firing.fired)
        firing.unpaid = sentences(_("{keys} did not fire.", keys=keys), refusal.message)
        firing.fired, firing.fee = [], 0
    return firing


async def settle(tx: Tx, actor: Actor, firing: Firing, cause: str) -> None:
    """Mark the planned keys as spent, and charge their fees."""
    if not firing.fired:
        return
    await triggers.spend(tx, actor.id, [fire.trigger_id for fire in firing.fired])
    for fire in firing.fired if firing.fee else ():
        await stored_tokens.add(tx, actor, tx.stamp, "fire", -tx.settings.fire_fee, f"{fire.key} in {cause}")
    firing.balance = actor.balance


def _fill(tx: Tx, speaker: Speaker, trigger: Trigger) -> str:
    def value(match: re.Match[str]) -> str:
        if match[1] in ("date", "time"):
            return tx.local_now.strftime("%Y-%m-%d" if match[1] == "date" else "%H:%M")
        return speaker.actor.name if match[1] == "actor" else speaker.name

    return PLACEHOLDER.sub(value, trigger.value)


@dataclass(kw_only=True)
class KeysFired(PlacedEvent):
    """The event of a message firing keys, with what they injected and cost."""

    kind = "injection"
    ref: int  # the message's seq
    name: str
    free: bool
    fired: list[FireData]
    already_fired: list[str]
    fee: int
    balance: int


@dataclass(kw_only=True)
class KeysHeld(PlacedEvent):
    """The event of a person's message holding keys that have fired already."""

    kind = "held"
    ref: int  # the message's seq
