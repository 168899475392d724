"""What every part of the channel needs to know: the tavern, its channel, and which messages are our own."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot.channel import proxy
from bot.core.errors import Refusal
from bot.core.i18n import _, listed
from bot.core.tavern import Tavern
from bot.doors.invite import PERMISSIONS

ButtonHandler = Callable[..., Awaitable[None]]


class ChannelContext(commands.Bot):
    """The Discord connection that the channel's components share. `TavernClient` creates and wires them."""

    def __init__(self, tavern: Tavern, tree_class: type[app_commands.CommandTree[Any]]) -> None:
        super().__init__(
            command_prefix=(),
            help_command=None,
            intents=discord.Intents(
                guilds=True, guild_messages=True, guild_reactions=True, message_content=True, webhooks=True
            ),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            tree_cls=tree_class,
            guild_ready_timeout=0.5,
            **proxy.client_options(),
        )
        self.tavern = tavern
        self.buttons: dict[str, ButtonHandler] = {}  # by action
        self.own_webhooks: set[int] = set()
        self.has_guilds = asyncio.Event()  # A fresh connection empties the cache until it is ready.

    @property
    def channel(self) -> discord.TextChannel:
        found = self.get_channel(self.tavern.settings.channel_id or 0)
        if not isinstance(found, discord.TextChannel):
            message = _(
                "The bot sees no text channel with the id {id}. Check TAVERN_CHANNEL_ID, and invite the bot to "
                "that server.",
                id=self.tavern.settings.channel_id,
            )
            raise Refusal("bad_channel", message)
        return found

    @property
    def permissions(self) -> discord.Permissions:
        return self.channel.permissions_for(self.channel.guild.me)

    @property
    def is_silenced(self) -> bool:
        """Whether the bot lacks the permission to post at all.

        If so, the whole outbox waits. Otherwise a refusal from Discord concerns only the item that was being sent.
        """
        return not (self.permissions.view_channel and self.permissions.send_messages)

    def missing_permissions(self) -> list[str]:
        granted = self.permissions
        if missing := [name.replace("_", " ").title() for name in PERMISSIONS if not getattr(granted, name)]:
            return [
                _(
                    "The bot lacks these permissions in #{channel}: {names}. Grant them in the channel's settings.",
                    channel=self.channel.name,
                    names=listed(missing),
                )
            ]
        return []

    def is_tavern(self, place: object) -> bool:
        """Return whether the place is the tavern's channel or one of its threads."""
        return (
            place.parent_id if isinstance(place, discord.Thread) else getattr(place, "id", 0)
        ) == self.tavern.settings.channel_id

    def is_own(self, message: discord.Message) -> bool:
        """Return whether the bot or its webhook sent the message.

        Our webhook's posts come back under another author.
        """
        ours = message.application_id is not None and message.application_id == self.application_id
        return ours or message.author == self.user or message.webhook_id in self.own_webhooks
