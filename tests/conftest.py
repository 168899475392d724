import asyncio
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, settings

from bot.core import i18n
from bot.jobs import missed_night
from storage.files import locks
from tests.support.driver import OF_THE_USER, Driver
from tests.support.in_process import run

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_xdist_auto_num_workers():
    """Use more workers than cores, since the tests of the running bot mostly wait."""
    return (os.cpu_count() or 1) + 2


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path, tmp_path_factory):
    user = tmp_path_factory.mktemp("user")  # `connect --user` writes there.
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    for name in [name for name in os.environ if name.startswith(OF_THE_USER)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TAVERN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    i18n.use("en")


@pytest.fixture
async def empty(tmp_path):
    driver = Driver(tmp_path / "home")
    async with driver.tavern:
        await driver("who")
        yield driver


@pytest.fixture(scope="session")
def populated_home(tmp_path_factory):
    """A home for `t` to copy, since making one takes three git repositories and most tests want it."""
    driver = Driver(tmp_path_factory.mktemp("populated") / "home")

    async def populate():
        async with driver.tavern:
            await driver.populate()

    with ThreadPoolExecutor(1) as pool:  # It needs an event loop of its own.
        pool.submit(lambda: asyncio.run(populate())).result()
    return driver.home


@pytest.fixture
async def t(populated_home, tmp_path):
    """claude has ridge and its fork ridge-001, and gemini has meadow."""
    driver = Driver(shutil.copytree(populated_home, tmp_path / "home"))
    async with driver.tavern:
        await driver("who")
        # Its clock is long past, so each real hook would start a night behind the test's back.
        with locks.held(missed_night.lock_of(driver.home), 0):
            yield driver


@pytest.fixture
def in_process():
    """Like `command`, without the second that a child process takes to start."""

    return run
