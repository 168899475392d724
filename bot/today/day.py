"""A reader's day: what waits for them, what each persona is working on, and what has happened."""

import re
from datetime import timedelta
from typing import Literal, TypedDict

from bot import todos
from bot.chat import reading
from bot.core import clock
from bot.core.i18n import _
from bot.core.markdown import mask_code_and_urls
from bot.core.operations import Caller
from bot.core.printed import Command, command
from bot.core.tavern import Tx
from bot.core.text import one_line, quote
from bot.dialogues import dialogues
from bot.dialogues.news import to_carry
from bot.dings import dings
from bot.people import presence
from bot.wakes import blocked
from storage import chat, commits, dreams, people, today, wakes
from storage import dings as stored_dings
from storage import todos as stored_todos
from storage.chat import Message
from storage.people import Persona, Speaker

WaitingKind = Literal["ding", "envelope", "dream", "question", "todo", "report", "inbox"]
RECENT = timedelta(days=7)
EXCERPT = 300
# Chinese often asks with a particle and no mark.
QUESTION = re.compile(r"[^\n。！？?]*(?:[?？]|[嗎吗呢](?=[。\s]|$))")

Waiting = TypedDict("Waiting", {"kind": str, "id": str, "from": str | None, "at": str | None, "text": str, "next": str})


class Wait(TypedDict):
    """Whose answer a persona waits for, and since when."""

    name: str
    since: str


class PersonaDay(TypedDict):
    name: str
    active: bool
    awake: bool
    listening: bool
    seen_at: str | None
    todos: int  # includes its private to-dos, which are counted but not listed
    holds: list[todos.TodoData]
    dings: int  # that it has not answered
    waits_for: list[Wait]


class BlockedWindow(blocked.BlockedData):
    name: str
    client: str
    folder: str
    text: str | None  # the command or the question, if the owner is reading


class Happened(TypedDict):
    messages: int
    first_seq: int | None
    authors: dict[str, int]
    tags: dict[str, int]
    wakes: int
    letters: int
    dreams: int
    commits: dict[str, int]  # by persona. Only the owner gets them.
    todos: list[todos.TodoData]  # the shared ones that have ended


def recently(tx: Tx) -> str:
    return clock.stamp(tx.now - RECENT)


def _item(kind: WaitingKind, ref: object, sender: str | None, at: str | None, text: str, step: Command) -> Waiting:
    return {"kind": kind, "id": str(ref), "from": sender, "at": at, "text": one_line(text, EXCERPT), "next": step.line}


async def questions(tx: Tx, reader: Speaker, since: str) -> list[tuple[Message, str]]:
    """Return the unanswered messages that name the reader and ask something, each with its question."""
    return [
        (message, message.text[asked.start() : asked.end()])
        for message in await today.unanswered_mentions(tx, reader, since)
        if (asked := _last_question(mask_code_and_urls(message.text)))
    ]


def _last_question(text: str) -> re.Match[str] | None:
    starts = [0, *(each.end() for each in re.finditer(r"[\n。！？?]", text))]
    return next(filter(None, (QUESTION.match(text, start) for start in reversed(starts))), None)


async def waiting(tx: Tx, reader: Speaker, asked: list[tuple[Message, str]], since: str) -> list[Waiting]:
    """Return what waits for the reader. Items that hold up somebody else come first."""
    items = [
        _item("ding", each.code, each.sender, each.at, each.text, command(dings.next_step(each)))
        for each in await stored_dings.received(tx, reader, open_only=True)
    ]
    items += [
        _item(
            "envelope",
            each.id,
            None,
            each.last.written_at,
            dialogues.summary(each),
            command("dialogue relay {id}", id=each.id),
        )
        for each in await to_carry(tx, reader)
    ]
    items += await _held_dreams(tx) if reader.actor.is_owner else []
    items += [
        _item("question", each.seq, each.author, each.at, question, command("post --reply-to {seq} TEXT", seq=each.seq))
        for each, question in asked
    ]
    items += [
        _item("todo", each.id, each.giver, each.at, each.text, command("todo done {id}", id=each.id))
        for each in await stored_todos.held_by(tx, reader)
    ]
    items += [
        _item("report", each.seq, None, each.at, _gist_of_report(each.text), reading.showing(each.seq))
        for each in await dreams.reports_since(tx, since)
    ]
    if count := await chat.count_old_inbox(tx, reader):
        text = _("Imported messages that still wait for you: {count}.", count=count)
        items.append(_item("inbox", "", None, None, text, command("read --inbox")))
    return items


