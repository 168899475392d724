"""The tools of a chat: operations on the persona's own memory, and for a past self only those that read."""

from dataclasses import dataclass

from pydantic_ai.tools import ToolDefinition

from bot import calls
from bot.briefs import past_selves
from bot.briefs.past_selves import PastSelf
from bot.core.errors import Refusal
from bot.core.i18n import _, listed
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.core.text import neutralise, one_line
from bot.memory import entries, writes
from bot.minds.exchange import ToolCall, Utterance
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


def offered(tools: dict[str, ChatTool]) -> list[ToolDefinition]:
    return [
        ToolDefinition(
            name=name,
            description=tool.description,
            parameters_json_schema={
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


async def run(tavern: Tavern, persona: Persona, call: ToolCall, request_id: str, known: list[Utterance]) -> str:
    """Run a call as the persona. The request id keeps the call from running twice if a killed chat is resumed."""
    arguments = _arguments(call, ALL)
    if call["name"] == "memory_write":
        return await _write(tavern, persona, arguments["path"].replace("\\", "/"), arguments["text"], known)
    ticket = Ticket(Door.TEXT, pinned_to=persona.name, request_id=request_id, bounded=True)
    return (await calls.call(tavern, ticket, ALL[call["name"]].operation, **arguments)).text


async def _write(tavern: Tavern, persona: Persona, path: str, text: str, known: list[Utterance]) -> str:
    """Replace a file, unless it holds something that the mind has not seen, such as another window's entry."""
    async with writes.locked(tavern, persona) as folder:
        now, text = entries.current_text(folder, path), text.removesuffix("\n") + "\n"
        if now and _plain(now) not in map(_plain, [text, *_versions_seen(path, known)]):
            message = _("{path} has changed, or you have not read it. Read it, and then write it again.", path=path)
            raise Refusal("changed", message)
        async with tavern.write() as tx:
            entries.check_put(tx, folder, path, text)
            await writes.queue_swap(tx, persona, one_line(_("Write {path}", path=path), 72), {path: (now, text)})
        await writes.finish_writes(tavern, persona, folder)
    return _("Wrote {path}.", path=path)


def _plain(text: str) -> list[str]:
    return neutralise(text).lstrip("\ufeff").split()


def _versions_seen(path: str, known: list[Utterance]) -> list[str]:
    """Return what the mind last read of a file, and what it has written to the file since."""
    calls_by_id: dict[str, ToolCall] = {}
    seen: list[str] = []
    for each in known:
        calls_by_id |= {call["id"]: call for call in each.get("tool_calls", [])}
        call = calls_by_id.get(each.get("tool_call_id", ""))
        if call and str(call["arguments"].get("path")).replace("\\", "/") == path:
            seen = [each["content"]] if call["name"] == "memory_read" else [*seen, str(call["arguments"].get("text"))]
    return seen


async def run_in_the_past(tavern: Tavern, then: PastSelf, call: ToolCall) -> str:
    arguments = _arguments(call, READING)
    if "query" in arguments:
        return await past_selves.search(tavern, then, arguments["query"], HITS)
    return then.files.get(arguments.get("path", "")) or _("Files: {paths}", paths=listed(then.files))
