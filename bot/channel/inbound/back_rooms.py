"""Each actor's private thread, for the private results of its `!` commands."""

import asyncio
from contextlib import suppress

import discord

from bot.channel import retries
from bot.channel.context import ChannelContext
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.posts.from_discord import Author
from storage import channel
from storage.people import Actor


class BackRooms:
    """The actors' private threads, which are found or made as they are needed."""

    def __init__(self, client: ChannelContext) -> None:
        self.client = client
        self._let_in: set[tuple[int, int]] = set()

    async def of(self, actor: Actor, author: Author) -> int:
        """Return the id of the actor's back room. It is made on first need, and the author is let in."""
        if author.webhook:
            raise Refusal(
                "no_back_room",
                _(
                    "This result is private, and a webhook cannot have a private thread. Use a bot account, MCP "
                    "or the command line."
                ),
            )
        if self.client.channel.is_news():
            raise Refusal(
                "no_back_room",
                _(
                    "This result is private, and an announcement channel cannot have back rooms. Use MCP or the "
                    "command line, or make the tavern a plain text channel."
                ),
            )
        try:
            # discord.py sits out a rate limit, which for new threads can be many minutes.
            async with asyncio.timeout(retries.FEW_SECONDS):
                return await self._enter(actor, author)
        except discord.Forbidden:
            raise self._no_permission() from None
        except TimeoutError:
            raise TimeoutError(_("Discord made no back room in time, perhaps for a rate limit.")) from None

    async def _enter(self, actor: Actor, author: Author) -> int:
        thread = await self._existing(actor) or await self._create(actor)
        if (thread.id, author.discord_id) not in self._let_in:
            if thread.archived:
                await thread.edit(archived=False)
            await thread.add_user(discord.Object(author.discord_id))
            self._let_in.add((thread.id, author.discord_id))
        return thread.id

    @staticmethod
    def _no_permission() -> Refusal:
        return Refusal(
            "no_back_room",
            _(
                "This result is private, and the bot may not use private threads here. The owner can grant "
                "Create Private Threads and Send Messages in Threads."
            ),
        )

    async def _existing(self, actor: Actor) -> discord.Thread | None:
        async with self.client.tavern.read() as tx:
            thread_id = await channel.back_room_of(tx, self.client.channel.id, actor.id)
        if not self.client.permissions.send_messages_in_threads:
            raise self._no_permission()
        with suppress(discord.NotFound):
            found = thread_id and (self.client.get_channel(thread_id) or await self.client.fetch_channel(thread_id))
            if isinstance(found, discord.Thread) and not found.locked:
                return found
        return None

    async def _create(self, actor: Actor) -> discord.Thread:
        name = _("Back room of {name}", name=actor.name)
        thread = await self.client.channel.create_thread(
            name=name, type=discord.ChannelType.private_thread, invitable=False
        )
        async with self.client.tavern.write() as tx:
            await channel.add_back_room(tx, thread.id, self.client.channel.id, actor.id)
        return thread
