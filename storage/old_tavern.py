"""The queries of import and export.

They record what has been imported, read and write rows in bulk (messages, ledger entries, old inboxes, to-dos and
lessons), and repair the stray personas of a home of format 1.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from storage import chat
from storage.chat import Attachment, Message
from storage.db.connection import Transaction
from storage.letters import Letter
from storage.people import Actor, Persona, Speaker
from storage.todos import TodoStatus
from storage.tokens import LedgerEntry

THE_MESSAGE = "room = ?1 AND seq = ?2 AND imported"


class Seen(NamedTuple):
    """The record of an imported item that can change at its source.

    `ref` is the row that the item became. `version` is the item's fingerprint at the last import.
    """

    ref: int
    version: str


async def known(db: Transaction, keys: Sequence[str]) -> dict[str, int]:
    """Return the given keys that have been imported, each with the id or number of the row that it became."""
    rows = await db.run("SELECT key, ref FROM imported WHERE key IN (SELECT value FROM json_each(?))", json.dumps(keys))
    return {row[0]: row[1] for row in rows}


async def mark(db: Transaction, refs: dict[str, int]) -> None:
    await db.run_many("INSERT OR IGNORE INTO imported VALUES (?, ?)", list(refs.items()))


async def seen(db: Transaction, sources: Sequence[str]) -> dict[str, Seen]:
    sql = "SELECT source, ref, version FROM imported_versions WHERE source IN (SELECT value FROM json_each(?))"
    return {row[0]: Seen(row[1], row[2]) for row in await db.run(sql, json.dumps(sources))}


async def mark_seen(db: Transaction, found: dict[str, Seen]) -> None:
    await db.run_many("REPLACE INTO imported_versions VALUES (?, ?, ?)", [(key, *each) for key, each in found.items()])


async def account(db: Transaction, folded: str) -> Actor | None:
    """Return the actor of an old account whose name went to a persona."""
    sql = """SELECT * FROM actors WHERE id = (
        SELECT coalesce(merged_into, id) FROM actors JOIN imported ON ref = id WHERE key = 'account ' || ?)"""
    return await db.one(Actor, sql, folded)


async def seq_before_last(db: Transaction, room: str, count: int) -> int:
    """Return the number after which a room has its last `count` messages, imported or not."""
    return await db.number(
        "SELECT seq FROM messages WHERE room = ? AND NOT deleted ORDER BY seq DESC LIMIT 1 OFFSET ?", room, count
    )


async def refs(db: Transaction, kind: str) -> set[int]:
    """Return the rows that were imported as a "letter", a "digest", a "dialogue" or a "ding"."""
    return set(await db.column("SELECT ref FROM imported WHERE key > ?1 || ' ' AND key < ?1 || '!'", kind))


async def last_seq(db: Transaction, room: str) -> int:
    if room == chat.LIVE_ROOM:
        return await chat.last_seq(db)
    sql = """SELECT max(coalesce((SELECT max(seq) FROM messages WHERE room = ?1), 0),
        coalesce((SELECT max(last_old + shift) FROM imported_ranges WHERE room = ?1), 0))"""
    return await db.number(sql, room)


async def reserve(db: Transaction, room: str, last_old: int) -> list[tuple[int, int]]:
    """Set numbers aside for a room's old messages, and return each range's last old number and its shift."""
    covered = await db.number("SELECT max(last_old) FROM imported_ranges WHERE room = ?", room)
    if last_old > covered:
        shift = max(0, await last_seq(db, room) - covered)
        await db.insert("imported_ranges", room=room, last_old=last_old, shift=shift)
        if room == chat.LIVE_ROOM:
            await db.run("UPDATE house SET reserved_seq = ?", last_old + shift)
    rows = await db.run("SELECT last_old, shift FROM imported_ranges WHERE room = ? ORDER BY last_old", room)
    return [(row[0], row[1]) for row in rows]


async def taken_seqs(db: Transaction, room: str, seqs: list[int]) -> set[int]:
    sql = "SELECT seq FROM messages WHERE room = ? AND seq IN (SELECT value FROM json_each(?))"
    return set(await db.column(sql, room, json.dumps(seqs)))


async def add_messages(db: Transaction, rows: list[tuple[object, ...]]) -> None:
    sql = """INSERT INTO messages (room, seq, at, actor_id, persona_id, kind, reply_to, sender, text, imported)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1)"""
    await db.run_many(sql, rows)


async def add_entries(db: Transaction, rows: list[tuple[str, int, str, int, str]]) -> None:
    await db.run_many("INSERT INTO ledger (at, actor_id, kind, amount, cause) VALUES (?, ?, ?, ?, ?)", rows)


async def chain_of(db: Transaction, writing_id: int) -> int:
    return await db.number("SELECT chain_id FROM chain_letters WHERE writing_id = ?", writing_id)


async def messages_after(db: Transaction, after_id: int, limit: int) -> list[Message]:
    return await db.all(Message, f"{chat.SELECT} WHERE m.id > ? AND NOT deleted ORDER BY m.id LIMIT ?", after_id, limit)


async def entries_after(db: Transaction, after_id: int, limit: int) -> list[LedgerEntry]:
    return await db.all(LedgerEntry, "SELECT * FROM ledger WHERE id > ? ORDER BY id LIMIT ?", after_id, limit)


class Waiting(NamedTuple):
    name: str
    room: str
    seq: int


async def add_tags(db: Transaction, rows: list[tuple[str, int, str]]) -> None:
    """Tag messages. Each row is room, number and tag."""
    await db.run_many(f"UPDATE messages SET tag = ?3 WHERE {THE_MESSAGE} AND tag IS NULL", rows)


async def count_tagged(db: Transaction) -> int:
    return await db.number("SELECT count(tag) FROM messages WHERE imported")


async def add_discord_users(db: Transaction, rows: list[tuple[str, int, int, int | None]]) -> None:
    """Record who wrote messages in Discord. Each row is room, number, Discord account, and its actor if it has one."""
    sql = f"UPDATE messages SET old_discord_user = ?3 WHERE {THE_MESSAGE} AND old_discord_user IS NULL"
    await db.run_many(sql, [row[:3] for row in rows])
    sql = f"UPDATE messages SET actor_id = ?4 WHERE {THE_MESSAGE} AND old_discord_user = ?3 AND actor_id IS NULL"
    await db.run_many(sql, [row for row in rows if row[3]])


async def files(db: Transaction, room: str, seq: int) -> list[Attachment]:
    return list(json.loads(await db.value(f"SELECT attachments FROM messages WHERE {THE_MESSAGE}", room, seq) or "[]"))


async def set_files(db: Transaction, room: str, seq: int, found: list[Attachment]) -> None:
    await db.run(f"UPDATE messages SET attachments = ?3 WHERE {THE_MESSAGE}", room, seq, json.dumps(found))


async def set_last_seen(db: Transaction) -> None:
    """Set each persona's `seen_at` to the time of its last imported post, unless it has been seen since."""
    await db.run(
        """UPDATE personas SET seen_at = last.at
        FROM (SELECT persona_id, max(at) AS at FROM messages WHERE imported GROUP BY persona_id) last
        WHERE last.persona_id = personas.id AND last.at > coalesce(seen_at, '')"""
    )


