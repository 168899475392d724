"""Finding the command that some words name, and parsing them. The command line, MCP and `!` commands all come here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import click

from bot import commands
from bot.core import refusals
from bot.core.errors import UsageError
from bot.core.i18n import N_, _, sentences
from bot.core.operations import FAMILIES, Door, Group
from bot.core.text import did_you_mean, nearest, one_line
from bot.doors.grammar.signatures import Command

EVERYWHERE = {"--as": True, "--json": False, "--request-id": True}  # with whether each takes a value
EVERY_DAY = {
    N_("To get started:"): ("demo", "init", "connect", "run", "doctor"),
    Group.OWNER.value: ("today", "post", "read", "ding", "todo", "who", "recall", "view"),
    Group.AGENT.value: ("wake", "wait", "note", "remember", "lesson", "topic", "sleep"),
}


@dataclass
class CommandLine:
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
        """Use `text` as the first text argument that the line left out."""
        open_texts = [each for each in self.command.parameters if each.is_text and each.name not in self.arguments]
        if not open_texts or (
            not open_texts[0].positional and any(each.is_text and each.positional for each in self.command.parameters)
        ):
            raise usage_error(self.command, _("{source} is one text too many.", source=source))
        self.arguments[open_texts[0].name] = text


@dataclass(frozen=True)
class Help:
    text: str


def _usage(command: Command) -> str:
    return sentences(_("Usage:"), command.usage)


def usage_error(command: Command, problem: str) -> UsageError:
    return UsageError(f"{problem}\n{_usage(command)}")


class Program(NamedTuple):
    """A command that only the command line has. It is not an operation."""

    function: Callable[..., Any]
    group: Group = Group.OTHER
    example: str = ""
    leads: bool = True  # `--help` lists it before the operations of its group


@cache
def _bound(name: str, local: bool) -> Command:
    operation, family = commands.get(name), FAMILIES.get(name.split()[0])
    return Command(name, operation.function, 2, local, operation.example, (family or operation).group)


class Menu:
    """The commands of one door. `programs` are the command line's own, which are not operations."""

    def __init__(self, door: Door, programs: Mapping[str, Program] | None = None) -> None:
        self.door = door
        self.programs = programs or {}

    def family(self, word: str) -> dict[str, Command]:
        """Return this door's commands that start with the word."""
        if program := self.programs.get(word):
            return {word: Command(word, program.function, 1, True, program.example, program.group)}
        return {
            name: _bound(name, self.door is Door.CLI)
            for name, each in commands.family(word).items()
            if self.door in each.doors
        }

    def everything(self) -> dict[str, Command]:
        return {
            name: command
            for word in (*self.programs, *commands.FIRST_WORDS)
            for name, command in self.family(word).items()
        }

    def overview(self, *, whole: bool = False) -> str:
        """List the commands. On the command line, where newcomers start, those of every day stand for the rest."""
        closing = _("Every command takes --help, --as NAME, --json and --request-id ID.")
        if not self.programs:
            return "\n\n".join([_("Commands:"), *self._sections(self._by_group()), closing])
        opening = _(
            "A tavern where AI agents keep their names, letters and memory. `tavernkeep demo` shows a day in it."
        )
        more = "" if whole else "\n" + _("`tavernkeep --help --all` lists the rest, such as memory, dream and backup.")
        return "\n\n".join([opening, *self._sections(self._by_group() if whole else EVERY_DAY), closing + more])

    def _by_group(self) -> dict[str, list[str]]:
        leading = [word for word, each in self.programs.items() if each.leads]
        words: dict[str, list[str]] = {group.value: [] for group in Group}
        for word in dict.fromkeys((*leading, *commands.FIRST_WORDS, *self.programs)):
            for first in list(self.family(word).values())[:1]:
                words[first.group.value].append(word)
        return words

    def _sections(self, headed: Mapping[str, Sequence[str]]) -> list[str]:
        return [
            "\n".join([_(heading), *(f"  {word:<10} {_gist(self.family(word))}" for word in words)])
            for heading, words in headed.items()
            if words
        ]

    def find(self, words: list[str]) -> Command | Help:
        """Return the command that these leading words name, or the help that they ask for."""
        found = self.family(words[0])
        if command := found.get(words[0]) or found.get(" ".join(words[:2])):
            return command
        if found and len(words) == 1:
            return Help("\n".join(f"{each.usage}\n    {each.summary}" for each in found.values()))
        wanted = " ".join(words[:2]) if found else words[0]
        if any(name in commands.family(words[0]) for name in (wanted, " ".join(words[:2]))):
            raise refusals.wrong_door(wanted)
        raise refusals.no_command(wanted, self._likely(wanted.split(" ")[-1], found), list(found))

    def _likely(self, typed: str, among: Mapping[str, Command]) -> str | None:
        """Return the command that was probably meant, if any.

        Only the last word is compared, and it must be close: `actor merge` is no guess for `actor rename`.
        """
        names = among or (*self.programs, *commands.FIRST_WORDS, *self.everything())
        by_word = {name.split()[-1]: name for name in reversed(list(names))}
        return by_word.get(nearest(typed, by_word, close=True) or "")

    def parse(self, words: Sequence[str]) -> CommandLine | Help:
        rest = list(words)
        name = take_name(rest)
        wants_help = name == ["help"]
        name = take_name(rest) if wants_help else name
        if name and name[0] not in self.family(name[0]):
            name += take_name(rest)
        found = self.find(name) if name else Help(self.overview(whole="--all" in rest))
        if isinstance(found, Command):
            return describe(found) if wants_help else _bind(found, rest)
        if not wants_help and not {"--help", "-h"} & set(rest):
            raise UsageError(_("Name a command.") + "\n" + found.text)
        return found


