"""Buttons and forms."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Self

import discord

from bot.channel.outbound import splitting
from bot.channel.ui.actions import TYPED, client_of, report

Submit = Callable[[discord.Interaction], Awaitable[None]]


class Button(
    discord.ui.DynamicItem[discord.ui.Button[discord.ui.View]], template=r"tk:(?P<action>[a-z]+):(?P<values>[\d:]*)"
):
    """A button whose id holds all that it needs, so it survives a restart. The cog's handler checks who pressed."""

    def __init__(
        self, action: str, *values: int, label: str = "", style: discord.ButtonStyle = discord.ButtonStyle.secondary
    ) -> None:
        custom_id = f"tk:{action}:{':'.join(map(str, values))}"
        super().__init__(discord.ui.Button(label=splitting.clip(label or action, 80), style=style, custom_id=custom_id))
        self.action, self.values = action, values

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction, item: discord.ui.Item[Any], match: re.Match[str], /
    ) -> Self:
        return cls(match["action"], *map(int, match["values"].split(":")))

    async def callback(self, interaction: discord.Interaction) -> None:
        try:
            await client_of(interaction).buttons[self.action](interaction, *self.values)
        except Exception as error:
            await report(interaction, error)


class Field(discord.ui.Label["Form"]):
    """One box of a form. Once the form is sent, `value` is what was typed into it."""

    def __init__(self, name: str, label: str, *, required: bool = True) -> None:
        self._input: discord.ui.TextInput[Form] = discord.ui.TextInput(
            custom_id=name, style=discord.TextStyle.paragraph, required=required, max_length=4000
        )
        super().__init__(text=splitting.clip(label, 45), component=self._input)

    @property
    def value(self) -> str:
        return self._input.value


class Form(discord.ui.Modal):
    """A form. If the submitted command is refused, the user gets the typed text back as a file."""

    def __init__(self, title: str, fields: Sequence[Field], submit: Submit) -> None:
        super().__init__(title=splitting.clip(title, 45), timeout=3600)
        self._fields, self._submit = fields, submit
        for field in fields:
            self.add_item(field)

    async def on_submit(self, interaction: discord.Interaction, /) -> None:
        interaction.extras[TYPED] = "\n\n".join(field.value for field in self._fields if field.value)
        try:
            await self._submit(interaction)
        except Exception as error:
            await report(interaction, error, keep=interaction.extras[TYPED])


async def ask(interaction: discord.Interaction, title: str, fields: Sequence[Field], submit: Submit) -> None:
    """Show a form. `submit` is called with the interaction that sends it."""
    await interaction.response.send_modal(Form(title, fields, submit))
