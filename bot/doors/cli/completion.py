"""Shell completion, by click, from the same signatures as the parser."""

import asyncio
import re
from contextlib import suppress

import click
from click.shell_completion import CompletionItem, shell_complete

from bot.core import settings
from bot.core.errors import EXPECTED
from bot.core.tavern import Tavern
from bot.core.text import fold_name
from bot.doors import output
from bot.doors.grammar.commands import Menu
from storage import people

VARIABLE = "_TAVERNKEEP_COMPLETE"
NAME_PARAMETERS = ("as_", "name", "to", "from_", "actor", "fork_of", "source", "target")
# bash puts a completion on the line unquoted, and a guest chooses its own name.
PLAIN = re.compile(r"[\w.-]+")


class _Name(click.types.StringParamType):
    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem[str]]:
        with suppress(*EXPECTED):  # A shell has no place for an error.
            return [
                CompletionItem(each.name)
                for each in asyncio.run(_names())
                if each.folded.startswith(fold_name(incomplete)) and PLAIN.fullmatch(each.name)
            ]
        return []


async def _names() -> list[people.Name]:
    async with Tavern(settings.load()) as tavern:
        if not tavern.database.path.exists():
            return []
        async with tavern.read() as tx:
            return await people.names(tx)


def complete(menu: Menu, instruction: str) -> int:
    """Print the completion script or the completions, and return the exit status.

    `instruction` is such as `bash_source`, for the script, or `bash_complete`, from the script.
    """
    root = click.Group("tavernkeep")
    for name, command in menu.everything().items():
        *group_name, _last = name.split()
        group = root.commands.setdefault(group_name[0], click.Group(group_name[0])) if group_name else root
        assert isinstance(group, click.Group)
        for parameter in command.parser.params:
            if parameter.name in NAME_PARAMETERS and not (name.endswith(" add") and parameter.name == "name"):
                parameter.type = _Name()
        group.add_command(command.parser)
    with output.writing():
        return shell_complete(root, {}, "tavernkeep", VARIABLE, instruction)
