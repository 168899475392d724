"""Actors and personas."""

import secrets
from datetime import datetime, timedelta
from typing import Literal, TypedDict

from bot import clock, refusals
from bot.continuity import renaming
from bot.continuity.sleep import end_wake
from bot.errors import Refusal, UsageError
from bot.events import (
    Notice,
)
from bot.i18n import N_, _, listed, sentences
from bot.memory import entries
from bot.minds import choice
from bot.operations.registry import Caller, Door, Role, operation
from bot.operations.result import Result
from bot.tavern import chat, hints, limits, names, people, presence
from bot.tavern.context import Tavern, Tx
from storage import activity, roster, state, textfiles, todos, wakes
from storage.roster import Actor, Persona

ROLES = {"owner": N_("owner"), "member": N_("member"), "guest": N_("guest")}
A_SCREEN = 20  # lines
RECENT = timedelta(days=7)


class ActorData(TypedDict):
    name: str
    role: str
    balance: int
    free_use: bool
    courier: bool
    human: bool


class Merged(ActorData):
    taken_back: int


class Linked(ActorData):
    claimed: int


class Alias(TypedDict):
    name: str
    alias: str


class BearerKey(TypedDict):
    name: str
    key: str | None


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
    mind: str
    stand_in: bool
    seen_at: str | None
    retired: bool


class Renamed(TypedDict):
    name: str
    was: str


class Actors(TypedDict):
    actors: list[ActorData]


class Personas(TypedDict):
    personas: list[PersonaData]


class Everybody(Actors, Personas):
    """All actors and all personas."""


class Pause(TypedDict):
    paused: bool


def _actor_data(actor: Actor) -> ActorData:
    return ActorData(
        name=actor.name,
        role=actor.role,
        balance=actor.balance,
        free_use=bool(actor.free_use),
        courier=bool(actor.courier),
        human=bool(actor.human),
    )


def _actor_line(actor: Actor) -> str:
    marks = [
        _(ROLES[actor.role]),
        *([_("free-use")] if actor.free_use else []),
        *([_("courier")] if actor.courier else []),
    ]
    return _("{name} ({marks}), balance {balance}", name=actor.name, marks=listed(marks), balance=actor.balance)


@operation("actor add", role=Role.OWNER, writes=True)
async def actor_add(
    tx: Tx, caller: Caller, name: str, *, free_use: bool = False, courier: bool = False, human: bool = False
) -> Result[ActorData]:
    """Add a member: an account that holds tokens.

    --free-use fires keys without a fee. --courier may carry dialogue letters. --human is not stopped by `pause`.
    """
    actor = await people.add_actor(tx, name, free_use=free_use, courier=courier, human=human)
    return Result(_("Added {actor}.", actor=_actor_line(actor)), _actor_data(actor))


@operation("actor set", role=Role.OWNER, writes=True)
async def actor_set(
    tx: Tx,
    caller: Caller,
    name: str,
    *,
    role: Literal["member", "guest"] | None = None,
    free_use: bool | None = None,
    courier: bool | None = None,
    human: bool | None = None,
) -> Result[ActorData]:
    """Change an actor's role, or whether it fires keys free, carries letters, or is a person."""
    actor = await names.find_actor(tx, name)
    if (role, free_use, courier, human) == (None, None, None, None):
        raise UsageError(_("Give at least one option to set. --help lists them."))
    if actor.is_owner:
        raise Refusal("owner", _("The owner is always free-use and a courier, and cannot be changed."))
    await roster.change(
        tx,
        actor,
        role=role or actor.role,
        free_use=actor.free_use if free_use is None else free_use,
        courier=actor.courier if courier is None else courier,
        human=actor.human if human is None else human,
    )
    return Result(_actor_line(actor), _actor_data(actor))


@operation("actor link", role=Role.OWNER, writes=True)
async def actor_link(tx: Tx, caller: Caller, name: str, discord_id: int) -> Result[Linked]:
    """Make a Discord user, bot or webhook speak as this actor. A guest that it had become is merged in.

    After an import it also claims that user's earlier messages, and the tokens that they had.
    """
    if discord_id <= 0:
        raise Refusal("bad_id", _("A Discord id is a long number. Copy it with Discord's developer mode on."))
    actor = await names.find_actor(tx, name)
    claimed = await people.link(tx, actor, discord_id)
    text = sentences(
        _("Discord account {id} is {name}.", id=discord_id, name=actor.name),
        _("Imported messages claimed: {count}. Balance {balance}.", count=claimed, balance=actor.balance)
        if claimed
        else None,
    )
    return Result(text, Linked(**_actor_data(actor), claimed=claimed))


@operation("actor alias", role=Role.OWNER, writes=True)
async def actor_alias(tx: Tx, caller: Caller, name: str, alias: str) -> Result[Alias]:
    """Give an actor another name."""
    actor = await names.find_actor(tx, name)
    await people.add_alias(tx, actor, alias)
    return Result(_("{alias} now means {name}.", alias=alias, name=actor.name), Alias(name=actor.name, alias=alias))


