"""Asking Discord for the history of the channel or a thread."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import discord

log = logging.getLogger(__name__)
ChannelOrThread = discord.TextChannel | discord.Thread
PAGE = 100


async def history(place: ChannelOrThread, **which: Any) -> AsyncIterator[discord.Message]:
    """Yield the messages of a channel or thread.

    If the place is forbidden or gone, stop quietly: its cursor stays for a later try. In a thread a server error is
    passed over too, so that one thread does not hold up the others.
    """
    faults = (discord.DiscordServerError,) if isinstance(place, discord.Thread) else ()
    with passing_over(place, discord.Forbidden, discord.NotFound, *faults):
        async for message in place.history(**which):
            yield message


@contextmanager
def passing_over(place: ChannelOrThread, *errors: type[discord.HTTPException]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        log.log(logging.WARNING if error.status >= 500 else logging.DEBUG, "Could not read in %d: %s", place.id, error)
