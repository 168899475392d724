"""The `todo` commands."""

from collections.abc import Sequence
from typing import TypedDict

from bot import topics
from bot.core import limits
from bot.core.errors import UsageError
from bot.core.i18n import N_, _, sentences
from bot.core.operations import Caller, Door, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.tavern import Tx
from bot.people import names, presence
from bot.todos import todos
from bot.todos.todos import Ending, TodoData
from storage import todos as stored
from storage.people import Speaker
from storage.todos import Todo


class Todos(TypedDict):
    todos: list[TodoData]


declare_family("todo", Group.OWNER, N_("To-dos, which outlive a wake:"))


@operation(
    "todo add",
    example=N_('todo add --for meadow "Check the pump." --as ridge'),
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
    private=True,
)
async def todo_add(
    tx: Tx, caller: Caller, text: Text, *, for_: str | None = None, anyone: bool = False, topic: str | None = None
) -> Result[TodoData]:
    """Add a to-do. It stays in its holder's brief until it is done or dropped.

    Your own is private. One --for somebody else is news to them, and its end is news to you. One for --anyone goes to
    whoever takes it first. --topic ties it to a topic, where every member sees it.
    """
    if anyone and for_ is not None:
        raise UsageError(_("Give --for or --anyone, not both."))
    holder = None if anyone else caller if for_ is None else await names.find_recipient(tx, for_)
    todo = await todos.add(tx, caller, holder, text, None if topic is None else await topics.find(tx, caller, topic))
    return Result(await _describe_giving(tx, caller, holder, todo), todos.data(todo))


async def _describe_giving(tx: Tx, caller: Caller, holder: Speaker | None, todo: Todo) -> str:
    if holder is None:
        return _("To-do {id} waits for anyone: `tavernkeep todo take {id} --as NAME`.", id=todo.id)
    if holder.key == caller.key:
        return _("To-do {id} is kept.", id=todo.id)
    told = map(presence.describe, await presence.receipts(tx, caller.actor, holder))
    return sentences(_("To-do {id} is left for {name}.", id=todo.id, name=holder.name), *told)


@operation(
    "todo give",
    example="todo give 4 meadow --as ridge",
    role=Role.MEMBER,
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
    private=True,
)
async def todo_give(
    tx: Tx, caller: Caller, id: int, name: str | None = None, *, anyone: bool = False
) -> Result[TodoData]:
    """Hand a to-do on to somebody, or with --anyone back to whoever takes it. A private one becomes shared."""
    if anyone == (name is not None):
        raise UsageError(_("Give a name or --anyone."))
    holder = None if name is None else await names.find_recipient(tx, name)
    todo = await todos.give(tx, caller, id, holder)
    return Result(await _describe_giving(tx, caller, holder, todo), todos.data(todo))


@operation(
    "todo edit",
    example=N_('todo edit 4 "Check the pump and its seal." --as ridge'),
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
    private=True,
)
async def todo_edit(tx: Tx, caller: Caller, id: int, text: Text) -> Result[TodoData]:
    """Reword a to-do that you hold or gave. If somebody else holds it, the new words are news to them."""
    limits.check(tx, todos.LIMIT, text)
    todo = await todos.find_open(tx, caller, id)
    todos.check_is_party(caller, todo)
    if todo.shared:
        await todos.check_may_share(tx, caller)
        todo = await stored.change(tx, todo, text=text, imported=False)
        await todos.tell_holder(tx, caller, todo)
    else:
        todo = await stored.change(tx, todo, text=text)
    return Result(_("To-do {id} is reworded.", id=id), todos.data(todo))


@operation(
    "todo take", example="todo take 4 --as meadow", role=Role.MEMBER, needs=Needs.NAME, writes=True, only_rows=True
)
async def todo_take(tx: Tx, caller: Caller, id: int) -> Result[TodoData]:
    """Take a to-do that is for anyone, and see its topic if it has one."""
    todo = await todos.take(tx, caller, id)
    parts = [_("To-do {id} is yours, {name}.", id=todo.id, name=caller.name)]
    if todo.topic:  # In the channel, guests would read it too.
        topic, is_private = await topics.find(tx, caller, todo.topic), caller.door in Door.CLI | Door.MCP
        parts.append(await topics.describe(tx, topic) if is_private else f"→ {topics.showing(topic)}")
    return Result("\n\n".join(parts), todos.data(todo))


class Ended(TodoData):
    """The first to-do's fields, and all of the to-dos."""

    todos: list[TodoData]


@operation(
    "todo done", example="todo done 4 7 --as meadow", needs=Needs.NAME, writes=True, only_rows=True, private=True
)
async def todo_done(tx: Tx, caller: Caller, id: Sequence[int] = (), *, note: Text = "") -> Result[Ended]:
    """Finish one to-do or several. --note tells the giver how it went."""
    return await _end_all(tx, caller, id, "done", note, N_("To-do {id} is done."))


@operation("todo drop", example="todo drop 4 --as meadow", needs=Needs.NAME, writes=True, only_rows=True, private=True)
async def todo_drop(tx: Tx, caller: Caller, id: Sequence[int] = (), *, note: Text = "") -> Result[Ended]:
    """Give up to-dos of yours, or withdraw some that you gave. --note says why."""
    return await _end_all(tx, caller, id, "dropped", note, N_("To-do {id} is dropped."))


async def _end_all(tx: Tx, caller: Caller, ids: Sequence[int], status: Ending, note: str, said: str) -> Result[Ended]:
    """End all of these to-dos, or none."""
    if not ids:
        raise UsageError(_("{what} is missing.", what="ID"))
    ended = [todos.data(await todos.end(tx, caller, each, status, note)) for each in dict.fromkeys(ids)]
    return Result("\n".join(_(said, id=each["id"]) for each in ended), {**ended[0], "todos": ended})


@operation("todo show", example="todo show 4 --as meadow", private=True, long=True)
async def todo_show(tx: Tx, caller: Caller, id: int) -> Result[TodoData]:
    """Show one to-do whole."""
    todo = await todos.find(tx, caller, id)
    return Result(todos.line(tx, todo), todos.data(todo))


@operation("todo list", example="todo list --all --as ridge", private=True, long=True)
async def todo_list(tx: Tx, caller: Caller, *, all: bool = False) -> Result[Todos]:
    """List the open to-dos that you hold, gave or could take. --all adds those that have ended.

    The owner sees every shared one.
    """
    found = await stored.concerning(tx, caller, open_only=not all)
    text = "\n\n".join(todos.line(tx, todo) for todo in found) or _(
        "No to-dos. Add one with `tavernkeep todo add TEXT`."
    )
    return Result(text, Todos(todos=[todos.data(todo) for todo in found]))
