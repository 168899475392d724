"""What waits to go to Discord, and which Discord message each part became."""

import json
from typing import Any, NamedTuple

from storage.db.connection import Transaction

# A post's text is stored once, with its message.
ITEMS = """SELECT id, at, kind, ref, state, problem, iif(kind != 'post', payload, json_insert(payload, '$.text',
    (SELECT text FROM messages WHERE room = 'tavern' AND seq = ref))) AS payload FROM outbox"""
FOLDABLE = """state = 'waiting' AND kind IN ('post', 'injection') AND json_extract(payload, '$.files') IS NULL
    AND (kind != 'post' OR json_extract(payload, '$.channel_id') IS NULL)
    AND NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.kind = outbox.kind AND d.ref = outbox.ref
                    AND d.outbox_id = outbox.id)"""


class NewItem(NamedTuple):
    kind: str
    ref: int | None
    data: dict[str, Any]


class Item(NamedTuple):
    """One event in the outbox."""

    id: int
    at: str
    kind: str
    ref: int | None
    payload: str
    state: str
    problem: str | None

    @property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.payload))


class Delivery(NamedTuple):
    """The record of sending one part of an outbox item to Discord."""

    marker: str
    outbox_id: int
    kind: str
    ref: int | None
    channel_id: int
    after_id: int
    discord_id: int | None


async def add_all(db: Transaction, at: str, items: list[NewItem]) -> None:
    rows = [(at, item.kind, item.ref, json.dumps(item.data, ensure_ascii=False)) for item in items]
    await db.run_many("INSERT INTO outbox (at, kind, ref, payload) VALUES (?, ?, ?, ?)", rows)


async def next_waiting(db: Transaction) -> Item | None:
    return await db.one(Item, f"{ITEMS} WHERE state = 'waiting' ORDER BY id LIMIT 1")


async def count_waiting(db: Transaction) -> tuple[int, str | None]:
    """Return how many items wait, and since when."""
    row = (await db.run("SELECT count(*), min(at) FROM outbox WHERE state = 'waiting'"))[0]
    return row[0], row[1]


async def refused(db: Transaction) -> list[Item]:
    return await db.all(Item, f"{ITEMS} WHERE state = 'refused' ORDER BY id")


async def retry_refused(db: Transaction) -> None:
    await db.run("UPDATE outbox SET state = 'waiting' WHERE state = 'refused'")


async def discard_refused(db: Transaction) -> None:
    await db.run("DELETE FROM outbox WHERE state = 'refused'")


async def finish(db: Transaction, item: Item) -> None:
    await db.run("DELETE FROM outbox WHERE id = ?", item.id)


async def note_problem(db: Transaction, item: Item, problem: str, *, final: bool) -> None:
    await db.update("outbox", item.id, problem=problem, state="refused" if final else "waiting")


async def count_foldable_posts(db: Transaction, most: int) -> int:
    sql = f"SELECT count(*) FROM (SELECT 1 FROM outbox WHERE kind = 'post' AND {FOLDABLE} LIMIT ?)"
    return await db.number(sql, most)


async def foldable(db: Transaction, limit: int) -> list[Item]:
    """Return the waiting posts and injections that a summary may replace: those with no part sent yet.

    A post that has files, or is for a thread, is never replaced.
    """
    return await db.all(Item, f"{ITEMS} WHERE {FOLDABLE} ORDER BY id LIMIT ?", limit)


async def fold(db: Transaction, items: list[Item], data: dict[str, Any]) -> None:
    """Replace these items with one summary, which takes the first item's place in the queue."""
    await db.run_many("DELETE FROM outbox WHERE id = ?", [(item.id,) for item in items[1:]])
    await db.update("outbox", items[0].id, kind="backlog", ref=None, payload=json.dumps(data))


async def delivery(db: Transaction, marker: str) -> Delivery | None:
    return await db.one(Delivery, "SELECT * FROM deliveries WHERE marker = ?", marker)


async def begin_delivery(db: Transaction, marker: str, item: Item, channel_id: int) -> None:
    """Mark a part as being sent, and record the highest Discord id known so far.

    Discord's ids grow with time, so the message that the part becomes will have a higher id.
    """
    await db.run(
        """INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, max(
               coalesce((SELECT max(discord_id) FROM deliveries), 0),
               coalesce((SELECT max(last_id) FROM channel_cursors), 0)), NULL)""",
        *(marker, item.id, item.kind, item.ref, channel_id),
    )


async def claim(db: Transaction, marker: str, discord_id: int) -> bool:
    """Record this Discord message as the delivery of a part. Return False if it duplicates a recorded delivery."""
    found = await delivery(db, marker)
    if found is None or discord_id <= found.after_id:
        return True
    if found.discord_id is None:
        await db.run("UPDATE deliveries SET discord_id = ? WHERE marker = ?", discord_id, marker)
    return found.discord_id in (None, discord_id)


async def by_discord_id(db: Transaction, discord_id: int) -> Delivery | None:
    return await db.one(Delivery, "SELECT * FROM deliveries WHERE discord_id = ?", discord_id)


async def first_part(db: Transaction, kind: str, ref: int) -> Delivery | None:
    sql = "SELECT * FROM deliveries WHERE kind = ? AND ref = ? AND discord_id ORDER BY rowid LIMIT 1"
    return await db.one(Delivery, sql, kind, ref)
