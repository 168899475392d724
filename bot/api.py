"""The Python interface: open a tavern, and call an operation as someone. Every other name is internal.

async with open_tavern() as tavern:
    result = await tavern.call("post", text="The lantern is fixed.", as_="basecamp")
    print(result.text, result.data["seq"])
"""

import inspect
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from bot.core import refusals, settings
from bot.core.errors import Refusal
from bot.core.operations import Door, Result
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.doors.cli import agents_shell
from bot.doors.dispatch import Request, result_of
from bot.doors.grammar.commands import CommandLine, Menu
from bot.doors.grammar.signatures import LARGEST_NUMBER, Command

__all__ = ["OpenTavern", "Refusal", "Result", "open_tavern"]


class OpenTavern:
    """A tavern that `open_tavern` has opened. It has the rights of the command line on the tavern's machine."""

    def __init__(self, tavern: Tavern) -> None:
        self._tavern = tavern

    async def call(
        self, command: str, /, *, as_: str | None = None, request_id: str | None = None, **arguments: Any
    ) -> Result[dict[str, Any]]:
        """Run a command such as "ding send", and return its text, its JSON fields and its warnings.

        The arguments are named as in the command's --help, in lower case and with underscores. Any failure is raised as
        a `Refusal`, with the `code` that --json would give.
        """
        found = Menu(Door.CLI).find(command.split())
        if not isinstance(found, Command) or found.name != command:
            raise refusals.no_command(command)
        line = CommandLine(found, _checked(found, arguments), as_, request_id, json=True)
        line.require_all()
        ticket = await agents_shell.ticket_in(self._tavern, Ticket(Door.CLI, pinned_to=self._tavern.settings.pinned_to))
        return await result_of(self._tavern, Request.from_line(line, ticket))


def _checked(command: Command, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments in their declared types. The other doors leave this to their parser."""
    declared, known = inspect.signature(command.function).parameters, [each.name for each in command.parameters]
    checked = {}
    for name, value in arguments.items():
        if name not in known:
            raise refusals.bad_argument(name, known)
        try:
            checked[name] = TypeAdapter(declared[name].annotation).validate_python(value)
        except ValidationError:
            raise refusals.bad_argument(name, known) from None
        if isinstance(checked[name], int) and abs(checked[name]) > LARGEST_NUMBER:
            raise refusals.bad_argument(name, known)
    return checked


@asynccontextmanager
async def open_tavern(home: str | Path | None = None) -> AsyncIterator[OpenTavern]:
    """Open the tavern in this folder, or the one that the command line would use, with its settings."""
    async with Tavern(settings.load(home)) as tavern:
        yield OpenTavern(tavern)
