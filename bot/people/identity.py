"""Finding out who makes a call, and under which name."""

from dataclasses import replace

from bot.core import refusals
from bot.core.operations import Agent, Caller, Needs
from bot.core.runner import Ticket
from bot.core.tavern import Tx
from bot.people import accounts, names
from storage import people, wakes
from storage.people import Actor, Speaker


async def identify(tx: Tx, ticket: Ticket, needs: Needs) -> Caller:
    """Return the caller that a ticket stands for, refusing a name that its account may not use."""
    if ticket.agent and ticket.agent.persona is None:
        is_owners = ticket.agent.is_in_shell and ticket.name is None and needs is Needs.NOBODY
        raise (refusals.agent_is_no_person if is_owners else refusals.window_is_nobody)(ticket.agent)
    pinned = await names.find(tx, ticket.pinned_to) if ticket.pinned_to else None
    account = pinned.actor if pinned else None
    if ticket.account_id:
        account = await people.actor(tx, ticket.account_id)
        while account.merged_into:
            account = await people.actor(tx, account.merged_into)
    speaker = await names.find(tx, ticket.name) if ticket.name is not None else pinned
    named = speaker is not None
    if speaker is None:
        if account is None and needs is not Needs.NOBODY:
            raise refusals.name_needed()
        speaker = await _default_speaker(tx, account or await accounts.owner(tx), needs)
    if ticket.agent and ticket.agent.is_in_shell:
        speaker, account = _without_a_persons_rights(ticket.agent, speaker, account)
    if account and speaker.actor.id != account.id and not account.is_owner:
        raise refusals.not_your_name(speaker.name, account.name, ticket.agent)
    if needs is Needs.PERSONA:
        await names.require_persona(tx, speaker)
    return Caller(
        speaker.actor, speaker.persona, ticket.door, account, named, bounded=ticket.bounded, agent=ticket.agent
    )


def _without_a_persons_rights(agent: Agent, speaker: Speaker, account: Actor | None) -> tuple[Speaker, Actor]:
    """Return the speaker and the account of an agent's shell. A persona of the owner's is only a member there."""
    if speaker.actor.human and not (speaker.persona and account and account.id == speaker.actor.id):
        raise refusals.agent_is_no_person(agent)
    actor, account = (
        replace(each, role="member") if each.is_owner else each for each in (speaker.actor, account or speaker.actor)
    )
    return Speaker(actor, speaker.persona), account


async def _default_speaker(tx: Tx, actor: Actor, needs: Needs) -> Speaker:
    """Return the actor as its only awake persona, or else in its own name.

    If the operation needs a persona and none is awake, the actor's only persona is used.
    """
    if actor.is_owner and needs is not Needs.PERSONA:
        return Speaker(actor)
    own = [persona for persona in await people.personas(tx, actor.id) if not persona.retired_at]
    awake = [persona for persona in own if await wakes.current(tx, persona.id)]
    candidates = awake or (own if needs is Needs.PERSONA else [])
    return Speaker(actor, candidates[0] if len(candidates) == 1 else None)
