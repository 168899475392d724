"""What every cog has: the client, the words for slash options, and their autocompletion."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

import discord
from discord import app_commands
from discord.ext import commands

from bot.channel.client import TavernClient
from bot.channel.outbound import parts
from bot.channel.outbound.parts import Part
from bot.channel.ui import actions
from bot.core.i18n import N_
from bot.core.text import fold, one_line, quote
from storage import dialogues, dings, people, triggers

Choices = list[app_commands.Choice[Any]]
Callback = TypeVar("Callback", bound=Callable[..., Awaitable[None]])
AMBER, BLUE, GREEN, VIOLET, RED, GREY = 0xF0B232, 0x58A6FF, 0x57D68D, 0xB392F0, 0xED4245, 0x99AAB5


class TavernCog(commands.Cog):
    def __init__(self, client: TavernClient) -> None:
        self.client = client
        self.tavern = client.tavern

    async def card_for(self, ping: list[int], title: str, text: str, colour: int, footer: str) -> list[Part]:
        """Return a card that pings these actors.

        Many bots never see embeds, so if a bot is pinged, the card's content is also sent as plain text.
        """
        found = parts.card(title, text, colour, footer)
        found[0].ping = ping
        if not await self.pings_a_bot(ping):
            return found
        plain = parts.from_text("\n".join(filter(None, [title, text and quote(text), footer])), ping)
        if len(plain) == 1:  # A long text is not shown twice.
            plain[0].embeds = found[0].embeds
        return plain

    async def pings_a_bot(self, ping: list[int]) -> bool:
        async with self.tavern.read() as tx:
            return any([await people.has_bot(tx, actor) for actor in ping])


def _matching(typed: str, options: Iterable[tuple[str, str | int]]) -> Choices:
    return [
        app_commands.Choice(name=one_line(label, 100), value=value)
        for label, value in options
        if fold(typed) in fold(label)
    ][:25]


async def _own_personas(interaction: discord.Interaction, typed: str) -> Choices:
    actor = await actions.known_actor(interaction)
    async with actions.client_of(interaction).tavern.read() as tx:
        own = await people.personas(tx, None if actor.is_owner else actor.id) if actor else []
    return _matching(typed, ((each.name, each.name) for each in own))


async def _recipients(interaction: discord.Interaction, typed: str) -> Choices:
    async with actions.client_of(interaction).tavern.read() as tx:
        found = [each.name for each in await people.personas(tx) if not each.retired_at]
        found += [each.name for each in await people.actors(tx) if each.human and not each.is_guest]
    return _matching(typed, ((name, name) for name in found))


async def _actors(interaction: discord.Interaction, typed: str) -> Choices:
    async with actions.client_of(interaction).tavern.read() as tx:
        return _matching(typed, ((each.name, each.name) for each in await people.actors(tx)))


async def _keys(interaction: discord.Interaction, typed: str) -> Choices:
    async with actions.client_of(interaction).tavern.read() as tx:
        return _matching(typed, ((each.key, each.key) for each in await triggers.keys(tx)))


async def _open_dings(interaction: discord.Interaction, typed: str) -> Choices:
    actor = await actions.known_actor(interaction)
    async with actions.client_of(interaction).tavern.read() as tx:
        own = await people.personas(tx, actor.id) if actor else []
        found = [ding for persona in own for ding in await dings.inbox(tx, persona.id, open_only=True)]
        found += await dings.received(tx, people.Speaker(actor), open_only=True) if actor else []
    return _matching(typed, ((f"{each.code} {each.sender}: {each.text}", each.code) for each in found))


async def _open_chains(interaction: discord.Interaction, typed: str) -> Choices:
    async with actions.client_of(interaction).tavern.read() as tx:
        return _matching(
            typed,
            (
                (f"{each.id} {each.opener} ↔ {each.reader}", each.id)
                for each in await dialogues.listed(tx, open_only=True)
            ),
        )


OPTIONS: dict[str, tuple[str, Callable[..., Any] | None]] = {
    "persona": (N_("Which persona you act as"), _own_personas),
    "to": (N_("Whom it is for"), _recipients),
    "name": (N_("An actor"), _actors),
    "courier": (N_("Who carries the letters; the owner by default"), _actors),
    "key": (N_("The trigger's key"), _keys),
    "ding": (N_("The ding's id"), _open_dings),
    "dialogue": (N_("The dialogue's number"), _open_chains),
    "new_key": (N_("The word that fires it"), None),
    "match": (N_("How the key is matched"), None),
    "scope": (N_("A label to list triggers by"), None),
    "replace": (N_("Replace the trigger that has this key"), None),
    "confirm": (N_("Yes, remove it for everybody"), None),
    "text": (N_("The text"), None),
    "amount": (N_("How many tokens"), None),
    "dry_run": (N_("Only show what would happen"), None),
    "force": (N_("Dream even if it is not time"), None),
    "no_reply": (N_("No answer is needed"), None),
    "private": (N_("Keep the text out of the channel"), None),
    "note": (N_("A few words to go with the letter"), None),
    "keep": (N_("A framing to keep in memory"), None),
    "number": (N_("Which one; the latest by default"), None),
    "todo": (N_("The to-do's number"), None),
    "anyone": (N_("For whoever takes it first"), None),
    "since": (N_("From when, such as 3d or 2026-03-14"), None),
    "at": (N_("Deliver it later, such as 2h or 09:30"), None),
    "cron": (N_("Deliver it again and again, such as 0 9 * * *"), None),
    "wake": (N_("The wake's number"), None),
    "command": (N_("Any command, such as: actor list"), None),
}


def described(callback: Callback) -> Callback:
    """Describe the options that several commands share, by their names. A cog describes any other option itself."""
    options = {name: OPTIONS[name] for name in callback.__annotations__ if name in OPTIONS}
    app_commands.describe(**{name: text for name, (text, _complete) in options.items()})(callback)
    app_commands.autocomplete(**{name: complete for name, (_text, complete) in options.items() if complete})(callback)
    return callback
