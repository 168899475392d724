"""Released names of storage, settings, text, the transaction and the timetable."""

import codecs
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from bot import env_file, markdown, settings
from bot.events import Event
from bot.operations import result
from bot.operations.registry import Caller, Door, Needs
from bot.tavern.context import Tavern, Tx
from storage import outbox, textfiles
from storage.connection import Connection, Database, Transaction
from storage.memory import Write
from storage.messages import LIVE, NOT_OWN
from storage.roster import Actor

ACTOR_COLUMNS = len(fields(Actor))
CHECK_SECONDS, FEW_ROWS, FRESH_SECONDS = 60, 20, 0.05
FENCE = re.compile(r"\s*(```|~~~)")
HOOK = {"needs": Needs.PERSONA, "doors": Door.HOOK, "writes": True, "counted": False, "private": True, "trusted": True}
MARKS = ((codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"), (codecs.BOM_UTF8, "utf-8-sig"))
OUR_LINE = re.compile(r"\s*(?:export\s+|set\s+|\$env:)?((?:TAVERN_\w+|DISCORD_TOKEN)\s*=.*)", re.IGNORECASE)
_publish_event = Tx.publish


@dataclass
class Link:
    """Passes for its connection, which is what a transaction takes now."""

    connection: Connection
    here: object = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.connection, name)


class _AnyResult(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, result.Result)


class Result(result.Result[dict[str, Any]], metaclass=_AnyResult):
    """Takes its JSON fields as keywords."""

    def __init__(self, text: str, /, **data: Any) -> None:
        super().__init__(text, data)


@asynccontextmanager
async def transaction(self: Database, *, write: bool) -> AsyncIterator[Link]:
    async with self.write() if write else self.read() as connection:
        yield Link(connection)


async def add(self: Transaction, table: str, **columns: object) -> None:
    await self.insert(table, **columns)


async def publish(self: Tx, kind: str | Event, ref: int | None = None, /, **data: Any) -> None:
    """Queue an event by its kind and its fields, or as today's code does, and store it at once."""
    if isinstance(kind, Event):
        await _publish_event(self, kind)
    elif await self.has_channel():
        self.events.append(outbox.NewItem(kind, ref, data))
    await outbox.add_all(self, self.stamp, self.events)
    self.events.clear()


async def add_to_outbox(db: Transaction, at: str, kind: str, ref: int | None, data: dict[str, Any]) -> None:
    await outbox.add_all(db, at, [outbox.NewItem(kind, ref, data)])


async def retry_write(db: Transaction, write: Write) -> None:
    await db.update("memory_writes", write.id, problem=None)


def codec_of(data: bytes) -> str:
    return textfiles.read_encoded(data, "replace")[1]


def encoding_of(data: bytes) -> str:
    return next((encoding for mark, encoding in MARKS if data.startswith(mark)), "utf-8")


def fence_of(line: str) -> str | None:
    return next((fence.mark[:3] for fence in markdown.fences([line]) if FENCE.match(line)), None)


def read_env_file(path: Path) -> dict[str, str]:
    token = env_file.read(path, ["DISCORD_TOKEN"]).get("DISCORD_TOKEN", "").strip()
    return settings.from_files(path) | ({"bare_token": token} if token else {})


async def tick(tavern: Tavern) -> None:
    from bot.jobs import supervisor, timetable

    for job in timetable.jobs(tavern.settings):
        await supervisor.run_once(tavern, job)


async def finish_leftovers(tavern: Tavern) -> None:
    from bot.continuity import letter_folder
    from bot.jobs import upkeep

    await upkeep.close_idle_windows(tavern)
    await letter_folder.write_pending(tavern)
    await upkeep.finish_memory_writes(tavern)


LONGEST_DUET = 20


async def last_speakers(db: Transaction, count: int) -> list[tuple[int, int, bool]]:
    """Return the actor, the persona and whether it is a human for each of the last messages, newest first."""
    sql = f"""SELECT m.actor_id, coalesce(m.persona_id, 0), a.human FROM messages m
        CROSS JOIN actors a ON a.id = m.actor_id WHERE {LIVE} ORDER BY seq DESC LIMIT ?"""
    return [(row[0], row[1], bool(row[2])) for row in await db.run(sql, count)]


async def mute_duet(db: Transaction, seq: int) -> None:
    await db.run("UPDATE house SET duet_seq = ?", seq)


async def is_muted_duet(db: Transaction, first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Return whether a duet was announced, and only these two have spoken since."""
    sql = f"""SELECT duet_seq AND NOT EXISTS (SELECT 1 FROM messages m
        WHERE {LIVE} AND seq > duet_seq AND actor_id AND {NOT_OWN} AND {NOT_OWN}) FROM house"""
    return bool(await db.value(sql, *first, *second))


async def letter_draft(tx: Tx, caller: Caller) -> Result:
    from bot.continuity import letters

    text = await letters.draft(tx, caller.me)
    return Result(text, text=text)
