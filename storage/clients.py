"""What `connect` has set up, for a project or for the user, and when the hooks last ran."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from storage.db.connection import Transaction


class Hooked(NamedTuple):
    """A persona's use of one client."""

    persona: str
    client: str
    folder: str | None  # None if no folder is on record, as for a client connected under format 1
    last_ran: str | None


class Project(NamedTuple):
    """A folder in which one client is connected as one persona."""

    persona: str
    client: str
    folder: str


class Own(NamedTuple):
    """The user's own settings from before `connect`, which could be mistaken for ours. A removal leaves them."""

    approvals: list[str]
    blanks: list[tuple[str, Sequence[str], Any]]  # a file, the keys to an empty value in it, and that value


class UserConnection(NamedTuple):
    """A client that is connected for every folder."""

    hook_file: str  # empty for a client that has no hooks
    own: Own


async def listed(db: Transaction) -> list[Project]:
    sql = "SELECT p.name AS persona, client, folder FROM projects JOIN personas p ON p.id = persona_id"
    return await db.all(Project, f"{sql} ORDER BY folder, client")


async def save(
    db: Transaction, folder: str, client: str, persona_id: int, at: str, own: Own, *, announces_commits: bool
) -> None:
    values = (folder, client, persona_id, at, *map(json.dumps, own), announces_commits)
    await db.run("REPLACE INTO projects VALUES (?, ?, ?, ?, ?, ?, ?)", *values)


async def announcing(db: Transaction) -> list[str]:
    """Return the folders of the projects whose commits are posted."""
    return await db.column("SELECT DISTINCT folder FROM projects WHERE announces_commits")


async def remove(db: Transaction, folder: str, client: str) -> None:
    await db.run("DELETE FROM projects WHERE folder = ? AND client = ?", folder, client)


async def users_own(db: Transaction, folder: str) -> dict[str, Own]:
    """Return the clients that are connected in a folder, each with the user's own settings from before `connect`."""
    rows = await db.run("SELECT client, own_approvals, own_blanks FROM projects WHERE folder = ?", folder)
    return {client: Own(json.loads(approvals), json.loads(blanks)) for client, approvals, blanks in rows}


async def for_user(db: Transaction) -> dict[str, UserConnection]:
    """Return the clients that are connected for every folder."""
    rows = await db.run("SELECT client, hook_file, own_approvals, own_blanks FROM user_connections ORDER BY client")
    return {client: UserConnection(file, Own(*map(json.loads, own))) for client, file, *own in rows}


async def save_for_user(db: Transaction, client: str, connection: UserConnection, at: str) -> None:
    sql = "REPLACE INTO user_connections VALUES (?, ?, ?, ?, ?)"
    await db.run(sql, client, connection.hook_file, at, *map(json.dumps, connection.own))


async def remove_for_user(db: Transaction, client: str) -> None:
    await db.run("DELETE FROM user_connections WHERE client = ?", client)


async def connected(db: Transaction) -> set[str]:
    """Return the clients that are connected anywhere. A window shows a connection that is not on record."""
    sql = """SELECT client FROM user_connections UNION SELECT client FROM projects
        UNION SELECT client FROM windows WHERE ended_at IS NULL"""
    return set(await db.column(sql))


async def hooked(db: Transaction) -> list[Hooked]:
    sql = """SELECT p.name AS persona, client, max(folder) AS folder, max(ran_at) AS last_ran FROM (
            SELECT persona_id, client, folder, NULL AS ran_at FROM projects
            UNION ALL SELECT persona_id, client, NULL, seen_at FROM windows)
        JOIN personas p ON p.id = persona_id GROUP BY p.id, client ORDER BY p.id, client"""
    return await db.all(Hooked, sql)
