"""To-dos: the cards of shared ones, their buttons, and the list."""

from typing import Any

import discord
from discord import app_commands

from bot.channel.outbound.parts import Part
from bot.channel.ui.actions import known_actor, respond_as
from bot.channel.ui.components import Button
from bot.core.i18n import N_, _
from bot.core.text import neutralise, quote
from bot.todos import operations
from bot.todos.todos import TodoChanged, TodoShared
from cogs.base import BLUE, GREEN, GREY, TavernCog, described
from storage import todos as stored

CHANGES = {
    "open": (N_("📋 {name} has taken to-do {id}"), BLUE),
    "done": (N_("✅ {name} has finished to-do {id}"), GREEN),
    "dropped": (N_("🗑️ {name} has dropped to-do {id}"), GREY),
}


def _end_buttons(todo_id: int) -> list[discord.ui.Item[Any]]:
    return [
        Button("done", todo_id, label=_("Done"), style=discord.ButtonStyle.success),
        Button("drop", todo_id, label=_("Drop")),
    ]


class Todos(TavernCog):
    todo = app_commands.Group(name="todo", description=N_("To-dos, which outlive a wake"))

    async def cog_load(self) -> None:
        self.client.delivery.draws(TodoShared, self.draw_todo)
        self.client.delivery.draws(TodoChanged, self.draw_change)
        self.client.buttons |= {"take": self.take_pressed, "done": self.done_pressed, "drop": self.drop_pressed}

    async def draw_todo(self, event: TodoShared) -> list[Part]:
        title = f"📋 {event.giver} → {event.holder or _('anyone')}"
        command = f"!todo {'done' if event.holder else 'take'} {event.ref}"
        footer = _("To-do {id} · {command}", id=event.ref, command=command)
        found = await self.card_for(event.ping, title, neutralise(event.text), BLUE, footer)
        take = Button("take", event.ref, label=_("Take"), style=discord.ButtonStyle.primary)
        found[-1].buttons = _end_buttons(event.ref) if event.holder else [take, *_end_buttons(event.ref)]
        return found

    async def draw_change(self, event: TodoChanged) -> list[Part]:
        title, colour = CHANGES[event.status]
        text = neutralise(f"{quote(event.text)}\n{event.note}".strip())
        found = await self.card_for(event.ping, _(title, name=event.by, id=event.ref), text, colour, "")
        found[-1].buttons = _end_buttons(event.ref) if event.status == "open" else []
        return found

    async def _party(self, interaction: discord.Interaction, todo_id: int) -> str | None:
        """Return the name under which the user holds or gave the to-do, if they did. A button names no persona."""
        actor = await known_actor(interaction)
        async with self.tavern.read() as tx:
            todo = await stored.get(tx, todo_id)
        if not actor or not todo:
            return None
        return (
            todo.holder if todo.owner_actor_id == actor.id else todo.giver if todo.from_actor_id == actor.id else None
        )

    async def take_pressed(self, interaction: discord.Interaction, todo_id: int) -> None:
        await respond_as(interaction, None, operations.todo_take, todo_id)

    async def done_pressed(self, interaction: discord.Interaction, todo_id: int, note: str = "") -> None:
        await respond_as(
            interaction, await self._party(interaction, todo_id), operations.todo_done, [todo_id], note=note
        )

    async def drop_pressed(self, interaction: discord.Interaction, todo_id: int) -> None:
        await respond_as(interaction, await self._party(interaction, todo_id), operations.todo_drop, [todo_id])

    @todo.command(description=N_("Add a to-do: your own, for somebody else, or for anyone"))
    @described
    async def add(
        self,
        interaction: discord.Interaction,
        text: str,
        to: str | None = None,
        anyone: bool = False,
        persona: str | None = None,
    ) -> None:
        await respond_as(interaction, persona, operations.todo_add, text, for_=to, anyone=anyone)

    @todo.command(description=N_("Take a to-do that is for anyone"))
    @described
    async def take(self, interaction: discord.Interaction, todo: int, persona: str | None = None) -> None:
        await respond_as(interaction, persona, operations.todo_take, todo)

    @todo.command(description=N_("Finish a to-do"))
    @described
    async def done(self, interaction: discord.Interaction, todo: int, text: str = "") -> None:
        await self.done_pressed(interaction, todo, text)

    @todo.command(description=N_("Give up or withdraw a to-do"))
    @described
    async def drop(self, interaction: discord.Interaction, todo: int) -> None:
        await self.drop_pressed(interaction, todo)

    @todo.command(name="list", description=N_("List your open to-dos"))
    @described
    async def list_todos(self, interaction: discord.Interaction, persona: str | None = None) -> None:
        await respond_as(interaction, persona, operations.todo_list)
