"""Topics: memory that belongs to a piece of work, so that one persona can take up where another stopped."""

import re
from datetime import timedelta
from typing import TypedDict

from bot.core import clock, limits
from bot.core.errors import Refusal
from bot.core.i18n import N_, _, sentences
from bot.core.limits import Limit
from bot.core.operations import Caller, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.printed import Command, command
from bot.core.tavern import Tx
from bot.core.text import did_you_mean, fold, nearest, one_line, quote
from storage import todos, topics
from storage.people import Speaker
from storage.topics import Entry, EntryKind, Topic

LIMIT = Limit(N_("The entry"), 32_000)
NAME = re.compile(r"\w[\w.-]{0,63}")
LATELY, JUST_NOW = timedelta(days=14), timedelta(hours=1)
HEADINGS = {"state": N_("State"), "decision": N_("Decisions"), "pitfall": N_("Pitfalls"), "pointer": N_("Pointers")}


class EntryData(TypedDict):
    id: int
    kind: EntryKind
    text: str
    author: str
    at: str


class TopicTodo(TypedDict):
    id: int
    text: str
    owner: str | None


class TopicSummary(TypedDict):
    name: str
    closed: bool
    state: EntryData | None


class TopicData(TopicSummary):
    about: str
    entries: list[EntryData]  # the decisions, pitfalls and pointers
    history: list[EntryData]  # what has been replaced
    todos: list[TopicTodo]


class Written(TypedDict):
    name: str
    id: int


class Topics(TypedDict):
    topics: list[TopicSummary]


def legal_name(typed: str) -> str | None:
    name = "-".join(typed.split())
    return name if NAME.fullmatch(name) else None


async def _suggestion(tx: Tx, name: str, *, close: bool) -> str | None:
    return did_you_mean(nearest(name, [each.name for each in await topics.listed(tx)], close=close))


async def find(tx: Tx, reader: Speaker, name: str) -> Topic:
    if reader.actor.is_guest:
        raise Refusal("guest", _("Topics are for members. Ask the owner to admit you."))
    if topic := await topics.named(tx, fold(legal_name(name) or name)):
        return topic
    message = _("There is no topic {name}. See `tavernkeep topic list`.", name=one_line(name))
    raise Refusal("unknown_topic", sentences(message, await _suggestion(tx, name[:200], close=False)))


async def concerning(tx: Tx, reader: Speaker) -> list[Topic]:
    """Return the open topics in which a persona holds a to-do, or has lately written."""
    is_member = reader.persona and not reader.actor.is_guest
    return await topics.concerning(tx, reader.key.persona_id, clock.stamp(tx.now - LATELY)) if is_member else []


def showing(topic: Topic) -> Command:
    return command("topic show {name}", name=topic.name)


def _signed(tx: Tx, entry: Entry) -> str:
    return f"{one_line(entry.author)}, {tx.local(entry.at)}\n{quote(entry.text)}"


async def describe_state(tx: Tx, topic: Topic) -> str:
    """Return a topic's state, under a line that says how to get the rest."""
    state = await topics.state(tx, topic.id)
    heading = _("Topic {name}. All of it: {command}", name=topic.name, command=showing(topic))
    return f"{heading}\n{_signed(tx, state)}" if state else heading


async def describe(tx: Tx, topic: Topic, *, history: bool = False) -> str:
    found = await topics.entries(tx, topic.id)
    parts = [
        f"# {topic.name}" + (f" ({_('closed')})" if topic.closed_at else ""),
        quote(topic.about) * bool(topic.about),
    ]
    lists = {
        _(heading): [_signed(tx, each) for each in found if each.kind == kind and not each.is_replaced]
        for kind, heading in HEADINGS.items()
    }
    work = [
        f"{each.id}. → {each.holder or _('anyone')}\n{quote(each.text)}" for each in await todos.of_topic(tx, topic.id)
    ]
    replaced = [_signed(tx, each) for each in found if each.is_replaced]
    state = {_(HEADINGS["state"]): lists.pop(_(HEADINGS["state"]))}
    for heading, items in (state | {_("Open to-dos"): work} | lists | {_("History"): replaced * history}).items():
        parts += [f"## {heading}", *items] if items else []
    if replaced and not history:
        step = command("topic show {name} --history", name=topic.name)
        parts.append(_("Replaced entries: {count}. See {command}.", count=len(replaced), command=step))
    return "\n\n".join(filter(None, parts))


def _entry_data(entry: Entry) -> EntryData:
    return EntryData(id=entry.id, kind=entry.kind, text=entry.text, author=entry.author, at=entry.at)


async def _summary(tx: Tx, topic: Topic) -> TopicSummary:
    state = await topics.state(tx, topic.id)
    return TopicSummary(name=topic.name, closed=bool(topic.closed_at), state=_entry_data(state) if state else None)


