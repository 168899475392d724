"""What slash commands, forms and buttons do: run an operation as whoever pressed, and answer in private."""

import io
import logging
from collections.abc import Sequence
from typing import Any, cast

import discord

from bot.channel.context import ChannelContext
from bot.channel.inbound import content
from bot.channel.outbound import splitting
from bot.core.errors import EXPECTED, explain
from bot.core.operations import Arguments, Door, OperationFunction, bind
from bot.core.runner import Ticket
from bot.doors.dispatch import Answer, Request, dispatch
from bot.posts import from_discord
from storage import people
from storage.people import Actor

log = logging.getLogger(__name__)
MOST_MESSAGES = 5
TYPED = "typed"  # the key in an interaction's extras for what was typed into its form


def client_of(interaction: discord.Interaction) -> ChannelContext:
    return cast("ChannelContext", interaction.client)


async def known_actor(interaction: discord.Interaction) -> Actor | None:
    async with client_of(interaction).tavern.read() as tx:
        return await people.by_discord_id(tx, interaction.user.id)


async def respond(
    interaction: discord.Interaction,
    function: OperationFunction[Arguments],
    /,
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> None:
    """Run an operation as the user who pressed. Only that user sees the result; public posts go through the outbox."""
    await respond_as(interaction, None, function, *args, **kwargs)


async def respond_as(
    interaction: discord.Interaction,
    speaker: str | None,
    function: OperationFunction[Arguments],
    /,
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> None:
    """Like `respond`, but act as `speaker`, which is one of the user's names."""
    ticket = (await acknowledge(interaction, Door.SLASH))._replace(name=speaker)
    await answer_privately(interaction, Request(ticket, bind(function, *args, **kwargs)))


async def acknowledge(interaction: discord.Interaction, door: Door) -> Ticket:
    """Tell Discord that an answer is coming, as it demands within three seconds, and return who pressed."""
    if not interaction.response.is_done():
        await interaction.response.defer(ephemeral=True, thinking=True)
    actor = await from_discord.actor_of(client_of(interaction).tavern, content.author_of(interaction.user))
    return Ticket(door, account_id=actor.id, request_id=f"discord:{interaction.id}")


async def answer_privately(interaction: discord.Interaction, request: Request) -> None:
    async def send(answer: Answer) -> None:
        await whisper(interaction, answer.render(), interaction.extras.get(TYPED, "") if answer.error else "")

    await dispatch(client_of(interaction).tavern, request, send)


async def whisper(
    interaction: discord.Interaction, text: str, keep: str = "", buttons: Sequence[discord.ui.Item[Any]] = ()
) -> None:
    """Send a text that only this user sees, with any buttons under its end.

    `keep` is the user's own text, handed back as a file so that a refusal does not lose it.
    """
    pieces = splitting.split(text, 2000) or ["…"]
    files = {"your-text.txt": keep} if keep else {}
    if len(pieces) > MOST_MESSAGES:
        pieces, files = [pieces[0]], files | {"result.txt": text[:2_000_000]}
    view = discord.ui.View(timeout=None)
    for button in buttons:
        view.add_item(button)
    for number, piece in enumerate(pieces, 1):
        attached = [discord.File(io.BytesIO(content.encode()), name) for name, content in files.items()]
        send = interaction.followup.send if interaction.response.is_done() else interaction.response.send_message
        await send(
            piece,
            ephemeral=True,
            files=attached or discord.utils.MISSING,
            view=view if buttons and number == len(pieces) else discord.utils.MISSING,
            allowed_mentions=discord.AllowedMentions.none(),
        )
        files = {}


async def report(interaction: discord.Interaction, error: BaseException, keep: str = "") -> None:
    """Tell the user in private what went wrong. This is the one error handler of this door."""
    error = getattr(error, "original", error)
    if not isinstance(error, EXPECTED):
        log.error("An interaction failed", exc_info=error)
    await whisper(interaction, f"✗ {explain(error).message}", keep)