async def set_waiting(db: Transaction, reader: Speaker, room: str, seqs: set[int]) -> int:
    """Set which of a room's old messages wait for the reader, and return how many are new.

    Waiting messages that are not in `seqs` are marked as read. A message that has been read never waits again.
    """
    values = *reader.key, room, json.dumps(sorted(seqs))
    await db.run(
        """UPDATE old_inbox SET is_read = 1
        WHERE actor_id = ? AND persona_id = ? AND room = ? AND seq NOT IN (SELECT value FROM json_each(?))""",
        *values,
    )
    sql = """INSERT OR IGNORE INTO old_inbox (actor_id, persona_id, room, seq)
        SELECT ?, ?, ?, value FROM json_each(?) RETURNING seq"""
    return len(await db.run(sql, *values))


async def waiting(db: Transaction) -> list[Waiting]:
    sql = """SELECT coalesce(p.name, a.name) AS name, room, seq FROM old_inbox i JOIN actors a ON a.id = i.actor_id
        LEFT JOIN personas p ON p.id = i.persona_id WHERE NOT is_read ORDER BY 1, 2, 3"""
    return await db.all(Waiting, sql)


class TodoRow(NamedTuple):
    text: str
    at: str
    from_actor_id: int
    from_persona_id: int | None
    owner_actor_id: int | None
    owner_persona_id: int | None
    shared: bool
    status: TodoStatus
    note: str
    ended_at: str | None


TODOS = f"SELECT {', '.join(TodoRow.__annotations__)} FROM todos"


async def add_todo(db: Transaction, todo: TodoRow) -> int:
    return await db.insert("todos", **todo._asdict(), imported=True)


async def change_todo(db: Transaction, todo_id: int, todo: TodoRow) -> None:
    await db.update("todos", todo_id, **todo._asdict())


async def todo(db: Transaction, todo_id: int) -> TodoRow | None:
    return await db.one(TodoRow, f"{TODOS} WHERE id = ?", todo_id)


async def todos(db: Transaction) -> list[TodoRow]:
    return await db.all(TodoRow, f"{TODOS} ORDER BY id")


async def has_posted(db: Transaction, actor_id: int, persona_id: int | None) -> bool:
    """Return whether the persona has posted in this tavern or, with no persona, the actor in its own name."""
    sql = "SELECT 1 FROM messages WHERE NOT imported AND NOT deleted AND actor_id = ? AND persona_id IS ? LIMIT 1"
    return bool(await db.value(sql, actor_id, persona_id))


async def unsourced_letters(db: Transaction) -> list[Letter]:
    """Return the letters with no source file on record. Letters imported under format 1 have none."""
    sql = "SELECT * FROM writings WHERE id NOT IN (SELECT ref FROM imported_versions WHERE source LIKE 'file %')"
    return await db.all(Letter, sql)


async def move_letter(db: Transaction, letter_id: int, persona_id: int | None, wake: int) -> None:
    # `text = text` fires the SQL trigger that updates the search index.
    await db.run("UPDATE writings SET persona_id = ?, wake = ?, text = text WHERE id = ?", persona_id, wake, letter_id)


async def retire_persona(db: Transaction, persona: Persona, label: str, at: str) -> None:
    """Retire a persona that an import made by mistake. Its imported messages go to its actor, signed as `label`."""
    sql = "UPDATE messages SET persona_id = NULL, sender = ?, text = text WHERE persona_id = ? AND imported"
    await db.run(sql, label, persona.id)
    await db.update("personas", persona.id, retired_at=at)


async def merged_personas(db: Transaction) -> list[str]:
    """Return the names of the personas that have been merged into others."""
    return await db.column("SELECT name FROM personas WHERE merged_into IS NOT NULL")
