"""The tools of a chat: operations on the persona's own memory, and for a past self only those that read."""

from dataclasses import dataclass

from bot import calls
from bot.briefs import past_selves
from bot.briefs.past_selves import PastSelf
from bot.core.errors import Refusal
from bot.core.i18n import _, listed
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.core.text import one_line
from bot.minds.exchange import Tool, ToolCall
from storage.people import Persona

HITS = 8


@dataclass(frozen=True)
class ChatTool:
    operation: str
    description: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()


READING = {
    "memory_read": ChatTool("memory show", "Read one of your memory files. No path lists them all.", (), ("path",)),
    "recall": ChatTool("recall", "Search your memory, notes and letters, and the tavern's chat.", ("query",)),
}
ALL = READING | {
    "memory_write": ChatTool(
        "memory write",
        "Replace a whole memory file, and commit it. Read it first, and keep its front matter. persona.md is who "
        "you are, and human.md is your human.",
        ("path", "text"),
    ),
    "note": ChatTool("note", "Add to today's notes. Tonight's dream keeps what lasts.", ("text",)),
    "remember": ChatTool("remember", "Add one line to MEMORY.md, which is always in your prompt.", ("text",)),
}


def offered(tools: dict[str, ChatTool]) -> list[Tool]:
    return [
        Tool(
            name=name,
            description=tool.description,
            parameters={
                "type": "object",
                "properties": {each: {"type": "string"} for each in (*tool.required, *tool.optional)},
                "required": list(tool.required),
            },
        )
        for name, tool in tools.items()
    ]


def _arguments(call: ToolCall, tools: dict[str, ChatTool]) -> dict[str, str]:
    if (tool := tools.get(call["name"])) is None:
        raise Refusal(
            "usage", _("There is no tool {name}. You have: {tools}.", name=one_line(call["name"]), tools=listed(tools))
        )
    given = {name: value for name, value in call["arguments"].items() if value not in (None, "")}
    known = [*tool.required, *tool.optional]
    if not set(tool.required) <= given.keys() <= set(known) or not all(isinstance(v, str) for v in given.values()):
        raise Refusal("usage", _("{name} takes these texts: {arguments}.", name=call["name"], arguments=listed(known)))
    return given


async def run(tavern: Tavern, persona: Persona, call: ToolCall, request_id: str) -> str:
    """Run a call as the persona. The request id keeps the call from running twice if a killed chat is resumed."""
    arguments = _arguments(call, ALL)
    ticket = Ticket(Door.TEXT, pinned_to=persona.name, request_id=request_id, bounded=True)
    return (await calls.call(tavern, ticket, ALL[call["name"]].operation, **arguments)).text


async def run_in_the_past(tavern: Tavern, then: PastSelf, call: ToolCall) -> str:
    arguments = _arguments(call, READING)
    if "query" in arguments:
        return await past_selves.search(tavern, then, arguments["query"], HITS)
    return then.files.get(arguments.get("path", "")) or _("Files: {paths}", paths=listed(then.files))
