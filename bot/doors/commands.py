"""Command lines, bound from functions' signatures. The command line, MCP and `!` commands all parse here."""

import inspect
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import click

from bot import refusals
from bot.errors import UsageError
from bot.i18n import _
from bot.operations import registry
from bot.operations.registry import Door
from bot.text import nearest, one_line

EVERYWHERE = {"--as": True, "--json": False, "--request-id": True}  # with whether each takes a value
WHOLE_NUMBER = click.IntRange(-(2**63) + 1, 2**63 - 1)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Any  # str, int, float, bool, Path, or a tuple of choices
    default: Any
    positional: bool
    is_text: bool
    repeats: bool

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def flag(self) -> str:
        return "--" + self.name.strip("_").replace("_", "-")

    @property
    def usage(self) -> str:
        value = "|".join(self.kind) if isinstance(self.kind, tuple) else self.name.strip("_").upper()
        if self.positional:
            word = value
        elif self.kind is bool:
            word = f"--[no-]{self.flag[2:]}" if self.default is None else self.flag
        else:
            word = f"{self.flag} " + (
                "TEXT" if self.is_text else {int: "N", float: "N", Path: "PATH"}.get(self.kind, value)
            )
        return (word if self.required else f"[{word}]") + ("..." if self.repeats else "")

    def to_click(self) -> click.Parameter:
        kinds = {int: WHOLE_NUMBER, Path: click.Path(path_type=Path, readable=False)}
        kind = click.Choice(self.kind) if isinstance(self.kind, tuple) else kinds.get(self.kind, self.kind)
        if self.positional:
            return click.Argument([self.name], type=kind, required=False, nargs=-1 if self.repeats else 1)
        if self.kind is bool:
            both = f"{self.flag}/--no-{self.flag[2:]}" if self.default is None else self.flag
            return click.Option([both, self.name], is_flag=True, default=self.default)
        return click.Option([self.flag, self.name], type=kind, multiple=self.repeats)


def _parameter(declared: inspect.Parameter) -> Parameter:
    kind = declared.annotation
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        kind = typing.get_args(kind)[0]
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    kind = arguments if origin is Literal else arguments[0] if origin else kind
    return Parameter(
        declared.name,
        kind,
        declared.default,
        declared.kind is not declared.KEYWORD_ONLY,
        origin is Annotated,
        origin is Sequence,
    )


@dataclass(frozen=True)
class Command:
    name: str
    function: Callable[..., Any]
    given: int  # leading parameters that the door supplies
    local: bool  # whether it may use the caller's files

    @cached_property
    def parameters(self) -> list[Parameter]:
        found = map(_parameter, list(inspect.signature(self.function).parameters.values())[self.given :])
        return [each for each in found if self.local or each.kind is not Path]

    @property
    def doc(self) -> str:
        return _(help_source(self.function))

    @property
    def summary(self) -> str:
        return self.doc.partition("\n\n")[0]

    @property
    def usage(self) -> str:
        return " ".join([self.name, *(each.usage for each in self.parameters)])

    @cached_property
    def parser(self) -> click.Command:
        shared = [
            click.Option(["--as", "as_"], multiple=True),
            click.Option(["--json", "json_"], is_flag=True),
            click.Option(["--request-id", "request_id_"], multiple=True),
            click.Option(["--help", "-h", "help_"], is_flag=True),
        ]
        if self.local and any(each.is_text for each in self.parameters):
            shared.append(click.Option(["--file", "file_"], type=click.Path(path_type=Path, readable=False)))
        own = [each.to_click() for each in self.parameters]
        return click.Command(
            self.name.split()[-1],
            params=own + shared,
            add_help_option=False,
            short_help=self.summary,
            context_settings={"allow_extra_args": True},
        )


def help_source(function: Callable[..., Any]) -> str:
    """A docstring as the catalogues have it: each paragraph on one line."""
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in (inspect.getdoc(function) or "").split("\n\n"))


@dataclass
class Line:
    """A parsed command line."""

    command: Command
    arguments: dict[str, Any]
    name: str | None = None
    request_id: str | None = None
    json: bool = False
    file: Path | None = None

    def require_all(self) -> None:
        for each in self.command.parameters:
            if each.required and each.name not in self.arguments:
                raise usage_error(self.command, _("{what} is missing.", what=each.usage))

    def fill_text(self, text: str, source: str) -> None:
        """Give the first text that the line left out."""
        open_texts = [each for each in self.command.parameters if each.is_text and each.name not in self.arguments]
        if not open_texts or (
            not open_texts[0].positional and any(each.is_text and each.positional for each in self.command.parameters)
        ):
            raise usage_error(self.command, _("{source} is one text too many.", source=source))
        self.arguments[open_texts[0].name] = text


