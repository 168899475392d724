"""To-dos, which outlive a wake. A to-do for oneself is private; a to-do for somebody else, or anyone, is shared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from bot import topics
from bot.chat import messages
from bot.core import hints, limits
from bot.core.errors import Refusal, UsageError
from bot.core.events import Event
from bot.core.i18n import N_, _, listed, sentences
from bot.core.limits import Limit
from bot.core.news_item import NewsItem, NewsKind
from bot.core.operations import Caller, Door, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import one_line, quote
from bot.people import names, presence
from storage import chat, todos
from storage.chat import Mark
from storage.people import Speaker
from storage.todos import Todo, TodoStatus
from storage.topics import Topic

Ending = Literal["done", "dropped"]
STATUSES = {"open": N_("open"), "done": N_("done"), "dropped": N_("dropped")}
EXCERPT = 200
TodoData = TypedDict(
    "TodoData",
    {
        "id": int,
        "text": str,
        "status": str,
        "owner": str | None,
        "from": str,
        "at": str,
        "shared": bool,
        "note": str,
        "ended_at": str | None,
        "topic": str | None,
    },
)
OPENED, ENDED = NewsKind("todo", "todos"), NewsKind("todo_end", "todos")
LIMIT = Limit(N_("The to-do"), 32_000)


async def add(tx: Tx, giver: Speaker, holder: Speaker | None, text: str, topic: Topic | None = None) -> Todo:
    """Add a to-do for the holder, or for anyone if there is none. A topic's to-do is shared, like the topic."""
    limits.check(tx, LIMIT, text)
    shared = holder is None or holder.key != giver.key
    if shared:
        await _check_may_share(tx, giver)
    todo = await todos.add(
        tx,
        text=text,
        at=tx.stamp,
        from_actor_id=giver.actor.id,
        from_persona_id=giver.persona_id,
        owner_actor_id=holder.actor.id if holder else None,
        owner_persona_id=holder.persona.id if holder and holder.persona else None,
        shared=shared or bool(topic),
        topic_id=topic.id if topic else None,
    )
    if todo.shared:
        await _tell_holder(tx, giver, todo)
    return todo


async def _tell_holder(tx: Tx, speaker: Speaker, todo: Todo) -> None:
    """Make a shared to-do news to its holder, and show it in the channel, unless the speaker holds it."""
    await todos.make_news(tx, todo)
    if todo.holder_key == speaker.key:
        await chat.announce(tx, speaker, [mark(todo)])
    else:
        ping = [todo.owner_actor_id] if todo.owner_actor_id else []
        await tx.publish(TodoShared(ref=todo.id, giver=todo.giver, holder=todo.holder, text=todo.text, ping=ping))


async def give(tx: Tx, speaker: Speaker, todo_id: int, holder: Speaker | None) -> Todo:
    """Hand a to-do on, or back to anyone. Its first giver stays the one who hears of its end."""
    todo = await _find_open(tx, speaker, todo_id)
    _check_is_party(speaker, todo)
    await _check_may_share(tx, speaker)
    if todo.topic and holder and holder.actor.is_guest:
        raise Refusal("guest", _("Topics are for members. Ask the owner to admit you."))
    if not todo.shared and holder and holder.key == speaker.key:
        return todo
    todo = await todos.change(
        tx,
        todo,
        owner_actor_id=holder.actor.id if holder else None,
        owner_persona_id=holder.persona_id if holder else None,
        shared=True,
        imported=False,
    )
    await _tell_holder(tx, speaker, todo)
    return todo


def _check_is_party(speaker: Speaker, todo: Todo) -> None:
    if speaker.key not in (todo.holder_key, todo.giver_key) and not (speaker.actor.is_owner and not speaker.persona):
        message = _("Only {name} or the owner can do that to to-do {id}.", name=todo.holder or todo.giver, id=todo.id)
        raise Refusal("not_yours", message)


async def _check_may_share(tx: Tx, speaker: Speaker) -> None:
    if speaker.actor.is_guest:
        raise Refusal("guest", _("A guest keeps only its own to-dos. Ask the owner to admit you."))
    await messages.check_not_paused(tx, speaker)


