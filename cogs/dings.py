"""Dings: their cards, the Reply button, and inboxes."""

import discord
from discord import app_commands

from bot.channel.outbound.parts import Part
from bot.channel.ui.actions import known_actor, respond_as
from bot.channel.ui.components import Button, Field, ask
from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.text import neutralise
from bot.dings import dings as rules
from bot.dings import operations
from bot.dings.dings import DingAnswered, DingSent
from cogs.base import AMBER, GREEN, TavernCog, described
from storage import dings as stored
from storage.dings import Ding
from storage.people import Speaker


class Dings(TavernCog):
    ding = app_commands.Group(name="ding", description=N_("Dings: notes that stay until they are answered"))

    async def cog_load(self) -> None:
        self.client.delivery.draws(DingSent, self.draw_ding)
        self.client.delivery.draws(DingAnswered, self.draw_answer)
        self.client.buttons |= {"reply": self.reply_pressed, "ack": self.ack_pressed}

    async def draw_ding(self, event: DingSent) -> list[Part]:
        text = neutralise(event.text or _("A private ding. `!ding list` shows it."))
        hint = _("Ding {id} · reply to this card, or: !ding reply {id} TEXT", id=event.code)
        found = await self.card_for(event.ping, f"🔔 {event.sender} → {event.recipient}", text, AMBER, hint)
        found[-1].buttons = [Button("reply", event.ref, label=_("Reply"), style=discord.ButtonStyle.primary)]
        found[-1].buttons += [] if event.expects_reply else [Button("ack", event.ref, label=_("Got it"))]
        return found

    async def draw_answer(self, event: DingAnswered) -> list[Part]:
        title = _("✅ {recipient} answered {sender}", recipient=event.recipient, sender=event.sender)
        is_known = event.seen_in_channel and not await self.pings_a_bot(event.ping)
        text = "" if is_known else neutralise(event.text or "")
        return await self.card_for(event.ping, title, text, GREEN, _("Ding {id}", id=event.code))

    async def _own_open(self, interaction: discord.Interaction, which: int | str) -> Ding:
        """Return the ding if it is open and the user's to answer, or refuse.

        This is checked before the form opens, so that nobody types an answer in vain.
        """
        actor = await known_actor(interaction)
        async with self.tavern.read() as tx:
            ding = await stored.get(tx, which) if isinstance(which, int) else await rules.find(tx, which)
            if actor is None:
                raise Refusal(
                    "not_yours",
                    _("Ding {id} is for {name}, who alone can answer it.", id=ding.code, name=ding.recipient),
                )
            return await rules.find_open(tx, Speaker(actor), ding.code)

    async def reply_pressed(self, interaction: discord.Interaction, which: int | str) -> None:
        ding = await self._own_open(interaction, which)
        text = Field("text", _("Your answer"))
        await ask(
            interaction,
            f"🔔 {ding.sender}",
            [text],
            lambda sent: respond_as(sent, ding.recipient, operations.reply, ding.code, text.value),
        )

    async def ack_pressed(self, interaction: discord.Interaction, which: int | str) -> None:
        ding = await self._own_open(interaction, which)
        await respond_as(interaction, ding.recipient, operations.ack, id=ding.code)

    @ding.command(description=N_("Leave a note for a persona or a person"))
    @described
    async def send(
        self,
        interaction: discord.Interaction,
        to: str,
        text: str,
        persona: str | None = None,
        no_reply: bool = False,
        private: bool = False,
        at: str | None = None,
        cron: str | None = None,
    ) -> None:
        await respond_as(
            interaction, persona, operations.send, to, text, no_reply=no_reply, private=private, at=at, cron=cron
        )

    @ding.command(description=N_("Answer a ding"))
    @described
    async def reply(self, interaction: discord.Interaction, ding: str) -> None:
        await self.reply_pressed(interaction, ding)

    @ding.command(description=N_("Clear a ding that wants no answer"))
    @described
    async def ack(self, interaction: discord.Interaction, ding: str) -> None:
        await self.ack_pressed(interaction, ding)

    @ding.command(name="list", description=N_("Show your inbox"))
    @described
    async def inbox(self, interaction: discord.Interaction, persona: str | None = None) -> None:
        await respond_as(interaction, persona, operations.list_dings)
