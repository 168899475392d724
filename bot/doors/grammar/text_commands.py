"""`!` commands: options come first, and the last text takes the rest of the message as typed."""

import re
from dataclasses import dataclass, field

from bot import commands
from bot.core import refusals
from bot.core.i18n import _
from bot.core.operations import Door
from bot.doors.grammar.commands import EVERYWHERE, CommandLine, Help, Menu, usage_error
from bot.doors.grammar.signatures import Command
from bot.wakes import checkin

MENU = Menu(Door.TEXT)
START = re.compile(r"\s*[!！]([A-Za-z][\w-]*)(?=\s|$)")
WORD = re.compile(r"""\s*(?:(--[\w-]+=)?(?:"([^"]*)"|'([^']*)'|“([^“”]*)”|「([^「」]*)」)(?=\s|$)|(\S+))""")
OPTION = re.compile(r"(?:--[a-z][\w-]*|-h)(?:=.*)?", re.DOTALL)
LOCAL_PROGRAMS = ("run", "demo", "init", "restore", "view", "mcp", "hook", "connect", "legacy")
CAUTIOUS = ("--private", "--dry-run")  # If one of these were taken as text, the command could not be undone.
SHORTEST_TYPO = 4  # "!why" is one letter from "!who", and is only a word


@dataclass
class TextCommand:
    line: CommandLine
    warnings: list[str] = field(default_factory=list)


def _typo_of(word: str) -> str | None:
    from rapidfuzz.distance import OSA

    known = (*commands.FIRST_WORDS, "help")
    near = (each for each in known if max(len(word), len(each)) >= SHORTEST_TYPO and OSA.distance(word, each) == 1)
    return next((each for each in near if each == "help" or MENU.family(each)), None)


def is_command(message: str) -> bool:
    """Return whether the message is shaped like a `!` command, whether or not it can be understood."""
    return bool(START.match(checkin.split_tag(message)[1]))


def parse(message: str) -> TextCommand | Help | None:
    """Parse a `!` command, or return None for ordinary chat. A command that cannot be understood is refused."""
    tagged, text = checkin.split_tag(message)
    start = START.match(text)
    if not start:
        return None
    first, rest = start[1].lower(), text[start.end() :]
    if first in LOCAL_PROGRAMS:
        raise refusals.wrong_door(first)
    if first != "help" and not commands.family(first):
        if typo := _typo_of(first):
            raise refusals.no_command(f"!{first}", f"!{typo}")
        return None
    words, last_text = _split(first, rest)
    line = MENU.parse(words)
    if isinstance(line, Help):
        return line
    line.require_all()
    line.name = line.name or tagged
    flags = {each.flag for each in line.command.parameters if not each.positional} | set(EVERYWHERE)
    late = [word for word in last_text.split()[-4:] if word in flags]
    if late and late[-1] in CAUTIOUS and last_text.endswith(late[-1]):
        message = _("{option} would become part of the text, so nothing was done. Options come first.", option=late[-1])
        raise usage_error(line.command, message)
    return TextCommand(line, [_("{option} became part of the text. Options come first.", option=word) for word in late])


def _next_word(text: str, position: int) -> tuple[str, bool, int] | None:
    """Return the word, whether it is an option, and where it ends."""
    found = WORD.match(text, position)
    if not found:
        return None
    word = (found[1] or "") + next(group for group in found.groups()[1:] if group is not None)
    return word, bool(found[1] or (found[6] and OPTION.fullmatch(word))), found.end()


def _split(first: str, text: str) -> tuple[list[str], str]:
    """Split the message into command-line words, and also return the text that took the rest of it.

    The caller checks that text for misplaced options. After `--` it is meant literally, so "" is returned instead.
    """
    name, options = [first], []
    values: list[str] = []
    command = MENU.family(first).get(first)
    position, options_ended = 0, False
    while found := _next_word(text, position):
        word, is_option, end = found
        if word == "--" and not options_ended:
            options_ended = True
        elif is_option and not options_ended:
            takes_value = EVERYWHERE.get(word) or (command and command.takes_value(word))
            if takes_value and (value := _next_word(text, end)):
                word, end = f"{word}={value[0]}", value[2]
            options.append(word)
        elif command is None:
            name.append(word.lower())
            command = MENU.family(first).get(" ".join(name))
        elif _takes_the_rest(command, len(values)):
            rest = text[position:].strip()
            return [*name, *options, "--", *values, rest], "" if options_ended else rest
        else:
            values.append(word)
        position = end
    return [*name, *options, *(["--", *values] if values else [])], ""


def _takes_the_rest(command: Command, given: int) -> bool:
    positionals = [each for each in command.parameters if each.positional]
    return given == len(positionals) - 1 and positionals[given].is_text
