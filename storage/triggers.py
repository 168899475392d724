"""Triggers, their keys, and what has fired."""

import json
from dataclasses import dataclass
from typing import NamedTuple, TypedDict, Unpack

from storage.db.connection import Transaction

SELECT = "SELECT t.*, a.name AS registered_by FROM triggers t JOIN actors a ON a.id = t.actor_id"


@dataclass
class Trigger:
    id: int
    key: str
    value: str
    mode: str
    scope: str
    actor_id: int
    registered_at: str
    registered_by: str


class Key(NamedTuple):
    """One spelling that fires a trigger: its key or an alias."""

    folded: str
    key: str
    trigger_id: int
    mode: str


@dataclass
class Fire:
    """A trigger as it fired, with its value filled in."""

    trigger_id: int
    key: str
    value: str
    registered_by: str


class TriggerColumns(TypedDict):
    key: str
    value: str
    mode: str
    scope: str
    actor_id: int
    registered_at: str


async def add(db: Transaction, keys: dict[str, str], **columns: Unpack[TriggerColumns]) -> None:
    """Add a trigger. `keys` maps the folded form of the key and of each alias to its spelling."""
    await _set_keys(db, await db.insert("triggers", **columns), keys)


async def replace(db: Transaction, trigger: Trigger, keys: dict[str, str], **columns: Unpack[TriggerColumns]) -> None:
    """Replace a trigger's columns and keys. It stays the same trigger, so what has fired stays fired."""
    await db.update("triggers", trigger.id, **columns)
    await db.run("DELETE FROM trigger_keys WHERE trigger_id = ?", trigger.id)
    await _set_keys(db, trigger.id, keys)


async def _set_keys(db: Transaction, trigger_id: int, keys: dict[str, str]) -> None:
    rows = [(folded, key, trigger_id) for folded, key in keys.items()]
    await db.run_many("INSERT INTO trigger_keys VALUES (?, ?, ?)", rows)
    await db.run("UPDATE house SET trigger_version = random()")


async def remove(db: Transaction, trigger: Trigger) -> None:
    await db.run("DELETE FROM triggers WHERE id = ?", trigger.id)
    # Random, not counted: a number that a rolled-back transaction used must not come again.
    await db.run("UPDATE house SET trigger_version = random()")


async def by_key(db: Transaction, folded: str) -> Trigger | None:
    sql = f"{SELECT} WHERE t.id = (SELECT trigger_id FROM trigger_keys WHERE folded = ?)"
    return await db.one(Trigger, sql, folded)


async def listed(db: Transaction) -> list[Trigger]:
    return await db.all(Trigger, f"{SELECT} ORDER BY t.id")


async def keys(db: Transaction) -> list[Key]:
    sql = "SELECT k.*, t.mode FROM trigger_keys k JOIN triggers t ON t.id = k.trigger_id ORDER BY k.rowid"
    return await db.all(Key, sql)


async def with_spent(db: Transaction, ids: list[int], actor_id: int) -> list[tuple[Trigger, bool]]:
    """Return these triggers in this order, each with whether the actor has used it up."""
    sql = """SELECT t.*, a.name, EXISTS (SELECT 1 FROM spent_keys WHERE actor_id = ? AND trigger_id = t.id)
        FROM json_each(?) j JOIN triggers t ON t.id = j.value JOIN actors a ON a.id = t.actor_id ORDER BY j.key"""
    return [(Trigger(*row[:-1]), bool(row[-1])) for row in await db.run(sql, actor_id, json.dumps(ids))]


async def spent(db: Transaction, actor_id: int) -> list[Trigger]:
    """Return the triggers that have fired for the actor, and are not armed again."""
    sql = f"{SELECT} WHERE t.id IN (SELECT trigger_id FROM spent_keys WHERE actor_id = ?) ORDER BY t.id"
    return await db.all(Trigger, sql, actor_id)


async def spend(db: Transaction, actor_id: int, ids: list[int]) -> None:
    await db.run_many("INSERT OR IGNORE INTO spent_keys VALUES (?, ?)", [(actor_id, each) for each in ids])


async def unspend(db: Transaction, actor_id: int, trigger_id: int | None = None) -> None:
    """Arm one trigger again for the actor, or all of them."""
    sql = "DELETE FROM spent_keys WHERE actor_id = ? AND trigger_id = coalesce(?, trigger_id)"
    await db.run(sql, actor_id, trigger_id)


async def add_fires(db: Transaction, seq: int, fires: list[Fire], earlier: int) -> None:
    rows = [
        (seq, fire.trigger_id, position, fire.key, fire.value, fire.registered_by)
        for position, fire in enumerate(fires, earlier)
    ]
    await db.run_many("INSERT INTO fires VALUES (?, ?, ?, ?, ?, ?)", rows)


async def fires_of(db: Transaction, seqs: list[int]) -> dict[int, list[Fire]]:
    sql = """SELECT seq, trigger_id, key, value, registered_by FROM fires
        WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq, position"""
    found: dict[int, list[Fire]] = {seq: [] for seq in seqs}
    for row in await db.run(sql, json.dumps(seqs)):
        found[row[0]].append(Fire(*row[1:]))
    return found