@dataclass(frozen=True)
class Help:
    text: str


def usage_error(command: Command, problem: str) -> UsageError:
    return UsageError(f"{problem}\n{_('Usage:')} {command.usage}")


@cache
def _bound(name: str, local: bool) -> Command:
    return Command(name, registry.OPERATIONS[name].function, 2, local)


class Menu:
    """The commands of one door. `programs` are the command line's own, which are not operations."""

    def __init__(self, door: Door, programs: Mapping[str, Callable[..., Any]] | None = None) -> None:
        self.door = door
        self.programs = programs or {}

    def family(self, word: str) -> dict[str, Command]:
        if word in self.programs:
            return {word: Command(word, self.programs[word], 1, local=True)}
        return {
            name: _bound(name, self.door is Door.CLI)
            for name, each in registry.family(word).items()
            if self.door in each.doors
        }

    def everything(self) -> dict[str, Command]:
        return {
            name: command
            for word in (*self.programs, *registry.FIRST_WORDS)
            for name, command in self.family(word).items()
        }

    def overview(self) -> str:
        families = [(word, self.family(word)) for word in (*self.programs, *registry.FIRST_WORDS)]
        lines = [
            f"  {word:<10} " + (found[word].summary if word in found else " | ".join(name.split()[1] for name in found))
            for word, found in families
            if found
        ]
        closing = _("Every command takes --help, --as NAME, --json and --request-id ID.")
        return "\n".join([_("Commands:"), *lines, "", closing])

    def find(self, words: list[str]) -> Command | Help:
        """The command that these leading words name, or the help that they ask for."""
        if not words:
            return Help(self.overview())
        found = self.family(words[0])
        if command := found.get(words[0]) or found.get(" ".join(words[:2])):
            return command
        if found and len(words) == 1:
            return Help("\n".join(f"{each.usage}\n    {each.summary}" for each in found.values()))
        wanted = " ".join(words[:2]) if found else words[0]
        if any(name in registry.family(words[0]) for name in (wanted, " ".join(words[:2]))):
            raise refusals.wrong_door(wanted)
        raise refusals.no_command(wanted, nearest(wanted, found or (*self.programs, *registry.FIRST_WORDS)))

    def parse(self, words: Sequence[str]) -> Line | Help:
        rest = list(words)
        name = take_name(rest)
        wants_help = name == ["help"]
        name = take_name(rest) if wants_help else name
        if name and name[0] not in self.family(name[0]):
            name += take_name(rest)
        found = self.find(name)
        if isinstance(found, Command):
            return describe(found) if wants_help else _bind(found, rest)
        if not wants_help and not {"--help", "-h"} & set(rest):
            raise UsageError(_("Name a command.") + "\n" + found.text)
        return found


def take_name(words: list[str]) -> list[str]:
    """Remove the next word that is not one of the options that may stand anywhere."""
    position = 0
    while position < len(words) and (option := words[position].partition("="))[0] in EVERYWHERE:
        position += 2 if EVERYWHERE[option[0]] and not option[1] else 1
    return [words.pop(position)] if position < len(words) and not words[position].startswith("-") else []


def describe(command: Command) -> Help:
    parts = [f"{_('Usage:')} {command.usage}", command.doc]
    if command.local and any(each.is_text for each in command.parameters):
        parts.append(_("A text may be `-` for standard input, or come from --file PATH."))
    return Help("\n\n".join(parts))


def _bind(command: Command, words: list[str]) -> Line | Help:
    try:
        context = command.parser.make_context(command.name, words)
    except click.NoSuchOption as error:
        problem = _(
            "There is no option {option}. If it is text that starts with a dash, put `--` before it.",
            option=one_line(error.option_name),
        )
        raise usage_error(command, problem) from None
    except click.ClickException as error:
        raise usage_error(command, one_line(error.format_message(), 200)) from None
    values = {name: value for name, value in context.params.items() if value not in (None, ())}
    if values.pop("help_"):
        return describe(command)
    if context.args:
        raise usage_error(
            command,
            _(
                "Too many arguments, from {word!r} on. Put quotes around a text with spaces.",
                word=one_line(context.args[0]),
            ),
        )
    name, request_id = values.pop("as_", [None]), values.pop("request_id_", [None])
    if len(set(name)) > 1 or len(set(request_id)) > 1:
        raise usage_error(command, _("Give --as and --request-id only once."))
    as_json, file = values.pop("json_"), values.pop("file_", None)
    return Line(command, values, name[0], request_id[0], as_json, file)