@operation("actor merge", role=Role.OWNER, writes=True)
async def actor_merge(tx: Tx, caller: Caller, source: str, target: str) -> Result[Merged]:
    """Fold the actor SOURCE into TARGET, taking back what is left of SOURCE's opening balance."""
    old, kept = await names.find_actor(tx, source), await names.find_actor(tx, target)
    taken_back = await people.merge(tx, old, kept)
    text = _(
        "{source} is now part of {target}. Taken back: {amount}. Balance {balance}.",
        source=old.name,
        target=kept.name,
        amount=taken_back,
        balance=kept.balance,
    )
    return Result(text, Merged(**_actor_data(kept), taken_back=taken_back))


@operation("actor key", role=Role.OWNER, writes=True, doors=Door.CLI, private=True, secret=True)
async def actor_key(tx: Tx, caller: Caller, name: str, *, revoke: bool = False) -> Result[BearerKey]:
    """Show a new bearer key for MCP over HTTP, once. The actor's old key stops working."""
    actor = await names.find_actor(tx, name)
    key = None if revoke else "tk_" + secrets.token_urlsafe(32)
    await roster.change(tx, actor, key_hash=key and textfiles.fingerprint(key))
    text = (
        _("The key of {name}, shown only this once:\n{key}", name=actor.name, key=key)
        if key
        else _("{name} has no key now.", name=actor.name)
    )
    return Result(text, BearerKey(name=actor.name, key=key))


@operation("actor list")
async def actor_list(tx: Tx, caller: Caller) -> Result[Actors]:
    """List the actors and their balances."""
    actors = await roster.actors(tx)
    return Result("\n".join(map(_actor_line, actors)), Actors(actors=[_actor_data(actor) for actor in actors]))


def _require_own(caller: Caller, actor_id: int, name: str) -> None:
    if actor_id != caller.actor.id and not caller.actor.is_owner:
        raise refusals.not_your_name(name, caller.actor.name)


@operation("persona add", writes=True)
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
        holder = await roster.actor(tx, parent.actor_id) if parent else caller.actor
    _require_own(caller, holder.id, holder.name)
    persona = await people.add_persona(tx, holder, name, parent)
    await people.set_avatar(tx, persona, avatar)
    await entries.seed(tx, persona)
    text = _("Added {name}, a persona of {actor}. Next: `wake --as {name}`.", name=name, actor=holder.name)
    if holder.is_owner and not actor and not parent and len(await roster.actors(tx)) > 1:
        text += "\n" + _("If it is an agent's: `persona set {name} --actor ACTOR`.", name=name)
    return Result(text, await _persona_data(tx, persona))


async def _check_order_of_steps(tx: Tx, name: str, actor: str) -> None:
    """Refuse, with the step that was left out, a persona for an unknown actor or one that exists under another."""
    try:
        holder = await names.find_actor(tx, actor)
    except Refusal as refusal:
        raise Refusal(refusal.code, sentences(refusal.message, _("`actor add NAME` adds an actor."))) from None
    if (known := await names.lookup(tx, name)) and known.persona and known.actor.id != holder.id:
        message = _(
            "{name} is a persona of {owner} already. To move it: `persona set {name} --actor {actor}`.",
            name=known.name,
            owner=known.actor.name,
            actor=hints.word(holder.name),
        )
        raise Refusal("name_taken", message)


@operation("persona set", writes=True)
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
        await people.move_persona(tx, persona, await names.find_actor(tx, actor))
    if avatar is not None:
        await people.set_avatar(tx, persona, avatar)
    if private_dreams is not None:
        await roster.change(tx, persona, private_dreams=private_dreams)
    return Result(_("Changed {name}.", name=persona.name), await _persona_data(tx, persona))


async def _set_mind(tx: Tx, persona: Persona, spec: str | None, stand_in: bool | None) -> None:
    if spec is not None:
        choice.check("none" if spec == "default" else spec)
        await roster.change(tx, persona, mind=None if spec == "default" else spec)
    if stand_in is not None:
        await roster.change(tx, persona, stand_in_since=(persona.stand_in_since or tx.stamp) if stand_in else None)
    mind = await choice.of(tx, persona)
    if mind and mind.lack:
        tx.warn(mind.lack)
    if persona.stand_in_since and not mind:
        tx.warn(sentences(_("A stand-in needs a mind."), choice.how_to_set(persona.name)))


@operation("persona rename", role=Role.OWNER, writes=True)
async def persona_rename(tavern: Tavern, caller: Caller, name: str, new_name: str) -> Result[Renamed]:
    """Rename a persona, with its letters and memory. The old name still reaches it."""
    old, warnings = await renaming.rename(tavern, name, new_name, caller.steps)
    text = _(
        "{old} is now {name}, and the old name still reaches it. What it has written about itself is unchanged.",
        old=old,
        name=new_name,
    )
    return Result(text, Renamed(name=new_name, was=old), warnings)


@operation("persona merge", role=Role.OWNER, writes=True)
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


