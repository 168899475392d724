import asyncio
import base64
from contextlib import suppress

import pytest

from bot.channel import proxy
from bot.core.errors import Refusal
from tests.support.hearing import handled
from tests.support.loopback import TIM, until


async def pipe(reader, writer, seen):
    with suppress(ConnectionError):
        while data := await reader.read(65536):
            seen.append(data)
            writer.write(data)
    writer.close()


async def agree_on_socks(reader, writer, seen):
    """Ask for a password, and say yes to it and to the connection."""
    for answer in (b"\5\2", b"\1\0", b"\5\0\0\1" + bytes(6)):
        seen.append(await reader.read(1024))
        writer.write(answer)


@pytest.mark.parametrize(("scheme", "login"), [("http", base64.b64encode(b"tim:hunter2")), ("socks5h", b"hunter2")])
async def test_rest_the_gateway_and_downloads_go_through_the_proxy(t, discord, bot, scheme, login):
    requests = []

    async def relay(reader, writer):
        if scheme != "http":
            await agree_on_socks(reader, writer, requests)
        far_reader, far_writer = await asyncio.open_connection(*discord.address.split(":"))
        await asyncio.gather(pipe(reader, far_writer, requests), pipe(far_reader, writer, []))

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    bot.variables = {"HTTPS_PROXY": f"{scheme}://tim:hunter2@127.0.0.1:{server.sockets[0].getsockname()[1]}"}
    await bot.start()
    await handled(t, await discord.say(TIM, "", files={"a.png": b"pixels"}))
    await t("post hello --as meadow")
    await until(lambda: discord.said("hello") and not t.sql("SELECT 1 FROM downloads"))
    await bot.kill()
    server.close()
    seen = b"".join(requests)
    assert all(path in seen for path in (b"/users/@me", b"/gateway", b"/files/", b"/webhooks/"))
    assert login in seen
    assert "hunter2" not in bot.output


@pytest.mark.parametrize(
    ("variables", "chosen"),
    [
        ({"https_proxy": "127.0.0.1:1", "http_proxy": "http://127.0.0.1:2"}, "http://127.0.0.1:1"),
        ({"all_proxy": "socks5://127.0.0.1:1", "http_proxy": "http://127.0.0.1:2"}, "http://127.0.0.1:2"),
        ({"all_proxy": "socks5://127.0.0.1:1"}, "socks5://127.0.0.1:1"),
        ({"https_proxy": "http://127.0.0.1:1", "no_proxy": "discord.com"}, None),
    ],
)
def test_the_proxy_is_chosen_from_the_usual_variables(monkeypatch, variables, chosen):
    for name in ("https_proxy", "http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name.upper(), raising=False)
        monkeypatch.setenv(name, variables.get(name, ""))
    assert proxy.from_environment() == chosen


def test_a_proxy_that_cannot_be_used_is_not_gone_round(monkeypatch):
    monkeypatch.setattr("urllib.request.getproxies", lambda: {"all": "vmess://tim:hunter2@127.0.0.1:1"})
    with pytest.raises(Refusal, match="socks5://HOST:PORT") as refused:
        proxy.client_options()
    assert "hunter2" not in refused.value.message
