from datetime import UTC, datetime

import pytest

from bot.core import clock
from tests.support.bot_process import BotProcess
from tests.support.loopback import AGENT, CHANNEL, Discord


@pytest.fixture
async def discord():
    async with Discord() as server:
        yield server
        assert server.violations == []


@pytest.fixture
async def t(t):
    """As elsewhere, but on the real clock, with a channel, and with claude linked to a bot account."""
    t.tavern.now = lambda: datetime.now(UTC)
    t.sql("UPDATE personas SET created_at = ?", clock.stamp(t.tavern.now()))  # Or a night would be overdue.
    t.set(channel_id=CHANNEL)
    await t(f"actor link claude {AGENT['id']}")
    return t


@pytest.fixture
async def bot(t, discord):
    process = BotProcess(t.home, discord)
    yield process
    await process.kill()
    print(process.output)  # noqa: T201  (pytest shows it when the test fails)
