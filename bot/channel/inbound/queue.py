"""Handling the channel's events one at a time and in order, after catching up on any that were missed.

A bot's message holds up the queue until it has settled, that is, stayed unchanged for a moment. Its first edit frees
the queue, so that a long streamed answer delays nobody. If a later message overtakes the edited message, the text so
far is recorded first.
"""

import asyncio
import time
from bisect import bisect
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import groupby

import discord

from bot.channel import retries
from bot.channel.context import ChannelContext
from bot.channel.inbound import settling
from bot.channel.inbound.history import ChannelHistory
from bot.channel.inbound.router import Router
from bot.channel.inbound.settling import Unsettled
from bot.core.errors import Refusal
from bot.posts import from_discord


class Inbound:
    """The queue that handles the channel's events one at a time, closing any gap first."""

    def __init__(self, client: ChannelContext, router: Router) -> None:
        self.client = client
        self.router = router
        self.has_gap = True
        self._unsettled: dict[int, Unsettled] = {}  # by id, in the order of arrival
        self._waiting: dict[int, discord.Message] = {}  # live messages in the queue, by id, in the order of arrival
        self._deleted: set[int] = set()  # ids of the messages whose deletion is still in the queue
        self._history = ChannelHistory(client, router, self._take_from_history, self._unsettled.keys())
        self._turn = asyncio.Lock()  # discord.py runs listeners at once; they queue here in the order of arrival
        self._turn_began = 0.0
        self._newest = 0  # the id of the last message that has arrived

    async def message(self, message: discord.Message) -> None:
        if self._may_change(message):
            self._unsettled.setdefault(message.id, Unsettled(message, comes_after=self._newest))
        if not self.client.is_own(message):
            self._newest = message.id
        self._waiting[message.id] = message
        try:
            await self.in_order(f"Message {message.id}", partial(self._take, message))
        finally:
            self._waiting.pop(message.id, None)

    async def edit(self, message: discord.Message) -> None:
        what = f"Edit of {message.id}"
        if not self._may_change(message):
            await self.in_order(what, partial(self.router.handle_edit, message, is_live=True))
        elif settling.is_change(message):
            entry = self._unsettled.setdefault(message.id, Unsettled(message))
            is_first_edit = not entry.is_edited.is_set()
            entry.change(message)
            while is_first_edit and self._unsettled.get(message.id) is entry:
                await entry.settled()
                await self.in_order(what, partial(self._take_edited, entry))

    async def delete(self, message_ids: set[int]) -> None:
        self._deleted |= message_ids
        for message_id in message_ids:
            self._unsettled.pop(message_id, None)
        await self.in_order("A deletion", partial(from_discord.delete, self.client.tavern, message_ids))
        self._deleted -= message_ids

    async def sweep(self) -> None:
        """Read what is new in the history: Discord may drop an event even on a sound connection."""
        await self.in_order("Catching up", partial(self._history.read, archived=False))

    async def recheck(self) -> None:
        """Compare one more page of the older history with the record, if a gap has left any."""
        if self._history.recheck.is_unfinished:
            await self.in_order("Looking for edits and deletions", self._history.recheck.go_on)

    async def in_order(self, what: str, handle: Callable[[], Awaitable[None]]) -> None:
        """Handle a live event after all that came before it, and try again for as long as a failure is temporary."""
        async with self._turn:
            async for attempt in retries.attempts(what):
                with attempt:
                    await self.client.has_guilds.wait()
                    self._turn_began = time.monotonic()
                    await self._close_gap()
                    await handle()

    @property
    def can_close_gap(self) -> bool:
        """Whether there is a gap, and the bot may read the history to close it.

        Without Read Message History, Discord returns an empty history instead of an error.
        """
        with suppress(Refusal):  # The channel is not in the cache.
            return self.has_gap and self.client.permissions.read_message_history
        return False

    async def _close_gap(self) -> None:
        if self.has_gap and self.client.permissions.read_message_history:
            self.has_gap = False
            try:
                await self._history.read(archived=True)
            except BaseException:
                self.has_gap = True
                raise

    def _may_change(self, message: discord.Message) -> bool:
        return message.author.bot and not message.flags.loading and not self.client.is_own(message)

    async def _take(self, message: discord.Message) -> None:
        if not self._may_change(message):
            await self._handle([message])
            return
        parts: list[discord.Message] = []
        while (entry := self._next_part(parts, message.id)) and await entry.stays_as_sent():
            parts.append(entry.message)
        await self._handle([part for part in parts if part.id in self._unsettled])  # The others were deleted.

    def _next_part(self, parts: list[discord.Message], first_id: int) -> Unsettled | None:
        if not parts:
            return self._unsettled.get(first_id)
        following = next((each for each in self._unsettled.values() if each.comes_after == parts[-1].id), None)
        return following if following and settling.continues(parts, following.message) else None

    async def _take_from_history(self, parts: list[discord.Message]) -> None:
        """Handle messages from the history. If a bot's message changed a moment ago, first wait for it to settle."""
        settled = []
        for part in parts:
            age = discord.utils.utcnow() - (part.edited_at or part.created_at)
            if self._may_change(part) and age.total_seconds() < settling.SETTLE_SECONDS:
                self._unsettled.setdefault(part.id, Unsettled(part, self._turn_began))
            entry = self._unsettled.get(part.id)
            if entry is None or await entry.stays_as_sent():
                settled.append(part)
        # Two messages are not parts of one text if a deleted message stood between them.
        deleted = sorted(self._deleted & self._waiting.keys())
        for _gap, neighbours in groupby(parts, key=lambda part: bisect(deleted, part.id)):
            together = list(neighbours)
            await self._take_deleted_before(together[0])
            await self._handle([part for part in together if part in settled])

    async def _take_deleted_before(self, message: discord.Message) -> None:
        """Handle the queued live messages that came before `message` in its channel, and have since been deleted.

        The history lacks deleted messages, so catching up would otherwise handle `message` ahead of them. An example is
        a person's message that a proxy such as PluralKit has deleted and reposted.
        """
        for earlier_id in sorted(self._deleted & self._waiting.keys()):
            earlier = self._waiting[earlier_id]
            if earlier_id < message.id and earlier.channel.id == message.channel.id:
                await self._take(earlier)
                self._waiting.pop(earlier_id, None)

    async def _handle(self, parts: list[discord.Message]) -> None:
        if not parts:
            return
        await self._pass_those_before(parts[0])
        # A proxy's copy is recognised by its deleted original, so record the queued deletions first.
        if parts[0].webhook_id and self._deleted:
            await from_discord.delete(self.client.tavern, set(self._deleted))
        await self.router.handle_parts(parts)
        for part in parts:
            if (entry := self._unsettled.get(part.id)) and not entry.is_edited.is_set():
                del self._unsettled[part.id]

    async def _take_edited(self, entry: Unsettled) -> None:
        message = entry.message
        if self._unsettled.get(message.id) is entry and entry.seconds_left <= 0:
            await self._pass_those_before(message)
            await self.router.handle_edit(message, is_live=True)
            entry.seen_at = time.monotonic()
            if entry.message is message:
                self._unsettled.pop(message.id, None)

    async def _pass_those_before(self, message: discord.Message) -> None:
        """Record the earlier messages that are still being edited, so that they stay ahead of `message`."""
        if self.client.is_own(message):
            return
        for entry in [entry for each, entry in self._unsettled.items() if each < message.id]:
            if entry.is_edited.is_set() and not entry.is_recorded:
                await self.router.record_early(entry.message)
                entry.is_recorded = True
