import asyncio
import contextvars
from contextlib import asynccontextmanager
from dataclasses import dataclass

import pytest
import simcord

from bot.channel.client import TavernClient
from bot.core.errors import Refusal
from cogs.loading import COGS

TIM = 777


@dataclass
class Server:
    """simcord's Discord, with the real client and cogs in it."""

    env: object
    context: contextvars.Context
    client: TavernClient
    guild: object
    channel: object
    tim: object
    ann: object  # a human who speaks as claude
    eve: object  # a stranger

    async def posted(self):
        """Deliver the outbox, and return the channel's last message."""
        await asyncio.create_task(self.client.delivery.drain(), context=self.context.copy())
        await self.env.settle()
        return self.channel.last_message

    async def restart(self):
        self.client = TavernClient(self.client.tavern, COGS)
        await self.env.restart_bot(self.client)

    async def slash(self, who, command, form=None, /, **options):
        """What the user is told, which must be private."""
        return await self._told(who, await who.slash(self.channel, command, **options), form)

    async def press(self, who, message, label, form=None):
        return await self._told(who, await who.click(message, label=label), form)

    async def choices(self, who, command, option, typed=""):
        """The values that autocomplete offers."""
        return [each["value"] for each in await who.autocomplete(self.channel, command, option, typed)]

    async def _told(self, who, shown, form):
        if form is not None:
            shown = await who.submit_modal(shown, form)
        answers = [shown.response, *shown.followups]
        assert all(answer.ephemeral for answer in answers)
        return "\n".join(answer.content for answer in answers)


@asynccontextmanager
async def simulated(client):
    """One task holds simcord, since it lives in context variables and a fixture's halves do not share those."""
    started, done = asyncio.get_running_loop().create_future(), asyncio.Event()

    async def hold():
        async with simcord.run(client, settle_timeout=60, check_errors=False) as env:
            started.set_result((env, contextvars.copy_context()))
            await done.wait()
            # A refusal reaches the user through the tree's error handler. Anything else is a fault.
            assert [error for error in env.errors if not isinstance(getattr(error, "original", error), Refusal)] == []

    holder = asyncio.create_task(hold())
    await asyncio.wait([started, holder], return_when=asyncio.FIRST_COMPLETED)
    try:
        yield started.result()
    finally:
        done.set()
        await holder


@pytest.fixture
async def server(t):
    t.set(owner_discord_id=TIM)
    client = TavernClient(t.tavern, COGS)
    async with simulated(client) as (env, context):
        guild = env.create_guild("Guild")
        channel = guild.create_text_channel("tavern")
        members = [guild.add_member(env.create_user(name)) for name in ("tim", "ann", "eve")]
        await env.settle()
        t.set(channel_id=channel.id)
        await t(f"actor link Tim {members[0].id}")
        await t(f"actor link claude {members[1].id}")
        await client.publish_commands()
        await client.inbound.sweep()
        yield Server(env, context, client, guild, channel, *members)
