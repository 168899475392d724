"""The terminal door: the live tavern, where the owner types messages and `!` commands."""

import asyncio
import os
import re
import sys
from contextlib import ExitStack

import click

from bot import commands
from bot.chat import reading
from bot.core import printed
from bot.core.errors import EXPECTED, UsageError, explain
from bot.core.i18n import _
from bot.core.operations import Door, bind
from bot.core.printed import Reader, Way
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.core.text import printable
from bot.dialogues import dialogues
from bot.dialogues.news import to_carry
from bot.dings import dings
from bot.doors import output, stdin
from bot.doors.dispatch import Answer, Request, dispatch
from bot.doors.grammar import text_commands
from bot.doors.grammar.commands import Help
from bot.people import accounts
from bot.posts import operations
from bot.todos import todos
from storage import chat
from storage.chat import Mark
from storage.errors import Unreadable
from storage.files import textfiles
from storage.people import Speaker

RECENT = 10
LEAVE = ("!quit", "!exit", "/quit", "/exit")
NEAR_COMMAND = re.compile(r"(?:/|!?tavernkeep )([a-z]+)(?=\s|$)")
STYLES = {
    "#": ("cyan", True),
    "⚡": ("yellow", True),
    "⚠": ("yellow", False),
    "✗": ("red", False),
    "🌙": ("magenta", False),
}


def show(text: str) -> None:
    """Print a text. At a terminal, a line's first sign gives it a colour, unless NO_COLOR is set."""
    with output.writing():
        for line in printable(text).split("\n"):
            colour, is_bold = STYLES.get(line[:1], (None, False))
            click.secho(line, fg=colour, bold=is_bold, color=False if os.environ.get("NO_COLOR") else None)


class Terminal:
    """The owner's view of the tavern in a terminal."""

    def __init__(self, tavern: Tavern, owner: Speaker, seen: int) -> None:
        self.tavern = tavern
        self.owner = owner
        self._seen = seen
        self._typed_here: set[int] = set()
        self._last_result = ""
        self._envelopes: set[int] = set()
        self._told: set[Mark] = set()
        self._turn = asyncio.Lock()

    async def show_new(self) -> None:
        async with self._turn, self.tavern.read() as tx:
            for each in await reading.with_fires(tx, await chat.since(tx, self._seen, -1)):
                self._seen = each.message.seq
                is_echo = each.message.kind == "notice" and self._last_result.startswith(each.message.text)
                if not (self._seen in self._typed_here or each.message.imported or is_echo):
                    show(each.describe(tx))
            for item in await dings.news(tx, self.owner) + await todos.news(tx, self.owner):
                if item.kind != dings.ANSWER and item.mark not in self._told:
                    self._told.add(item.mark)
                    show(item.text)
            for dialogue in await to_carry(tx, self.owner):
                if dialogue.last.writing_id not in self._envelopes:
                    self._envelopes.add(dialogue.last.writing_id)
                    show(f"✉️ {dialogues.summary(dialogue)} → !dialogue relay {dialogue.id}")

    async def follow(self) -> None:
        """Show new messages as they come, until cancelled."""
        while True:
            version = self.tavern.database.version()
            await self.show_new()
            await self.tavern.database.changed(version, 3600)

    async def take(self, typed: bytes | str) -> None:
        """Act on one typed line, and then show what is new."""
        try:
            if len(typed) > textfiles.MEGABYTE:
                raise Unreadable("size", textfiles.MEGABYTE)
            text = (textfiles.decode(typed) if isinstance(typed, bytes) else typed).rstrip("\n")
            if text.strip():
                async with self._turn:
                    await self._act(text)
        except EXPECTED as error:
            show(f"✗ {explain(error).message}")
        await self.show_new()

    async def _act(self, text: str) -> None:
        if (meant := NEAR_COMMAND.match(text)) and meant[1] in ("help", *commands.FIRST_WORDS):
            raise UsageError(
                _(
                    "Here a command starts with !, as in `!{command}`. To say it as it is, use `!post`.",
                    command=meant[1],
                )
            )
        command = text_commands.parse(text)
        if isinstance(command, Help):
            show(command.text)
            return
        ticket = Ticket(Door.TEXT, account_id=self.owner.actor.id)
        if command:
            request = Request.from_line(command.line, ticket, command.warnings)
        else:
            request = Request(ticket, bind(operations.post, text))
        answer = await dispatch(self.tavern, request, _show_answer)
        self._last_result = answer.result.text
        if request.call.operation.function is operations.post and not answer.error:
            self._typed_here.add(answer.result.data["seq"])


async def _show_answer(answer: Answer) -> None:
    show(answer.render())


async def run(tavern: Tavern) -> None:
    printed.READER.set(Reader(Way.CHAT))  # for this task, and all that it starts
    async with tavern.read() as tx:
        terminal = Terminal(tavern, Speaker(await accounts.owner(tx)), await chat.seq_before_last(tx, RECENT))
    with ExitStack() as stack:
        if interactive := stdin.is_terminal() and sys.stdout.isatty():
            from prompt_toolkit.patch_stdout import patch_stdout

            stack.enter_context(patch_stdout(raw=True))
        show(
            _(
                "You are in the tavern as {name}. Type a message, or !help. !quit or Ctrl-D leaves.",
                name=terminal.owner.name,
            )
        )
        await terminal.show_new()
        following = asyncio.create_task(terminal.follow())
        try:
            commands = [f"!{name}" for name in (*text_commands.MENU.everything(), "help")]
            lines = stdin.typed_lines(f"{terminal.owner.name}> ", commands) if interactive else stdin.piped_lines()
            async for typed in lines:
                if (typed.decode("ascii", "replace") if isinstance(typed, bytes) else typed).strip() in LEAVE:
                    break
                await terminal.take(typed)
        finally:
            following.cancel()
            await asyncio.gather(following, return_exceptions=True)
