import asyncio
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from bot.doors.mcp import tools
from tests.support.driver import COMMAND, environment


@pytest.fixture
def as_ridge(t, tmp_path):
    return StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", "--as", "ridge"], env=environment(t.home), cwd=tmp_path
    )


async def test_a_client_lists_the_tools_and_goes_from_wake_to_sleep(as_ridge, use):
    async with Client(as_ridge) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == [*tools.DAILY, "tavern"]
        assert "You are ridge" in await use(client, "wake")
        assert "checked in" in await use(client, "checkin", reframe="a", trap="b")
        assert "asleep" in await use(client, "sleep", text="night", baton="threads")


async def test_other_calls_are_answered_during_a_wait(as_ridge, use):
    async with Client(as_ridge) as client:
        waiting = asyncio.create_task(use(client, "wait", timeout=60))
        assert "Posted" in await use(client, "post", text="meanwhile")
        await use(client, "post", text="@ridge 你好", **{"as": "ridge-001"})
        assert "你好" in await waiting


async def test_a_client_reaches_no_other_actor_no_file_and_no_local_command(t, tmp_path, as_ridge, use):
    await t("letter write SECRET --as meadow")
    (tmp_path / "file").write_text("SECRET")
    async with Client(as_ridge) as client:
        for line in (
            "letter read 1",
            "letter read --as meadow",
            "post hi --as Tim",
            "grant claude 9",
            "post --file file",
            "prompt --system file",
            "memory show ../../../file",
            "memory adopt .",
            "export out",
            "run",
            "connect mcp",
        ):
            said = await use(client, "tavern", args=line.split())
            assert said.startswith("ERROR"), line
            assert "SECRET" not in said, line
        for arguments in ({}, {"text": "x", "file": "file"}, {"text": ["x"]}):
            assert (await use(client, "post", **arguments)).startswith("ERROR"), arguments


async def test_an_endless_line_is_refused_at_a_stated_limit(t):
    with open("/dev/zero", "rb") as endless:
        line = [*COMMAND, "mcp", "--as", "ridge"]
        done = subprocess.run(line, stdin=endless, env=environment(t.home), capture_output=True, text=True, timeout=60)
    assert (done.returncode, "2,000,000 bytes" in done.stderr) == (1, True)
