"""Dreams: the nightly report with its chart, and the owner's buttons."""

import asyncio
import logging
from functools import partial

import discord
from discord import app_commands

from bot.channel.outbound import parts, splitting
from bot.channel.outbound.parts import Part
from bot.channel.ui.actions import known_actor, respond, respond_as
from bot.channel.ui.components import Button
from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.operations import OperationFunction
from bot.core.text import neutralise, one_line, width
from bot.dream import offers, operations
from bot.dream.output.report import DreamCard, NightReported
from cogs.base import AMBER, GREY, RED, VIOLET, TavernCog, described
from storage import dreams as stored
from storage import people
from storage.dreams import candidates_on_offer
from storage.people import Persona

log = logging.getLogger(__name__)
MOST_EMBEDS, MOST_CHARACTERS, MOST_BUTTONS = 10, 5950, 25  # 50 characters are left for the marker
Style = discord.ButtonStyle
ACTIONS = {
    "diff": (N_("Diff"), Style.secondary),
    "rollback": (N_("Roll back"), Style.secondary),
    "approve": (N_("Approve"), Style.success),
    "reject": (N_("Reject"), Style.danger),
    "offers": (N_("Candidates"), Style.primary),
}
DECISIONS: dict[str, OperationFunction[[int]]] = {
    "rollback": operations.rollback,
    "approve": operations.approve,
    "reject": operations.reject,
}
OFFERED = {"dreamed": ("diff", "rollback"), "held": ("diff", "approve", "reject")}


def _card(card: DreamCard, *, alone: bool, has_offers: bool) -> Part:
    colour = RED if card["status"] == "held" else AMBER if card["large"] else VIOLET
    part = parts.card(card["title"], splitting.clip(neutralise(card["text"]), 3000), colour)[0]
    whose = "" if alone else f" · {one_line(card['persona'], 20)}"
    for action in (*OFFERED.get(card["status"], ()), *["offers"] * has_offers):
        label, style = ACTIONS[action]
        part.buttons.append(Button(action, card["dream_id"] or 0, label=_(label) + whose, style=style))
    return part


def _packed(pieces: list[Part]) -> list[Part]:
    """Pack the pieces into as few messages as Discord's limits allow."""
    packed = [Part(silent=True)]
    for piece in pieces:
        embeds, buttons = packed[-1].embeds + piece.embeds, packed[-1].buttons + piece.buttons
        size = sum(width(f"{each.title or ''}{each.description or ''}{each.footer.text or ''}") for each in embeds)
        if len(embeds) > MOST_EMBEDS or size > MOST_CHARACTERS or len(buttons) > MOST_BUTTONS:
            packed.append(Part(silent=True))
        packed[-1].embeds += piece.embeds
        packed[-1].buttons += piece.buttons
    return packed


