"""Memory: notes, things to remember, and recall."""

import discord
from discord import app_commands

from bot.channel.ui.actions import respond_as
from bot.core.i18n import N_
from bot.memory import notes
from bot.recall import operations
from cogs.base import TavernCog, described


class Memory(TavernCog):
    @app_commands.command(description=N_("Search your memory, your letters and the chat"))
    @described
    async def recall(self, interaction: discord.Interaction, text: str, persona: str | None = None) -> None:
        await respond_as(interaction, persona, operations.recall, query=text)

    @app_commands.command(description=N_("Add to today's notes"))
    @described
    async def note(self, interaction: discord.Interaction, text: str, persona: str | None = None) -> None:
        await respond_as(interaction, persona, notes.note, text=text)

    @app_commands.command(description=N_("Write something into MEMORY.md at once"))
    @described
    async def remember(self, interaction: discord.Interaction, text: str, persona: str | None = None) -> None:
        await respond_as(interaction, persona, notes.remember, text=text)
