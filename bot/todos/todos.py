"""To-dos, which outlive a wake. A to-do for oneself is private; a to-do for somebody else, or anyone, is shared."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from bot.chat import messages
from bot.core import hints, limits
from bot.core.errors import Refusal
from bot.core.events import Event
from bot.core.i18n import N_, _, listed
from bot.core.limits import Limit
from bot.core.news_item import NewsItem, NewsKind
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import one_line, quote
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
        await check_may_share(tx, giver)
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
        await tell_holder(tx, giver, todo)
    return todo


async def tell_holder(tx: Tx, speaker: Speaker, todo: Todo) -> None:
    """Make a shared to-do news to its holder, and show it in the channel, unless the speaker holds it."""
    await todos.make_news(tx, todo)
    if todo.holder_key == speaker.key:
        await chat.announce(tx, speaker, [mark(todo)])
    else:
        ping = [todo.owner_actor_id] if todo.owner_actor_id else []
        await tx.publish(TodoShared(ref=todo.id, giver=todo.giver, holder=todo.holder, text=todo.text, ping=ping))


async def give(tx: Tx, speaker: Speaker, todo_id: int, holder: Speaker | None) -> Todo:
    """Hand a to-do on, or back to anyone. Its first giver stays the one who hears of its end."""
    todo = await find_open(tx, speaker, todo_id)
    check_is_party(speaker, todo)
    await check_may_share(tx, speaker)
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
    await tell_holder(tx, speaker, todo)
    return todo


def check_is_party(speaker: Speaker, todo: Todo) -> None:
    if speaker.key not in (todo.holder_key, todo.giver_key) and not speaker.is_the_owner:
        message = _("Only {name} or the owner can do that to to-do {id}.", name=todo.holder or todo.giver, id=todo.id)
        raise Refusal("not_yours", message)


async def check_may_share(tx: Tx, speaker: Speaker) -> None:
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


async def find_open(tx: Tx, reader: Speaker, todo_id: int) -> Todo:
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
    todo = await find_open(tx, taker, todo_id)
    if todo.holder_key == taker.key:
        return todo
    if todo.holder:
        raise Refusal("already_taken", _("{name} has to-do {id} already.", name=todo.holder, id=todo.id))
    todo = await _hold(tx, taker, todo)
    await _publish(tx, taker, todo)
    return todo


async def _hold(tx: Tx, taker: Speaker, todo: Todo) -> Todo:
    await check_may_share(tx, taker)
    await chat.announce(tx, taker, [mark(todo)])
    return await todos.change(tx, todo, owner_actor_id=taker.actor.id, owner_persona_id=taker.persona_id)


async def end(tx: Tx, speaker: Speaker, todo_id: int, status: Ending, note: str) -> Todo:
    """End a to-do as its holder, its giver or the owner. Whoever finishes an unheld to-do becomes its holder."""
    todo = await find_open(tx, speaker, todo_id)
    limits.check_hard(limits.REMARK, note or "-")
    if todo.holder is None and status == "done":
        todo = await _hold(tx, speaker, todo)
    check_is_party(speaker, todo)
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
