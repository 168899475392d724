import asyncio
import re
from contextlib import asynccontextmanager, nullcontext

import aiohttp
import httpx2
import pytest
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from bot.core.operations import Result
from bot.doors import dispatch
from bot.doors.dispatch import Answer
from bot.doors.mcp.over_http import serve
from tests.support.driver import COMMAND, environment


@pytest.fixture
async def url(t):
    server = await asyncio.create_subprocess_exec(
        *COMMAND, "mcp", "--http", "--port", "0", env=environment(t.home), stderr=asyncio.subprocess.PIPE
    )
    try:
        yield re.search(r"http://127\.0\.0\.1:\S+", (await server.stderr.readline()).decode())[0]
    finally:
        server.terminate()
        await server.wait()


async def new_key(t, actor):
    """The request id is always the same, and must not bring an old key back."""
    return (await t(f"actor key {actor} --request-id 1"))["key"]


@asynccontextmanager
async def over_http(url, key):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=90, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def status_of(url, key, body):
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    async with aiohttp.ClientSession() as http, http.post(url, data=body, headers=headers) as response:
        return response.status


async def test_a_key_is_not_stored(t):
    assert not t.holds(await new_key(t, "claude"))


async def test_a_missing_wrong_or_replaced_key_gets_401(t, url):
    replaced = await new_key(t, "claude")
    await new_key(t, "claude")
    for key in (None, "wrong", replaced):
        assert await status_of(url, key, b"{}") == 401


async def test_50_mb_gets_413_and_the_server_goes_on(t, url, use):
    async def fifty_megabytes():
        for _megabyte in range(50):
            yield b" " * 1_000_000

    key = await new_key(t, "claude")
    assert await status_of(url, key, fifty_megabytes()) == 413
    async with over_http(url, key) as claude:
        assert "claude: balance" in await use(claude, "tavern", args=["balance"])


async def test_two_clients_at_once_each_act_as_their_own_actor(t, url, use):
    async with (
        over_http(url, await new_key(t, "claude")) as claude,
        over_http(url, await new_key(t, "gemini")) as gemini,
    ):
        waiting = asyncio.create_task(use(claude, "wait", timeout=60, **{"as": "ridge"}))
        assert "claude: balance" in await use(claude, "tavern", args=["balance"])
        assert "ERROR" in await use(gemini, "post", text="hi", **{"as": "ridge"})
        assert "You are meadow" in await use(gemini, "wake")
        await use(gemini, "post", text="@ridge hello")
        assert "meadow\n> @ridge hello" in await waiting


@pytest.mark.parametrize(("name", "seconds"), [("codex-mcp-client", 25), ("claude-code", 90), (None, 25)])
async def test_a_wait_is_capped_by_the_name_that_an_older_client_gave_only_at_its_start(t, monkeypatch, name, seconds):
    asked = []

    async def note(_tavern, request):
        asked.append(request.call.arguments["timeout"])
        return Answer(Result("", {}))

    monkeypatch.setattr(dispatch, "prepare_answer", note)
    headers = {"Authorization": f"Bearer {await new_key(t, 'claude')}", "MCP-Protocol-Version": "2025-06-18"}
    headers["Accept"] = "application/json, text/event-stream"
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}}
    calls = [("initialize", hello)] * bool(name) + [("tools/call", {"name": "wait", "arguments": {"timeout": 90}})]
    announced = asyncio.get_running_loop().create_future()
    monkeypatch.setattr(uvicorn.Server, "capture_signals", lambda _self: nullcontext())
    serving = asyncio.create_task(serve(t.tavern, "127.0.0.1", 0, announced.set_result))
    async with aiohttp.ClientSession(headers=headers) as http:
        for method, params in calls:
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            async with http.post(await announced, json=body) as response:
                assert '"result"' in await response.text()
    serving.cancel()
    await asyncio.wait([serving])
    assert asked == [seconds]
