"""The messages that ask a reader for something, until the reader answers or dismisses them."""

import json
from collections import defaultdict
from collections.abc import Iterable

from storage import chat
from storage.chat import Message
from storage.db.connection import Transaction
from storage.people import Speaker


async def add(db: Transaction, reader: tuple[int, int], seq: int) -> None:
    await db.run("INSERT OR IGNORE INTO questions (actor_id, persona_id, seq) VALUES (?, ?, ?)", *reader, seq)


async def close(db: Transaction, reader: Speaker, seqs: Iterable[int]) -> None:
    sql = "UPDATE questions SET is_open = 0 WHERE actor_id = ? AND persona_id = ? AND seq = ?"
    await db.run_many(sql, [(*reader.key, seq) for seq in seqs])


async def open_for(db: Transaction, reader: Speaker) -> list[Message]:
    """Return the reader's open questions, newest first."""
    sql = f"""{chat.SELECT} WHERE m.room = 'tavern' AND NOT m.deleted AND m.seq IN (
        SELECT seq FROM questions WHERE actor_id = ? AND persona_id = ? AND is_open) ORDER BY m.seq DESC"""
    return await db.all(Message, sql, *reader.key)


async def names_of(
    db: Transaction, readers: Iterable[tuple[int, int]], *, with_owner: bool
) -> dict[tuple[int, int], list[str]]:
    """Return the names that mean each reader. A persona is also meant by its actor's names."""
    sql = """WITH readers (actor_id, persona_id) AS (
            SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?1)
            UNION SELECT id, 0 FROM actors WHERE ?2 AND role = 'owner')
        SELECT r.actor_id, r.persona_id, n.name FROM readers r
        JOIN names n ON n.actor_id = r.actor_id AND coalesce(n.persona_id, r.persona_id) = r.persona_id"""
    found = defaultdict(list)
    for actor_id, persona_id, name in await db.run(sql, json.dumps(list(readers)), with_owner):
        found[actor_id, persona_id].append(name)
    return found