def _gist(family: Mapping[str, Command]) -> str:
    """Return a lone command's summary, or a family's purpose and its subcommands."""
    first = next(iter(family.values()))
    word, _space, second = first.name.partition(" ")
    if not second:
        return first.summary
    return sentences(_(FAMILIES[word].purpose), " | ".join(name.split()[1] for name in family))


def take_name(words: list[str]) -> list[str]:
    """Remove and return the next word of the command's name, skipping the options that may stand anywhere."""
    position = 0
    while position < len(words) and (option := words[position].partition("="))[0] in EVERYWHERE:
        position += 2 if EVERYWHERE[option[0]] and not option[1] else 1
    return [words.pop(position)] if position < len(words) and not words[position].startswith("-") else []


def describe(command: Command) -> Help:
    parts = [_usage(command), command.doc]
    if command.local and any(each.is_text for each in command.parameters):
        parts.append(_("A text may be `-` for standard input, or come from --file PATH."))
    if line := command.example:
        parts.append(f"{_('Example:')}\n  {line}")
    return Help("\n\n".join(parts))


def _bind(command: Command, words: list[str]) -> CommandLine | Help:
    try:
        context = command.parser.make_context(command.name, words)
    except click.UsageError as error:
        raise usage_error(command, _what_is_wrong(command, error)) from None
    values = {name: value for name, value in context.params.items() if value not in (None, ())}
    if values.pop("help_"):
        return describe(command)
    if context.args:
        raise usage_error(command, _one_too_many(command, one_line(context.args[0])))
    name, request_id = values.pop("as_", [None]), values.pop("request_id_", [None])
    if len(set(name)) > 1 or len(set(request_id)) > 1:
        raise usage_error(command, _("Give --as and --request-id only once."))
    as_json, file = values.pop("json_"), values.pop("file_", None)
    return CommandLine(command, values, name[0], request_id[0], as_json, file)


def _what_is_wrong(command: Command, error: click.UsageError) -> str:
    """Return a parse error in our own words. click's own wording is only in English, and speaks of Python's types."""
    option = one_line(getattr(error, "option_name", ""))
    if isinstance(error, click.NoSuchOption):
        guess = did_you_mean(next(iter(error.possibilities or []), None))
        dashed = _("If it is text that starts with a dash, put it last, after `--`.")
        return sentences(_("There is no option {option}.", option=option), guess, dashed)
    if isinstance(error, click.BadOptionUsage):
        if EVERYWHERE.get(option) or option == "--file" or command.takes_value(option):
            return _("{option} needs a value.", option=option)
        return _("{option} takes no value.", option=option)
    wrong = error.param.name if isinstance(error, click.BadParameter) and error.param else None
    parameter = next((each for each in command.parameters if each.name == wrong), None)
    return parameter.expectation if parameter else one_line(error.format_message(), 200)


def _one_too_many(command: Command, word: str) -> str:
    if word.startswith("--"):
        advice = _("Options go before `--`.")
    elif any(each.positional for each in command.parameters):
        advice = _("Put quotes around a text with spaces.")
    else:
        advice = _("This command takes only options. A name goes after --as.")
    return sentences(_("Too many arguments, from {word!r} on.", word=word), advice)
