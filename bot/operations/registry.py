"""Declaring an operation: who may call it, through which doors, and whether its result is private."""

import importlib
import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import Enum, Flag, IntEnum, auto
from functools import cached_property
from typing import Annotated, Any, Concatenate, NamedTuple, ParamSpec, TypedDict, TypeVar, Unpack

from bot.operations import result
from bot.tavern.context import Tavern, Tx
from bot.tavern.steps import NO_STEPS, Steps
from storage.roster import Actor, Persona, Speaker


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


class Needs(Enum):
    """The identity that an operation needs of its caller."""

    NOBODY = auto()  # administration: without a name it runs as the account, or as the owner
    NAME = auto()
    PERSONA = auto()


# Free text: on the command line it may be `-` or come from --file, and in `!` commands it takes the rest.
Text = Annotated[str, "text"]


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

    @property
    def me(self) -> Persona:
        """The caller's persona, in an operation that needs one."""
        assert self.persona, "only for operations that need a persona"
        return self.persona

    @property
    def has_owners_rights(self) -> bool:
        return self.account is None or self.account.is_owner


Function = TypeVar("Function", bound=Callable[..., Awaitable[result.Result[Any]]])
Arguments = ParamSpec("Arguments")
OperationFunction = Callable[Concatenate[Any, Caller, Arguments], Awaitable[result.Result[Any]]]
Preparation = Callable[[Tavern, Caller], Awaitable[list[str]]]


@dataclass(frozen=True)
class Operation:
    """A registered operation: its function, and the rules for calling it."""

    name: str
    function: Callable[..., Awaitable[result.Result[Any]]]
    role: Role = Role.GUEST
    needs: Needs = Needs.NOBODY
    doors: Door = Door.ANY
    private: bool = False
    writes: bool = False
    counted: bool = True  # a write that counts against the rate limit
    owners_say: bool = False  # the owner's to decide, about the persona that is named
    trusted: bool = False  # its text carries the tavern's own tags, and is not neutralised
    secret: bool = False  # its result is never stored
    slow: bool = False  # it may take long, so the channel does not wait for it
    prepare: Preparation | None = None  # files and git, before the transaction opens
    only_rows: bool = False  # it changes no file and nobody's rights, so a `!` command is run again after a restore
    sets_up: bool = False  # it makes the tavern if the home has none
    long: bool = False  # its text is a document or a page that has to come whole, and no list that can be cut

    @cached_property
    def takes_transaction(self) -> bool:
        """Whether the function takes the open transaction, as most do. Those that need several take the tavern."""
        return next(iter(inspect.get_annotations(self.function).values())) is Tx


class Declared(TypedDict, total=False):
    """The fields of `Operation` that its decorator may set."""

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


OPERATIONS: dict[str, Operation] = {}
# Agents start the command many times a minute, so only the module that a command needs is loaded.
MODULES = {
    "actors": ("actor",),
    "personas": ("persona",),
    "who": ("who",),
    "pause": ("pause", "resume"),
    "chat": ("post", "read"),
    "waiting": ("wait",),
    "attachments": ("attachment",),
    "tokens": ("balance", "ledger", "grant", "pay"),
    "triggers": ("trigger",),
    "session": ("wake", "brief", "checkin", "sleep"),
    "letters": ("letter", "digest", "baton"),
    "dings": ("ding",),
    "todos": ("todo",),
    "today": ("today",),
    "dialogues": ("dialogue",),
    "notes": ("note", "remember", "lesson", "recall"),
    "memory": ("memory",),
    "turns": ("prompt", "turn"),
    "talks": ("chat", "ask"),
    "hooks": ("session",),
    "dreams": ("dream",),
    "upkeep": ("doctor", "backup", "import", "export"),
}
FIRST_WORDS = {word: module for module, words in MODULES.items() for word in words}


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


def family(first_word: str) -> dict[str, Operation]:
    """Return the operations whose name starts with this word."""
    if first_word in FIRST_WORDS:
        importlib.import_module(f"bot.operations.{FIRST_WORDS[first_word]}")
    return {name: each for name, each in OPERATIONS.items() if name.split()[0] == first_word}


def everything() -> dict[str, Operation]:
    return {name: each for word in FIRST_WORDS for name, each in family(word).items()}


def get(name: str) -> Operation:
    return OPERATIONS.get(name) or family(name.split()[0])[name]