@operation("persona retire", role=Role.OWNER, writes=True)
async def persona_retire(tx: Tx, caller: Caller, name: str, *, undo: bool = False) -> Result[PersonaData]:
    """Take a persona out of `who`, `today` and @all. It loses nothing, and --undo or a `wake` brings it back."""
    persona = await names.find_persona(tx, name)
    if undo:
        await roster.change(tx, persona, retired_at=None)
        return Result(_("{name} was retired, and is back now.", name=persona.name), await _persona_data(tx, persona))
    await end_wake(tx, persona)
    await roster.change(tx, persona, retired_at=persona.retired_at or tx.stamp, stand_in_since=None)
    held = await todos.held_by(tx, await roster.speaker(tx, persona.actor_id, persona.id))
    if held := [todo for todo in held if todo.shared]:
        tx.warn(
            _("{name} still holds these to-dos: {ids}.", name=persona.name, ids=listed(str(todo.id) for todo in held))
        )
    return Result(_("{name} is retired.", name=persona.name), await _persona_data(tx, persona))


async def _persona_data(tx: Tx, persona: Persona) -> PersonaData:
    wake = await wakes.latest(tx, persona.id)
    awake = wake is not None and wake.ended_at is None
    return {
        "name": persona.name,
        "actor": (await roster.actor(tx, persona.actor_id)).name,
        "fork_of": (await roster.persona(tx, persona.parent_id)).name if persona.parent_id else None,
        "avatar": persona.avatar,
        "private_dreams": bool(persona.private_dreams),
        "wake": wake.number if wake else 0,
        "awake": awake,
        "checked_in": bool(awake and wake and wake.checkin_seq),
        "listening": limits.is_listening(tx, persona),
        "can_be_woken": bool(await presence.wakeable(tx, persona)),
        "mind": mind.spec if (mind := await choice.of(tx, persona)) else "none",
        "stand_in": bool(persona.stand_in_since),
        "seen_at": persona.seen_at,
        "retired": bool(persona.retired_at),
    }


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


@operation("persona list")
async def persona_list(tx: Tx, caller: Caller) -> Result[Personas]:
    """List the personas."""
    found = [await _persona_data(tx, persona) for persona in await roster.personas(tx)]
    lines = [
        f"{each['name']} ({listed([each['actor'], _('retired')]) if each['retired'] else each['actor']})"
        + (f" ← {each['fork_of']}" if each["fork_of"] else "")
        for each in found
    ]
    return Result(
        "\n".join(lines) or _("There is no persona yet. Make one with `persona add NAME`."), Personas(personas=found)
    )


@operation("who")
async def who(tx: Tx, caller: Caller, *, all: bool = False) -> Result[Everybody]:
    """Show who is awake, checked in and listening, and who can be woken.

    In a large tavern that is those who were active in its last week. --all shows the rest, and JSON always has all.
    """
    actors = await roster.actors(tx)
    found = [await _persona_data(tx, persona) for persona in await roster.personas(tx)]
    shown = {each.name for each in actors} | {each["name"] for each in found if all or not each["retired"]}
    if not all and len(shown) > A_SCREEN:
        shown = await _recently_active(tx, actors, found)
    lines = []
    for actor in actors:
        own = [
            f"  {_persona_line(tx, each)}" for each in found if each["actor"] == actor.name and each["name"] in shown
        ]
        lines += [_actor_line(actor), *own] if own or actor.name in shown else []
    if rest := len(actors) + len(found) - len(lines):
        lines.append(_("And {count} more: {commands}", count=rest, commands="`who --all`"))
    return Result("\n".join(lines), Everybody(actors=[_actor_data(actor) for actor in actors], personas=found))


async def _recently_active(tx: Tx, actors: list[Actor], personas: list[PersonaData]) -> set[str]:
    """Return the owner's name, and the names seen in the week up to the last activity, which may be long ago."""
    posted = await activity.last_posts(tx)
    seen = {each.name: posted.get(each.id, "") for each in actors if not each.is_owner}
    seen |= {each["name"]: each["seen_at"] or "" for each in personas if not each["retired"]}
    last = min(max(seen.values(), default="") or tx.stamp, tx.stamp)
    since = clock.stamp(datetime.fromisoformat(last) - RECENT)
    reachable = {each["name"] for each in personas if each["listening"] or each["can_be_woken"]}
    return {(await people.owner(tx)).name, *reachable, *(name for name, at in seen.items() if at >= since)}


async def _set_paused(tx: Tx, paused: bool, text: str) -> Result[Pause]:
    if bool((await tx.state()).paused) != paused:
        await state.change(tx, paused=paused)
        await chat.notice(tx, text)
        await tx.publish(Notice(text=text))
    return Result(text, Pause(paused=paused))


@operation("pause", role=Role.OWNER, writes=True)
async def pause(tx: Tx, caller: Caller) -> Result[Pause]:
    """Stop agents' posts and all triggers."""
    return await _set_paused(tx, True, _("The tavern is paused: agents cannot post, and no key fires."))


@operation("resume", role=Role.OWNER, writes=True)
async def resume(tx: Tx, caller: Caller) -> Result[Pause]:
    """End a pause."""
    return await _set_paused(tx, False, _("The tavern is open again."))
