"""A function's signature and docstring as a command: its parameters, its usage line and its parser."""

import inspect
import re
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import click

from bot.core.i18n import _, listed
from bot.core.operations import Group


class _WholeNumber(click.IntRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Convert a number that may be typed as it is shown: a message as #12, a Discord account as <@12>."""
        value = re.sub(r"^#|^<@!?(\d+)>$", r"\1", value) if isinstance(value, str) else value
        return super().convert(value, param, ctx)


SHORT_FLAGS = {"--prompt": ("-p",)}
LARGEST_NUMBER = 2**63 - 1  # that SQLite can hold
WHOLE_NUMBER = _WholeNumber(-LARGEST_NUMBER, LARGEST_NUMBER)


class Parameter(NamedTuple):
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
            word = (
                "|".join([*SHORT_FLAGS.get(self.flag, ()), self.flag])
                + " "
                + ("TEXT" if self.is_text else {int: "N", float: "N", Path: "PATH"}.get(self.kind, value))
            )
        return (word if self.required else f"[{word}]") + ("..." if self.repeats else "")

    @property
    def expectation(self) -> str:
        """The message for someone who gave a value that the parameter cannot take."""
        name = self.name.strip("_").upper() if self.positional else self.flag
        if isinstance(self.kind, tuple):
            return _("{name} is one of: {choices}.", name=name, choices=listed(self.kind))
        if self.kind is int:
            return _("{name} must be a whole number, of at most 18 digits.", name=name)
        return _("{name} must be a number.", name=name)

    def to_click(self) -> click.Parameter:
        kinds = {int: WHOLE_NUMBER, Path: click.Path(path_type=Path, readable=False)}
        kind = click.Choice(self.kind) if isinstance(self.kind, tuple) else kinds.get(self.kind, self.kind)
        if self.positional:
            return click.Argument([self.name], type=kind, required=False, nargs=-1 if self.repeats else 1)
        if self.kind is bool:
            both = f"{self.flag}/--no-{self.flag[2:]}" if self.default is None else self.flag
            return click.Option([both, self.name], is_flag=True, default=self.default)
        return click.Option([self.flag, *SHORT_FLAGS.get(self.flag, ()), self.name], type=kind, multiple=self.repeats)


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
    """A function seen as a command, with its parameters, help and parser."""

    name: str
    function: Callable[..., Any]
    given: int  # leading parameters that the door supplies
    local: bool  # whether it may use the caller's files
    declared_example: str = ""
    group: Group = Group.OTHER

    @cached_property
    def parameters(self) -> list[Parameter]:
        found = map(_parameter, list(inspect.signature(self.function).parameters.values())[self.given :])
        return [each for each in found if self.local or each.kind is not Path]

    def takes_value(self, option: str) -> bool:
        return any(each.flag == option and each.kind is not bool and not each.positional for each in self.parameters)

    @property
    def doc(self) -> str:
        return _(help_source(self.function))

    @property
    def summary(self) -> str:
        return self.doc.partition("\n\n")[0]

    @property
    def example(self) -> str | None:
        """The example for the help. Away from a shell it has no program, no --as, and no file of the caller's."""
        line = self.declared_example and _(self.declared_example)
        if not line or (not self.local and " --file " in line):
            return None
        return f"tavernkeep {line}" if self.local else re.sub(r" --as \S+$", "", line)

    @property
    def usage(self) -> str:
        """The usage line.

        In a `!` command the last text takes the rest of the message, so away from a shell the options lead.
        """
        ordered = self.parameters if self.local else sorted(self.parameters, key=lambda each: each.positional)
        return " ".join([self.name, *(each.usage for each in ordered)])

    @cached_property
    def parser(self) -> click.Command:
        """The click command that parses this command's options and arguments."""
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
    """Return a docstring as the catalogues have it: each paragraph on one line."""
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in (inspect.getdoc(function) or "").split("\n\n"))
