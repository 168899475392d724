"""The one row of facts about the whole tavern. Its table is called `house`."""

from dataclasses import dataclass
from typing import TypedDict, Unpack

from storage.db.connection import Transaction


@dataclass
class TavernState:
    id: int
    uid: str
    paused: bool
    trigger_version: int
    reserved_seq: int
    duet_seq: int
    channel_id: int | None
    owner_discord_id: int | None
    backed_up_at: str | None
    replay_until: str | None


class StateChanges(TypedDict, total=False):
    paused: bool
    channel_id: int | None
    owner_discord_id: int
    backed_up_at: str
    replay_until: str


async def get(db: Transaction) -> TavernState:
    return (await db.all(TavernState, "SELECT * FROM house"))[0]


async def change(db: Transaction, **columns: Unpack[StateChanges]) -> None:
    db.rights_changed |= "paused" in columns
    await db.update("house", 1, **columns)
