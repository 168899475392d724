"""The six trigger commands."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from bot.core import limits
from bot.core.errors import Refusal
from bot.core.i18n import N_, _, listed
from bot.core.operations import Caller, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.tavern import Tx
from bot.core.text import one_line
from bot.triggers import firing, registering
from storage import triggers as stored
from storage.triggers import Trigger

Scope = Literal["session", "global"]


class KeyAndValue(TypedDict):
    key: str
    value: str


class TriggerData(KeyAndValue):
    scope: str
    registered_by: str
    registered_at: str
    match: str
    aliases: list[str]


class Triggers(TypedDict):
    triggers: list[TriggerData]


class Armed(TypedDict):
    reset: list[str]


class KeyStatus(TypedDict):
    already_fired: list[str]
    fee: int
    balance: int
    free_use: bool


class NearMiss(TypedDict):
    key: str
    reason: str


class Scan(firing.FiringData):
    near_misses: list[NearMiss]


def _data(trigger: Trigger, aliases: list[str]) -> TriggerData:
    return TriggerData(
        key=trigger.key,
        value=trigger.value,
        scope=trigger.scope,
        registered_by=trigger.registered_by,
        registered_at=trigger.registered_at,
        match=trigger.mode,
        aliases=aliases,
    )


declare_family("trigger", Group.STORED, N_("Words that bring up a stored text:"))


@operation(
    "trigger register",
    example=N_('trigger register deploy "Run the tests first."'),
    role=Role.MEMBER,
    writes=True,
    only_rows=True,
)
async def register(
    tx: Tx,
    caller: Caller,
    key: str,
    value: Text,
    *,
    alias: Sequence[str] = (),
    match: Literal["word", "contains", "fuzzy"] = "word",
    scope: Scope = "session",
    replace: bool = False,
) -> Result[TriggerData]:
    """Store an instruction that is injected whenever its key appears in a message.

    The value may hold {date}, {time}, {actor} and {persona}. --scope is only a label for `trigger list`.
    """
    trigger = await registering.register(
        tx, caller.actor, [key, *alias], value, mode=match, scope=scope, replace=replace
    )
    return Result(
        _("Registered {key}. It fires once for each actor, and again after a `wake`.", key=trigger.key),
        _data(trigger, list(alias)),
    )


@operation(
    "trigger unregister", example="trigger unregister deploy --confirm", role=Role.MEMBER, writes=True, only_rows=True
)
async def unregister(tx: Tx, caller: Caller, key: str, *, confirm: bool = False) -> Result[KeyAndValue]:
    """Remove a trigger and its aliases. Needs --confirm."""
    trigger = await registering.find(tx, key)
    registering.check_may_change(caller.actor, trigger)
    if not confirm:
        raise Refusal("confirm_needed", _("This removes {key} for everybody. Add --confirm to do it.", key=trigger.key))
    await stored.remove(tx, trigger)
    return Result(_("Removed {key}.", key=trigger.key), KeyAndValue(key=trigger.key, value=trigger.value))


@operation("trigger list", example="trigger list")
async def list_triggers(tx: Tx, caller: Caller, *, scope: Scope | None = None) -> Result[Triggers]:
    """List the triggers."""
    spellings: dict[int, list[str]] = {}
    for key in await stored.keys(tx):
        spellings.setdefault(key.trigger_id, []).append(key.key)
    found = [trigger for trigger in await stored.listed(tx) if scope in (None, trigger.scope)]
    lines = [
        f"{' / '.join(spellings[each.id])} ({each.mode}, {each.scope}, {each.registered_by}): "
        f"{one_line(each.value, 120)}"
        for each in found
    ]
    text = "\n".join(lines) or _("There is no trigger yet. Make one with `tavernkeep trigger register KEY VALUE`.")
    return Result(text, Triggers(triggers=[_data(each, spellings[each.id][1:]) for each in found]))


@operation("trigger reset", example="trigger reset deploy --as ridge", needs=Needs.NAME, writes=True, only_rows=True)
async def reset(tx: Tx, caller: Caller, keys: Sequence[str] = ()) -> Result[Armed]:
    """Let keys fire again for you: those named, or all."""
    named = [await registering.find(tx, key) for key in keys]
    for trigger in named:
        await stored.unspend(tx, caller.actor.id, trigger.id)
    if not named:
        named = await stored.spent(tx, caller.actor.id)
        await firing.rearm_keys(tx, caller.actor)
    armed = [trigger.key for trigger in named]
    return Result(
        _("Armed again: {keys}.", keys=listed(armed)) if armed else _("Every key is armed."),
        Armed(reset=armed),
    )


@operation("trigger status", example="trigger status --as ridge", needs=Needs.NAME)
async def status(tx: Tx, caller: Caller) -> Result[KeyStatus]:
    """Show which keys have fired for you and are not armed again, and what a key costs you."""
    actor = caller.actor
    spent = [] if limits.is_idle(tx, actor.active_at) else [each.key for each in await stored.spent(tx, actor.id)]
    fee = 0 if actor.free_use else tx.settings.fire_fee
    lines = [
        _("Fired, and not armed again: {keys}.", keys=listed(spent)) if spent else _("Every key is armed."),
        _("A key costs {name} {fee}. Balance {balance}.", name=actor.name, fee=fee, balance=actor.balance),
    ]
    return Result(
        "\n".join(lines), KeyStatus(already_fired=spent, fee=fee, balance=actor.balance, free_use=bool(actor.free_use))
    )


@operation(
    "trigger fire", example="trigger fire --dry-run deploy --as ridge", needs=Needs.NAME, writes=True, only_rows=True
)
async def fire(tx: Tx, caller: Caller, text: Text, *, dry_run: bool = False, skip_fee: bool = False) -> Result[Scan]:
    """Scan a text without posting it. --dry-run charges nothing, and explains near misses."""
    limits.check(tx, limits.MESSAGE, text)
    if skip_fee and not caller.actor.free_use:
        raise Refusal(
            "not_free", _("--skip-fee is only for free-use actors, and {name} is not one.", name=caller.actor.name)
        )
    if (await tx.state()).paused:
        raise Refusal("paused", _("The tavern is paused, so no key fires."))
    fired = await firing.plan(tx, caller, text)
    if fired.unpaid and not dry_run:
        raise Refusal("insufficient_tokens", fired.unpaid)
    misses = []
    if dry_run:
        tx.warnings += [fired.unpaid] if fired.unpaid else []
        misses = [
            NearMiss(key=key.key, reason=_(firing.NEAR_MISSES[why]))
            for key, why in (await firing.matcher(tx)).near_misses(text)
        ]
    else:
        await firing.settle(tx, caller.actor, fired, "trigger fire")
    lines = fired.describe() or [_("No key fires.")]
    lines += [_("{key} would not fire: {reason}.", **miss) for miss in misses]
    lines += [_("A dry run: nothing was charged or marked.")] if dry_run else []
    return Result("\n".join(lines), Scan(**fired.data(), near_misses=misses))
