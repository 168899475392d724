"""Importing the old chat, ledger, to-dos and lessons, in short transactions so that agents can post in between."""

import asyncio
from bisect import bisect_left
from collections.abc import AsyncIterator, Sequence
from itertools import groupby
from typing import TypeVar

from bot.core.i18n import _
from bot.core.tavern import Tavern, Tx
from bot.core.text import fold, fold_name
from bot.old_tavern.contents import Progress
from bot.old_tavern.old_letters import NOBODY
from bot.old_tavern.old_names import Names, discord_user, placeholder
from bot.old_tavern.old_records import OldEntry, OldMessage
from bot.old_tavern.old_work import OldTodo
from bot.people import accounts
from storage import lessons, old_tavern, people, tokens, topics
from storage.files.textfiles import fingerprint
from storage.old_tavern import Seen, TodoRow
from storage.people import Actor, Persona, Speaker

T = TypeVar("T")
BATCH = 1000


async def in_batches(
    items: Sequence[T], stage: str, progress: Progress, size: int = BATCH
) -> AsyncIterator[Sequence[T]]:
    now = asyncio.get_running_loop().time
    for start in range(0, len(items), size):
        began = now()
        yield items[start : start + size]
        progress(stage, min(start + size, len(items)), len(items))
        # SQLite has no queue for writers: they poll. This pause lets other writers get the lock.
        await asyncio.sleep((now() - began) / 2)


def _number_the_rest(messages: list[OldMessage]) -> None:
    """Give every message a number of its own.

    A message with a missing or repeated number takes the number after its predecessor's. If that number is taken, the
    message goes last.
    """
    used: set[int] = set()
    for message in messages:
        message.seq = None if message.seq in used else message.seq
        used.add(message.seq or 0)
    previous, last = 0, max(used, default=0)
    for message in messages:
        if message.seq is None:
            message.seq = previous + 1 if previous + 1 not in used else last + 1
            used.add(message.seq)
        previous, last = message.seq, max(last, message.seq)


async def add_messages(tavern: Tavern, names: Names, progress: Progress) -> int:
    stated = {message.key: message.seq for message in names.old.messages}
    rooms = {room: list(group) for room, group in groupby(names.old.messages, key=lambda message: message.room)}
    for messages in rooms.values():
        _number_the_rest(messages)
        messages.sort(key=lambda message: message.seq or 0)
    async with tavern.write() as tx:
        ranges = {room: await old_tavern.reserve(tx, room, messages[-1].seq or 0) for room, messages in rooms.items()}
    count = 0
    moved: dict[str, list[tuple[int, int]]] = {room: [] for room in rooms}
    async for batch in in_batches([each for messages in rooms.values() for each in messages], "messages", progress):
        async with tavern.write() as tx:
            for room, group in groupby(batch, key=lambda message: message.room):
                added = await _add_batch(tx, names, room, list(group), ranges[room])
                count += len(added)
                moved[room] += [(old, seq) for key, seq in added.items() if (old := stated[key]) and old != seq]
    names.notes += [note for room in rooms for note in _renumbering(room, moved[room])]
    return count


def _renumbering(room: str, moved: list[tuple[int, int]]) -> list[str]:
    runs = [list(run) for _shift, run in groupby(moved, key=lambda pair: pair[1] - pair[0])]
    return [
        _(
            "In {room}, #{first} to #{last} are now #{new_first} to #{new_last}, since their numbers were taken.",
            room=room,
            first=run[0][0],
            last=run[-1][0],
            new_first=run[0][1],
            new_last=run[-1][1],
        )
        for run in runs
    ]


