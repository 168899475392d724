"""Downloading members' files beside the queue of messages, since Discord's links expire in a day."""

import asyncio
import logging

import aiohttp
import discord
from tenacity import stop_after_attempt

from bot.channel import retries
from bot.channel.context import ChannelContext
from bot.channel.inbound import content
from bot.chat import attachments
from bot.core.events import Notice
from storage import downloads
from storage.chat import Attachment, Message

log = logging.getLogger(__name__)
AT_ONCE, ATTEMPTS, SECONDS = 8, 7, 120


class Downloads:
    """The worker that fetches the files of recorded messages into the store."""

    def __init__(self, client: ChannelContext) -> None:
        self._client, self._tavern = client, client.tavern
        self._running: set[tuple[int, str | None]] = set()  # by message and address
        self._slots, self._storing = asyncio.Semaphore(AT_ONCE), asyncio.Lock()

    async def keep_going(self) -> None:
        """Start the downloads that wait, now and after every commit, until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            while True:
                version = self._tavern.database.version()
                waiting: list[Message] = await retries.attempts("Looking for downloads")(self._waiting)
                for message in waiting:
                    for file in message.files:
                        if file.get("state") == "waiting" and (message.id, file["url"]) not in self._running:
                            self._running.add((message.id, file["url"]))
                            tasks.create_task(self._download(message, file))
                await self._tavern.database.changed(version, 3600)

    async def _waiting(self) -> list[Message]:
        async with self._tavern.read() as tx:
            return await downloads.to_download(tx)

    async def _download(self, message: Message, file: Attachment) -> None:
        trying = retries.attempts(f"Downloading a file of #{message.seq}")
        try:
            data: bytes = await trying.copy(stop=stop_after_attempt(ATTEMPTS), reraise=True)(self._fetch, message, file)
            async with self._storing:  # Two files stored at once could together exceed the store's limit.
                outcome = await asyncio.to_thread(attachments.keep, self._tavern.settings, file, data)
        except (discord.DiscordException, aiohttp.ClientError, OSError, ValueError) as error:
            log.warning("A file of #%d was not downloaded: %s", message.seq, retries.cause_of(error))
            outcome = {**file, "state": "failed"}
        await trying(self._record, message, outcome)
        self._running.discard((message.id, file["url"]))

    async def _fetch(self, message: Message, file: Attachment) -> bytes:
        async with self._slots, asyncio.timeout(SECONDS):
            try:
                return await self._client.http.get_from_cdn(file["url"] or "")
            except (discord.NotFound, discord.Forbidden):  # The link has expired, and the message has a new one.
                place = self._client.get_partial_messageable(message.channel_id or 0)
                for each in content.attachments_of(await place.fetch_message(message.discord_id or 0)):
                    if each["id"] == file.get("id"):
                        return await self._client.http.get_from_cdn(each["url"] or "")
                raise

    async def _record(self, message: Message, file: Attachment) -> None:
        async with self._tavern.write() as tx:
            now = await attachments.update(tx, message.seq, file)
            if file["state"] != "stored" and now and now.discord_id == message.discord_id:
                text = f"⚠️ {attachments.not_kept(tx.settings, file)}"
                await tx.publish(Notice(text=text, channel_id=message.channel_id, reply_to=message.discord_id))