class Dreams(TavernCog):
    dream = app_commands.Group(name="dream", description=N_("Dreams: the nightly consolidation of memory"))

    async def cog_load(self) -> None:
        self.client.delivery.draws(NightReported, self.draw_report)
        self.client.buttons |= {action: partial(self.pressed, action) for action in ACTIONS}
        self.client.buttons |= {"keep": self.keep_pressed, "discard": self.drop_pressed}

    async def draw_report(self, event: NightReported) -> list[Part]:
        async with self.tavern.read() as tx:
            dreamt = [await stored.get(tx, card["dream_id"] or 0) for card in event.cards]
        pieces = [
            _card(card, alone=len(event.cards) == 1, has_offers=bool(dream and dream.facts.get("offered")))
            for card, dream in zip(event.cards, dreamt, strict=True)
        ]
        if event.lines:
            pieces += parts.card("", neutralise("\n".join(event.lines)), GREY)
        found = _packed(pieces)
        found[0].text = f"**{event.title}**"
        # A chart needs at least two nights. It is a plain attachment, so the parts keep their numbers if it fails.
        if event.cards and len({night for sizes in event.sizes.values() for night in sizes}) > 1:
            from bot.dream.output import chart  # Pillow stays out of an idle bot's memory.

            try:
                found[-1].files["memory.png"], key = await asyncio.to_thread(
                    chart.draw, event.sizes, _("Lines of memory")
                )
                found[-1].text = "\n".join(filter(None, [found[-1].text, key and f"-# {key}"]))
            except OSError as error:
                log.warning("The chart could not be drawn: %r", error)
        return found

    async def pressed(self, action: str, interaction: discord.Interaction, dream_id: int) -> None:
        """Handle a button on a dream's card, for the owner only."""
        actor = await known_actor(interaction)
        if actor is None or not actor.is_owner:
            raise Refusal("owner_only", _("These buttons are the owner's."))
        async with self.tavern.read() as tx:
            dream = await stored.get(tx, dream_id)
            if dream is None:
                raise Refusal("no_dream", _("That dream is not in this tavern."))
            persona = await people.persona(tx, dream.persona_id)
        if action == "diff":
            await respond_as(interaction, persona.name, operations.show, number=dream.number, diff=True)
        elif action == "offers":
            await self._show_offers(interaction, persona)
        else:
            await respond_as(interaction, persona.name, DECISIONS[action], dream.number)

    async def _show_offers(self, interaction: discord.Interaction, persona: Persona) -> None:
        """Show the owner the newest candidates in private, each with two buttons."""
        async with self.tavern.read() as tx:
            found = (await candidates_on_offer(tx, persona.id, tx.stamp))[: MOST_BUTTONS // 2]
        view = discord.ui.View(timeout=None)
        for each in found:
            view.add_item(Button("keep", each.id, label=_("Keep {id}", id=each.id), style=Style.success))
            view.add_item(Button("discard", each.id, label=_("Drop {id}", id=each.id)))
        text = "\n".join(f"**{each.id}** {discord.utils.escape_markdown(one_line(each.text, 150))}" for each in found)
        embed = discord.Embed(title=persona.name, description=splitting.clip(text, 4000) or _("Nothing is on offer."))
        await interaction.response.send_message(embed=embed, view=view, ephemeral=True)

    async def keep_pressed(self, interaction: discord.Interaction, candidate: int) -> None:
        await respond(interaction, offers.dream_keep, [candidate])

    async def drop_pressed(self, interaction: discord.Interaction, candidate: int) -> None:
        await respond(interaction, offers.dream_drop, [candidate])

    @dream.command(description=N_("Dream now: one persona, or the whole tavern"))
    @described
    async def run(
        self, interaction: discord.Interaction, persona: str | None = None, force: bool = False, dry_run: bool = False
    ) -> None:
        await respond_as(interaction, persona, operations.run, force=force, dry_run=dry_run)

    @dream.command(description=N_("Show the last dreams and their streaks"))
    async def status(self, interaction: discord.Interaction) -> None:
        await respond(interaction, operations.status)

    @dream.command(description=N_("Read a dream's record"))
    @described
    async def show(
        self, interaction: discord.Interaction, persona: str | None = None, number: int | None = None
    ) -> None:
        await respond_as(interaction, persona, operations.show, number=number)

    @app_commands.command(name="dream-rollback", description=N_("Undo a dream"))
    @described
    async def rollback(
        self, interaction: discord.Interaction, persona: str | None = None, number: int | None = None
    ) -> None:
        await respond_as(interaction, persona, operations.rollback, number=number)

    @dream.command(name="candidates", description=N_("List what dreams were not sure of"))
    @described
    async def list_candidates(self, interaction: discord.Interaction, persona: str | None = None) -> None:
        await respond_as(interaction, persona, offers.list_candidates)

    @dream.command(description=N_("Write a candidate into memory"))
    @app_commands.describe(candidate=N_("The candidate's number"))
    async def keep(self, interaction: discord.Interaction, candidate: int) -> None:
        await self.keep_pressed(interaction, candidate)

    @dream.command(description=N_("Turn a candidate down for good"))
    @app_commands.describe(candidate=N_("The candidate's number"))
    async def drop(self, interaction: discord.Interaction, candidate: int) -> None:
        await self.drop_pressed(interaction, candidate)
