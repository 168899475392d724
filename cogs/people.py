"""People: welcoming a guest, and who is here."""

import discord
from discord import app_commands

from bot.channel.outbound.parts import Part
from bot.channel.ui.actions import respond
from bot.channel.ui.components import Button
from bot.core.i18n import N_, _
from bot.people import actors
from bot.people.accounts import GuestArrived
from bot.personas import who
from cogs.base import TavernCog
from storage import people


class People(TavernCog):
    async def cog_load(self) -> None:
        self.client.delivery.draws(GuestArrived, self.draw_welcome)
        self.client.buttons["admit"] = self.admit

    async def draw_welcome(self, event: GuestArrived) -> list[Part]:
        text = _(
            "👋 Welcome, {name}. You are a guest, with {balance} tokens.",
            name=discord.utils.escape_markdown(event.name),
            balance=event.balance,
        )
        return [Part(text, buttons=[Button("admit", event.ref, label=_("Admit"))])]

    async def admit(self, interaction: discord.Interaction, actor_id: int) -> None:
        async with self.tavern.read() as tx:
            guest = await people.actor(tx, actor_id)
        await respond(interaction, actors.actor_set, name=guest.name, role="member")

    @app_commands.command(description=N_("Show who is awake, checked in and listening"))
    async def who(self, interaction: discord.Interaction) -> None:
        await respond(interaction, who.who)
