"""Who is who, and what each may do. A copy in rights.json, beside the database, survives the database's loss.

A restore in place reads the copy. Without it, going back to a backup would bring back revoked keys and undo lowered
roles.
"""

import json
from pathlib import Path
from typing import Any, TypedDict

from storage.db.connection import Transaction
from storage.errors import Unreadable
from storage.files import textfiles

FILE = "rights.json"
ACTOR = ("name", "role", "human", "free_use", "courier", "key_hash", "merged_into")
PERSONA = (
    *("name", "actor_id", "parent_id", "avatar", "private_dreams", "created_at", "workspace", "workspace_approved"),
    *("mind", "stand_in_since", "retired_at", "merged_into", "own_budget"),
)
COLUMNS = {
    "house": ("uid", "paused"),
    "actors": ("id", "balance", *ACTOR),
    "personas": ("id", *PERSONA),
    "names": ("folded", "name", "actor_id", "persona_id"),
    "discord_accounts": ("discord_id", "actor_id", "webhook"),
}
Row = dict[str, Any]


class Rights(TypedDict):
    house: list[Row]
    actors: list[Row]
    personas: list[Row]
    names: list[Row]
    discord_accounts: list[Row]


async def as_json(db: Transaction) -> str:
    tables = {
        table: [dict(row) for row in await db.run(f"SELECT {', '.join(columns)} FROM {table} ORDER BY rowid")]
        for table, columns in COLUMNS.items()
    }
    return json.dumps(tables, ensure_ascii=False)


def read(home: Path) -> Rights | None:
    """Return the copy in a home, or None if it is missing or not whole."""
    try:
        found: Rights = json.loads(textfiles.read_text(home / FILE, 100 * textfiles.MEGABYTE))
        rows: dict[str, Any] = dict(found)
        is_whole = all(row.keys() == set(columns) for table, columns in COLUMNS.items() for row in rows[table])
        return found if is_whole and found["house"] else None
    except (OSError, Unreadable, ValueError, TypeError, KeyError, AttributeError):
        return None


async def follow_on(db: Transaction, rights: Rights) -> bool:
    """Return whether these rights are of this database's tavern, and no older than the database.

    They count as no older if they have all its actors and personas. A new database has no tavern yet, so any rights fit
    it.
    """
    actors, personas = [set(await db.column(f"SELECT id FROM {table}")) for table in ("actors", "personas")]
    is_same = not actors or await db.value("SELECT uid FROM house") == rights["house"][0]["uid"]
    return is_same and actors <= _ids(rights["actors"]) and personas <= _ids(rights["personas"])


def _ids(rows: list[Row]) -> set[int]:
    return {row["id"] for row in rows}


async def add_missing(db: Transaction, rights: Rights, read_seq: int) -> list[Row]:
    """Add the actors and personas that the database lacks, under their own ids. Return the added actors."""
    actors, personas = [set(await db.column(f"SELECT id FROM {table}")) for table in ("actors", "personas")]
    added = [row for row in rights["actors"] if row["id"] not in actors]
    for row in added:
        await db.insert("actors", id=row["id"], name=row["name"], role=row["role"], read_seq=read_seq)
    for row in (row for row in rights["personas"] if row["id"] not in personas):
        known = {column: row[column] for column in ("id", "name", "actor_id", "created_at")}
        await db.insert("personas", **known, read_seq=read_seq)
    return added


async def take_over(db: Transaction, rights: Rights) -> None:
    """Overwrite the database's rights with the copy's. The database must already have every actor and persona."""
    await revoke_keys(db)
    await db.update("house", 1, **rights["house"][0])
    for table, rows, columns in (("actors", rights["actors"], ACTOR), ("personas", rights["personas"], PERSONA)):
        for row in rows:
            await db.update(table, row["id"], **{column: row[column] for column in columns})
    for table, rows in (("names", rights["names"]), ("discord_accounts", rights["discord_accounts"])):
        await db.run(f"DELETE FROM {table}")
        for row in rows:
            await db.insert(table, **row)


async def revoke_keys(db: Transaction) -> None:
    db.rights_changed = True
    await db.run("UPDATE actors SET key_hash = NULL")
