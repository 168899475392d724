"""The loop that stays connected to Discord, and explains in one sentence why a connection fails."""

import asyncio
import json
import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import discord
from discord.ext import commands
from tenacity import AsyncRetrying, retry_if_exception_type

from bot.channel import retries
from bot.channel.client import TavernClient
from bot.channel.inbound.downloads import Downloads
from bot.core import printed
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.printed import Reader, Way
from bot.core.tavern import HEARTBEAT_SECONDS, Tavern
from storage.files import textfiles

log = logging.getLogger(__name__)
SWEEP_SECONDS = 300
CATCH_UP_SECONDS = 20
LONGEST_PAUSE = 300  # Discord resets the token after 1,000 logins in a day.


async def serve(tavern: Tavern, cogs: Sequence[Callable[[TavernClient], commands.Cog]]) -> None:
    """Stay connected to Discord until it refuses for good.

    Once logged in, discord.py reconnects by itself. This loop covers the other failures, such as a boot with no
    network.
    """
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    printed.READER.set(Reader(Way.CHAT))  # for this task, and all that it starts
    while True:  # After a connection that lasted, the pauses start short again.
        retrying = AsyncRetrying(retry=retry_if_exception_type(ConnectionError), wait=retries.pause(LONGEST_PAUSE))
        await retrying(_connect_until_lost, tavern, cogs)


async def _connect_until_lost(tavern: Tavern, cogs: Sequence[Callable[[TavernClient], commands.Cog]]) -> None:
    """Run one connection to its end.

    Raise a ConnectionError if the connection was short-lived, and a Refusal if trying again cannot help.
    """
    started = time.monotonic()
    try:
        await _connect(TavernClient(tavern, cogs))
    except Exception as error:
        if refusal := _fatal(error):
            _beat(tavern, [refusal.message], connected=False)
            raise refusal from None
        log.warning("Discord cannot be reached: %r", error)
        if time.monotonic() - started < 2 * LONGEST_PAUSE:
            raise ConnectionError from error


def _fatal(error: BaseException) -> Refusal | None:
    if isinstance(error, ExceptionGroup):
        return next(filter(None, map(_fatal, error.exceptions)), None)
    if isinstance(error, discord.LoginFailure) or (isinstance(error, discord.ConnectionClosed) and error.code == 4004):
        return Refusal(
            "bad_token",
            _(
                "Discord refused the token. Copy a new one from the Bot page of its developer portal, and run "
                "`tavernkeep init`."
            ),
        )
    if isinstance(error, discord.PrivilegedIntentsRequired):
        return Refusal(
            "no_intent",
            _("The Message Content intent is off. Turn it on at the Bot page of Discord's developer portal."),
        )
    return error if isinstance(error, Refusal) else None


async def _connect(client: TavernClient) -> None:
    token = client.tavern.settings.discord_token
    assert token
    try:
        async with client, asyncio.TaskGroup() as tasks:
            tasks.create_task(_work(client))
            await client.start(token.get_secret_value())
            raise ConnectionError("the gateway was closed")
    finally:
        with suppress(OSError):
            os.utime(client.tavern.heartbeat, (0, 0))


async def _work(client: TavernClient) -> None:
    await client.has_guilds.wait()
    while client.get_channel(client.tavern.settings.channel_id or 0) is None and any(
        guild.unavailable for guild in client.guilds
    ):
        await asyncio.sleep(1)  # An outage at Discord is not a wrong setting.
    log.info("Connected as %s, in #%s", client.user, client.channel.name)
    problems: list[str] = []
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(_heartbeat(client, problems))
        tasks.create_task(_publish_commands(client, problems))
        tasks.create_task(Downloads(client).keep_going())
        # Read the missed messages before sending any posts, but wait at most CATCH_UP_SECONDS.
        await asyncio.wait([tasks.create_task(client.inbound.sweep())], timeout=CATCH_UP_SECONDS)
        tasks.create_task(client.delivery.keep_going())
        swept = time.monotonic()
        while True:
            await asyncio.sleep(0.5)
            if client.is_connected and (client.inbound.can_close_gap or time.monotonic() - swept > SWEEP_SECONDS):
                await client.inbound.sweep()
                swept = time.monotonic()
            if client.is_connected:
                await client.inbound.recheck()


def _problems(client: TavernClient) -> list[str]:
    try:
        return client.missing_permissions()
    except Refusal as refusal:
        return [refusal.message]


async def _publish_commands(client: TavernClient, problems: list[str]) -> None:
    try:
        await retries.until_done("Publishing the slash commands", client.publish_commands)
    except discord.HTTPException as error:
        problems.append(
            _(
                "Discord refused the slash commands ({error}). Invite the bot with the link from `tavernkeep init`.",
                error=error,
            )
        )


async def _heartbeat(client: TavernClient, lasting: list[str]) -> None:
    said: list[str] = []
    while True:
        if client.is_connected:
            problems = _problems(client) + lasting
            for problem in problems:
                if problem not in said:
                    log.warning("%s", problem)
            said = problems
            _beat(client.tavern, problems, connected=True)
        await asyncio.sleep(HEARTBEAT_SECONDS)


def _beat(tavern: Tavern, problems: list[str], *, connected: bool) -> None:
    """Write the heartbeat file.

    The file's age tells other processes whether the bot is up. Its text lists the bot's problems, for `doctor`.
    """
    with suppress(OSError):
        textfiles.write_atomic(tavern.heartbeat, json.dumps(problems), durable=False)
        if not connected:
            os.utime(tavern.heartbeat, (0, 0))
