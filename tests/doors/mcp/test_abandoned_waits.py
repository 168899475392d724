"""A wait that nobody listens to any more swallows no news."""

import asyncio

import aiohttp
import pytest

from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.doors.mcp import over_http, server, tools, waits
from tests.support.hearing import woken
from tests.support.loopback import until


def is_listening(t):
    return t.sql("SELECT 1 FROM personas WHERE listening_until > seen_at")


async def call(peer, number, tool, **arguments):
    reply = await peer.call(number, tool, arguments)
    async with peer.sending(number):
        return reply.content[0].text


@pytest.mark.parametrize(("client", "is_repeated"), [("gemini-cli-mcp-client", True), ("claude-code", False)])
async def test_a_client_that_calls_another_tool_has_moved_on(t, monkeypatch, client, is_repeated):
    monkeypatch.setattr(waits, "TOGETHER_SECONDS", 0)
    peer = server.Peer(t.tavern, Ticket(Door.MCP, pinned_to="ridge"), client=client)
    waiting = asyncio.create_task(call(peer, 1, "wait"))
    await until(lambda: is_listening(t))
    await call(peer, 2, "recall", query="x")
    await t("post '@ridge NEWS' --as meadow")
    assert "NEWS" in await waiting
    assert bool(await woken(t, "ridge")) == is_repeated


@pytest.mark.parametrize(
    ("client", "asked", "waited"),
    [("codex-mcp-client", 100, 25), ("other", None, 50), ("other", 100, 100), ("claude-code", None, None)],
)
def test_a_wait_ends_before_its_client_gives_up(client, asked, waited):
    line = tools.command_line("wait", {"timeout": asked})
    waits.shorten(line, client)
    assert line.arguments.get("timeout") == waited


@pytest.fixture
async def post_rpc(t):
    addresses, key = [], (await t("actor key gemini"))["key"]
    serving = asyncio.create_task(over_http.serve(t.tavern, "127.0.0.1", 0, addresses.append))
    headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
    [address] = await until(lambda: addresses)
    async with aiohttp.ClientSession(headers=headers) as session:

        async def post(origin=None, **message):
            sent = session.post(
                address, json={"jsonrpc": "2.0", **message}, headers={"Origin": origin} if origin else {}
            )
            async with sent as response:
                return response.status, await response.text()

        yield post
    serving.cancel()
    await asyncio.gather(serving, return_exceptions=True)


async def test_a_wait_that_is_cancelled_over_http_leaves_the_news(t, post_rpc):
    parameters = {"name": "wait", "arguments": {"as": "meadow"}}
    waiting = asyncio.create_task(post_rpc(id=7, method="tools/call", params=parameters))
    await until(lambda: is_listening(t))
    await post_rpc(method="notifications/cancelled", params={"requestId": 7})
    await t("post '@meadow NEWS' --as ridge")
    await waiting
    assert "NEWS" in (await post_rpc(id=8, method="tools/call", params=parameters))[1]


async def test_a_foreign_origin_is_refused(post_rpc):
    origins = ("https://example.com", "http://localhost.example.com", "null", "http://localhost:6274")
    assert [(await post_rpc(each, id=1, method="tools/list"))[0] for each in origins] == [403, 403, 403, 200]
