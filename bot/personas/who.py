"""Who is here."""

from datetime import datetime, timedelta

from bot.chat import reading
from bot.core import clock
from bot.core.i18n import _, listed
from bot.core.operations import Caller, Group, Result, operation
from bot.core.tavern import Tx
from bot.core.text import to_columns
from bot.people import accounts
from bot.people.actors import Actors, actor_data, actor_line
from bot.personas.operations import PersonaData, Personas, persona_data
from bot.wakes import blocked
from storage import chat, people, today
from storage.people import Actor

A_SCREEN = 20  # lines
RECENT = timedelta(days=7)


class Everybody(Actors, Personas):
    """All actors and all personas."""

    orders: list[reading.MessageData]  # the messages that stand until a time


@operation("who", example="who", group=Group.OWNER)
async def who(tx: Tx, caller: Caller, *, all: bool = False) -> Result[Everybody]:
    """Show who is awake, checked in and listening, who can be woken, and whose window waits for you.

    In a large tavern that is those who were active in its last week. --all shows the rest, and JSON always has all.
    """
    actors = await people.actors(tx)
    found = [await persona_data(tx, persona) for persona in await people.personas(tx)]
    shown = {each.name for each in actors} | {each["name"] for each in found if all or not each["retired"]}
    if not all and len(shown) > A_SCREEN:
        shown = await _recently_active(tx, actors, found)
    waits = {each.name: await blocked.listed(tx, each.id) for each in await people.personas(tx)}
    lines = []
    for actor in actors:
        own = [
            f"  {_persona_line(tx, each)}"
            + "".join(f"\n    ⏸️ {one.describe(tx, caller)}" for one in waits[each["name"]])
            for each in found
            if each["actor"] == actor.name and each["name"] in shown
        ]
        lines += [actor_line(actor), *own] if own or actor.name in shown else []
    if rest := len(actors) + len(found) - len(lines):
        lines.append(_("And {count} more: {commands}", count=rest, commands="`who --all`"))
    orders = [reading.Shown(each, []) for each in await chat.standing(tx, tx.stamp)]
    lines += [f"⏳ {to_columns(' '.join(each.describe(tx).split()), 200)}" for each in orders]
    data = Everybody(actors=list(map(actor_data, actors)), personas=found, orders=[each.data() for each in orders])
    return Result("\n".join(lines), data)


def _persona_line(tx: Tx, data: PersonaData) -> str:
    state = _("asleep") if not data["awake"] else _("awake") if data["checked_in"] else _("awake, not checked in")
    seen = (
        _("listening")
        if data["listening"]
        else _("last seen: {seen}", seen=clock.ago(data["seen_at"], tx.now) if data["seen_at"] else _("never"))
    )
    state = _("retired") if data["retired"] else state
    seen = listed([seen, _("can be woken")]) if data["can_be_woken"] else seen
    return _("{name}: {state}, wake {wake}, {seen}", name=data["name"], state=state, wake=data["wake"], seen=seen)


async def _recently_active(tx: Tx, actors: list[Actor], personas: list[PersonaData]) -> set[str]:
    """Return the owner's name, and the names seen in the week up to the last activity, which may be long ago."""
    posted = await today.last_posts(tx)
    seen = {each.name: posted.get(each.id, "") for each in actors if not each.is_owner}
    seen |= {each["name"]: each["seen_at"] or "" for each in personas if not each["retired"]}
    last = min(max(seen.values(), default="") or tx.stamp, tx.stamp)
    since = clock.stamp(datetime.fromisoformat(last) - RECENT)
    reachable = {each["name"] for each in personas if each["listening"] or each["can_be_woken"] or each["blocked"]}
    return {(await accounts.owner(tx)).name, *reachable, *(name for name, at in seen.items() if at >= since)}
