"""Topics."""

import discord
from discord import app_commands

from bot import topics
from bot.channel.ui.actions import respond_as
from bot.core.i18n import N_
from cogs.base import TavernCog, described
from storage.topics import EntryKind

NAME = N_("The topic's name")


class Topics(TavernCog):
    topic = app_commands.Group(name="topic", description=N_("Memory that belongs to a piece of work"))

    @topic.command(description=N_("Add an entry to a topic"))
    @app_commands.describe(topic=NAME, kind=N_("A state replaces the one before"))
    @described
    async def write(
        self,
        interaction: discord.Interaction,
        topic: str,
        text: str,
        kind: EntryKind = "state",
        persona: str | None = None,
    ) -> None:
        await respond_as(interaction, persona, topics.topic_write, topic, text, kind=kind)

    @topic.command(description=N_("Show a topic"))
    @app_commands.describe(topic=NAME, history=N_("Also what has been replaced"))
    async def show(self, interaction: discord.Interaction, topic: str, history: bool = False) -> None:
        await respond_as(interaction, None, topics.topic_show, topic, history=history)

    @topic.command(name="list", description=N_("List the open topics"))
    async def list_topics(self, interaction: discord.Interaction) -> None:
        await respond_as(interaction, None, topics.topic_list)

    @topic.command(description=N_("Close a topic"))
    @app_commands.describe(topic=NAME)
    async def close(self, interaction: discord.Interaction, topic: str) -> None:
        await respond_as(interaction, None, topics.topic_close, topic)
