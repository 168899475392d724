"""Naming a next step so that its reader can take it: as a command, or for a model as a call of an MCP tool."""

import json

from bot.core import printed
from bot.core.i18n import _, listed
from bot.core.printed import Way
from bot.core.tavern import Tx
from storage import health

TOOLS = ("wake", "checkin", "post", "read", "wait", "recall", "sleep")  # The rest go through `tavern`.


def step(template: str, /, **values: object) -> str:
    """Return a command, in which TEXT stands for the reader's own words, in the form that suits the reader."""
    command, reader = printed.command(template, **values), printed.READER.get()
    if reader.way is not Way.TOOLS:
        return str(command)
    name, *rest = command.words
    if name in TOOLS:
        arguments = [word.removeprefix("--") for word in rest if word != "TEXT"] or ["text"] * len(rest)
        tool = _("the `{name}` tool", name=name)
        return f"{tool} ({listed(arguments)})" if arguments else tool
    speaker = None if reader.has_own_tools else reader.name
    words = [word for word in command.words if word != "TEXT"] + (["--as", speaker] if speaker else [])
    call: dict[str, object] = {"args": words} | ({"text": "…"} if "TEXT" in command.words else {})
    return _("the `tavern` tool with {arguments}", arguments=json.dumps(call, ensure_ascii=False))


async def if_empty(tx: Tx) -> list[str]:
    """Return a warning if nothing has happened in this tavern, which may not be the one that was meant."""
    is_empty = await health.is_unused(tx)
    return [_("This tavern is new and empty. If you expected your own, check TAVERN_HOME.")] if is_empty else []
