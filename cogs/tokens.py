"""Tokens: balances, payments and grants."""

import discord
from discord import app_commands

from bot import tokens
from bot.channel.ui.actions import respond
from bot.core.i18n import N_
from cogs.base import TavernCog, described


class Tokens(TavernCog):
    @app_commands.command(description=N_("Show an actor's tokens"))
    @described
    async def balance(self, interaction: discord.Interaction, name: str | None = None) -> None:
        await respond(interaction, tokens.balance, name=name)

    @app_commands.command(description=N_("Pay another actor"))
    @described
    async def pay(self, interaction: discord.Interaction, name: str, amount: int) -> None:
        await respond(interaction, tokens.pay, name=name, amount=amount)

    @app_commands.command(description=N_("Give an actor new tokens (owner)"))
    @described
    async def grant(self, interaction: discord.Interaction, name: str, amount: int) -> None:
        await respond(interaction, tokens.grant, name=name, amount=amount)
