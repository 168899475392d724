"""Bots' messages that may still change. Many bots post a few words, and write the rest by editing."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

import discord

SETTLE_SECONDS = 2.0
LONGEST_SECONDS = 300  # After this long, a message that keeps changing, such as a clock, is taken as it stands.
PART_GAP, MOST_PARTS = timedelta(seconds=2), 10


@dataclass
class Unsettled:
    """The latest version of a bot's message that may still change, and when it last changed."""

    message: discord.Message
    changed_at: float = field(default_factory=time.monotonic)
    seen_at: float = field(default_factory=time.monotonic)
    is_edited: asyncio.Event = field(default_factory=asyncio.Event)
    is_recorded: bool = False
    comes_after: int = 0  # the id of the message that arrived just before it

    @property
    def seconds_left(self) -> float:
        return min(self.changed_at + SETTLE_SECONDS, self.seen_at + LONGEST_SECONDS) - time.monotonic()

    def change(self, message: discord.Message) -> None:
        self.message, self.changed_at = message, time.monotonic()
        self.is_edited.set()

    async def stays_as_sent(self) -> bool:
        """Wait until the message has settled or is edited, and return whether it has settled."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self.seconds_left):
                await self.is_edited.wait()
        return not self.is_edited.is_set()

    async def settled(self) -> None:
        while self.seconds_left > 0:
            await asyncio.sleep(self.seconds_left)


def is_change(message: discord.Message) -> bool:
    """Return whether an update may have changed the text.

    Link previews and pins also come as updates, and are told apart by having no edit time. A deferred reply to a
    slash command has no edit time either, but does bring new text.
    """
    is_reply_to_command = message.interaction_metadata or message.type is discord.MessageType.chat_input_command
    return bool(message.edited_at or is_reply_to_command)


def continues(parts: list[discord.Message], message: discord.Message) -> bool:
    """Return whether `message` is the next part of a text that a bot has split.

    Parts are joined only if the first part may address someone: it has an @, or refers to another message.
    """
    first, last = parts[0], parts[-1]
    return (
        first.author.bot
        and len(parts) < MOST_PARTS
        and ("@" in first.content or first.reference is not None)
        and (message.author, message.author.name, message.channel) == (last.author, last.author.name, last.channel)
        and timedelta(0) <= message.created_at - last.created_at <= PART_GAP
    )
