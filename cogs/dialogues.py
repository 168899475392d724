"""Dialogues: envelopes, with Read and Relay buttons. No letter's text enters the channel."""

import discord
from discord import app_commands

from bot.channel.outbound import parts
from bot.channel.outbound.parts import Part
from bot.channel.ui.actions import respond, respond_as
from bot.channel.ui.components import Button, Field, ask
from bot.core.i18n import N_, _
from bot.dialogues import operations
from bot.dialogues.events import DialogueClosed, LetterRelayed, LetterSealed
from bot.talk import operations as talk_operations
from cogs.base import BLUE, GREY, TavernCog, described


class Dialogues(TavernCog):
    dialogue = app_commands.Group(name="dialogue", description=N_("Dialogues between a past and a future self"))

    async def cog_load(self) -> None:
        self.client.delivery.draws(LetterSealed, self.draw_envelope)
        self.client.delivery.draws(LetterRelayed, self.draw_relayed)
        self.client.delivery.draws(DialogueClosed, self.draw_closed)
        self.client.buttons |= {"read": self.read_pressed, "relay": self.relay_pressed}

    async def draw_envelope(self, event: LetterSealed) -> list[Part]:
        dialogue_id = event.ref
        text = _(
            "Round {round} of {rounds}. It waits for its courier, {courier}.",
            round=event.round,
            rounds=event.rounds,
            courier=event.courier,
        )
        hint = _("Dialogue {id} · !dialogue relay {id}", id=dialogue_id)
        [part] = await self.card_for(event.ping, f"✉️ {event.sender} → {event.recipient}", text, BLUE, hint)
        part.buttons = [
            Button("read", dialogue_id, label=_("Read")),
            Button("relay", dialogue_id, event.position + 1, label=_("Relay"), style=discord.ButtonStyle.primary),
        ]
        return [part]

    async def draw_relayed(self, event: LetterRelayed) -> list[Part]:
        text = _(
            "📬 {carried_by} carried a letter from {sender} to {recipient} (dialogue {id}).",
            carried_by=event.carried_by,
            sender=event.sender,
            recipient=event.recipient,
            id=event.ref,
        )
        return parts.from_text(text, event.ping)

    async def draw_closed(self, event: DialogueClosed) -> list[Part]:
        text = (
            _(
                "{opener} and {reader}. Letters: {letters}.",
                opener=event.opener,
                reader=event.reader,
                letters=event.letters,
            )
            + "\n"
            + event.totals
        )
        return parts.card(_("📕 Dialogue {id} is closed", id=event.ref), text, GREY)

    async def read_pressed(self, interaction: discord.Interaction, dialogue_id: int) -> None:
        await respond(interaction, operations.show, id=dialogue_id)

    async def relay_pressed(self, interaction: discord.Interaction, dialogue_id: int, letter: int) -> None:
        await respond(interaction, operations.relay, id=dialogue_id, letter=letter)

    @dialogue.command(name="open", description=N_("Ask a future self"))
    @described
    async def begin(
        self,
        interaction: discord.Interaction,
        persona: str | None = None,
        to: str | None = None,
        courier: str | None = None,
    ) -> None:
        text = Field("text", _("Your question"))
        await ask(
            interaction,
            _("Dialogue"),
            [text],
            lambda sent: respond_as(sent, persona, operations.open_dialogue, text.value, to=to, courier=courier),
        )

    @dialogue.command(description=N_("Answer a delivered letter"))
    @described
    async def reply(self, interaction: discord.Interaction, dialogue: int, persona: str | None = None) -> None:
        text = Field("text", _("Your answer"))
        await ask(
            interaction,
            _("Dialogue"),
            [text],
            lambda sent: respond_as(sent, persona, operations.reply, dialogue, text.value),
        )

    @dialogue.command(description=N_("Carry a waiting letter to its reader"))
    @described
    async def relay(self, interaction: discord.Interaction, dialogue: int, note: str = "") -> None:
        await respond(interaction, operations.relay, id=dialogue, note=note)

    @dialogue.command(description=N_("Have a self whose session is gone answer, through its mind"))
    @described
    async def summon(self, interaction: discord.Interaction, dialogue: int) -> None:
        await respond(interaction, operations.summon, id=dialogue)

    @app_commands.command(name="ask", description=N_("Ask a persona as it was at the end of a wake"))
    @described
    async def ask_past_self(self, interaction: discord.Interaction, persona: str, wake: int, text: str) -> None:
        await respond_as(interaction, persona, talk_operations.ask, wake, text)

    @dialogue.command(description=N_("Read a dialogue"))
    @described
    async def show(self, interaction: discord.Interaction, dialogue: int, persona: str | None = None) -> None:
        await respond_as(interaction, persona, operations.show, id=dialogue)

    @dialogue.command(description=N_("Close a dialogue early"))
    @described
    async def close(
        self, interaction: discord.Interaction, dialogue: int, persona: str | None = None, keep: str = ""
    ) -> None:
        await respond_as(interaction, persona, operations.close, id=dialogue, keep=keep)

    @dialogue.command(name="list", description=N_("List the dialogues that you write in or carry"))
    async def list_all(self, interaction: discord.Interaction) -> None:
        await respond(interaction, operations.list_dialogues)
