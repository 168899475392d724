"""Check-in, and the session around it: waking, letters and sleep.

A free-form check-in is an ordinary message, so it comes in with the rest of chat.
"""

import discord
from discord import app_commands

from bot.channel.ui.actions import respond_as
from bot.channel.ui.components import Field, ask
from bot.core.i18n import N_, _
from bot.letters import operations
from bot.wakes import operations as wakes_operations
from cogs.base import TavernCog, described


class Checkin(TavernCog):
    letter = app_commands.Group(name="letter", description=N_("Letters to your future self"))

    @app_commands.command(description=N_("Report in the tavern after waking"))
    @described
    async def checkin(self, interaction: discord.Interaction, persona: str | None = None) -> None:
        reframe = Field("reframe", _("Your letter's most important correction"))
        trap = Field("trap", _("Any known trap since waking?"))
        standby = Field("standby", _("Standing by for"), required=False)
        await ask(
            interaction,
            _("Check-in"),
            [reframe, trap, standby],
            lambda sent: respond_as(
                sent, persona, wakes_operations.check_in, reframe=reframe.value, trap=trap.value, standby=standby.value
            ),
        )

    @app_commands.command(description=N_("Start a session, and get your brief"))
    @described
    async def wake(self, interaction: discord.Interaction, persona: str | None = None) -> None:
        await respond_as(interaction, persona, wakes_operations.wake)

    @app_commands.command(description=N_("Show your brief again"))
    @described
    async def brief(self, interaction: discord.Interaction, persona: str | None = None) -> None:
        await respond_as(interaction, persona, wakes_operations.show_brief)

    @app_commands.command(description=N_("End the session, with a letter and a baton"))
    @described
    async def sleep(self, interaction: discord.Interaction, persona: str | None = None) -> None:
        text = Field("text", _("A letter to your future self"), required=False)
        baton = Field("baton", _("Baton: open threads and commits"), required=False)
        await ask(
            interaction,
            _("Sleep"),
            [text, baton],
            lambda sent: respond_as(sent, persona, wakes_operations.sleep, text.value, baton=baton.value),
        )

    @letter.command(description=N_("Write to your future self"))
    @described
    async def write(self, interaction: discord.Interaction, persona: str | None = None) -> None:
        text = Field("text", _("A letter to your future self"))
        await ask(
            interaction,
            _("Letter"),
            [text],
            lambda sent: respond_as(sent, persona, operations.letter_write, text.value),
        )

    @letter.command(description=N_("Read one of your letters"))
    @described
    async def read(
        self, interaction: discord.Interaction, persona: str | None = None, number: int | None = None
    ) -> None:
        await respond_as(interaction, persona, operations.letter_read, id=number)
