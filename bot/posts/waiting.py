"""Waiting for news."""

import asyncio
from datetime import timedelta
from typing import Any

from bot import news
from bot.chat import attachments
from bot.core import clock
from bot.core.errors import UsageError
from bot.core.i18n import _
from bot.core.operations import Caller, Door, Group, Needs, Result, operation
from bot.core.tavern import Tavern, Tx
from bot.dings import timed
from bot.people import names, presence
from bot.wakes import windows
from storage import chat, conversations, people
from storage.people import Speaker

LONGEST_WAIT = 86_400
# In Discord a command that has not answered holds the channel's cursor, and a slash command ends after 15 minutes.
LONGEST_WAIT_IN_DISCORD, LONGEST_GUEST_WAIT = 600, 100
FILE_SECONDS = 1  # How long news waits for its attachments to download. Most take less.
LISTENING_LEASE = presence.LISTENING_LEASE.total_seconds()


Awaited = dict[str, Any]  # `timed_out`, `remaining`, and a list for each kind of news


@operation(
    "wait",
    example="wait --from meadow --timeout 60 --as ridge",
    group=Group.AGENT,
    needs=Needs.NAME,
    private=True,
    slow=True,
    long=True,
)
async def wait(tavern: Tavern, caller: Caller, *, from_: str | None = None, timeout: float = 100) -> Result[Awaited]:
    """Block until a mention, reply, ding or letter comes for you; with --from, anything from that name."""
    if not 0 <= timeout <= LONGEST_WAIT:
        raise UsageError(_("--timeout is from 0 to {most} seconds.", most=LONGEST_WAIT))
    if caller.door in Door.TEXT | Door.SLASH:
        timeout = min(timeout, LONGEST_GUEST_WAIT if caller.actor.is_guest else LONGEST_WAIT_IN_DISCORD)
    async with tavern.read() as tx:
        author = await names.find(tx, from_) if from_ else None
        is_unconfirmed = caller.persona and await conversations.has_unconfirmed_news(tx, caller.persona.id)
    if is_unconfirmed:
        async with tavern.write() as tx:
            await conversations.take_back_news(tx, caller.me.id)
    now = asyncio.get_running_loop().time
    deadline, lease_end = now() + timeout, 0.0
    try:
        while True:
            version = tavern.database.version()  # Read before looking, so that no commit is missed.
            until_due = await timed.deliver_due(tavern)
            left = deadline - now()
            if result := await _look(tavern, caller, author, is_last=left <= 0):
                if seqs := [each["seq"] for each in result.data["messages"] if each["attachments"]]:
                    await attachments.downloaded(tavern, seqs, FILE_SECONDS)
                    return await _look(tavern, caller, author, is_last=False) or result
                return result
            if left <= 0:
                return Result(
                    _(
                        "Nothing came in {seconds:g} s. Run `tavernkeep wait` again, or `tavernkeep read`.",
                        seconds=timeout,
                    ),
                    Awaited(timed_out=True, remaining=0, **news.data([])),
                )
            if now() > lease_end - 10 and lease_end < deadline:
                lease_end = now() + min(left + 1, LISTENING_LEASE)
                await _listen(tavern, caller, min(left + 1, LISTENING_LEASE))
            await tavern.database.changed(version, min(left, until_due, LISTENING_LEASE - 5))
    except asyncio.CancelledError:
        if lease_end:
            await asyncio.shield(_listen(tavern, caller, 0))
        raise


async def _listen(tavern: Tavern, caller: Caller, seconds: float) -> None:
    async with tavern.write() as tx:
        await _mark_listening(tx, caller, seconds)


async def _mark_listening(tx: Tx, reader: Speaker, seconds: float) -> None:
    if reader.persona:
        await people.change(
            tx, reader.persona, seen_at=tx.stamp, listening_until=clock.stamp(tx.now + timedelta(seconds=seconds))
        )


async def _look(tavern: Tavern, caller: Caller, author: Speaker | None, *, is_last: bool) -> Result[Awaited] | None:
    async with tavern.read() as tx:
        reader = await people.speaker(tx, *caller.key)
        found = await news.unannounced(tx, reader, only_from=author)
    items = news.page_of_each_kind(found) if caller.bounded else found
    remaining = len(found) - len(items)
    is_timeout = all(item.is_passive for item in items)
    if not items or (is_timeout and not is_last):
        return None

    async def receipt(later: Tx) -> None:
        await chat.announce(later, reader, [item.mark for item in items])
        if reader.persona and caller.door is Door.MCP:
            await windows.await_confirmation(later, reader.persona, [item.mark for item in items])
        await _mark_listening(later, reader, 0)

    texts = [item.text for item in items]
    texts += [_("And {count} more: {commands}", count=remaining, commands="`wait`")] if remaining else []
    result = Result("\n\n".join(texts), Awaited(timed_out=is_timeout, remaining=remaining, **news.data(items)))
    result.receipt = receipt
    return result