async def _add_batch(
    tx: Tx, names: Names, room: str, batch: Sequence[OldMessage], ranges: list[tuple[int, int]]
) -> dict[str, int]:
    def ours(old: int) -> int:
        return old + ranges[min(bisect_left(ranges, (old, 0)), len(ranges) - 1)][1]

    known = await old_tavern.known(tx, [message.key for message in batch])
    new = [message for message in batch if message.key not in known]
    taken = await old_tavern.taken_seqs(tx, room, [ours(message.seq or 0) for message in new])
    last = await old_tavern.last_seq(tx, room)
    added: dict[str, int] = {}
    rows: list[tuple[object, ...]] = []
    for message in new:
        seq = ours(message.seq or 0)
        if seq in taken:
            seq = last = last + 1
        persona, actor = names.persona(message.persona), names.sender(message.sender)
        actor_id = actor.id if actor else persona.actor_id if persona else None
        sender = _shown_as(message, actor, persona)
        reply_to = ours(message.reply_to) if message.reply_to else None
        rows.append(
            (room, seq, message.at, actor_id, persona and persona.id, message.kind, reply_to, sender, message.text)
        )
        added[message.key] = seq
    await old_tavern.add_messages(tx, rows)
    await old_tavern.mark(tx, added)
    await _add_details(tx, names, batch, known | added)
    return added


def _shown_as(message: OldMessage, actor: Actor | None, persona: Persona | None) -> str | None:
    """Return the name to show for a message whose writer has no name of its own here."""
    if persona:
        return None
    if actor is None or actor.name == placeholder(discord_user(message.sender) or 0):
        return message.sender_name or message.sender or None
    return None if fold_name(message.persona) in ("", fold_name(actor.name), *NOBODY) else message.persona


async def _add_details(tx: Tx, names: Names, batch: Sequence[OldMessage], seqs: dict[str, int]) -> None:
    """Add the tags and the Discord users, also to messages that are already imported and lack them."""
    await old_tavern.add_tags(tx, [(each.room, seqs[each.key], each.tag) for each in batch if each.tag])
    users = [
        (each.room, seqs[each.key], discord_id, actor.id if (actor := names.sender(each.sender)) else None)
        for each in batch
        if (discord_id := discord_user(each.sender))
    ]
    await old_tavern.add_discord_users(tx, users)


async def add_waiting(tx: Tx, names: Names) -> int:
    """Record which messages still wait in the old inboxes, and return how many of these are new."""
    wanted = {(inbox.room, seq) for inbox in names.old.inboxes for seq in inbox.seqs}
    keys = {(each.room, each.seq): each.key for each in names.old.messages if (each.room, each.seq) in wanted}
    ours = await old_tavern.known(tx, list(keys.values()))
    found: dict[tuple[tuple[int, int], str], tuple[Speaker, set[int]]] = {}
    for inbox in names.old.inboxes:
        reader = await names.reader(tx, inbox.name)
        seqs = {ours[keys[inbox.room, seq]] for seq in inbox.seqs if (inbox.room, seq) in keys}
        if reader is None and inbox.seqs:
            names.old.tree.skip(inbox.path, _("Nobody is called {name}.", name=inbox.name))
        elif missing := len(inbox.seqs) - len(seqs):
            names.old.tree.skip(
                inbox.path, _("Messages that it lists, and the room does not have: {count}", count=missing)
            )
        if reader and (seqs or not inbox.seqs):
            found.setdefault((reader.key, inbox.room), (reader, set()))[1].update(seqs)
    return sum([await old_tavern.set_waiting(tx, reader, room, seqs) for (_key, room), (reader, seqs) in found.items()])


async def add_entries(tavern: Tavern, names: Names, progress: Progress) -> int:
    """Replay the ledger. A debit that would take a balance below zero waits until the end, after the credits."""
    count = 0
    waiting: list[OldEntry] = []
    async for batch in in_batches(names.old.entries, "ledger", progress):
        async with tavern.write() as tx:
            count += await _replay(tx, names, batch, waiting)
    async with tavern.write() as tx:
        for actor_id in dict.fromkeys(names.actor(entry.account).id for entry in waiting):
            actor = await people.actor(tx, actor_id)
            short = -actor.balance - sum(entry.amount for entry in waiting if names.actor(entry.account).id == actor_id)
            if short > 0:
                await tokens.add(tx, actor, tx.stamp, "import_shortfall", short, "import")
                names.notes.append(
                    _(
                        "The old ledger leaves {name} at -{amount}. No balance may be below zero, so an entry of "
                        "{amount} was added.",
                        name=actor.name,
                        amount=short,
                    )
                )
        return count + await _replay(tx, names, waiting, [])


