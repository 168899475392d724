from datetime import UTC, datetime

import pytest

from tests.support.bot_process import BotProcess
from tests.support.loopback import AGENT, CHANNEL, Discord


@pytest.fixture
async def discord():
    async with Discord() as server:
        yield server
        assert server.violations == []


@pytest.fixture
async def t(empty):
    """As elsewhere, but on the real clock, with a channel, and with claude linked to a bot account."""
    empty.tavern.now = lambda: datetime.now(UTC)
    empty.set(channel_id=CHANNEL)
    await empty.populate()
    await empty(f"actor link claude {AGENT['id']}")
    return empty


@pytest.fixture
async def bot(t, discord):
    process = BotProcess(t.home, discord)
    yield process
    await process.kill()
    print(process.output)  # noqa: T201  (pytest shows it when the test fails)
