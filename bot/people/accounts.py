"""Adding, linking and merging actors and personas."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from bot.core import limits
from bot.core.errors import Refusal
from bot.core.events import Event
from bot.core.i18n import _
from bot.core.tavern import Tx
from bot.core.text import fold_name
from bot.people import names
from storage import chat, dialogues, imported_chat, people, tokens, triggers
from storage.db import state
from storage.people import Actor, Name, Persona

NEW_READER_MESSAGES = 30
GUEST_PERSONAS = 3


async def owner(tx: Tx) -> Actor:
    found = await people.owner(tx)
    assert found, "settle_owner runs before anything else"
    return found


async def settle_owner(tx: Tx, *, rename: bool) -> None:
    """Create the owner, or with `rename` follow a change of TAVERN_OWNER. The old name stays as an alias."""
    name, current = tx.settings.owner, await people.owner(tx)
    if current and not (rename and "owner" in tx.settings.model_fields_set and current.name != name):
        return
    try:
        if current is None:
            await add_actor(tx, name, role="owner", opening=False, human=True, free_use=True, courier=True)
            return
        known = await names.lookup(tx, name)
        if not known or known.key != (current.id, 0):
            await add_alias(tx, current, name)
        await people.change(tx, current, name=name)
    except Refusal as refusal:
        raise Refusal("bad_setting", f"TAVERN_OWNER: {refusal.message}") from None


async def add_actor(
    tx: Tx, name: str, *, role: str = "member", opening: bool = True, **flags: Unpack[people.ActorFlags]
) -> Actor:
    await names.check_new(tx, name, spaces=True)
    cursor = await chat.seq_before_last(tx, NEW_READER_MESSAGES)
    actor = await people.add_actor(
        tx, name=name, role=role, read_seq=cursor, read_edit=await chat.last_edit(tx), **flags
    )
    await people.add_name(tx, Name(fold_name(name), name, actor.id, None))
    if opening and tx.settings.opening_balance:
        await tokens.add(tx, actor, tx.stamp, "opening", tx.settings.opening_balance, f"actor {name}")
    return actor


async def agents_personas(tx: Tx) -> list[str]:
    """Return the names of the personas that are not retired, and belong to no person."""
    found = [each for each in await people.personas(tx) if not each.retired_at]
    return [each.name for each in found if not (await people.actor(tx, each.actor_id)).human]


async def folded_names(tx: Tx, actor: Actor) -> list[str]:
    """Return the actor's own name and its aliases, folded."""
    return [each.folded for each in await people.names(tx) if each.actor_id == actor.id and not each.persona_id]


async def add_alias(tx: Tx, actor: Actor, alias: str) -> None:
    await names.check_new(tx, alias, spaces=True)
    await people.add_name(tx, Name(fold_name(alias), alias, actor.id, None))


async def add_persona(
    tx: Tx,
    actor: Actor,
    name: str,
    parent: Persona | None = None,
    *,
    takes_folders: bool = False,
    own_budget: bool = True,
) -> Persona:
    """Add a persona. If an agent adds it, it has no `own_budget`, since only the owner may raise spending."""
    await names.check_new(tx, name, spaces=False)
    if not takes_folders:
        check_no_folders(tx, name)
    if parent and parent.actor_id != actor.id:
        message = _("{name} belongs to another actor. Fork one of {actor}'s own.", name=parent.name, actor=actor.name)
        raise Refusal("not_yours", message)
    if actor.is_guest and len(await people.personas(tx, actor.id)) >= GUEST_PERSONAS:
        message = _("A guest may have {count} personas. Ask the owner to admit you.", count=GUEST_PERSONAS)
        raise Refusal("guest", message)
    await names.warn_if_retiring(tx, name)
    persona = await people.add_persona(
        tx,
        name=name,
        actor_id=actor.id,
        parent_id=parent.id if parent else None,
        created_at=tx.stamp,
        own_budget=own_budget,
        read_seq=await chat.seq_before_last(tx, NEW_READER_MESSAGES),
        read_edit=await chat.last_edit(tx),
    )
    await people.add_name(tx, Name(fold_name(name), name, actor.id, persona.id))
    return persona


def check_no_folders(tx: Tx, name: str) -> None:
    found = [folder for folder in _persona_folders(tx) if fold_name(folder.name) == fold_name(name)]
    if found:
        message = _(
            "{path} holds the files of an earlier {name}, which a new persona must not get. Choose another name, or "
            "have the owner move that folder away.",
            path=found[0],
            name=name,
        )
        raise Refusal("name_taken", message)


def _persona_folders(tx: Tx) -> list[Path]:
    """Return the folders of memory and of letters that hold something, and could be a persona's."""
    folders = [*(tx.settings.home / "memory").glob("*"), *tx.settings.letters.glob("*")]
    return [each for each in folders if names.is_legal(each.name, spaces=False) and next(each.glob("*"), None)]


