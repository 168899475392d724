"""A reader's day: which windows wait, what each persona is working on, and what has happened."""

from typing import TypedDict

from bot.chat.questions import Question
from bot.core.i18n import _
from bot.core.operations import Caller
from bot.core.tavern import Tx
from bot.core.text import quote
from bot.people import presence
from bot.todos import todos
from bot.wakes import blocked
from storage import commits, people, today, wakes
from storage import dings as stored_dings
from storage import todos as stored_todos
from storage.people import Persona, Speaker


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


async def blocked_windows(tx: Tx, reader: Caller) -> list[tuple[BlockedWindow, str]]:
    """Return each window that waits for a person, with its line for the screen."""
    found = []
    for each in await blocked.listed(tx):
        name = (await people.persona(tx, each.window.persona_id)).name
        text = each.block.detail if reader.is_the_owner else None
        data = BlockedWindow(
            **each.data(), name=name, client=each.window.client, folder=each.folder_for(reader), text=text
        )
        line = "⏸️ " + _("{name} {state}.", name=name, state=each.describe(tx, reader))
        found.append((data, f"{line}\n{quote(text)}" if text else line))
    return found


async def personas(tx: Tx, reader: Speaker, asked: list[Question], since: str, recently: str) -> list[PersonaDay]:
    """Return the day of each persona that is not retired, the last seen first.

    A ding or a question from before `recently` does not count here. It would only bury what is going on.
    """
    open_dings = [each for each in await stored_dings.unanswered(tx) if each.at >= recently]
    waits = [(each.persona_id, each.recipient, each.at) for each in open_dings if each.expects_reply]
    waits += [(each.persona_id, reader.name, each.at) for each, _span in asked if each.at >= recently]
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
        commits=await commits.counts(tx, since) if reader.is_the_owner else {},
        todos=[todos.data(todo) for todo in await stored_todos.ended_since(tx, since)],
    )
