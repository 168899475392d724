"""/today: the day's summary, and a private card with buttons for each thing that waits."""

import discord
from discord import app_commands

from bot.channel.ui.actions import acknowledge, respond, whisper
from bot.channel.ui.components import Button, Field, ask
from bot.core.i18n import N_, _
from bot.core.operations import Door, bind
from bot.core.tavern import Tx
from bot.core.text import neutralise
from bot.dings import dings
from bot.doors.dispatch import Answer, Request, dispatch
from bot.posts import operations as posts
from bot.today import operations, waiting
from bot.today.waiting import Waiting
from cogs.base import TavernCog, described
from cogs.dreams import ACTIONS
from storage import dialogues, dreams, people

LONGEST_CARD = 800  # characters, which about fill a phone's screen
Style = discord.ButtonStyle


async def _buttons(tx: Tx, item: Waiting) -> list[Button]:
    """Return an item's buttons. Most are those of the item's card in the channel, whose cog handles them."""
    number = int(item["id"]) if item["id"].isdecimal() else 0
    match item["kind"]:
        case "ding":
            ding = await dings.find(tx, item["id"])
            reply = Button("reply", ding.id, label=_("Reply"), style=Style.primary)
            return [reply] if ding.expects_reply else [reply, Button("ack", ding.id, label=_("Got it"))]
        case "envelope" if dialogue := await dialogues.get(tx, number):
            relay = Button("relay", number, dialogue.last.position + 1, label=_("Relay"), style=Style.primary)
            return [relay, Button("read", number, label=_("Read"))]
        case "dream":
            return await _dream_buttons(tx, item["from"], number)
        case "question":
            answer = Button("answer", number, label=_("Reply"), style=Style.primary)
            whole = Button("message", number, label=_("Show all"))
            return [answer, Button("dismiss", number, label=_("Dismiss")), whole]
        case "todo":
            return [
                Button("done", number, label=_("Done"), style=Style.success),
                Button("drop", number, label=_("Drop")),
            ]
        case "report":
            return [Button("message", number, label=_("Show all"))]
        case "inbox":
            return [Button("inbox", 0, label=_("Show")), Button("inbox", 1, label=_("Dismiss"))]
    return []


async def _dream_buttons(tx: Tx, name: str | None, number: int) -> list[Button]:
    return [
        Button(action, dream.id, label=_(ACTIONS[action][0]), style=ACTIONS[action][1])
        for persona in await people.personas(tx)
        if persona.name == name
        for dream in await dreams.listed(tx, persona.id, ("held",))
        if dream.number == number
        for action in ("approve", "reject", "diff")
    ]


class Today(TavernCog):
    async def cog_load(self) -> None:
        self.client.buttons |= {
            "answer": self.answer_pressed,
            "dismiss": self.dismiss_pressed,
            "message": self.message_pressed,
            "inbox": self.inbox_pressed,
        }

    @app_commands.command(description=N_("See what waits for you, and what has happened since you last looked"))
    @described
    async def today(self, interaction: discord.Interaction, since: str | None = None) -> None:
        async def send(answer: Answer) -> None:
            await whisper(interaction, answer.render())
            for item in waiting.in_turns(answer.result.data.get("waiting", []))[: operations.MOST_CARDS]:
                await self._send_card(interaction, item)

        ticket = await acknowledge(interaction, Door.SLASH)
        await dispatch(self.tavern, Request(ticket, bind(operations.today, since=since)), send)

    async def _send_card(self, interaction: discord.Interaction, item: Waiting) -> None:
        """Send an item. A message has a button that shows all of it, and anything else comes whole."""
        async with self.tavern.read() as tx:
            buttons, heading = await _buttons(tx, item), waiting.heading(item, tx.now)
        is_whole = item["kind"] not in ("report", "question") or len(item["whole_text"]) <= LONGEST_CARD
        text = neutralise(item["whole_text"] if is_whole else item["text"])
        await whisper(interaction, f"**{discord.utils.escape_markdown(heading)}**\n{text}", buttons=buttons)

    async def answer_pressed(self, interaction: discord.Interaction, seq: int) -> None:
        text = Field("text", _("Your answer"))
        await ask(interaction, f"❓ #{seq}", [text], lambda sent: respond(sent, posts.post, text.value, reply_to=seq))

    async def dismiss_pressed(self, interaction: discord.Interaction, seq: int) -> None:
        await respond(interaction, operations.dismiss, [seq])

    async def message_pressed(self, interaction: discord.Interaction, seq: int) -> None:
        await respond(interaction, posts.read, since=seq - 1, limit=1)

    async def inbox_pressed(self, interaction: discord.Interaction, clears: int) -> None:
        await respond(interaction, posts.read, inbox=True, catch_up=bool(clears))
