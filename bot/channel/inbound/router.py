"""Deciding what one message is, and passing it on: our own, a `!` command, or chat."""

import logging

import discord

from bot.channel import retries
from bot.channel.context import ChannelContext
from bot.channel.inbound import commands, content, settling
from bot.channel.inbound.back_rooms import BackRooms
from bot.channel.outbound.delivery import Sender
from bot.core import limits
from bot.core.errors import Refusal
from bot.doors.dispatch import Answer
from bot.doors.grammar import text_commands
from bot.doors.grammar.commands import Help
from bot.posts import from_discord
from bot.posts.from_discord import Heard
from bot.wakes import checkin
from storage import channel

log = logging.getLogger(__name__)
WRITTEN = ("default", "reply", "chat_input_command", "context_menu_command")
PLURALKIT = 466378653216014359  # PluralKit's application id


class Router:
    """The handler that passes each message on as our own, a `!` command or chat."""

    def __init__(self, client: ChannelContext, sender: Sender, back_rooms: BackRooms) -> None:
        self._client, self._tavern = client, client.tavern
        self._sender = sender
        self._back_rooms = back_rooms
        self._last_command: Heard | None = None  # by a person

    async def handle(self, message: discord.Message) -> None:
        """Handle a message, unless it was handled before.

        A message that keeps failing is set aside, so that it does not hold up the others. If setting it aside fails
        too, the database is at fault: the error is raised, and the queue waits.
        """
        if self._client.is_own(message):
            await self._sender.recognise(message)
        elif heard := await self._hear_if_new(message):
            try:
                await retries.few_attempts(f"Message {message.id}")(self._route, message, heard)
            except Exception as error:
                log.exception("Message %s could not be handled", message.id)
                await self._give_up(message, heard, retries.cause_of(error))

    async def handle_parts(self, parts: list[discord.Message]) -> None:
        """Handle the parts of a text that a bot has split, together if they are all plain chat."""
        if len(parts) > 1 and not any(part.webhook_id and part.application_id == PLURALKIT for part in parts):
            heard = [each for part in parts if _is_chat(part) and (each := await self._hear_if_new(part))]
            if len(heard) == len(parts) and all(_is_plain_chat(each) for each in heard):
                try:
                    await from_discord.chat_message(self._tavern, *heard)
                except Exception:
                    log.exception("The parts from %s on are handled one by one", parts[0].id)
        for part in parts:
            await self.handle(part)

    async def record_early(self, message: discord.Message) -> None:
        """Record a chat message that is still being written. If that fails, it only comes later in the record."""
        try:
            if _is_chat(message) and (heard := await self._hear_if_new(message)) and not _may_be_command(heard.text):
                await from_discord.record_early(self._tavern, heard)
        except Exception:
            log.exception("Message %s could not be recorded early", message.id)

    async def _hear_if_new(self, message: discord.Message) -> Heard | None:
        is_written = message.type.name in WRITTEN and not message.flags.loading
        if not is_written or self._client.is_own(message) or message.id in commands.running:
            return None
        async with self._tavern.read() as tx:
            if await channel.is_handled(tx, message.id):
                return None
        heard = await content.hear(message)
        if heard.lost:
            async with self._tavern.write() as tx:
                await from_discord.note_loss(tx, heard, heard.lost)
        return heard

    async def _route(self, message: discord.Message, heard: Heard) -> None:
        if heard.author.webhook and await self._is_copy(message, heard):
            return
        if _is_command(heard.text):
            await self._run(heard, is_edited=message.edited_at is not None)
        elif _is_chat(message) and (heard.text or heard.attachments):
            from_discord.check_length(heard, message.content)
            await from_discord.chat_message(self._tavern, heard)

    async def _is_copy(self, message: discord.Message, heard: Heard) -> bool:
        """Deal with the message if it is a proxy's copy of what a person has just written, and return whether it is."""
        is_known, before = message.application_id == PLURALKIT, self._last_command
        if is_known and before and before.text == message.content and heard.at - before.at <= from_discord.PROXY_WINDOW:
            async with self._tavern.write() as tx:
                await channel.mark_handled(tx, message.id)
            return True
        return await from_discord.take_as_copy(self._tavern, heard, message.content, is_known_proxy=is_known)

    async def _run(self, heard: Heard, *, is_edited: bool) -> None:
        self._last_command = heard if heard.author.human else self._last_command
        if is_edited:  # Its first words may have been recorded as chat.
            await from_discord.retract(self._tavern, heard.origin.message_id)
        try:
            command = text_commands.parse(heard.text)
            if heard.warnings:
                raise Refusal("unreadable", heard.warnings[0])
        except Refusal as refusal:
            await commands.explain_usage(self._client, heard, Answer.of_error(refusal).render())
            return
        if isinstance(command, Help):
            await commands.explain_usage(self._client, heard, f"```\n{command.text}\n```")
        elif command:
            await commands.start(self._tavern, self._back_rooms, heard, command)

    async def _give_up(self, message: discord.Message, heard: Heard, why: str) -> None:
        """Set the message aside. A command may hold a letter, so only chat is recorded."""
        is_chat = _is_chat(message) and not text_commands.is_command(heard.text)
        try:
            await from_discord.give_up(self._tavern, heard, why, record=is_chat)
        except Exception:
            log.exception("Message %s could not even be recorded", message.id)
            await from_discord.give_up(self._tavern, heard, why, record=False)

    async def handle_edit(self, message: discord.Message, *, is_live: bool = False, may_be_new: bool = True) -> None:
        """Handle an edit. A message that has not been handled yet, such as a deferred reply, counts as new."""
        if not settling.is_change(message) or self._client.is_own(message) or message.id in commands.running:
            return
        async with self._tavern.read() as tx:
            is_handled = await channel.is_handled(tx, message.id)
            start = await channel.cursor(tx, self._client.channel.id)
        if is_handled:
            await self._handle_later_edit(message, is_live=is_live)
        elif may_be_new and start and message.id > start[0]:
            await self.handle(message)

    async def _handle_later_edit(self, message: discord.Message, *, is_live: bool) -> None:
        heard = await content.hear(message)
        heard.at = message.edited_at or heard.at
        from_discord.check_length(heard, message.content)
        try:
            if not _is_command(heard.text):
                await retries.few_attempts(f"Edit of {message.id}")(self._edit, heard)
            elif await from_discord.retract(self._tavern, message.id):
                await self.handle(message)
            elif is_live:
                await from_discord.say_edit_is_late(self._tavern, heard)
        except Exception as error:
            log.exception("The edit of %s could not be handled", message.id)
            async with self._tavern.write() as tx:
                await from_discord.note_loss(tx, heard, retries.cause_of(error))

    async def _edit(self, heard: Heard) -> None:
        if heard.lost:  # The record keeps the text that it has.
            raise Refusal("unreadable", heard.lost)
        await from_discord.edit(self._tavern, heard)


def _is_chat(message: discord.Message) -> bool:
    """Return whether the message counts as chat. Messages in private threads do not."""
    return not (isinstance(message.channel, discord.Thread) and message.channel.is_private())


def _is_command(text: str) -> bool:
    """Return whether the text is a command, right or wrong. An unknown `!word` is chat."""
    try:
        return text_commands.parse(text) is not None
    except Refusal:
        return True


def _is_plain_chat(heard: Heard) -> bool:
    return 0 < len(heard.text) <= limits.MESSAGE.hard and not _is_command(heard.text)


def _may_be_command(start: str) -> bool:
    """Return whether an unfinished text may turn out to be a command. A command may hold a private letter."""
    return checkin.split_tag(start)[1].lstrip().startswith(("!", "！"))
