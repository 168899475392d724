"""To-dos."""

from typing import TypedDict

from bot.continuity import todos
from bot.errors import UsageError
from bot.i18n import _, sentences
from bot.operations.registry import Caller, Needs, Role, Text, operation
from bot.operations.result import Result
from bot.tavern import names, presence
from bot.tavern.context import Tx
from storage import todos as stored


class Todos(TypedDict):
    todos: list[todos.TodoData]


@operation("todo add", needs=Needs.NAME, writes=True, only_rows=True, private=True)
async def add(
    tx: Tx, caller: Caller, text: Text, *, for_: str | None = None, anyone: bool = False
) -> Result[todos.TodoData]:
    """Add a to-do. It stays in its holder's brief until it is done or dropped.

    Your own is private. One --for somebody else is news to them, and its end is news to you. One for --anyone goes to
    whoever takes it first.
    """
    if anyone and for_ is not None:
        raise UsageError(_("Give --for or --anyone, not both."))
    holder = None if anyone else caller if for_ is None else await names.find_recipient(tx, for_)
    todo = await todos.add(tx, caller, holder, text)
    if holder is None:
        said = _("To-do {id} waits for anyone: `tavernkeep todo take {id} --as NAME`.", id=todo.id)
    elif todo.shared:
        told = map(presence.describe, await presence.receipts(tx, caller.actor, holder))
        said = sentences(_("To-do {id} is left for {name}.", id=todo.id, name=holder.name), *told)
    else:
        said = _("To-do {id} is kept.", id=todo.id)
    return Result(said, todos.data(todo))


@operation("todo take", role=Role.MEMBER, needs=Needs.NAME, writes=True, only_rows=True)
async def take(tx: Tx, caller: Caller, id: int) -> Result[todos.TodoData]:
    """Take a to-do that is for anyone."""
    todo = await todos.take(tx, caller, id)
    return Result(_("To-do {id} is yours, {name}.", id=todo.id, name=caller.name), todos.data(todo))


@operation("todo done", needs=Needs.NAME, writes=True, only_rows=True, private=True)
async def done(tx: Tx, caller: Caller, id: int, *, note: Text = "") -> Result[todos.TodoData]:
    """Finish a to-do. --note tells its giver how it went."""
    todo = await todos.end(tx, caller, id, "done", note)
    return Result(_("To-do {id} is done.", id=todo.id), todos.data(todo))


@operation("todo drop", needs=Needs.NAME, writes=True, only_rows=True, private=True)
async def drop(tx: Tx, caller: Caller, id: int, *, note: Text = "") -> Result[todos.TodoData]:
    """Give up a to-do of yours, or withdraw one that you gave. --note says why."""
    todo = await todos.end(tx, caller, id, "dropped", note)
    return Result(_("To-do {id} is dropped.", id=todo.id), todos.data(todo))


@operation("todo show", needs=Needs.NAME, private=True, long=True)
async def show(tx: Tx, caller: Caller, id: int) -> Result[todos.TodoData]:
    """Show one to-do whole."""
    todo = await todos.find(tx, caller, id)
    return Result(todos.line(tx, todo), todos.data(todo))


@operation("todo list", needs=Needs.NAME, private=True, long=True)
async def list_todos(tx: Tx, caller: Caller, *, all: bool = False) -> Result[Todos]:
    """List the open to-dos that you hold, gave or could take. --all adds those that have ended.

    The owner sees every shared one.
    """
    found = await stored.concerning(tx, caller, open_only=not all)
    text = "\n\n".join(todos.line(tx, todo) for todo in found) or _(
        "No to-dos. Add one with `tavernkeep todo add TEXT`."
    )
    return Result(text, Todos(todos=[todos.data(todo) for todo in found]))
