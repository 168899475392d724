"""The one row of facts about the whole tavern."""

from dataclasses import dataclass

from storage.database import Transaction


@dataclass(slots=True)
class House:
    id: int
    uid: str
    paused: bool
    trigger_version: int
    reserved_seq: int
    duet_seq: int
    channel_id: int | None
    owner_discord_id: int | None


async def get(db: Transaction) -> House:
    return House(*(await db.run("SELECT * FROM house"))[0])


async def change(db: Transaction, **columns: object) -> None:
    await db.update("house", 1, **columns)
