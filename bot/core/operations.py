"""Declaring an operation: who may call it, through which doors, and what it returns."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, Flag, IntEnum, auto
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Concatenate, Generic, NamedTuple, ParamSpec, TypedDict, TypeVar, Unpack

from bot.core.i18n import N_
from bot.core.steps import NO_STEPS, Steps
from bot.core.tavern import Tavern, Tx
from storage.people import Actor, Persona, Speaker

Data = TypeVar("Data", bound=Mapping[str, object])


class Role(IntEnum):
    GUEST = auto()
    MEMBER = auto()
    OWNER = auto()


class Door(Flag):
    """The ways in by which an operation can be called."""

    CLI = auto()
    MCP = auto()
    TEXT = auto()  # `!` commands, in Discord and in the terminal
    SLASH = auto()
    HOOK = auto()
    ANY = CLI | MCP | TEXT | SLASH


class Group(Enum):
    """The headings under which `--help` lists the commands: by who uses them, with the daily ones first."""

    OWNER = N_("For the owner, every day:")
    AGENT = N_("For an agent, from waking to sleeping:")
    STORED = N_("Memory, triggers and tokens:")
    SETUP = N_("For the owner, to set up:")
    UPKEEP = N_("For the owner, to look after the tavern:")
    PROGRAMS = N_("For programs:")
    OTHER = N_("Other commands:")


class Needs(Enum):
    """The identity that an operation needs of its caller."""

    NOBODY = auto()  # administration: without a name it runs as the account, or as the owner
    NAME = auto()
    PERSONA = auto()


# Free text: on the command line it may be `-` or come from --file, and in `!` commands it takes the rest.
Text = Annotated[str, "text"]


# The clients whose hooks get the prompt, and whose tools and shell can be traced to their window.
WITH_OWN_WINDOWS = ("claude-code", "codex", "gemini")


class Agent(NamedTuple):
    """The coding agent that makes a call, in a client that `connect` has set up."""

    client: str
    persona: str | None  # of its window; None if the window is nobody
    window: str | None = None  # None if the client does not say, or its hooks do not run
    is_in_shell: bool = False
    can_be_greeted: bool = False  # its hooks run here, so a greeting would give the window a persona


@dataclass(frozen=True)
class Caller(Speaker):
    """The speaker that an operation runs as.

    `account` is who was authenticated; None is someone at the machine itself.
    """

    door: Door = Door.CLI
    account: Actor | None = None
    named: bool = True  # False when no name was given
    steps: Steps = NO_STEPS  # of its request, in an operation that takes several transactions
    bounded: bool = False  # the answer goes to a model or to the channel, so it has to be short
    agent: Agent | None = None

    @property
    def me(self) -> Persona:
        """The caller's persona, in an operation that needs one."""
        assert self.persona, "only for operations that need a persona"
        return self.persona

    @property
    def has_owners_rights(self) -> bool:
        return self.account is None or self.account.is_owner


@dataclass
class Result(Generic[Data]):
    """Short text for a reader, and the fields of `--json`, which each operation declares as a TypedDict."""

    text: str
    data: Data
    warnings: list[str] = field(default_factory=list)
    ok: bool = True  # False exits with 1, though the result is shown
    is_partial: bool = field(default=False, kw_only=True)  # not ok, yet it changed something: exits with 3
    image: Path | None = field(default=None, kw_only=True)  # for a door that can show one
    receipt: Callable[[Tx], Awaitable[None]] | None = None  # marks it as read, once the reader has it


Function = TypeVar("Function", bound=Callable[..., Awaitable[Result[Any]]])
Arguments = ParamSpec("Arguments")
OperationFunction = Callable[Concatenate[Any, Caller, Arguments], Awaitable[Result[Any]]]
Preparation = Callable[[Tavern, Caller], Awaitable[list[str]]]


@dataclass(frozen=True)
class Operation:
    """A registered operation: its function, and the rules for calling it."""

    name: str
    function: Callable[..., Awaitable[Result[Any]]]
    example: str = ""  # for its help, with the options before a text, as `!` commands need
    group: Group = Group.OTHER  # A command of two words is listed in its family's group.
    role: Role = Role.GUEST
    needs: Needs = Needs.NOBODY
    doors: Door = Door.ANY
    private: bool = False
    writes: bool = False
    counted: bool = True  # a write that counts against the rate limit
    reminds: bool = True  # it warns a persona that has not checked in
    owners_say: bool = False  # the owner decides this, and --as only names the persona concerned
    trusted: bool = False  # its text carries the tavern's own tags, and is not neutralised
    secret: bool = False  # its result is never stored
    slow: bool = False  # it may take long, so the channel does not wait for it
    prepare: Preparation | None = None  # does the work on files and git, before the transaction opens
    only_rows: bool = False  # it changes no file and nobody's rights, so a `!` command is run again after a restore
    sets_up: bool = False  # it makes the tavern if the home has none
    long: bool = False  # its text is a document or page that must be shown whole, unlike a list that can be cut

    @cached_property
    def takes_transaction(self) -> bool:
        """Whether the function takes the open transaction, as most do.

        A function that needs several transactions takes the tavern instead.
        """
        return next(iter(inspect.get_annotations(self.function).values())) is Tx


class Declared(TypedDict, total=False):
    """The fields of `Operation` that its decorator may set."""

    example: str
    group: Group
    reminds: bool
    role: Role
    needs: Needs
    doors: Door
    private: bool
    writes: bool
    counted: bool
    owners_say: bool
    trusted: bool
    secret: bool
    slow: bool
    prepare: Preparation
    long: bool
    only_rows: bool
    sets_up: bool


class Family(NamedTuple):
    """The commands that share a first word, as `--help` lists them."""

    group: Group
    purpose: str


OPERATIONS: dict[str, Operation] = {}
FAMILIES: dict[str, Family] = {}


def declare_family(first_word: str, group: Group, purpose: str) -> None:
    FAMILIES[first_word] = Family(group, purpose)


def operation(name: str, **declared: Unpack[Declared]) -> Callable[[Function], Function]:
    """Register a typed async function, whose docstring is its help."""

    def register(function: Function) -> Function:
        OPERATIONS[name] = Operation(name, function, **declared)
        return function

    return register


class Call(NamedTuple):
    """An operation with its arguments."""

    operation: Operation
    arguments: Mapping[str, Any]


def bind(function: OperationFunction[Arguments], /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Call:
    """Make a call from an operation's own function, so that mypy checks the names and types of its arguments."""
    found = next(each for each in OPERATIONS.values() if each.function is function)
    positional = list(inspect.signature(function).parameters)[2:]
    return Call(found, dict(zip(positional, args, strict=False)) | kwargs)


class NoData(TypedDict):
    """The fields of a result that is only text."""
