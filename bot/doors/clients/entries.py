"""What `connect` needs to know of any client, and the edits to settings that all of them share."""

import base64
import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from bot.core.i18n import _
from bot.upkeep import hook_files

NAME = "tavernkeep"
PLAIN_WORD = re.compile(r"[\w./:-]+", re.ASCII)  # needs no quotes in any shell
# -E and -P keep a project's own `bot` package out of the way, in its folder or on its PYTHONPATH.
PYTHON_OPTIONS = ("-E", "-P", "-m")
HOOK_SECONDS, BEFORE_CALL_SECONDS, WAITER_SECONDS = 30, 10, 7 * 86_400
Edit = Callable[[Any], None]
ProgramWord = Callable[..., str]


class Connection(NamedTuple):
    """The home that `connect` sets a client up for, and its options."""

    persona: str  # a project's default; empty for the user's own settings, and for a removal
    home: Path
    transcripts: bool = False
    remove: bool = False
    approve: bool = True
    listen: bool = False
    is_for_user: bool = False
    announces_commits: bool = False
    example: str = ""  # the persona to name in the steps that are left

    @property
    def _who(self) -> list[str]:
        return [*(["--as", self.persona] if self.persona else []), "--home", self.home.as_posix()]

    def server_command(self, client: str | None) -> list[str]:
        """Return the command line of the MCP server, in full, so that it works from any folder."""
        options = [*(["--client", client] if client else []), *self._who]
        return [Path(sys.executable).as_posix(), *PYTHON_OPTIONS, "bot.main", "mcp", *options]

    def server(self, client: str | None) -> dict[str, Any]:
        command, *arguments = self.server_command(client)
        return {"command": command, "args": arguments}

    def hook(self, client: str, *words: str) -> list[str]:
        options = ["--client", client, *words, *["--transcripts"] * self.transcripts, *self._who]
        return [Path(sys.executable).as_posix(), *PYTHON_OPTIONS, "bot.hook", *options]

    def hook_line(self, client: str, *words: str, program: ProgramWord | None = None) -> str:
        """Return the hook as one line for a shell.

        Shells differ in their quoting, so options that would need quotes are packed into one base 64 word.
        """
        python, *rest = self.hook(client, *words)
        module, options = rest[: len(PYTHON_OPTIONS) + 1], rest[len(PYTHON_OPTIONS) + 1 :]
        if not all(map(PLAIN_WORD.fullmatch, options)):
            options = ["--packed", base64.urlsafe_b64encode(json.dumps(options).encode()).decode().rstrip("=")]
        return " ".join([(program or program_word)(python, windows=sys.platform == "win32"), *module, *options])


class Files(NamedTuple):
    """Where a client keeps its settings, from the project's folder or from the user's home."""

    hooks: str
    servers: str
    skills: str


def user_folder(variable: str, usual: str) -> str:
    """Return a client's folder in the user's home, or the one that its variable names instead."""
    return Path(os.path.abspath(moved)).as_posix() if (moved := os.environ.get(variable)) else usual


def trust_step(connection: Connection) -> str:
    if connection.is_for_user:
        return _("Start the agent in any folder, and trust the folder when it asks.")
    return _("Start the agent in that folder, and trust the folder when it asks.")


def program_word(path: str, *, windows: bool) -> str:
    """Return a program's path for a shell, quoted only if needed. On Windows the quoting is PowerShell's."""
    if PLAIN_WORD.fullmatch(path):
        return path
    return "& '" + re.sub("(['‘’])", r"\1\1", path) + "'" if windows else shlex.quote(path)


class Approval(NamedTuple):
    """An entry that lets the tavern's tools run unasked: in a list of the user's, or as a rule in a table."""

    file: str
    keys: tuple[str, ...]
    value: str
    rule: str | None = None  # in a table, what `value` maps to, such as "allow"

    def is_in(self, settings: Any) -> bool:
        return self.value in (lookup(settings, self.keys) or ())

    def set(self, settings: Any, *, wanted: bool) -> None:
        """Add the entry, or take it out along with the containers that this leaves empty."""
        if self.rule:
            self._set_rule(settings, wanted=wanted)
        elif wanted and not self.is_in(settings):
            container(settings, self.keys, list).append(self.value)
        elif self.is_in(settings) and not wanted:
            lookup(settings, self.keys).remove(self.value)
            drop_if_empty(settings, self.keys)

    def _set_rule(self, settings: Any, *, wanted: bool) -> None:
        """Add or remove our rule. It is added only to an existing table that has no rule about our tools yet."""
        rules = lookup(settings, self.keys)
        if isinstance(rules, dict) and wanted and not any(name.startswith(NAME) for name in rules):
            rules[self.value] = self.rule
        elif isinstance(rules, dict) and not wanted and rules.get(self.value) == self.rule:
            del rules[self.value]


