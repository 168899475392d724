"""Asking Discord for the history of the channel or a thread."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import discord

from bot.channel import retries

log = logging.getLogger(__name__)
ChannelOrThread = discord.TextChannel | discord.Thread
PAGE = 100


async def page(place: ChannelOrThread, limit: int = PAGE, **which: Any) -> list[discord.Message]:
    """Return one page of a channel's or thread's messages.

    If the place is forbidden or gone, the page is empty: its cursor stays for a later try. A thread that goes on
    failing is passed over too, so that it does not hold up the others. One error is too little for that, since the
    thread's messages would then be recorded out of order.
    """

    async def fetch() -> list[discord.Message]:
        return [message async for message in place.history(limit=limit, **which)]

    is_thread = isinstance(place, discord.Thread)
    with passing_over(place, discord.Forbidden, discord.NotFound, *[discord.DiscordServerError] * is_thread):
        return await (retries.few_attempts("Reading a thread")(fetch) if is_thread else fetch())
    return []


async def history(place: ChannelOrThread, after: int) -> AsyncIterator[discord.Message]:
    """Yield the messages after an id, oldest first."""
    while messages := await page(place, after=discord.Object(after)):
        for message in messages:
            yield message
        if len(messages) < PAGE:
            return
        after = messages[-1].id


async def archived_threads(main: discord.TextChannel, *, private: bool) -> list[discord.Thread]:
    async def fetch() -> list[discord.Thread]:
        return [each async for each in main.archived_threads(limit=None, private=private, joined=private)]

    with passing_over(main, discord.Forbidden, discord.DiscordServerError):
        return await retries.few_attempts("Listing the threads")(fetch)
    return []


@contextmanager
def passing_over(place: ChannelOrThread, *errors: type[discord.HTTPException]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        log.log(logging.WARNING if error.status >= 500 else logging.DEBUG, "Could not read in %d: %s", place.id, error)