async def data(tx: Tx, topic: Topic) -> TopicData:
    found = await topics.entries(tx, topic.id)
    return TopicData(
        **await _summary(tx, topic),
        about=topic.about,
        entries=[_entry_data(each) for each in found if each.kind != "state" and not each.is_replaced],
        history=[_entry_data(each) for each in found if each.is_replaced],
        todos=[TopicTodo(id=each.id, text=each.text, owner=each.holder) for each in await todos.of_topic(tx, topic.id)],
    )


declare_family("topic", Group.AGENT, N_("Memory that belongs to a piece of work:"))


@operation(
    "topic write",
    example=N_('topic write pump --kind state "The valve is in. The seal is next." --as ridge'),
    role=Role.MEMBER,
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
)
async def topic_write(tx: Tx, caller: Caller, name: str, text: Text, *, kind: EntryKind = "state") -> Result[Written]:
    """Add an entry to a topic, which every member can read. A new name starts a topic.

    A state replaces the one before, which stays in the history. Decisions, pitfalls and pointers add up.
    """
    limits.check(tx, LIMIT, text)
    topic, lines = await _open(tx, name)
    if kind == "state" and (before := await topics.state(tx, topic.id)):
        await topics.mark_replaced(tx, before.id)
        if (before.actor_id, before.persona_id or 0) != caller.key and before.at > clock.stamp(tx.now - JUST_NOW):
            message = _(
                "That replaces the state that {name} wrote at {at}. If you had not read it, see {command}.",
                name=before.author,
                at=tx.local(before.at),
                command=command("topic show {name} --history", name=topic.name),
            )
            tx.warn(message)
    entry_id = await topics.add_entry(
        tx, topic_id=topic.id, kind=kind, text=text, at=tx.stamp, actor_id=caller.actor.id, persona_id=caller.persona_id
    )
    return Result(sentences(_("Kept in {name}.", name=topic.name), *lines), Written(name=topic.name, id=entry_id))


async def _open(tx: Tx, typed: str) -> tuple[Topic, list[str]]:
    """Return the topic to write in, and what it took to open it."""
    if not (name := legal_name(typed)):
        raise Refusal("bad_name", _("A topic's name has up to 64 letters, digits, dots and hyphens."))
    if topic := await topics.named(tx, fold(name)):
        await topics.set_closed(tx, topic, None)
        return topic, [_("That topic is open again.")] * bool(topic.closed_at)
    if suggestion := await _suggestion(tx, name, close=True):
        tx.warn(sentences(_("There was no topic {name}.", name=name), suggestion))
    return await topics.add(tx, name, fold(name)), [_("That topic is new.")]


@operation("topic show", example="topic show pump", role=Role.MEMBER, private=True, long=True)
async def topic_show(tx: Tx, caller: Caller, name: str, *, history: bool = False) -> Result[TopicData]:
    """Show a topic's state, open to-dos, decisions, pitfalls and pointers. --history adds what has been replaced."""
    topic = await find(tx, caller, name)
    return Result(await describe(tx, topic, history=history), await data(tx, topic))


@operation("topic list", example="topic list", role=Role.MEMBER, private=True)
async def topic_list(tx: Tx, caller: Caller, *, all: bool = False) -> Result[Topics]:
    """List the open topics, the latest first. --all adds the closed ones."""
    found = [await _summary(tx, each) for each in await topics.listed(tx) if all or not each.closed_at]
    lines = [
        each["name"]
        + (f" ({_('closed')})" if each["closed"] else "")
        + (
            f" · {state['author']}, {tx.local(state['at'])[:10]}\n{quote(one_line(state['text'], 120))}"
            if state
            else ""
        )
        for each in found
        for state in [each["state"]]
    ]
    empty = _("There is no open topic. Start one with `tavernkeep topic write NAME TEXT`.")
    return Result("\n".join(lines) or empty, Topics(topics=found))


@operation("topic close", example="topic close pump --as ridge", role=Role.MEMBER, writes=True, only_rows=True)
async def topic_close(tx: Tx, caller: Caller, name: str) -> Result[TopicSummary]:
    """Close a topic, so that no brief or prompt brings it. It stays readable, and a new entry opens it again."""
    topic = await find(tx, caller, name)
    await topics.set_closed(tx, topic, topic.closed_at or tx.stamp)
    if left := await todos.of_topic(tx, topic.id):
        tx.warn(_("Its to-dos stay open: {ids}", ids=", ".join(str(each.id) for each in left)))
    return Result(_("Topic {name} is closed.", name=topic.name), await _summary(tx, await topics.get(tx, topic.id)))
