"""The project folders that `connect` has set up, and when their hooks last ran."""

import json
from dataclasses import dataclass

from storage.connection import Transaction


@dataclass(frozen=True)
class Hooked:
    """A persona's use of one client."""

    persona: str
    client: str
    folder: str | None  # None if the first release connected it
    last_ran: str | None


@dataclass(frozen=True)
class Project:
    """A folder in which one client is connected as one persona."""

    persona: str
    client: str
    folder: str


async def listed(db: Transaction) -> list[Project]:
    sql = "SELECT p.name AS persona, client, folder FROM projects JOIN personas p ON p.id = persona_id"
    return await db.all(Project, f"{sql} ORDER BY folder, client")


async def save(db: Transaction, folder: str, client: str, persona_id: int, at: str, own_approvals: list[str]) -> None:
    await db.run(
        "REPLACE INTO projects VALUES (?, ?, ?, ?, ?)", folder, client, persona_id, at, json.dumps(own_approvals)
    )


async def remove(db: Transaction, folder: str, client: str) -> None:
    await db.run("DELETE FROM projects WHERE folder = ? AND client = ?", folder, client)


async def own_approvals(db: Transaction, folder: str) -> dict[str, list[str]]:
    """Return the clients that are connected in a folder, each with the approvals that the user had made before."""
    rows = await db.run("SELECT client, own_approvals FROM projects WHERE folder = ?", folder)
    return {client: json.loads(own) for client, own in rows}


async def hooked(db: Transaction) -> list[Hooked]:
    sql = """SELECT p.name AS persona, client, max(folder) AS folder, max(ran_at) AS last_ran FROM (
            SELECT persona_id, client, folder, NULL AS ran_at FROM projects
            UNION ALL SELECT persona_id, client, NULL, seen_at FROM windows)
        JOIN personas p ON p.id = persona_id GROUP BY p.id, client ORDER BY p.id, client"""
    return await db.all(Hooked, sql)
