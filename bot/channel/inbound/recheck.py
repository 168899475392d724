"""Finding what was edited or deleted during a gap. Discord keeps no list of that, so the history is read again.

The last page from before the gap is read at once. The older ones follow one at a time, between live events.
"""

from collections.abc import Collection, Mapping

import discord

from bot.channel.context import ChannelContext
from bot.channel.inbound import pages
from bot.channel.inbound.pages import PAGE, ChannelOrThread
from bot.channel.inbound.router import Router
from bot.posts import from_discord
from storage import channel


class Recheck:
    """Compares the record with the histories, from the newest message back to the first that was recorded."""

    def __init__(self, client: ChannelContext, router: Router, unsettled: Collection[int]) -> None:
        self._client, self._router, self._unsettled = client, router, unsettled
        self._left: dict[ChannelOrThread, int] = {}  # the newest message of each place's next page
        self._since: int | None = None  # edits count from this id's timestamp on; None once all pages are read

    @property
    def is_unfinished(self) -> bool:
        return self._since is not None

    async def begin(self, cursors: Mapping[ChannelOrThread, int], *, at_once: Collection[ChannelOrThread]) -> None:
        main = self._client.channel
        async with self._client.tavern.write() as tx:
            self._since = await channel.begin_recheck(tx, main.id)
            first, _last = await channel.cursor(tx, main.id) or (0, 0)
        self._left = {}
        for place, cursor in cursors.items():
            async with self._client.tavern.read() as tx:
                recorded = await channel.recorded(tx, place.id, limit=1)
            if recorded or cursor > first:
                self._left[place] = max([cursor, *recorded])
        for place in [each for each in at_once if each in self._left]:
            for message in await self._next_page(place):
                await self._router.handle_edit(message, may_be_new=message.id <= cursors[place])

    async def go_on(self) -> None:
        """Compare one more page."""
        if not self._left:
            async with self._client.tavern.write() as tx:
                await channel.end_recheck(tx, self._client.channel.id)
            self._since = None
            return
        since = discord.utils.snowflake_time(self._since or 0)
        for message in await self._next_page(next(iter(self._left))):
            if message.edited_at and message.edited_at >= since:
                await self._router.handle_edit(message, may_be_new=False)

    async def _next_page(self, place: ChannelOrThread) -> list[discord.Message]:
        """Read a place's next page, and delete from the record the messages that are missing from it.

        Return the page's settled messages, the oldest first.
        """
        # One request, so that the page is whole or empty. An empty page proves no deletion, since the bot may have
        # lost a permission. So each page overlaps the previous page by one message, and should never be empty.
        newest = self._left[place]
        page = await pages.page(place, before=discord.Object(newest + 1))
        present = {message.id for message in page}
        reach = min(present) if len(page) == PAGE else 0
        async with self._client.tavern.read() as tx:
            recorded = await channel.recorded(tx, place.id, reach, newest) if page else []
            has_older = await channel.recorded(tx, place.id, last=reach - 1, limit=1)
        if gone := set(recorded) - present:
            await from_discord.delete(self._client.tavern, gone)
        if has_older:
            self._left[place] = reach
        else:
            del self._left[place]
        return [message for message in reversed(page) if message.id not in self._unsettled]
