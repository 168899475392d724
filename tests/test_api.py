import re
import subprocess
import sys

import pytest

from bot import api
from tests.support.driver import ROOT, environment


@pytest.fixture
async def tavern(t):
    async with api.open_tavern(t.home) as opened:
        yield opened


async def test_a_call_gives_the_text_and_the_json_fields(tavern):
    result = await tavern.call("pay", name="gemini", amount=5, as_="ridge")
    assert (result.text, result.data) == (
        "Paid 5 to gemini. Your balance is 95.",
        {"to": "gemini", "amount": 5, "balance": 95},
    )


async def test_what_a_call_returns_counts_as_read(tavern):
    await tavern.call("post", text="hello", as_="meadow")
    assert [len((await tavern.call("read", as_="ridge")).data["messages"]) for _again in range(2)] == [1, 0]


async def test_a_request_id_repeats_nothing(tavern):
    for _again in range(2):
        assert (await tavern.call("pay", name="gemini", amount=5, as_="ridge", request_id="r")).data["balance"] == 95


async def test_a_path_may_be_a_string(tavern, tmp_path):
    await tavern.call("backup", file="copy.zip")
    assert (tmp_path / "copy.zip").is_file()


@pytest.mark.parametrize(
    ("command", "arguments", "code", "words"),
    [
        ("pya", {}, "usage", "no command"),
        ("ding", {}, "usage", "no command"),
        ("pay gemini", {}, "usage", "no command"),
        ("pay", {"name": "gemini"}, "usage", "AMOUNT is missing"),
        ("pay", {"name": "gemini", "amont": 1}, "usage", "name, amount, why"),
        ("pay", {"name": "gemini", "amount": 1.5}, "usage", "amount"),
        ("read", {"since": 10**30}, "usage", "since"),
        ("trigger reset", {"keys": "ship"}, "usage", "keys"),
        ("pay", {"name": "gemini", "amount": 101}, "insufficient_tokens", "has 100"),
    ],
)
async def test_whatever_stops_a_call_is_a_refusal(tavern, command, arguments, code, words):
    with pytest.raises(api.Refusal, match=words) as caught:
        await tavern.call(command, as_="ridge", **arguments)
    assert caught.value.code == code


async def test_a_pinned_process_keeps_to_its_actor(t, monkeypatch):
    monkeypatch.setenv("TAVERN_AS", "ridge")
    async with api.open_tavern() as tavern:
        with pytest.raises(api.Refusal, match="not one of claude's names"):
            await tavern.call("post", text="hi", as_="meadow")


def test_the_manuals_example_prints_what_the_manual_says(tmp_path):
    script, printed = re.search(
        r"```python\n(.*?)```.*?```text\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL
    ).groups()
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment(tmp_path / "new"), capture_output=True, encoding="utf-8"
    )
    assert (done.stdout, done.stderr) == (printed, "")
