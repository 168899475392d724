"""The tree of slash commands: where they work, and what becomes of their errors."""

import discord
from discord import app_commands

from bot.channel.context import ChannelContext
from bot.channel.ui.actions import report
from bot.core import i18n
from bot.core.errors import Refusal
from bot.core.i18n import _

LOCALES = {discord.Locale.taiwan_chinese: "zh-TW", discord.Locale.chinese: "zh-CN"}


class SlashCommands(app_commands.CommandTree[ChannelContext]):
    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        if self.client.is_tavern(interaction.channel):
            return True
        if interaction.type is not discord.InteractionType.autocomplete:
            await report(
                interaction,
                Refusal(
                    "wrong_channel",
                    _(
                        "The tavern is in {channel}. Use its commands there.",
                        channel=f"<#{self.client.tavern.settings.channel_id}>",
                    ),
                ),
            )
        return False

    async def on_error(self, interaction: discord.Interaction, error: app_commands.AppCommandError, /) -> None:
        await report(interaction, error)


class Translator(app_commands.Translator):
    """Translates descriptions into each user's Discord language.

    Command names are not translated, so that the docs are right for every user.
    """

    async def translate(
        self, string: app_commands.locale_str, locale: discord.Locale, context: app_commands.TranslationContextTypes
    ) -> str | None:
        if locale not in LOCALES or not context.location.name.endswith("description"):
            return None
        return i18n.catalogue(LOCALES[locale]).gettext(string.message)
