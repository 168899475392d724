"""Running a `!` command from the channel, and queueing its answer."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass

from bot.channel import retries
from bot.channel.context import ChannelContext
from bot.channel.inbound.back_rooms import BackRooms
from bot.chat import mentions
from bot.core.errors import Refusal, explain
from bot.core.events import Notice, Place
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.doors.dispatch import Answer, Request, dispatch, prepare_answer
from bot.doors.grammar.text_commands import TextCommand
from bot.posts import from_discord
from bot.posts.from_discord import Heard
from bot.triggers import firing
from storage import channel
from storage.people import Speaker

log = logging.getLogger(__name__)
# The slow commands that are running, by message id. They outlive a connection. Until a command has answered, its
# message is not marked as handled and no cursor passes the message. So if the bot is killed meanwhile, it finds the
# command in the history and runs it again.
running: dict[int, asyncio.Task[Answer]] = {}


async def explain_usage(client: ChannelContext, heard: Heard, text: str) -> None:
    """Answer a message with help or a usage error.

    Help and usage errors count against the rate limit too, or a confused bot and we could loop for ever.
    """
    async with client.tavern.write(heard.at) as tx:
        if await channel.mark_handled(tx, heard.origin.message_id):
            actor = await from_discord.account(tx, heard.author)
            with suppress(Refusal):
                await firing.note_activity(tx, Speaker(actor), counted=True)
                await tx.publish(Notice(text=text, **heard.origin.place))


async def start(tavern: Tavern, back_rooms: BackRooms, heard: Heard, command: TextCommand) -> None:
    """Run a command, or start it in the background if it may take long.

    The message's id is the request id, so a crash before the answer is queued repeats nothing.
    """
    message_id, actor = heard.origin.message_id, await from_discord.actor_of(tavern, heard.author, heard.at)
    ticket = Ticket(Door.TEXT, account_id=actor.id, request_id=f"discord:{message_id}", at=heard.at)
    await _name_accounts(tavern, heard, command)
    request = Request.from_line(command.line, ticket, command.warnings)
    operation, reply = request.call.operation, _Reply(tavern, heard, actor.id, heard.origin.place)
    async with tavern.read(heard.at) as tx:
        is_replay = await tx.is_replay()
    if is_replay:
        await _replay(tavern, heard, request)
        return
    try:
        if not operation.writes:  # A read posts its answer too, so it counts against the rate limit.
            async with tavern.write(heard.at) as tx:
                await firing.note_activity(tx, Speaker(await from_discord.account(tx, heard.author)), counted=True)
        if operation.private:
            reply.move_to(await back_rooms.of(actor, heard.author))
    except Refusal as refusal:
        await reply.queue(Answer.of_error(refusal, json=request.json, warnings=request.warnings))
        return
    if operation.slow:
        running[message_id] = asyncio.create_task(dispatch(tavern, request, reply.queue))
        running[message_id].add_done_callback(lambda _task: running.pop(message_id))
    else:
        await dispatch(tavern, request, reply.queue_or_retry)


async def _replay(tavern: Tavern, heard: Heard, request: Request) -> None:
    """Recreate the database rows of a command that was answered before a restore.

    Its changes to files survived the restore. A command runs again only if it changes no file and nobody's rights.
    """
    if request.call.operation.only_rows:
        await prepare_answer(tavern, request)
    async with tavern.write(heard.at) as tx:
        await channel.mark_handled(tx, heard.origin.message_id)


async def _name_accounts(tavern: Tavern, heard: Heard, command: TextCommand) -> None:
    """Write the Discord mentions in a command's texts as names, as in chat."""
    arguments = command.line.arguments
    for name in (each.name for each in command.line.command.parameters if each.is_text):
        if "<@" in arguments.get(name, ""):
            async with tavern.read() as tx:
                arguments[name] = await mentions.with_names(tx, arguments[name], heard.names)


@dataclass
class _Reply:
    """The reply to one command, and the place where it goes."""

    tavern: Tavern
    heard: Heard
    actor_id: int
    place: Place

    def move_to(self, back_room: int) -> None:
        was_typed_there = back_room == self.heard.origin.channel_id
        self.place = {**(self.place if was_typed_there else {}), "channel_id": back_room, "private": True}
        if bot_id := self.heard.origin.bot_id:
            self.place["mention"] = bot_id

    async def queue(self, answer: Answer) -> None:
        """Put the answer into the outbox, and mark the command as handled along with it."""
        refusal = answer.refusal
        if refusal and refusal is not answer.error:
            log.warning("Message %s failed: %s", self.heard.origin.message_id, refusal.message)
        async with self.tavern.write(self.heard.at) as tx:
            await channel.mark_handled(tx, self.heard.origin.message_id)
            if refusal is None or from_discord.is_worth_saying(tx, self.actor_id, refusal):
                await tx.publish(Notice(text=answer.render(), **self.place))

    async def queue_or_retry(self, answer: Answer) -> None:
        """Queue the answer. If the database was busy or the disk full, raise instead, so that the router retries."""
        if answer.error and retries.is_temporary(answer.error) and explain(answer.error).code in ("busy", "disk_full"):
            raise answer.error
        await self.queue(answer)
