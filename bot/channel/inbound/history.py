"""Reading the channel's history, for what was said while the bot was away and for events that Discord dropped.

Only reading the history moves a cursor. If a live message moved it, the cursor could jump over missed messages.
"""

import heapq
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection

import discord

from bot.channel.context import ChannelContext
from bot.channel.inbound import commands, settling
from bot.channel.inbound.pages import PAGE, ChannelOrThread, archived_threads, history, page
from bot.channel.inbound.recheck import Recheck
from bot.channel.inbound.router import Router
from storage import channel

log = logging.getLogger(__name__)


class ChannelHistory:
    """Catches up on the channel and its threads, by reading their histories."""

    def __init__(
        self,
        client: ChannelContext,
        router: Router,
        take: Callable[[list[discord.Message]], Awaitable[None]],
        unsettled: Collection[int],
    ) -> None:
        """Set up the reader.

        `take` handles one message, or all the parts of a split text. `unsettled` holds the ids of the messages that may
        still be edited, and no cursor moves past them.
        """
        self.client = client
        self._take, self._unsettled = take, unsettled
        self.recheck = Recheck(client, router, unsettled)

    async def _threads(self, *, archived: bool) -> list[discord.Thread]:
        main = self.client.channel
        threads = {thread.id: thread for thread in main.threads}
        for private in ((False,) if main.is_news() else (False, True)) if archived else ():
            threads |= {each.id: each for each in await archived_threads(main, private=private)}
        return list(threads.values())

    async def read(self, *, archived: bool) -> None:
        """Handle every message that is newer than its channel's or thread's cursor.

        Pass `archived` after a gap, to also read archived threads and look for edits and deletions.
        """
        tavern = self.client.tavern
        main, threads = self.client.channel, await self._threads(archived=archived)
        # The histories are read at different moments, so all of them stop at one id, the horizon.
        # Newer messages arrive as live events, which keeps them in order.
        known = [main.last_message_id or 0, *(thread.last_message_id or 0 for thread in threads)]
        horizon = max(known + [message.id for message in await page(main, 1)])
        async with tavern.write() as tx:
            if await channel.cursor(tx, main.id) is None:  # The first start replays nothing.
                await channel.move_cursor(tx, main.id, horizon)
            first, last = await channel.cursor(tx, main.id) or (0, 0)
            cursors = {thread: (await channel.cursor(tx, thread.id) or (first, first))[1] for thread in threads}
        behind: dict[ChannelOrThread, int] = {main: last}
        behind |= {
            thread: after
            for thread, after in cursors.items()
            if not thread.archived or (thread.last_message_id or 0) > after
        }
        if archived:
            await self.recheck.begin(behind | {thread: cursors[thread] for thread in threads}, at_once=behind)
        read: dict[int, int] = {}
        count = 0
        histories = [history(place, after) for place, after in behind.items()]
        async for parts in _in_parts(_oldest_first(histories), horizon):
            await self._take(parts)
            read[parts[-1].channel.id] = parts[-1].id
            if (count := count + len(parts)) % PAGE < len(parts):
                await self._move_cursors(read)
        await self._move_cursors(read)
        if archived:
            log.info("Caught up: %d messages were in the history", count)

    async def _move_cursors(self, read: dict[int, int]) -> None:
        before_running = [message_id - 1 for message_id in (*commands.running, *self._unsettled)]
        async with self.client.tavern.write() as tx:
            for place, message_id in read.items():
                await channel.move_cursor(tx, place, min([message_id, *before_running]))


async def _in_parts(messages: AsyncIterator[discord.Message], horizon: int) -> AsyncIterator[list[discord.Message]]:
    """Yield the messages up to the id `horizon` in lists: a single message, or the parts of one split text."""
    parts: list[discord.Message] = []
    async for message in messages:
        if message.id > horizon:
            break
        if parts and not settling.continues(parts, message):
            yield parts
            parts = []
        parts.append(message)
    if parts:
        yield parts


async def _oldest_first(histories: list[AsyncIterator[discord.Message]]) -> AsyncIterator[discord.Message]:
    heads = [
        (message.id, number, message) for number, each in enumerate(histories) if (message := await anext(each, None))
    ]
    heapq.heapify(heads)
    while heads:
        _id, number, oldest = heapq.heappop(heads)
        yield oldest
        if following := await anext(histories[number], None):
            heapq.heappush(heads, (following.id, number, following))
