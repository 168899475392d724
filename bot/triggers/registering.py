"""Registering and removing auto-messages."""

from bot.core import limits
from bot.core.errors import Refusal
from bot.core.i18n import N_, _, listed, sentences
from bot.core.limits import Limit
from bot.core.tavern import Tx
from bot.core.text import CONTROL, did_you_mean, fold, nearest, one_line
from bot.triggers.matching import SHORTEST_FUZZY_KEY, Matcher
from storage import triggers
from storage.people import Actor
from storage.triggers import Key, Trigger

MOST_ALIASES = 50
KEY_LIMIT = Limit(N_("The key"), 100)
VALUE_LIMIT = Limit(N_("The value"), 4_000, 500)


async def find(tx: Tx, key: str) -> Trigger:
    if found := await triggers.by_key(tx, fold(key)):
        return found
    message = _("There is no trigger {key}.", key=one_line(key))
    suggestion = did_you_mean(nearest(key, (known.key for known in await triggers.keys(tx))))
    raise Refusal("unknown_trigger", sentences(message, suggestion, _("`tavernkeep trigger list` shows them all.")))


def check_may_change(actor: Actor, trigger: Trigger) -> None:
    if trigger.actor_id != actor.id and not actor.is_owner:
        message = _(
            "{key} was registered by {name}. Only they or the owner can change it.",
            key=trigger.key,
            name=trigger.registered_by,
        )
        raise Refusal("not_yours", message)


def spellings(keys: list[str]) -> dict[str, str]:
    """Return the key and its aliases by folded form, checked."""
    if len(keys) > MOST_ALIASES + 1:
        raise Refusal("too_long", _("A trigger may have {count} aliases.", count=MOST_ALIASES))
    found: dict[str, str] = {}
    for key in keys:
        limits.check_hard(KEY_LIMIT, key)
        if CONTROL.search(key) or "\n" in key.strip() or not fold(key):
            raise Refusal("bad_key", _("A key is one line of visible text."))
        found.setdefault(fold(key), key.strip())
    return found


async def register(
    tx: Tx, actor: Actor, keys: list[str], value: str, *, mode: str, scope: str, replace: bool
) -> Trigger:
    wanted = spellings(keys)
    limits.check(tx, VALUE_LIMIT, value)
    old = await triggers.by_key(tx, fold(keys[0])) if replace else None
    if old:
        check_may_change(actor, old)
    for folded, key in wanted.items():
        if (taken := await triggers.by_key(tx, folded)) and taken != old:
            message = _(
                "The key {key} is taken by {name}'s trigger {trigger}. Use --replace on that, or choose another.",
                key=key,
                name=taken.registered_by,
                trigger=taken.key,
            )
            raise Refusal("key_taken", message)
    known = await triggers.keys(tx)
    _advise(tx, wanted, value, mode, [key for key in known if not old or key.trigger_id != old.id])
    columns = triggers.TriggerColumns(
        key=keys[0].strip(), value=value, mode=mode, scope=scope, actor_id=actor.id, registered_at=tx.stamp
    )
    if old:
        if dropped := [key.key for key in known if key.trigger_id == old.id and key.folded not in wanted]:
            tx.warn(
                _(
                    "These were keys of the trigger, and are no longer: {keys}. --alias keeps one.",
                    keys=listed(dropped),
                )
            )
        await triggers.replace(tx, old, wanted, **columns)
    else:
        await triggers.add(tx, wanted, **columns)
    return await find(tx, keys[0])


def _advise(tx: Tx, wanted: dict[str, str], value: str, mode: str, others: list[Key]) -> None:
    overlapping = [other.key for other in others if any(f in other.folded or other.folded in f for f in wanted)]
    if overlapping:
        tx.warn(_("It overlaps with: {keys}. The longer key wins.", keys=listed(overlapping[:10])))
    folded_value = fold(value)
    if inside := Matcher([other for other in others if other.folded in folded_value]).scan(value):
        keys = listed(key.key for key in inside[:10])
        tx.warn(_("The value holds other keys: {keys}. They do not fire from inside it.", keys=keys))
    if mode == "fuzzy" and any(len(folded) < SHORTEST_FUZZY_KEY for folded in wanted):
        tx.warn(_("A typo is forgiven only in a key of {count} characters or more.", count=SHORTEST_FUZZY_KEY))