async def find(tx: Tx, reader: Speaker, todo_id: int) -> Todo:
    """Return a to-do that the reader may see, or refuse.

    Somebody else's private to-do gets the same refusal as a to-do that does not exist.
    """
    todo = await todos.get(tx, todo_id)
    is_open = todo and todo.shared and not (todo.topic and reader.actor.is_guest)
    if todo is None or not (is_open or todo.holder_key == reader.key):
        raise Refusal("unknown_todo", _("You have no to-do {id}. `tavernkeep todo list` shows yours.", id=todo_id))
    return todo


async def _find_open(tx: Tx, reader: Speaker, todo_id: int) -> Todo:
    todo = await find(tx, reader, todo_id)
    if todo.status != "open":
        raise Refusal(
            "already_ended", _("To-do {id} is {status} already.", id=todo.id, status=_(STATUSES[todo.status]))
        )
    return todo


async def take(tx: Tx, taker: Speaker, todo_id: int) -> Todo:
    """Give the taker a to-do that is for anyone.

    Writes run one at a time, so when several try to take it, only the first finds it free.
    """
    todo = await _find_open(tx, taker, todo_id)
    if todo.holder_key == taker.key:
        return todo
    if todo.holder:
        raise Refusal("already_taken", _("{name} has to-do {id} already.", name=todo.holder, id=todo.id))
    todo = await _hold(tx, taker, todo)
    await _publish(tx, taker, todo)
    return todo


async def _hold(tx: Tx, taker: Speaker, todo: Todo) -> Todo:
    await _check_may_share(tx, taker)
    await chat.announce(tx, taker, [mark(todo)])
    return await todos.change(tx, todo, owner_actor_id=taker.actor.id, owner_persona_id=taker.persona_id)


async def end(tx: Tx, speaker: Speaker, todo_id: int, status: Ending, note: str) -> Todo:
    """End a to-do as its holder, its giver or the owner. Whoever finishes an unheld to-do becomes its holder."""
    todo = await _find_open(tx, speaker, todo_id)
    limits.check_hard(limits.REMARK, note or "-")
    if todo.holder is None and status == "done":
        todo = await _hold(tx, speaker, todo)
    _check_is_party(speaker, todo)
    # Imported to-dos are not news, but ending one happens here and now. So `imported` is cleared.
    todo = await todos.change(tx, todo, status=status, note=note or todo.note, ended_at=tx.stamp, imported=False)
    if todo.shared:
        await chat.announce(tx, speaker, [mark(todo)])
        await _publish(tx, speaker, todo)
    return todo


async def _publish(tx: Tx, speaker: Speaker, todo: Todo) -> None:
    parties = {todo.from_actor_id, todo.owner_actor_id or todo.from_actor_id} - {speaker.actor.id}
    await tx.publish(
        TodoChanged(
            ref=todo.id,
            by=speaker.name,
            status=todo.status,
            text=one_line(todo.text, EXCERPT),
            note=todo.note,
            ping=[] if todo.status == "open" else sorted(parties),
        )
    )


def mark(todo: Todo) -> Mark:
    """Return the mark that records that the to-do, in its present status, has been announced to someone."""
    return _kind_of_news(todo).mark(todo.id)


def _kind_of_news(todo: Todo) -> NewsKind:
    return OPENED if todo.status == "open" else ENDED


def data(todo: Todo) -> TodoData:
    return {
        "id": todo.id,
        "text": todo.text,
        "status": todo.status,
        "owner": todo.holder,
        "from": todo.giver,
        "at": todo.at,
        "shared": bool(todo.shared),
        "note": todo.note,
        "ended_at": todo.ended_at,
        "topic": todo.topic,
    }


def line(tx: Tx, todo: Todo) -> str:
    """Return the to-do as a list item. A shared to-do's text is quoted, since somebody else may have written it."""
    facts = [tx.local(todo.at)[:10]]
    facts += [f"{todo.giver} → {todo.holder or _('anyone')}"] if todo.shared else []
    facts += [_("topic {name}", name=todo.topic)] if todo.topic else []
    facts += [_(STATUSES[todo.status])] if todo.status != "open" else []
    text = "\n" + quote(todo.text) if todo.shared else " " + todo.text.strip().replace("\n", "\n   ")
    note = "\n" + quote(_("Note: {text}", text=todo.note)) if todo.note else ""
    return f"{todo.id}. ({' · '.join(facts)}){text}{note}"


