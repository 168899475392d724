"""To-dos, which outlive a wake. One's own are private; one for somebody else, or for anyone, is shared."""

from typing import Literal, TypedDict

from bot.errors import Refusal
from bot.events import TodoChanged, TodoShared
from bot.i18n import N_, _
from bot.tavern import chat, hints, limits
from bot.tavern.context import Tx
from bot.text import one_line, quote
from storage import messages, todos
from storage.roster import Speaker
from storage.todos import Todo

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
    },
)


async def add(tx: Tx, giver: Speaker, holder: Speaker | None, text: str) -> Todo:
    """Add a to-do for the holder, or for anyone if there is none."""
    limits.check(tx, limits.TODO, text)
    shared = holder is None or holder.key != giver.key
    if shared:
        await _check_may_share(tx, giver)
    todo = await todos.add(
        tx,
        text=text,
        at=tx.stamp,
        from_actor_id=giver.actor.id,
        from_persona_id=giver.key[1] or None,
        owner_actor_id=holder.actor.id if holder else None,
        owner_persona_id=holder.persona.id if holder and holder.persona else None,
        shared=shared,
    )
    if shared:
        ping = [holder.actor.id] if holder else []
        await tx.publish(TodoShared(ref=todo.id, giver=todo.giver, holder=todo.holder, text=text, ping=ping))
    return todo


async def _check_may_share(tx: Tx, speaker: Speaker) -> None:
    if speaker.actor.is_guest:
        raise Refusal("guest", _("A guest keeps only its own to-dos. Ask the owner to admit you."))
    await chat.check_not_paused(tx, speaker)


async def find(tx: Tx, reader: Speaker, todo_id: int) -> Todo:
    """Return a to-do that the reader may see, or refuse. Another's own looks exactly like none."""
    todo = await todos.get(tx, todo_id)
    if todo is None or not (todo.shared or todo.holder_key == reader.key):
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
    """Give a to-do for anyone to the taker. Writes take turns, so of several takers only the first finds it free."""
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
    await messages.announce(tx, taker, [mark(todo)])
    return await todos.change(tx, todo, owner_actor_id=taker.actor.id, owner_persona_id=taker.key[1] or None)


async def end(tx: Tx, speaker: Speaker, todo_id: int, status: Ending, note: str) -> Todo:
    """End a to-do as its holder, its giver or the owner. Whoever finishes one for anyone has taken it."""
    todo = await _find_open(tx, speaker, todo_id)
    limits.check_hard(limits.REMARK, note or "-")
    if todo.holder is None and status == "done":
        todo = await _hold(tx, speaker, todo)
    if speaker.key not in (todo.holder_key, todo.giver_key) and not (speaker.actor.is_owner and not speaker.persona):
        message = _("Only {name} or the owner can end to-do {id}.", name=todo.holder or todo.giver, id=todo.id)
        raise Refusal("not_yours", message)
    # The end of an imported one happens here and now, so it is news.
    todo = await todos.change(tx, todo, status=status, note=note or todo.note, ended_at=tx.stamp, imported=False)
    if todo.shared:
        await messages.announce(tx, speaker, [mark(todo)])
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


def mark(todo: Todo) -> tuple[str, int]:
    """Return what is recorded once the to-do, as it stands, has been announced to someone."""
    return "todo" if todo.status == "open" else "todo_end", todo.id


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
    }


def line(tx: Tx, todo: Todo) -> str:
    """Return the to-do as an item of a list. The words of a shared one are quoted, since they may be another's."""
    facts = [tx.local(todo.at)[:10]]
    facts += [f"{todo.giver} → {todo.holder or _('anyone')}"] if todo.shared else []
    facts += [_(STATUSES[todo.status])] if todo.status != "open" else []
    text = "\n" + quote(todo.text) if todo.shared else " " + todo.text.strip().replace("\n", "\n   ")
    note = "\n" + quote(_("Note: {text}", text=todo.note)) if todo.note else ""
    return f"{todo.id}. ({' · '.join(facts)}){text}{note}"


def describe_news(tx: Tx, todo: Todo) -> str:
    if todo.status == "open":
        heading = _("📋 To-do {id} for you, from {name}:", id=todo.id, name=todo.giver)
        return f"{heading}\n{quote(todo.text)}\n→ {hints.step(f'todo done {todo.id}')}"
    heading = _(
        "📋 To-do {id}, from {giver} for {holder}, is {status}:",
        id=todo.id,
        giver=todo.giver,
        holder=todo.holder or _("anyone"),
        status=_(STATUSES[todo.status]),
    )
    note = [quote(_("Note: {text}", text=todo.note))] if todo.note else []
    return "\n".join([heading, quote(one_line(todo.text, EXCERPT)), *note])
