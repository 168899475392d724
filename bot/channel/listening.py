"""One message from the channel: ours, a `!` command, or chat."""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

import discord

from bot.channel import retrying
from bot.doors import output, text_commands
from bot.doors.commands import Help
from bot.doors.text_commands import TextCommand
from bot.errors import Refusal, explain, not_read
from bot.operations import hearing, registry, runner
from bot.operations.hearing import Author, Heard
from bot.operations.registry import Door, Result
from bot.operations.runner import Ticket
from bot.tavern import firing
from bot.tavern.chat import Origin
from bot.tavern.house import Tx
from bot.text import neutralise
from storage import channel, textfiles
from storage.errors import Unreadable
from storage.roster import Speaker

if TYPE_CHECKING:
    from bot.channel.client import TavernClient

log = logging.getLogger(__name__)
WRITTEN = ("default", "reply", "chat_input_command", "context_menu_command")
LARGEST_PASTE = 400_000  # bytes: the longest letter, in four-byte characters
_slow_commands: set[asyncio.Task[None]] = set()


def author_of(user: discord.User | discord.Member, *, webhook: bool = False) -> Author:
    return Author(user.id, user.display_name, human=not user.bot and not webhook, webhook=webhook)


async def hear(message: discord.Message) -> Heard:
    """A forward and a pasted message.txt count as the message's text."""
    is_reply = message.type is discord.MessageType.reply and message.reference
    heard = Heard(
        author_of(message.author, webhook=bool(message.webhook_id and not message.interaction_metadata)),
        Origin(message.id, message.channel.id),
        message.created_at,
        "\n".join(filter(None, [message.content, *(each.content for each in message.message_snapshots)])),
        replies_to=message.reference.message_id if is_reply and message.reference else None,
        mentions=message.raw_mentions,
    )
    for file in [*message.attachments, *(file for each in message.message_snapshots for file in each.attachments)]:
        heard.attachments.append({"name": file.filename, "url": file.url})
        if file.filename == "message.txt":
            heard.text = "\n".join(filter(None, [heard.text, await _paste(file, heard)]))
    return heard


async def _paste(file: discord.Attachment, heard: Heard) -> str:
    try:
        if file.size > LARGEST_PASTE:
            raise Unreadable("size", LARGEST_PASTE)
        return textfiles.decode(await file.read())
    except (Unreadable, discord.NotFound, discord.Forbidden) as error:
        heard.warnings.append(not_read(file.filename, error if isinstance(error, Unreadable) else str(error)))
        return ""


async def handle(client: "TavernClient", message: discord.Message) -> None:
    if client.is_own(message):
        await client.delivery.recognise(message)
        return
    if message.type.name not in WRITTEN:
        return
    async with client.tavern.read() as tx:
        if await channel.is_handled(tx, message.id):
            return
    try:
        await _handle_new(client, message, await hear(message))
    except Exception as error:
        if retrying.is_temporary(error):
            raise
        # One message that trips us must not hold up the channel for good, nor pass in silence.
        log.exception("Message %s could not be handled", message.id)
        await _answer(client, Origin(message.id, message.channel.id), f"✗ {explain(error).message}")


async def _handle_new(client: "TavernClient", message: discord.Message, heard: Heard) -> None:
    is_private = isinstance(message.channel, discord.Thread) and message.channel.is_private()
    try:
        # A forwarded command is someone else's words.
        command = None if message.message_snapshots else text_commands.parse(heard.text)
        if command and heard.warnings:
            raise Refusal("unreadable", heard.warnings[0])
    except Refusal as refusal:
        await _explain(client, heard, f"✗ {neutralise(refusal.message)}")
        return
    if isinstance(command, Help):
        await _explain(client, heard, f"```\n{command.text}\n```")
    elif command:
        await _command(client, heard, command)
    elif not is_private and (heard.text or heard.attachments):
        hearing.check_length(heard, message.content)
        await hearing.chat_message(client.tavern, heard)


async def _answer(client: "TavernClient", origin: Origin, text: str) -> None:
    async with client.tavern.write() as tx:
        if await channel.mark_handled(tx, origin.message_id):
            await tx.publish("notice", text=text, **origin.place)


async def _explain(client: "TavernClient", heard: Heard, text: str) -> None:
    """Help and usage errors count against the rate limit too, or a confused bot and we could loop for ever."""
    async with client.tavern.write(heard.at) as tx:
        if await channel.mark_handled(tx, heard.origin.message_id):
            actor = await hearing.account(tx, heard.author)
            with suppress(Refusal):
                await firing.note_activity(tx, Speaker(actor), counted=True)
                await tx.publish("notice", text=text, **heard.origin.place)


async def _command(client: "TavernClient", heard: Heard, command: TextCommand) -> None:
    """The message's id is the request id, so a crash before the answer is queued repeats nothing."""
    operation, tavern = registry.get(command.line.command.name), client.tavern
    async with tavern.write(heard.at) as tx:
        actor = await hearing.account(tx, heard.author)
    place: dict[str, int] = heard.origin.place
    try:
        if not operation.writes:  # Its answer is a post in the channel, so it counts all the same.
            async with tavern.write(heard.at) as tx:
                await firing.note_activity(tx, Speaker(await hearing.account(tx, heard.author)), counted=True)
        if operation.private:
            room = await client.back_rooms.of(actor, heard.author)
            place = {"channel_id": room, "private": True} | (place if room == heard.origin.channel_id else {})
    except Refusal as refusal:
        await _finish(client, heard, actor.id, command, place, refusal)
        return
    if operation.slow:
        async with tavern.write() as tx:
            await channel.mark_handled(tx, heard.origin.message_id)
        task = asyncio.create_task(_run(client, heard, actor.id, command, place))
        _slow_commands.add(task)
        task.add_done_callback(_slow_commands.discard)
    else:
        await _run(client, heard, actor.id, command, place)


async def _run(
    client: "TavernClient", heard: Heard, actor_id: int, command: TextCommand, place: dict[str, int]
) -> None:
    line = command.line
    request_id = line.request_id or f"discord:{heard.origin.message_id}"
    outcome: Result | Refusal
    try:
        outcome = await runner.call(
            client.tavern,
            Ticket(Door.TEXT, line.name, None, actor_id, request_id, heard.at),
            line.command.name,
            **line.arguments,
        )
    except Refusal as refusal:
        outcome = refusal
    except Exception as error:
        if (
            not registry.get(line.command.name).slow
            and retrying.is_temporary(error)
            and explain(error).code in ("busy", "disk_full")
        ):
            raise
        log.exception("The command %s failed", line.command.name)
        outcome = explain(error)
    await _finish(client, heard, actor_id, command, place, outcome)


async def _finish(
    client: "TavernClient",
    heard: Heard,
    actor_id: int,
    command: TextCommand,
    place: dict[str, int],
    outcome: Result | Refusal,
) -> None:
    async with client.tavern.write(heard.at) as tx:
        await channel.mark_handled(tx, heard.origin.message_id)
        if isinstance(outcome, Result):
            await _queue_result(tx, command, place, outcome)
        elif hearing.is_worth_saying(tx, actor_id, outcome):
            text = output.refusal_json(outcome) if command.line.json else f"✗ {neutralise(outcome.message)}"
            await tx.publish("notice", text=text, **place)


async def _queue_result(tx: Tx, command: TextCommand, place: dict[str, int], result: Result) -> None:
    result.warnings += command.warnings
    await tx.publish("notice", text=output.as_json(result) if command.line.json else output.as_text(result), **place)
    if result.receipt:
        await result.receipt(tx)
