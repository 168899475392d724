"""Personas: the names that an actor speaks under."""

from typing import TypedDict

from bot.core import refusals
from bot.core.errors import Refusal, UsageError
from bot.core.i18n import N_, _, listed, sentences
from bot.core.operations import Caller, Group, Result, Role, declare_family, operation
from bot.core.tavern import Tavern, Tx
from bot.memory import entries
from bot.minds import choice
from bot.people import accounts, names, presence
from bot.personas import renaming
from bot.wakes import blocked
from bot.wakes.sleep import end_wake
from storage import dings, people, todos, wakes
from storage.people import Persona


class PersonaData(TypedDict):
    name: str
    actor: str
    fork_of: str | None
    avatar: str | None
    private_dreams: bool
    wake: int
    awake: bool
    checked_in: bool
    listening: bool
    can_be_woken: bool
    blocked: blocked.BlockedData | None
    mind: str
    stand_in: bool
    seen_at: str | None
    retired: bool


class Renamed(TypedDict):
    name: str
    was: str


class Personas(TypedDict):
    personas: list[PersonaData]


def _require_own(caller: Caller, actor_id: int, name: str) -> None:
    if actor_id != caller.actor.id and not caller.actor.is_owner:
        raise refusals.not_your_name(name, caller.actor.name)


declare_family("persona", Group.SETUP, N_("The characters that agents play:"))


@operation("persona add", example="persona add ridge --actor claude", writes=True, sets_up=True)
async def persona_add(
    tx: Tx, caller: Caller, name: str, *, actor: str | None = None, fork_of: str | None = None, avatar: str = ""
) -> Result[PersonaData]:
    """Add a persona: a codename with its own letters, inbox and memory, under your actor by default.

    With --fork-of it starts with a copy of that persona's identity, and reads its newest digest.
    """
    parent = await names.find_persona(tx, fork_of) if fork_of else None
    if actor:
        await _check_order_of_steps(tx, name, actor)
        holder = await names.find_actor(tx, actor)
    else:
        holder = await people.actor(tx, parent.actor_id) if parent else caller.actor
    _require_own(caller, holder.id, holder.name)
    persona = await accounts.add_persona(tx, holder, name, parent, own_budget=caller.actor.is_owner)
    await accounts.set_avatar(tx, persona, avatar)
    await entries.seed(tx, persona)
    text = _("Added {name}, a persona of {actor}. Next: `tavernkeep wake --as {name}`.", name=name, actor=holder.name)
    if holder.is_owner and not actor and not parent and len(await people.actors(tx)) > 1:
        text += "\n" + _("If it is an agent's: `tavernkeep persona set {name} --actor ACTOR`.", name=name)
    return Result(text, await persona_data(tx, persona))


async def _check_order_of_steps(tx: Tx, name: str, actor: str) -> None:
    """Refuse if the actor is unknown, or if the persona exists under another actor. Name the command to run."""
    try:
        holder = await names.find_actor(tx, actor)
    except Refusal as refusal:
        raise Refusal(
            refusal.code, sentences(refusal.message, _("`tavernkeep actor add NAME` adds an actor."))
        ) from None
    if (known := await names.lookup(tx, name)) and known.persona and known.actor.id != holder.id:
        message = _(
            "{name} is a persona of {owner} already. To move it: `tavernkeep persona set {name} --actor {actor}`.",
            name=known.name,
            owner=known.actor.name,
            actor=holder.name,
        )
        raise Refusal("name_taken", message)


@operation("persona set", example="persona set ridge --private-dreams", writes=True)
async def persona_set(
    tx: Tx,
    caller: Caller,
    name: str | None = None,
    *,
    avatar: str | None = None,
    private_dreams: bool | None = None,
    actor: str | None = None,
    mind: str | None = None,
    stand_in: bool | None = None,
) -> Result[PersonaData]:
    """Change a persona's avatar, or keep its memory out of the dream report.

    The rest is for the owner. --actor moves it to another actor, along with its letters and memory. --mind says
    what thinks for it: none, mock, claude-code, codex, gemini, provider:model, or default for TAVERN_MIND. With
    --stand-in that mind answers in the channel while the persona is away.
    """
    persona = await names.find_persona(tx, name) if name else await names.require_persona(tx, caller)
    _require_own(caller, persona.actor_id, persona.name)
    if (avatar, private_dreams, actor, mind, stand_in) == (None,) * 5:
        raise UsageError(_("Give at least one option to set. --help lists them."))
    for option, value in (("--actor", actor), ("--mind", mind), ("--stand-in", stand_in)):
        if value is not None and not caller.actor.is_owner:
            raise refusals.owner_only(f"persona set {option}")
    if (mind, stand_in) != (None, None):
        await _set_mind(tx, persona, mind, stand_in)
    if actor is not None:
        await accounts.move_persona(tx, persona, await names.find_actor(tx, actor))
    if avatar is not None:
        await accounts.set_avatar(tx, persona, avatar)
    if private_dreams is not None:
        await people.change(tx, persona, private_dreams=private_dreams)
    return Result(_("Changed {name}.", name=persona.name), await persona_data(tx, persona))


