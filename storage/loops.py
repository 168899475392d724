"""What agents have lately said to each other, as the loop guard needs it."""

import json
from typing import NamedTuple

from storage.db.connection import Transaction

KEPT = 200


class Turn(NamedTuple):
    """One agent's message to other agents. Each agent is a pair: its actor's id, and its persona's id or 0."""

    at: str
    speaker: tuple[int, int]
    addressed: list[tuple[int, int]]
    length: int
    fingerprint: str
    muted: bool = False


async def newest_first(db: Transaction) -> list[Turn]:
    sql = "SELECT at, actor_id, persona_id, addressed, length, fingerprint, muted FROM turns ORDER BY id DESC"
    return [
        Turn(at, (actor, persona), list(map(tuple, json.loads(addressed))), length, fingerprint, bool(muted))
        for at, actor, persona, addressed, length, fingerprint, muted in await db.run(sql)
    ]


async def add(db: Transaction, turn: Turn) -> None:
    number = await db.number(
        "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        *(turn.at, *turn.speaker, json.dumps(turn.addressed), turn.length, turn.fingerprint, turn.muted),
    )
    await db.run("DELETE FROM turns WHERE id <= ?", number - KEPT)


async def clear(db: Transaction) -> None:
    await db.run("DELETE FROM turns")
