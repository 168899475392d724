"""News is marked as read only once the reply that carries it has been written."""

import asyncio
import json
import os
import socket
from contextlib import suppress

import aiohttp
import pytest
import uvicorn

from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.doors.mcp import over_http
from bot.doors.mcp.server import Peer
from tests.support.driver import COMMAND, environment

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
READ = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "read", "arguments": {"as": "ridge"}}}


@pytest.fixture(autouse=True)
async def _news(t):
    await t("post lantern --as meadow")


async def is_unread(t):
    return bool((await t("read --peek --as ridge"))["messages"])


async def test_a_reply_that_the_library_drops_marks_nothing(t):
    reply = await Peer(t.tavern, Ticket(Door.MCP, pinned_to="ridge")).call(1, "read", {})
    assert "lantern" in reply.content[0].text
    assert await is_unread(t)


@pytest.mark.parametrize("is_listening", [True, False])
async def test_on_standard_output(t, is_listening):
    reader, writer = os.pipe()
    server = await asyncio.create_subprocess_exec(
        *COMMAND,
        "mcp",
        "--as",
        "ridge",
        env=environment(t.home),
        stdin=asyncio.subprocess.PIPE,
        stdout=writer,
        stderr=asyncio.subprocess.DEVNULL,
    )
    os.close(writer)

    def send(message):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    with open(reader, "rb") as replies:
        send({"id": 1, "method": "initialize", "params": HELLO})
        await asyncio.to_thread(replies.readline)
        if not is_listening:
            replies.close()
        send({"method": "notifications/initialized"})
        send(READ)
        if is_listening:
            assert b"lantern" in await asyncio.to_thread(replies.readline)
        else:
            await asyncio.sleep(1)  # Time for it to go wrong.
        server.stdin.close()
        await asyncio.wait_for(server.wait(), 60)
    assert await is_unread(t) != is_listening


@pytest.mark.parametrize("is_listening", [True, False])
async def test_over_http(t, is_listening):
    key = (await t("actor key claude"))["key"]
    application, replied = over_http.Application(t.tavern), asyncio.Event()

    async def network(scope, receive, send):
        async def lossy(message):
            if b"lantern" in message.get("body", b""):
                replied.set()
                if not is_listening:
                    raise ConnectionResetError
            await send(message)

        await application(scope, receive, lossy)

    server = uvicorn.Server(uvicorn.Config(network, interface="asgi3", ws="none", log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
        with suppress(aiohttp.ClientError):
            async with aiohttp.request(
                "POST", f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", json=READ, headers=headers
            ) as response:
                await response.read()
        server.should_exit = True
        await serving
    assert replied.is_set()
    assert await is_unread(t) != is_listening