async def _set_mind(tx: Tx, persona: Persona, spec: str | None, stand_in: bool | None) -> None:
    if spec is not None:
        choice.check("none" if spec == "default" else spec)
        await people.change(tx, persona, mind=None if spec == "default" else spec, own_budget=True)
    if stand_in is not None:
        await people.change(tx, persona, stand_in_since=(persona.stand_in_since or tx.stamp) if stand_in else None)
    mind = await choice.of(tx, persona)
    if mind and mind.lack:
        tx.warn(mind.lack)
    if persona.stand_in_since and not mind:
        tx.warn(sentences(_("A stand-in needs a mind."), choice.how_to_set(persona.name)))


@operation("persona rename", example="persona rename ridge-001 summit", role=Role.OWNER, writes=True)
async def persona_rename(tavern: Tavern, caller: Caller, name: str, new_name: str) -> Result[Renamed]:
    """Rename a persona, with its letters and memory. The old name still reaches it."""
    old, warnings = await renaming.rename(tavern, name, new_name, caller.steps)
    text = _(
        "{old} is now {name}, and the old name still reaches it. What it has written about itself is unchanged.",
        old=old,
        name=new_name,
    )
    return Result(text, Renamed(name=new_name, was=old), warnings)


@operation("persona merge", example="persona merge ridge-001 ridge", role=Role.OWNER, writes=True)
async def persona_merge(tavern: Tavern, caller: Caller, source: str, target: str) -> Result[Renamed]:
    """Fold the persona SOURCE into TARGET, which gets its name, letters, messages, dings, to-dos and memory.

    TARGET keeps its own identity and core memory. SOURCE's files go to a folder in TARGET's memory. This cannot be
    undone.
    """
    old, kept, warnings = await renaming.merge(tavern, source, target, caller.steps)
    text = _(
        "{source} is now part of {target}. Its memory is in {folder} there.",
        source=old,
        target=kept,
        folder=renaming.folder_for(old),
    )
    return Result(text, Renamed(name=kept, was=old), warnings)


@operation("persona retire", example="persona retire ridge-001", role=Role.OWNER, writes=True)
async def persona_retire(tx: Tx, caller: Caller, name: str, *, undo: bool = False) -> Result[PersonaData]:
    """Take a persona out of `who`, `today` and @all. It loses nothing, and --undo or a `wake` brings it back."""
    persona = await names.find_persona(tx, name)
    if undo:
        await people.change(tx, persona, retired_at=None)
        return Result(_("{name} was retired, and is back now.", name=persona.name), await persona_data(tx, persona))
    await end_wake(tx, persona)
    await people.change(tx, persona, retired_at=persona.retired_at or tx.stamp, stand_in_since=None)
    held = await todos.held_by(tx, await people.speaker(tx, persona.actor_id, persona.id))
    if held := [todo for todo in held if todo.shared]:
        tx.warn(
            _("{name} still holds these to-dos: {ids}.", name=persona.name, ids=listed(str(todo.id) for todo in held))
        )
    if timed := [each.code for each in await dings.timed(tx) if persona.id in (each.persona_id, each.to_persona_id)]:
        tx.warn(_("These timed dings rest while {name} is retired: {ids}.", name=persona.name, ids=listed(timed)))
    return Result(_("{name} is retired.", name=persona.name), await persona_data(tx, persona))


async def persona_data(tx: Tx, persona: Persona) -> PersonaData:
    wake = await wakes.latest(tx, persona.id)
    awake = wake is not None and wake.ended_at is None
    return {
        "name": persona.name,
        "actor": (await people.actor(tx, persona.actor_id)).name,
        "fork_of": (await people.persona(tx, persona.parent_id)).name if persona.parent_id else None,
        "avatar": persona.avatar,
        "private_dreams": bool(persona.private_dreams),
        "wake": wake.number if wake else 0,
        "awake": awake,
        "checked_in": bool(awake and wake and wake.checkin_seq),
        "listening": presence.is_listening(tx, persona),
        "can_be_woken": bool(await presence.wakeable(tx, persona)),
        "blocked": next((each.data() for each in await blocked.listed(tx, persona.id)), None),
        "mind": mind.spec if (mind := await choice.of(tx, persona)) else "none",
        "stand_in": bool(persona.stand_in_since),
        "seen_at": persona.seen_at,
        "retired": bool(persona.retired_at),
    }


@operation("persona list", example="persona list")
async def persona_list(tx: Tx, caller: Caller) -> Result[Personas]:
    """List the personas."""
    found = [await persona_data(tx, persona) for persona in await people.personas(tx)]
    lines = [
        f"{each['name']} ({listed([each['actor'], _('retired')]) if each['retired'] else each['actor']})"
        + (f" ← {each['fork_of']}" if each["fork_of"] else "")
        for each in found
    ]
    return Result(
        "\n".join(lines) or _("There is no persona yet. Make one with `tavernkeep persona add NAME`."),
        Personas(personas=found),
    )