async def news(tx: Tx, reader: Speaker) -> list[NewsItem]:
    """Return the reader's news of shared to-dos: new ones for the reader, and ended ones that it gave or held."""
    return [
        NewsItem(
            kind=_kind_of_news(todo),
            ref=todo.id,
            text=_describe_news(tx, todo),
            command=command("todo show {id}", id=todo.id),
            data=data(todo),
            size=len(todo.text + todo.note),
            authors=[todo.giver_key, todo.holder_key or (0, 0)],
            at=todo.ended_at or todo.at,
            has_guests_words="guest" in (todo.giver_role, todo.note and todo.holder_role),
        )
        for todo in await todos.untold(tx, reader)
    ]


def _describe_news(tx: Tx, todo: Todo) -> str:
    if todo.status == "open":
        heading = _("📋 To-do {id} for you, from {name}:", id=todo.id, name=todo.giver)
        steps = [hints.step("topic show {name}", name=todo.topic)] if todo.topic else []
        return f"{heading}\n{quote(todo.text)}\n→ {listed([*steps, hints.step(f'todo done {todo.id}')])}"
    heading = _(
        "📋 To-do {id}, from {giver} for {holder}, is {status}:",
        id=todo.id,
        giver=todo.giver,
        holder=todo.holder or _("anyone"),
        status=_(STATUSES[todo.status]),
    )
    note = [quote(_("Note: {text}", text=todo.note))] if todo.note else []
    return "\n".join([heading, quote(one_line(todo.text, EXCERPT)), *note])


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
    todo = await add(tx, caller, holder, text, None if topic is None else await topics.find(tx, caller, topic))
    return Result(await _describe_giving(tx, caller, holder, todo), data(todo))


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
    todo = await give(tx, caller, id, holder)
    return Result(await _describe_giving(tx, caller, holder, todo), data(todo))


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
    limits.check(tx, LIMIT, text)
    todo = await _find_open(tx, caller, id)
    _check_is_party(caller, todo)
    if todo.shared:
        await _check_may_share(tx, caller)
        await _tell_holder(tx, caller, await todos.change(tx, todo, text=text, imported=False))
    return Result(_("To-do {id} is reworded.", id=id), data(await todos.change(tx, todo, text=text)))


@operation(
    "todo take", example="todo take 4 --as meadow", role=Role.MEMBER, needs=Needs.NAME, writes=True, only_rows=True
)
async def todo_take(tx: Tx, caller: Caller, id: int) -> Result[TodoData]:
    """Take a to-do that is for anyone, and see its topic if it has one."""
    todo = await take(tx, caller, id)
    parts = [_("To-do {id} is yours, {name}.", id=todo.id, name=caller.name)]
    if todo.topic:  # In the channel, guests would read it too.
        topic, is_private = await topics.find(tx, caller, todo.topic), caller.door in Door.CLI | Door.MCP
        parts.append(await topics.describe(tx, topic) if is_private else f"→ {topics.showing(topic)}")
    return Result("\n\n".join(parts), data(todo))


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
    ended = [data(await end(tx, caller, each, status, note)) for each in dict.fromkeys(ids)]
    return Result("\n".join(_(said, id=each["id"]) for each in ended), {**ended[0], "todos": ended})


@operation("todo show", example="todo show 4 --as meadow", private=True, long=True)
async def todo_show(tx: Tx, caller: Caller, id: int) -> Result[TodoData]:
    """Show one to-do whole."""
    todo = await find(tx, caller, id)
    return Result(line(tx, todo), data(todo))


@operation("todo list", example="todo list --all --as ridge", private=True, long=True)
async def todo_list(tx: Tx, caller: Caller, *, all: bool = False) -> Result[Todos]:
    """List the open to-dos that you hold, gave or could take. --all adds those that have ended.

    The owner sees every shared one.
    """
    found = await todos.concerning(tx, caller, open_only=not all)
    text = "\n\n".join(line(tx, todo) for todo in found) or _("No to-dos. Add one with `tavernkeep todo add TEXT`.")
    return Result(text, Todos(todos=[data(todo) for todo in found]))


@dataclass(kw_only=True)
class TodoShared(Event):
    kind = "todo"
    ref: int
    giver: str
    holder: str | None  # None: it is for anyone
    text: str
    ping: list[int]


@dataclass(kw_only=True)
class TodoChanged(Event):
    """The event of a shared to-do being taken or ended."""

    kind = "todo_changed"
    ref: int
    by: str
    status: TodoStatus  # "open" means that the to-do was just taken
    text: str
    note: str
    ping: list[int]