def _gist_of_report(report: str) -> str:
    """Return a dream report as one line: its title, then any failure, and then the rest."""
    title, *lines = filter(None, report.splitlines())
    return " · ".join([title.removeprefix("🌙 "), *sorted(lines, key=lambda line: not line.startswith("❌"))])


async def _held_dreams(tx: Tx) -> list[Waiting]:
    return [
        _item(
            "dream",
            dream.number,
            persona.name,
            dream.at,
            _("Dream {number} is held for your say.", number=dream.number),
            command("dream approve {number} --as {name}", number=dream.number, name=persona.name),
        )
        for persona in await people.personas(tx)
        for dream in await dreams.listed(tx, persona.id, ("held",))
    ]


async def blocked_windows(tx: Tx, reader: Caller) -> list[tuple[BlockedWindow, str]]:
    """Return each window that waits for a person, with its line for the screen."""
    found = []
    for each in await blocked.listed(tx):
        name = (await people.persona(tx, each.window.persona_id)).name
        text = each.block.detail if reader.actor.is_owner and not reader.persona else None
        data = BlockedWindow(
            **each.data(), name=name, client=each.window.client, folder=each.folder_for(reader), text=text
        )
        line = "⏸️ " + _("{name} {state}.", name=name, state=each.describe(tx, reader))
        found.append((data, f"{line}\n{quote(text)}" if text else line))
    return found


async def personas(tx: Tx, reader: Speaker, asked: list[tuple[Message, str]], since: str) -> list[PersonaDay]:
    """Return the day of each persona that is not retired, the last seen first."""
    open_dings = await stored_dings.unanswered(tx)
    waits = [(each.persona_id, each.recipient, each.at) for each in open_dings if each.expects_reply]
    waits += [(each.persona_id, reader.name, each.at) for each, _question in asked]
    found = [each for each in await people.personas(tx) if not each.retired_at]
    return [
        await _day_of(
            tx,
            persona,
            since,
            sum(ding.to_id == persona.id for ding in open_dings),
            [Wait(name=name, since=at) for waiter, name, at in waits if waiter == persona.id and name != persona.name],
        )
        for persona in sorted(found, key=lambda each: each.seen_at or "", reverse=True)
    ]


async def _day_of(tx: Tx, persona: Persona, since: str, open_dings: int, waits: list[Wait]) -> PersonaDay:
    held = await stored_todos.held_by(tx, await people.speaker(tx, persona.actor_id, persona.id))
    listening = presence.is_listening(tx, persona)
    return PersonaDay(
        name=persona.name,
        active=listening or (persona.seen_at or "") >= since,
        awake=bool(await wakes.current(tx, persona.id)),
        listening=listening,
        seen_at=persona.seen_at,
        todos=len(held),
        holds=[todos.data(todo) for todo in held if todo.shared],
        dings=open_dings,
        waits_for=sorted(waits, key=lambda wait: wait["since"]),
    )


async def happened(tx: Tx, reader: Speaker, since: str) -> Happened:
    authors = await today.posts_by_author(tx, since)
    woken, letters, dreamed = await today.counts(tx, since)
    return Happened(
        messages=sum(authors.values()),
        first_seq=await today.first_seq(tx, since),
        authors=authors,
        tags=await today.posts_by_tag(tx, since),
        wakes=woken,
        letters=letters,
        dreams=dreamed,
        commits=await commits.counts(tx, since) if reader.actor.is_owner and not reader.persona else {},
        todos=[todos.data(todo) for todo in await stored_todos.ended_since(tx, since)],
    )
