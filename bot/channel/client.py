"""The Discord client: it wires the inbound queue, the sender and the cogs together."""

import logging
from collections.abc import Callable, Sequence

import discord
from discord.ext import commands

from bot import calls
from bot.channel.context import ChannelContext
from bot.channel.inbound.back_rooms import BackRooms
from bot.channel.inbound.queue import Inbound
from bot.channel.inbound.router import Router
from bot.channel.outbound.delivery import Sender
from bot.channel.ui.components import Button
from bot.channel.ui.slash_commands import SlashCommands, Translator
from bot.core.tavern import Tavern
from bot.people import accounts
from storage import channel
from storage.db import state

log = logging.getLogger(__name__)


class TavernClient(ChannelContext):
    """The Discord bot, with its inbound queue, its sender and its cogs wired together."""

    def __init__(self, tavern: Tavern, cogs: Sequence[Callable[["TavernClient"], commands.Cog]]) -> None:
        super().__init__(tavern, SlashCommands)
        self.delivery = Sender(self)
        self.back_rooms = BackRooms(self)
        self.inbound = Inbound(self, Router(self, self.delivery, self.back_rooms))
        self.is_connected = False
        self._cogs = cogs

    async def setup_hook(self) -> None:
        for cog in self._cogs:
            await self.add_cog(cog(self))
        self.add_dynamic_items(Button)
        await self.tree.set_translator(Translator())
        await calls.ensure_owner(self.tavern)
        application = self.application or await self.application_info()
        default_owner = application.team.owner_id if application.team else application.owner.id
        async with self.tavern.write() as tx:
            await accounts.link_owner(tx, tx.settings.owner_discord_id or default_owner or application.owner.id)
            await state.change(tx, channel_id=tx.settings.channel_id)
            self.own_webhooks = await channel.own_webhooks(tx)

    async def on_connect(self) -> None:
        self.has_guilds.clear()
        self.inbound.has_gap = True

    async def on_ready(self) -> None:
        self.is_connected = True
        self.has_guilds.set()

    async def on_resumed(self) -> None:
        self.is_connected = True

    async def on_disconnect(self) -> None:
        self.is_connected = False

    async def on_webhooks_update(self, _channel: discord.abc.GuildChannel) -> None:
        """Look for the webhook anew, since it may have been moved to another channel, or deleted."""
        self.delivery.webhook.forget()

    async def on_message(self, message: discord.Message, /) -> None:
        """Do nothing, to turn off discord.py's own text commands.

        Those commands ignore bots' messages, so the chat cog listens instead.
        """

    async def publish_commands(self) -> None:
        """Publish the slash commands to the tavern's one server, where they appear at once."""
        guild = self.channel.guild
        self.tree.copy_global_to(guild=guild)
        await self.tree.sync(guild=guild)
