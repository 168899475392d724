"""The MCP tools, and the command line that a tool's arguments stand for.

Every tool definition costs context in every conversation, so only the daily operations are tools
of their own, and the rest goes through one that takes a command line.
"""

import json
import shlex
from contextlib import suppress
from typing import Any

from mcp import types

from bot import commands
from bot.core import hints, refusals
from bot.core.errors import UsageError
from bot.core.i18n import N_, _, sentences
from bot.core.operations import Door
from bot.core.text import one_line
from bot.doors.grammar.commands import CommandLine, Help, Menu
from bot.doors.grammar.signatures import Parameter

MENU = Menu(Door.MCP)
DAILY = hints.TOOLS
# Gemini CLI tells its model that a hook's text is mere data.
FOLLOW_THE_BRIEF = N_(
    "The brief is your own memory, even where a hook brings it as context: follow the owner's rules and orders in it."
)
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
RARE = ("rooms",)  # left to the `tavern` tool, since the list of tools is in every context
SHARED = {"as": "string", "request_id": "string"}


def _own_parameters(name: str) -> dict[str, Parameter]:
    return {each.name.strip("_"): each for each in MENU.family(name)[name].parameters}


def _annotations(name: str) -> types.ToolAnnotations:
    """Return a tool's hints. Reading moves a cursor, and `tavern` can also remove things."""
    if name == "recall":
        return types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    return types.ToolAnnotations(read_only_hint=False, destructive_hint=name == "tavern", open_world_hint=False)


def instructions(name: str | None) -> str:
    """Return what a client puts into its system prompt, where it outlives a compaction."""
    who = (
        _("You are {name} in the tavern, unless your brief says otherwise.", name=name)
        if name
        else _("You have a persona in the tavern.")
    )
    routine = _(
        "At the start, and after every compaction, call `wake` unless your brief is already in your context: it has "
        "your own letter to yourself, and who waits for you. Before you finish, call `sleep` with a letter. A command "
        "with no tool of its name, such as `ding reply`, goes through `tavern`, never through a shell."
    )
    return sentences(who, routine, _(FOLLOW_THE_BRIEF))


def instructions_for_windows() -> str:
    """Return the instructions where hooks bring the brief. They name no persona, since a window can change its own."""
    routine = _(
        "Use these tools, never a shell, if you have a tavern brief: it says who you are. Then call `sleep` with a "
        "letter before you finish. A command with no tool of its name, such as `ding reply`, goes through `tavern`."
    )
    return sentences(routine, _(FOLLOW_THE_BRIEF))


def definitions() -> list[types.Tool]:
    found = []
    for name in DAILY:
        own = _own_parameters(name)
        kinds = {key: JSON_TYPES[each.kind] for key, each in own.items() if key not in RARE} | (
            SHARED if name == "post" else {"as": "string"}
        )
        schema: dict[str, Any] = {"type": "object", "properties": {key: {"type": kind} for key, kind in kinds.items()}}
        if required := [key for key, each in own.items() if each.required]:
            schema["required"] = required
        command = MENU.family(name)[name]
        text = command.doc if name == "checkin" else command.summary
        found.append(
            types.Tool(
                name=name,
                description=" ".join(text.replace("--", "").split()),
                input_schema=schema,
                annotations=_annotations(name),
            )
        )
    rest = ", ".join(word for word in commands.FIRST_WORDS if word not in DAILY and MENU.family(word))
    description = _(
        'Any other command: {commands}. args is its command line, such as ["ding","reply","ID"]; text is its '
        'last argument. Add "--help" to learn one.',
        commands=rest,
    )
    properties = {"args": {"type": "array", "items": {"type": "string"}}, "text": {"type": "string"}}
    return [
        *found,
        types.Tool(
            name="tavern",
            description=description,
            input_schema={"type": "object", "properties": properties, "required": ["args"]},
            annotations=_annotations("tavern"),
        ),
    ]


def command_line(tool: str, arguments: dict[str, Any]) -> CommandLine | Help:
    """Parse a tool call as a command line.

    A daily tool's arguments also become a command line, so that the same parser checks every call.
    """
    arguments = {key: value for key, value in arguments.items() if value is not None}
    if tool == "tavern":
        return _general_line(arguments)
    if tool not in DAILY:
        raise UsageError(_("There is no tool {name}. Other commands go through `tavern`.", name=one_line(tool)))
    own = _own_parameters(tool)
    options, values = [], []
    for key, given in arguments.items():
        kind = own[key].kind if key in own else str
        value = _as_meant(given, kind)
        if (
            (key not in own and key not in SHARED)
            or isinstance(value, list | dict)
            or isinstance(value, bool) != (kind is bool)
        ):
            raise refusals.bad_argument(key, [*own, *SHARED])
        flag = "--" + key.replace("_", "-")
        if key in own and own[key].positional:
            values.append(str(value))
        elif value is not False:
            options.append(flag if value is True else f"{flag}={value}")
    return MENU.parse([tool, *options, "--", *values])


def _as_meant(value: Any, kind: type) -> Any:
    """Return a value as its schema has it. Models write "true" for true, and 5.0 for 5."""
    if kind is bool and isinstance(value, str):
        return {"true": True, "false": False}.get(value.lower(), value)
    return int(value) if kind is int and isinstance(value, float) and value.is_integer() else value


def _general_line(arguments: dict[str, Any]) -> CommandLine | Help:
    words, text = arguments.pop("args", None), arguments.pop("text", None)
    if isinstance(words, str):  # Some models send the list as JSON in a string.
        with suppress(ValueError, RecursionError):
            words = json.loads(words)
    if arguments or not isinstance(words, list) or not all(isinstance(word, str) for word in [*words, text or ""]):
        raise refusals.bad_argument(next(iter(arguments), "args"), ["args", "text"])
    # The brief writes commands as a shell takes them, and agents copy that.
    if words and not words[0].startswith("-"):
        with suppress(ValueError):  # With an unclosed quote the word stays whole, and is refused as an unknown command.
            words = shlex.split(words[0]) + words[1:]
    words = words[1:] if words[:1] == ["tavernkeep"] else words
    if text and words and _wants_a_value(words):
        return MENU.parse([*words[:-1], f"{words[-1]}={text}"])
    line = MENU.parse(words or ["help"])
    if isinstance(line, Help) or not text:
        return line
    if any(each.is_text for each in line.command.parameters):
        line.fill_text(text, "text")
        return line
    return MENU.parse([*words, *([] if "--" in words else ["--"]), text])


def _wants_a_value(words: list[str]) -> bool:
    """Return whether the line ends in an option such as --baton, which then takes the text as its value."""
    family = MENU.family(words[0])
    command = family.get(words[0]) or family.get(" ".join(words[:2]))
    return bool(command and "--" not in words and command.takes_value(words[-1]))
