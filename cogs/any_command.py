"""/tavern, which runs any `!` command and shows its result in private."""

import discord
from discord import app_commands

from bot.channel.ui.actions import acknowledge, answer_privately, whisper
from bot.core import refusals
from bot.core.i18n import N_
from bot.core.operations import Door
from bot.doors.dispatch import Request
from bot.doors.grammar import text_commands
from bot.doors.grammar.commands import Help
from cogs.base import TavernCog, described


class AnyCommand(TavernCog):
    @app_commands.command(name="tavern", description=N_("Run any command, and see its result in private"))
    @described
    async def any_command(self, interaction: discord.Interaction, command: str = "help") -> None:
        parsed = text_commands.parse("!" + command.strip().lstrip("!"))
        if parsed is None:
            raise refusals.no_command(command)
        if isinstance(parsed, Help):
            await whisper(interaction, f"```\n{parsed.text}\n```")
        else:
            ticket = await acknowledge(interaction, Door.TEXT)
            await answer_privately(interaction, Request.from_line(parsed.line, ticket, parsed.warnings))
