"""The tavern as one process holds it, and the transaction that rules work in."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from bot.core import clock
from bot.core.errors import EXPECTED, explain
from bot.core.events import Event
from bot.core.i18n import _
from bot.core.settings import Settings
from storage import rights
from storage.db import outbox, state
from storage.db.connection import Connection, Database, Transaction
from storage.db.state import TavernState
from storage.files import home, textfiles

HEARTBEAT_SECONDS = 5
FollowUp = Callable[["Tavern"], Awaitable[object]]


class Tavern:
    """One process's handle on the tavern: its settings, its clock and its database."""

    def __init__(
        self, settings: Settings, now: Callable[[], datetime] = clock.utc_now, *, may_create: bool = False
    ) -> None:
        self.settings = settings
        self.now = now
        self.database = Database(settings.home / "tavern.db", may_create=may_create)
        self.cache: dict[str, Any] = {}  # what a feature keeps between transactions, under a name of its own
        self.is_open = False  # whether the owner is known to exist
        self.told_to_wait: dict[tuple[int, str], float] = {}  # when a refusal was last told, by actor id and code
        self.heartbeat = settings.home / "locks" / "connected"
        self.bot_lock = settings.home / "locks" / "bot.lock"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.database.close()

    @asynccontextmanager
    async def read(self, at: datetime | None = None) -> AsyncIterator["Tx"]:
        async with self.database.read() as connection:
            tx = Tx(connection, self, at)
            tx.may_publish = False
            yield tx

    @asynccontextmanager
    async def write(self, at: datetime | None = None) -> AsyncIterator["Tx"]:
        """Open the one transaction of an event, and run its follow-ups after the commit.

        `at` is the time of the Discord message that the event comes from.
        """
        async with self.database.write() as connection:
            tx = Tx(connection, self, at)
            yield tx
            tx.may_publish = False
            await outbox.add_all(tx, tx.stamp, tx.events)
            if tx.rights_changed:  # Before the commit, so the write lock keeps the file's versions in order.
                copy = await rights.as_json(tx)
                await asyncio.to_thread(textfiles.write_atomic, self.settings.home / rights.FILE, copy, private=True)
        if at:
            home.note_heard(self.settings.home, at)
        for follow_up in tx.follow_ups:
            try:
                await follow_up(self)
            except EXPECTED as error:
                # The rows are committed, so a later call finishes the work.
                cause = explain(error).message
                tx.warn(_("This is recorded, but its file is not written yet: {cause}", cause=cause))

    def bot_is_connected(self) -> bool:
        try:
            return abs(time.time() - self.heartbeat.stat().st_mtime) < 3 * HEARTBEAT_SECONDS
        except OSError:
            return False


class Tx(Transaction):
    """An open transaction, with the settings and the time that it runs under."""

    def __init__(self, connection: Connection, tavern: Tavern, heard_at: datetime | None) -> None:
        super().__init__(connection)
        self.tavern = tavern
        self.settings = tavern.settings
        self.now = heard_at or tavern.now()
        self.stamp = clock.stamp(self.now)
        self.warnings: list[str] = []
        self._is_heard = heard_at is not None  # whether its time is that of a Discord message
        self.may_publish = True
        self.events: list[outbox.NewItem] = []
        self.follow_ups: list[FollowUp] = []
        self._state: TavernState | None = None

    @cached_property
    def local_now(self) -> datetime:
        return self.now.astimezone(self.settings.zone)

    @property
    def today(self) -> str:
        return self.local_now.date().isoformat()

    @property
    def day_start(self) -> str:
        return clock.stamp(self.local_now.replace(hour=0, minute=0, second=0, microsecond=0, fold=0))

    @property
    def day_end(self) -> str:
        return clock.stamp(self.local_now.replace(hour=23, minute=59, second=59, microsecond=999_999, fold=1))

    def latest(self, earlier: str | None) -> str:
        """Return the later of a stored time and this event's time.

        A stored time in the future came from a wrong clock, so it is ignored.
        """
        return earlier if earlier and self.stamp < earlier <= clock.stamp(self.tavern.now()) else self.stamp

    def local(self, stamp: str) -> str:
        """Return a stamp in local time, to the minute."""
        return clock.local(stamp, self.settings.zone)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def after_commit(self, follow_up: FollowUp) -> None:
        """Run `follow_up` once this transaction has committed.

        Files and git follow from rows, outside the transaction.
        """
        if follow_up not in self.follow_ups:
            self.follow_ups.append(follow_up)

    async def state(self) -> TavernState:
        """Return the tavern's state as it stood when this transaction first asked."""
        self._state = self._state or await state.get(self)
        return self._state

    async def is_replay(self) -> bool:
        """Return whether this is a Discord message that was handled before a restore, and is now read again.

        The restore lost the message's rows, so they are made again. Its effects on files and on the channel have
        survived.
        """
        return self._is_heard and self.stamp <= ((await self.state()).replay_until or "")

    async def has_channel(self) -> bool:
        # The bot records its channel, so that a process without the setting still queues events.
        return bool(self.settings.channel_id or (await self.state()).channel_id)

    async def publish(self, event: Event) -> None:
        """Queue an event for the channel, if there is one. A write's events are stored together, as its last step."""
        if not self.may_publish:
            raise RuntimeError("An event was published outside a write, and would never be stored.")
        if await self.has_channel() and not await self.is_replay():
            self.events.append(outbox.NewItem(event.kind, getattr(event, "ref", None), event.payload()))
