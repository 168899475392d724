"""Delivering the outbox in order, leaving one copy of each part.

A part is marked before it is sent. After a crash or an unclear error, the history says whether it
arrived. If two copies arrive all the same (discord.py retries a webhook with no nonce), the first
one seen is kept and the other is deleted.
"""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar, cast

import discord

from bot.channel import retries
from bot.channel.context import ChannelContext
from bot.channel.outbound import parts, sending
from bot.channel.outbound.parts import Part, Renderer
from bot.channel.outbound.sending import Destination, Target
from bot.channel.outbound.webhook import Webhook
from bot.chat.events import FoldedInjection, FoldedPost, MessagePosted, PostsFolded
from bot.core.errors import Refusal
from bot.core.events import Event, PlacedEvent
from bot.core.i18n import _
from bot.triggers.firing import KeysFired
from storage.db import outbox
from storage.db.outbox import Item

log = logging.getLogger(__name__)
AnEvent = TypeVar("AnEvent", bound=Event)
LONGEST_BACKLOG = 50
FOLD_ITEMS, FOLD_CHARACTERS = 5000, 2_000_000


def _address(item: Item) -> PlacedEvent:
    return PlacedEvent.from_payload(item.ref, item.data)


class Sender:
    """The worker that draws the outbox's events and sends them to Discord."""

    def __init__(self, client: ChannelContext) -> None:
        self.client = client
        self.webhook = Webhook(client)
        self.renderers: dict[str, Renderer] = {}  # by the kind of event

    def draws(self, event: type[AnEvent], render: Callable[[AnEvent], Awaitable[list[Part]]]) -> None:
        """Register the function that says how one kind of event looks."""
        self.renderers[event.kind] = lambda item: render(event.from_payload(item.ref, item.data))

    async def keep_going(self) -> None:
        """Deliver the outbox now and after every commit, until cancelled."""
        database = self.client.tavern.database
        while True:
            version = database.version()
            await retries.until_done("Delivery", self.drain)
            await database.changed(version, 3600)

    async def drain(self) -> None:
        """Deliver all that waits. A temporary failure is raised, and the item keeps its place."""
        await self.client.has_guilds.wait()
        while item := await self._next():
            try:
                await self._deliver(item)
            except Exception as error:
                waits = retries.is_temporary(error) or (
                    isinstance(error, discord.Forbidden) and self.client.is_silenced
                )
                async with self.client.tavern.write() as tx:
                    await outbox.note_problem(tx, item, str(error) or type(error).__name__, final=not waits)
                if waits:
                    raise ConnectionError(f"outbox item {item.id}: {error!r}") from error
                log.exception("Outbox item %d is set aside; see `tavernkeep doctor`", item.id)
            else:
                async with self.client.tavern.write() as tx:
                    await outbox.finish(tx, item)

    async def _next(self) -> Item | None:
        async with self.client.tavern.read() as tx:
            item = await outbox.next_waiting(tx)
            if not item or await outbox.count_foldable_posts(tx, LONGEST_BACKLOG + 1) <= LONGEST_BACKLOG:
                return item
        async with self.client.tavern.write() as tx:
            folded: list[Item] = []
            budget = FOLD_CHARACTERS
            for each in await outbox.foldable(tx, FOLD_ITEMS):
                if (budget := budget - len(each.payload)) < 0 and folded:
                    break
                folded.append(each)
            items = [each.data | {"kind": each.kind, "seq": each.ref, "at": each.at} for each in folded]
            await outbox.fold(
                tx, folded, PostsFolded(items=cast("list[FoldedPost | FoldedInjection]", items)).payload()
            )
            return await outbox.next_waiting(tx)

    async def _deliver(self, item: Item) -> None:
        rendered = await self.renderers[item.kind](item)
        place, reply_to = await self._destination(item)
        for number, part in enumerate(rendered, 1):
            if part.reaction:
                with suppress(discord.Forbidden, discord.NotFound):
                    await place.get_partial_message(_address(item).reply_to or 0).add_reaction(part.reaction)
                continue
            marker = parts.marker(item, number, len(rendered))
            if not await self._has_arrived(marker, item, place):
                target = Target(place, reply_to if number == 1 else None, _address(item).mention)
                await self._keep_one(marker, await sending.send(self.webhook, target, part, marker, item))

    async def _destination(self, item: Item) -> tuple[Destination, int | None]:
        main, address = self.client.channel, _address(item)
        if item.kind == KeysFired.kind and address.reply_to is None and item.ref:
            async with self.client.tavern.read() as tx:
                post = await outbox.first_part(tx, MessagePosted.kind, item.ref)
            address = PlacedEvent(channel_id=post.channel_id, reply_to=post.discord_id) if post else address
        if address.channel_id is None or address.channel_id == main.id:
            return main, address.reply_to
        with suppress(discord.NotFound, discord.Forbidden):
            thread = self.client.get_channel(address.channel_id) or await self.client.fetch_channel(address.channel_id)
            if (
                isinstance(thread, discord.Thread)
                and not thread.locked
                and self.client.permissions.send_messages_in_threads
            ):
                return thread, address.reply_to
        if address.private:
            raise Refusal(
                "no_back_room", _("Its back room is gone or closed, and it is too private for the open channel.")
            )
        return main, None

    async def _has_arrived(self, marker: str, item: Item, place: Destination) -> bool:
        """Return whether Discord already has this part. If it has not, the part is now marked as being sent."""
        async with self.client.tavern.write() as tx:
            earlier = await outbox.delivery(tx, marker)
            if earlier is None:
                await outbox.begin_delivery(tx, marker, item, place.id)
        if earlier is None or earlier.discord_id:
            return earlier is not None
        if not self.client.permissions.read_message_history:
            raise Refusal(
                "no_history", _("Without Read Message History the bot cannot tell whether this was sent already.")
            )
        async for message in place.history(limit=None, after=discord.Object(earlier.after_id)):
            if self._marker_of(message) == marker:
                await self._keep_one(marker, message)
                return True
        return False

    def _marker_of(self, message: discord.Message) -> str | None:
        is_outbox = self.client.is_own(message) and not message.interaction_metadata
        footer = message.embeds[-1].footer.text if message.embeds else None
        return parts.marker_of(message.content, footer) if is_outbox else None

    async def recognise(self, message: discord.Message) -> None:
        """Record that a message of ours has arrived, when it is seen live or in the history. Delete a second copy."""
        if marker := self._marker_of(message):
            await self._keep_one(marker, message)

    async def _keep_one(self, marker: str, message: discord.Message) -> None:
        async with self.client.tavern.write() as tx:
            if await outbox.claim(tx, marker, message.id):
                return
        log.info("Deleting a second copy of %s", marker)
        hook = await self.webhook.get() if message.webhook_id else None
        with suppress(discord.NotFound, discord.Forbidden):
            if hook and hook.id == message.webhook_id:
                await hook.delete_message(message.id, thread=sending.thread_of(message.channel))
            else:
                await self.client.http.delete_message(message.channel.id, message.id)
