"""Shell completion, by click, from the same signatures as the parser."""

import click
from click.shell_completion import shell_complete

from bot.doors.commands import Menu

VARIABLE = "_TAVERNKEEP_COMPLETE"


def complete(menu: Menu, instruction: str) -> int:
    """`instruction` is such as `bash_source`, for the script, or `bash_complete`, from the script."""
    root = click.Group("tavernkeep")
    for name, command in menu.everything().items():
        *group_name, _last = name.split()
        group = root.commands.setdefault(group_name[0], click.Group(group_name[0])) if group_name else root
        assert isinstance(group, click.Group)
        group.add_command(command.parser)
    return shell_complete(root, {}, "tavernkeep", VARIABLE, instruction)