async def _replay(tx: Tx, names: Names, batch: Sequence[OldEntry], waiting: list[OldEntry]) -> int:
    known = await old_tavern.known(tx, [entry.key for entry in batch])
    balances = {actor.id: actor.balance for actor in await people.actors(tx)}
    rows, added = [], {}
    for entry in batch:
        actor_id = names.actor(entry.account).id
        if entry.key in known:
            continue
        if balances[actor_id] + entry.amount < 0:
            waiting.append(entry)
            continue
        balances[actor_id] += entry.amount
        rows.append((entry.at, actor_id, entry.kind, entry.amount, entry.cause))
        added[entry.key] = actor_id
    await old_tavern.add_entries(tx, rows)
    await old_tavern.mark(tx, added)
    return len(rows)


async def add_todos(tx: Tx, names: Names) -> int:
    """Import the to-dos, and return how many are new.

    A to-do that is already imported is updated from its source, unless somebody has changed it in this tavern.
    """
    before = await old_tavern.seen(tx, [old.key for old in names.old.todos])
    now: dict[str, Seen] = {}
    for old in names.old.todos:
        row = await _row(tx, names, old)
        seen = before.get(old.key)
        if seen is None:
            now[old.key] = Seen(await old_tavern.add_todo(tx, row), _version(row))
        elif seen.version != _version(row):
            ours = await old_tavern.todo(tx, seen.ref)
            if ours and _version(ours) == seen.version:
                await old_tavern.change_todo(tx, seen.ref, row)
                now[old.key] = Seen(seen.ref, _version(row))
    await old_tavern.mark_seen(tx, now)
    return len(now.keys() - before.keys())


def _version(todo: TodoRow) -> str:
    return fingerprint(repr((todo.text, todo.status, todo.note, todo.owner_persona_id or todo.owner_actor_id)))


async def _row(tx: Tx, names: Names, old: OldTodo) -> TodoRow:
    owner: tuple[int, int | None] | None
    if not old.is_box:
        giver = await names.writer(tx, old.giver)
        owner = await names.writer(tx, old.owner) if old.owner else None
    elif persona := names.persona(old.owner):
        giver = owner = persona.actor_id, persona.id
    else:  # The list lay among the letters that are kept for the owner.
        giver = owner = (await accounts.owner(tx)).id, None
    actor_id, persona_id = owner or (None, None)
    return TodoRow(old.text, old.at, *giver, actor_id, persona_id, old.shared, old.status, old.note, old.ended_at)


async def add_lessons(tx: Tx, names: Names) -> int:
    known = await old_tavern.known(tx, [old.key for old in names.old.lessons])
    new = [old for old in names.old.lessons if old.key not in known]
    for old in new:
        actor_id, persona_id = await names.writer(tx, old.author)
        ref = await lessons.add(tx, at=old.at or tx.stamp, actor_id=actor_id, persona_id=persona_id, text=old.text)
        await old_tavern.mark(tx, {old.key: ref})
    return len(new)


async def add_work(tx: Tx, names: Names) -> int:
    """Import the shared topics, and return how many have gained anything. Of a topic's states, the newest stands."""
    count = 0
    for name, old in names.old.work.items():
        topic = existing = await topics.named(tx, fold(name))
        topic = topic or await topics.add(tx, name, fold(name), old.about, tx.stamp if old.is_closed else None)
        known = await old_tavern.known(tx, [each.key for each in old.entries])
        count += not existing or len(known) < len(old.entries)
        for each in old.entries:
            if each.key not in known:
                persona = names.persona(each.author)
                actor_id, persona_id = (
                    (persona.actor_id, persona.id) if persona else await names.writer(tx, each.author)
                )
                known[each.key] = await topics.add_entry(
                    tx,
                    topic_id=topic.id,
                    kind=each.kind,
                    text=each.text,
                    at=each.at,
                    actor_id=actor_id,
                    persona_id=persona_id,
                )
            if each.is_replaced:
                await topics.mark_replaced(tx, known[each.key])
        await old_tavern.mark(tx, known)
        states = [each for each in await topics.entries(tx, topic.id) if each.kind == "state" and not each.is_replaced]
        for state in states[1:]:
            await topics.mark_replaced(tx, state.id)
    return count
