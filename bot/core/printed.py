"""The commands that the tavern prints. Each one is built here, so that it runs as printed and does nothing else.

A command is written once, as a template such as "memory show {path}". Its reader decides how it is printed:
`tavernkeep memory show a.md --as ridge` in a shell, `!memory show --as ridge a.md` in Discord.
"""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from itertools import takewhile
from typing import NamedTuple

# These need no --as: they are administration, or name their persona themselves.
NAMELESS = (
    *("run", "demo", "init", "restore", "view", "connect", "help", "doctor", "backup", "import", "export"),
    *("actor", "persona", "who", "pause", "resume", "grant", "attachment"),
)
ONLY_IN_A_SHELL = (
    *("run", "demo", "init", "restore", "view", "connect", "backup", "import", "export"),
    *("actor key", "memory adopt"),
)
NOT_IN_CHAT = ("attachment show", "memory path", "chat")
PLAIN = re.compile(r"[\w/][\w.:/-]*")
SINGLE_QUOTES = "'‘’‚‛"  # PowerShell takes each of these for an apostrophe
SPECIAL_IN_DOUBLE_QUOTES = '"“”„$`\\!'


class Way(Enum):
    """How a reader runs a command. The value is what the command starts with."""

    SHELL = "tavernkeep "
    CHAT = "!"
    TOOLS = ""  # A model hands the words to an MCP tool.


class Reader(NamedTuple):
    way: Way = Way.SHELL
    name: str | None = None  # for --as. None: the reader's door knows who is speaking.
    has_own_tools: bool = False  # The reader's MCP tools already speak in its name, so they need no --as.


READER = ContextVar("reader", default=Reader())  # noqa: B039 (A tuple cannot change.)


@contextmanager
def read_by(reader: Reader) -> Iterator[None]:
    """Print the commands inside the block for this reader."""
    before = READER.set(reader)
    try:
        yield
    finally:
        READER.reset(before)


class Value(str):
    """A word that came from a user, and so may need quotes."""


class Command(NamedTuple):
    """A command to print. As a string it is a Markdown code span, ready for its reader to run."""

    words: tuple[str, ...]
    name: str | None = None  # for --as, if it is not the reader's own

    def __str__(self) -> str:
        text = self.typed
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        return f"{fence}{text}{fence}"

    @property
    def typed(self) -> str:
        """The whole line that its reader types."""
        way = self._way
        return way.value + " ".join(self._quoted(way, self._speaker))

    @property
    def line(self) -> str:
        """What follows `tavernkeep` in a shell, as JSON fields give it."""
        return " ".join(self._quoted(Way.SHELL, self._speaker))

    @property
    def nameless_line(self) -> str:
        return " ".join(self._quoted(Way.SHELL, None))

    @property
    def _way(self) -> Way:
        way = READER.get().way
        local = ONLY_IN_A_SHELL + (NOT_IN_CHAT if way is Way.CHAT else ())
        return Way.SHELL if self.words[0] in local or " ".join(self.words[:2]) in local else way

    @property
    def _speaker(self) -> str | None:
        return self.name or (None if self.words[0] in NAMELESS else READER.get().name)

    def _quoted(self, way: Way, speaker: str | None) -> list[str]:
        words, as_name = list(self.words), ["--as", Value(speaker)] if speaker else []
        is_dashed = len(words) > 1 and isinstance(words[-1], Value) and words[-1][:1] == "-" and words[-2][:2] != "--"
        if is_dashed:  # It would be read as an option.
            words[-1:-1] = [*as_name, "--"]
        elif way is Way.CHAT:  # In chat the last text takes the rest of the message.
            place = len(list(takewhile(lambda word: type(word) is str and word.isalpha() and word.islower(), words)))
            words[place:place] = as_name
        else:
            words += as_name
        quote = _for_chat if way is Way.CHAT else for_shell
        return [quote(word) if isinstance(word, Value) else word for word in words]


def command(template: str, /, **values: object) -> Command:
    """Make a command of a template. Each {field} becomes one word, whatever its value holds."""
    return _of_words([Value(word.format(**values)) if "{" in word else word for word in template.split()])


def parsed(line: str) -> Command:
    """Return the command that a `line` stands for."""
    typed = shlex.split(line)
    first, dashed = (typed[:-2], typed[-1:]) if typed[-2:-1] == ["--"] else (typed, [])
    words = [word if PLAIN.fullmatch(word.lstrip("-")) else Value(word) for word in first]
    return _of_words([*words, *map(Value, dashed)])


def _of_words(words: list[str]) -> Command:
    place = next((place for place, word in enumerate(words) if word == "--as" and type(word) is str), None)
    if place is None:
        return Command(tuple(words))
    return Command((*words[:place], *words[place + 2 :]), words[place + 1])


def for_shell(word: str) -> str:
    """Quote a word so that sh and PowerShell both read it as it is."""
    if PLAIN.fullmatch(word):
        return word
    if not set(word) & set(SINGLE_QUOTES):
        return f"'{word}'"
    if not set(word) & set(SPECIAL_IN_DOUBLE_QUOTES):
        return f'"{word}"'
    if word[0].isalnum():  # Both shells join quoted pieces, but PowerShell only after a plain start.
        pieces = filter(None, re.split(f"([{SINGLE_QUOTES}]+)", word[1:]))
        return word[0] + "".join(f'"{each}"' if each[0] in SINGLE_QUOTES else f"'{each}'" for each in pieces)
    # No spelling of this word suits both shells, so it is quoted for this system's shell.
    return "'" + re.sub(f"([{SINGLE_QUOTES}])", r"\1\1", word) + "'" if sys.platform == "win32" else shlex.quote(word)


def _for_chat(word: str) -> str:
    """Quote a word for a `!` command, which has no escapes and several kinds of quotation marks."""
    if re.fullmatch(r"[^\s\"'“「]\S*", word):
        return word
    marks = next((pair for pair in ('""', "''", "“”") if not set(pair) & set(word)), "「」")
    return f"{marks[0]}{word}{marks[1]}"