class Obstacle(NamedTuple):
    """A user's setting that shuts the tavern out. `connect` reports it, and leaves the change to the user."""

    file: str
    keys: tuple[str, ...]
    applies: Callable[[Any], bool]  # given the setting's value, if set: whether it shuts the tavern out


def names_us(value: Any) -> bool:
    return isinstance(value, list) and any(
        each in (NAME, f"mcp__{NAME}", f"mcp__{NAME}__*", f"Mcp({NAME}:*)") for each in value
    )


def lookup(settings: Any, keys: Sequence[str]) -> Any:
    """Return the value under these keys, or None."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, Mapping) else None
    return settings


def container(settings: Any, keys: Sequence[str], kind: type = dict) -> Any:
    """Return the table or list under these keys. Create it if it is missing or null."""
    for number, key in enumerate(keys, 1):
        wanted = kind if number == len(keys) else dict
        if settings.get(key) is None:
            settings[key] = wanted()
        if not isinstance(settings := settings[key], wanted):
            raise ValueError(_("{name} has another shape than its client takes", name=".".join(keys[:number])))
    return settings


def drop_if_empty(settings: Any, keys: Sequence[str]) -> None:
    for depth in range(len(keys), 0, -1):
        if not (parent := lookup(settings, keys[: depth - 1]))[keys[depth - 1]]:
            del parent[keys[depth - 1]]


@dataclass(frozen=True)
class Client:
    """The edits to one coding agent's settings files, the path of its skill, and what its user must still do."""

    edits: dict[str, Edit]  # by settings file
    skill: str
    hook_file: str  # empty for a client that has no hooks
    approvals: Sequence[Approval] = ()
    steps: list[str] = field(default_factory=list)
    can_listen: bool = False
    obstacles: Sequence[Obstacle] = ()


def put(settings: Any, section: str, key: str, value: Any, *, remove: bool, defaults: Sequence[str] = ()) -> None:
    """Set one entry in a section of a client's settings, or remove it.

    In a table, None removes a key. The keys in `defaults` are only added, since the user may have changed them.
    """
    if remove:
        if key in (lookup(settings, [section]) or {}):
            del settings[section][key]
            drop_if_empty(settings, [section])
    elif isinstance(value, dict) and lookup(settings, [section, key]) is not None:
        table = container(settings, [section, key])  # What the user added to our entry, such as variables, stays.
        for name, each in value.items():
            if each is None:
                table.pop(name, None)
            elif table.get(name) != each and not (name in defaults and name in table):
                table[name] = each
    else:
        is_table = isinstance(value, dict)
        container(settings, [section])[key] = {k: v for k, v in value.items() if v is not None} if is_table else value


def is_ours(handler: Mapping[str, Any]) -> bool:
    return hook_files.runs_our_hook(" ".join([handler.get("command", ""), *handler.get("args", [])]))


def put_hooks(settings: Any, wanted: Mapping[str, dict[str, Any]], *, remove: bool, section: str = "hooks") -> None:
    """Put the wanted entry under each event in `wanted`, and remove our entries from all other events.

    An entry is a handler, or a group of handlers.
    """
    for event in dict.fromkeys([*(lookup(settings, [section]) or {}).keys(), *wanted]):
        entries, entry = lookup(settings, [section, event]), None if remove else wanted.get(event)
        if entry and entries is not None:
            container(settings, [section, event], list)
        elif not isinstance(entries, list | None):  # Gemini CLI keeps switches among its events.
            continue
        entries = entries or []
        ours = [each for each in entries if isinstance(each, dict) and any(map(is_ours, each.get("hooks", [each])))]
        if ours == ([entry] if entry else []):
            continue
        for each in ours:
            _take_out(entries, each)
        if entry and entries:
            entries.append(entry)
        elif not entries:
            put(settings, section, event, [entry], remove=entry is None)


def _take_out(entries: list[Any], entry: Any) -> None:
    handlers = entry.get("hooks", [])
    for index in reversed(range(len(handlers))):
        if is_ours(handlers[index]):
            del handlers[index]
    if not handlers:
        del entries[entries.index(entry)]