async def unclaimed_folders(tx: Tx) -> dict[str, Path]:
    """Return the folders of memory or letters that are no persona's, by name."""
    known = {fold_name(persona.name) for persona in await people.personas(tx)}
    return {each.name: each for each in reversed(_persona_folders(tx)) if fold_name(each.name) not in known}


async def move_persona(tx: Tx, persona: Persona, actor: Actor) -> None:
    """Move a persona to another actor.

    Forks and dialogues stay within one actor. So a persona cannot move if it is a fork, has a fork, or has a dialogue.
    """
    has_forks = any(each.parent_id == persona.id for each in await people.personas(tx, persona.actor_id))
    if persona.parent_id or has_forks or await dialogues.listed(tx, persona.id):
        message = _("{name} cannot move, since a fork or a dialogue ties it to its actor.", name=persona.name)
        raise Refusal("tied", message)
    await people.move_persona(tx, persona, actor.id)


async def set_avatar(tx: Tx, persona: Persona, url: str) -> None:
    if url and not re.fullmatch(r"https?://[^\s<>/]+\S{0,1900}", url):
        raise Refusal("bad_avatar", _("An avatar is a picture's address, starting with https://."))
    await people.change(tx, persona, avatar=url or None)


async def admit_guest(tx: Tx, discord_id: int, display_name: str, *, human: bool, webhook: bool) -> Actor:
    name = await names.unused(tx, names.legal_form(display_name, "guest"))
    actor = await add_actor(tx, name, role="guest", human=human)
    await people.link(tx, actor.id, discord_id, webhook=webhook)
    await tx.publish(GuestArrived(ref=actor.id, name=name, balance=actor.balance))
    return actor


async def link(tx: Tx, actor: Actor, discord_id: int) -> int:
    """Link a Discord account to the actor, and count the imported messages that it claims.

    If the account already has a guest actor, that guest is merged in.
    """
    holder = await people.by_discord_id(tx, discord_id)
    if holder and holder.id != actor.id:
        if not holder.is_guest:
            message = _(
                "That account is {holder}'s. If they are the same, run `tavernkeep actor merge {holder} {name}`.",
                holder=holder.name,
                name=actor.name,
            )
            raise Refusal("already_linked", message)
        await merge(tx, holder, actor)
    await people.link(tx, actor.id, discord_id)
    if actor.is_guest:
        await people.change(tx, actor, role="member")
    return await _claim_history(tx, actor, discord_id)


async def _claim_history(tx: Tx, actor: Actor, discord_id: int) -> int:
    """Give the actor the account's imported messages, and return their count.

    An unused actor that the import made for this account is merged in, with its tokens.
    """
    for writer in [await people.actor(tx, each) for each in await imported_chat.old_writers(tx, discord_id)]:
        is_in_use = writer.active_at or await people.personas(tx, writer.id) or await people.discord_ids(tx, writer.id)
        if writer.id != actor.id and not writer.is_owner and not is_in_use:
            await merge(tx, writer, actor)
    return await imported_chat.claim(tx, discord_id, actor.id)


async def link_owner(tx: Tx, discord_id: int) -> None:
    """Make this account the owner's, in place of the one that the settings named before."""
    before = (await state.get(tx)).owner_discord_id
    if before == discord_id:
        return
    if before:
        await people.unlink(tx, before)
    holder = await people.by_discord_id(tx, discord_id)
    if holder and not holder.is_guest:
        await people.unlink(tx, discord_id)
    await link(tx, await owner(tx), discord_id)
    await state.change(tx, owner_discord_id=discord_id)


async def merge(tx: Tx, source: Actor, target: Actor) -> int:
    """Fold `source` into `target`, and return how much of its opening balance was taken back."""
    if source.id == target.id:
        raise Refusal("same_actor", _("Those two names are already one actor, {name}.", name=target.name))
    if source.is_owner:
        raise Refusal("owner", _("The owner cannot be merged away. Give the two names the other way round."))
    cause = f"{source.name} into {target.name}"
    taken_back = min(source.balance, await tokens.opening_left(tx, source.id))
    if taken_back:
        await tokens.add(tx, source, tx.stamp, "opening_returned", -taken_back, cause)
    if moved := source.balance:
        await tokens.add(tx, source, tx.stamp, "merge", -moved, cause)
        await tokens.add(tx, target, tx.stamp, "merge", moved, cause)
    for actor in (source, target):  # Spent keys are pooled, but an idle actor's keys count as armed again.
        if limits.is_idle(tx, actor.active_at):
            await triggers.unspend(tx, actor.id)
    await people.change(tx, target, active_at=max(source.active_at or "", target.active_at or "") or None)
    await people.merge(tx, source.id, target.id)
    if source.human:
        await people.change(tx, target, human=True)
    return taken_back


@dataclass(kw_only=True)
class GuestArrived(Event):
    kind = "welcome"
    ref: int  # the actor
    name: str
    balance: int
