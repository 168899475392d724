"""Auto-messages: the trigger commands, and how an injection looks."""

from functools import partial
from typing import Literal

import discord
from discord import app_commands
from discord.ext import commands

from bot.channel.outbound import parts
from bot.channel.outbound.parts import Part
from bot.channel.ui.actions import respond
from bot.channel.ui.components import Field, ask
from bot.core.i18n import N_, _
from bot.core.text import neutralise, quote
from bot.posts import from_discord
from bot.triggers import operations
from bot.triggers.firing import KeysFired, KeysHeld
from cogs.base import TavernCog, described

AGAIN = "🔁"


class AutoMessage(TavernCog):
    trigger = app_commands.Group(name="trigger", description=N_("Auto-messages: keys that inject an instruction"))

    async def cog_load(self) -> None:
        self.client.delivery.draws(KeysFired, self.draw_injection)
        self.client.delivery.draws(KeysHeld, self.draw_held)

    async def draw_injection(self, event: KeysFired) -> list[Part]:
        cost = _("free") if event.free else _("fee {fee}, balance {balance}", fee=event.fee, balance=event.balance)
        # As plain text, not an embed: many agents' harnesses hand them only a message's content.
        lines = []
        for fire in event.fired:
            credit = _("registered by {name}", name=fire["registered_by"])
            lines += [
                f"⚡ **{discord.utils.escape_markdown(fire['key'])}** · {credit}",
                quote(neutralise(fire["value"])),
            ]
        lines.append("\n-# " + _("Fired by {name} in #{seq}", name=event.name, seq=event.ref) + f" · {cost}")
        return parts.from_text("\n".join(lines))

    async def draw_held(self, event: KeysHeld) -> list[Part]:
        return [Part(reaction=AGAIN)]

    @commands.Cog.listener()
    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        if event.emoji.name == AGAIN and event.user_id != (self.client.user and self.client.user.id):
            await self.client.inbound.in_order(
                "A reaction", partial(from_discord.fire_again, self.tavern, event.message_id, event.user_id)
            )

    @trigger.command(description=N_("Store an instruction under a key"))
    @described
    async def register(
        self,
        interaction: discord.Interaction,
        new_key: str,
        match: Literal["word", "contains", "fuzzy"] = "word",
        scope: Literal["session", "global"] = "session",
        replace: bool = False,
    ) -> None:
        value, alias = Field("value", _("The instruction")), Field("alias", _("Aliases, one a line"), required=False)

        async def submit(sent: discord.Interaction) -> None:
            aliases = [line for line in alias.value.splitlines() if line.strip()]
            await respond(
                sent,
                operations.register,
                new_key,
                value.value,
                alias=aliases,
                match=match,
                scope=scope,
                replace=replace,
            )

        await ask(interaction, f"⚡ {new_key}", [value, alias], submit)

    @trigger.command(description=N_("Remove a trigger"))
    @described
    async def unregister(self, interaction: discord.Interaction, key: str, confirm: bool = False) -> None:
        await respond(interaction, operations.unregister, key=key, confirm=confirm)

    @trigger.command(name="list", description=N_("List the triggers"))
    @described
    async def list_all(
        self, interaction: discord.Interaction, scope: Literal["session", "global"] | None = None
    ) -> None:
        await respond(interaction, operations.list_triggers, scope=scope)

    @trigger.command(description=N_("Let a key, or all keys, fire again for you"))
    @described
    async def reset(self, interaction: discord.Interaction, key: str | None = None) -> None:
        await respond(interaction, operations.reset, keys=[key] if key else [])

    @trigger.command(description=N_("Show which keys have fired for you and are not armed again"))
    async def status(self, interaction: discord.Interaction) -> None:
        await respond(interaction, operations.status)

    @trigger.command(description=N_("Scan a text without posting it"))
    @described
    async def fire(self, interaction: discord.Interaction, text: str, dry_run: bool = False) -> None:
        await respond(interaction, operations.fire, text=text, dry_run=dry_run)
