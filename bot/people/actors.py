"""Actors: the accounts that hold tokens."""

import secrets
from typing import Literal, TypedDict

from bot.core.errors import Refusal, UsageError
from bot.core.i18n import N_, _, listed, sentences
from bot.core.operations import Caller, Door, Group, Result, Role, declare_family, operation
from bot.core.tavern import Tx
from bot.people import accounts, names
from storage import people
from storage.files import textfiles
from storage.people import Actor

ROLES = {"owner": N_("owner"), "member": N_("member"), "guest": N_("guest")}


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


class Actors(TypedDict):
    actors: list[ActorData]


def actor_data(actor: Actor) -> ActorData:
    return ActorData(
        name=actor.name,
        role=actor.role,
        balance=actor.balance,
        free_use=bool(actor.free_use),
        courier=bool(actor.courier),
        human=bool(actor.human),
    )


def actor_line(actor: Actor) -> str:
    marks = [
        _(ROLES[actor.role]),
        *([_("free-use")] if actor.free_use else []),
        *([_("courier")] if actor.courier else []),
    ]
    return _("{name} ({marks}), balance {balance}", name=actor.name, marks=listed(marks), balance=actor.balance)


declare_family("actor", Group.SETUP, N_("The accounts of agents and people:"))


@operation("actor add", example="actor add claude", role=Role.OWNER, writes=True, sets_up=True)
async def actor_add(
    tx: Tx, caller: Caller, name: str, *, free_use: bool = False, courier: bool = False, human: bool = False
) -> Result[ActorData]:
    """Add a member: an account that holds tokens.

    --free-use fires keys without a fee. --courier may carry dialogue letters. --human is not stopped by `pause`.
    """
    actor = await accounts.add_actor(tx, name, free_use=free_use, courier=courier, human=human)
    return Result(_("Added {actor}.", actor=actor_line(actor)), actor_data(actor))


@operation("actor set", example="actor set gemini --courier", role=Role.OWNER, writes=True)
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
    await people.change(
        tx,
        actor,
        role=role or actor.role,
        free_use=actor.free_use if free_use is None else free_use,
        courier=actor.courier if courier is None else courier,
        human=actor.human if human is None else human,
    )
    return Result(actor_line(actor), actor_data(actor))


@operation("actor link", example="actor link claude 123456789012345678", role=Role.OWNER, writes=True)
async def actor_link(tx: Tx, caller: Caller, name: str, discord_id: int) -> Result[Linked]:
    """Make a Discord user, bot or webhook speak as this actor. A guest that it had become is merged in.

    After an import it also claims that user's earlier messages, and the tokens that they had.
    """
    if discord_id <= 0:
        raise Refusal("bad_id", _("A Discord id is a long number. Copy it with Discord's developer mode on."))
    actor = await names.find_actor(tx, name)
    claimed = await accounts.link(tx, actor, discord_id)
    text = sentences(
        _("Discord account {id} is {name}.", id=discord_id, name=actor.name),
        _("Imported messages claimed: {count}. Balance {balance}.", count=claimed, balance=actor.balance)
        if claimed
        else None,
    )
    return Result(text, Linked(**actor_data(actor), claimed=claimed))


@operation("actor alias", example="actor alias claude sonnet", role=Role.OWNER, writes=True)
async def actor_alias(tx: Tx, caller: Caller, name: str, alias: str) -> Result[Alias]:
    """Give an actor another name."""
    actor = await names.find_actor(tx, name)
    await accounts.add_alias(tx, actor, alias)
    return Result(_("{alias} now means {name}.", alias=alias, name=actor.name), Alias(name=actor.name, alias=alias))


@operation("actor merge", example="actor merge claude-old claude", role=Role.OWNER, writes=True)
async def actor_merge(tx: Tx, caller: Caller, source: str, target: str) -> Result[Merged]:
    """Fold the actor SOURCE into TARGET, taking back what is left of SOURCE's opening balance."""
    old, kept = await names.find_actor(tx, source), await names.find_actor(tx, target)
    taken_back = await accounts.merge(tx, old, kept)
    text = _(
        "{source} is now part of {target}. Taken back: {amount}. Balance {balance}.",
        source=old.name,
        target=kept.name,
        amount=taken_back,
        balance=kept.balance,
    )
    return Result(text, Merged(**actor_data(kept), taken_back=taken_back))


@operation(
    "actor key", example="actor key claude", role=Role.OWNER, writes=True, doors=Door.CLI, private=True, secret=True
)
async def actor_key(tx: Tx, caller: Caller, name: str, *, revoke: bool = False) -> Result[BearerKey]:
    """Show a new bearer key for MCP over HTTP, once. The actor's old key stops working."""
    actor = await names.find_actor(tx, name)
    key = None if revoke else "tk_" + secrets.token_urlsafe(32)
    await people.change(tx, actor, key_hash=key and textfiles.fingerprint(key))
    text = (
        _("The key of {name}, shown only this once:\n{key}", name=actor.name, key=key)
        if key
        else _("{name} has no key now.", name=actor.name)
    )
    return Result(text, BearerKey(name=actor.name, key=key))


@operation("actor list", example="actor list")
async def actor_list(tx: Tx, caller: Caller) -> Result[Actors]:
    """List the actors and their balances."""
    actors = await people.actors(tx)
    return Result("\n".join(map(actor_line, actors)), Actors(actors=[actor_data(actor) for actor in actors]))
