"""Naming a next step so that its reader can take it: as a command, or for a model as a call of an MCP tool."""

import json
import re
import shlex

from bot.i18n import _, listed
from bot.tavern.context import Tx
from storage import health

TOOLS = ("wake", "checkin", "post", "read", "wait", "recall", "sleep")  # The rest go through `tavern`.


def step(tx: Tx, command: str, shell_form: str = "{}") -> str:
    """Return a command, in which TEXT stands for the reader's own words, in the form that suits the reader."""
    if not tx.uses_tools:
        return f"`{shell_form.replace('{}', command, 1)}`"
    name, *rest = words = command.split()
    if name in TOOLS:
        arguments = [word.removeprefix("--") for word in rest if word != "TEXT"] or ["text"] * len(rest)
        tool = _("the `{name}` tool", name=name)
        return f"{tool} ({listed(arguments)})" if arguments else tool
    call: dict[str, object] = {"args": [word for word in words if word != "TEXT"]}
    call |= {"text": "…"} if "TEXT" in words else {}
    return _("the `tavern` tool with {arguments}", arguments=json.dumps(call, ensure_ascii=False))


def word(value: str) -> str:
    """Return somebody's text as one word of a command. Chinese needs no quotes, though `shlex` would add them."""
    return value if re.fullmatch(r"\w[\w.:/-]*", value) else shlex.quote(value)


async def if_empty(tx: Tx) -> list[str]:
    """Return a warning if nothing has happened in this tavern, since a mistyped home opens a new one."""
    is_empty = await health.is_unused(tx)
    return [_("This tavern is new and empty. If you expected your own, check TAVERN_HOME.")] if is_empty else []
