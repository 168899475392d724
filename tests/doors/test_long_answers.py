"""What goes to a model or to the channel is bounded, and says so. JSON on the command line is whole."""

import json

import pytest

from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.doors.dispatch import Request, dispatch
from bot.doors.grammar.commands import Menu


async def ask(t, door, *words):
    async def send(_answer):
        pass

    line = Menu(door).parse([*words, "--as", "ridge"])
    return await dispatch(t.tavern, Request.from_line(line, Ticket(door)), send)


@pytest.fixture
def flooded(t):
    t.sql(
        """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
        INSERT INTO dings (code, actor_id, to_id, at, text, expects_reply, private)
        SELECT 'd' || i, 3, 1, '2026-03-10T00:00:00.000Z', 'ding number ' || i, 1, 0 FROM n"""
    )


@pytest.mark.parametrize("door", [Door.CLI, Door.MCP, Door.TEXT])
async def test_wait_gives_a_page_and_the_next_wait_the_next(t, flooded, door):
    first, second = [await ask(t, door, "wait") for _page in range(2)]
    assert first.render().endswith("And 970 more: `wait`")
    assert second.result.data["dings"][0]["id"] == "d31"


@pytest.mark.parametrize("options", [[], ["--json"]])
async def test_a_long_list_is_cut_and_says_so(t, flooded, options):
    text = (await ask(t, Door.MCP, "ding", "list", *options)).render()
    assert len(text) < 31_000
    assert "more characters are left out" in (json.loads(text)["warnings"][0] if options else text)


@pytest.mark.parametrize("words", [["wait"], ["ding", "list"]])
async def test_json_on_the_command_line_is_whole(t, flooded, words):
    assert len(json.loads((await ask(t, Door.CLI, *words, "--json")).render())["dings"]) == 1000


async def test_the_longest_letter_comes_whole(t):
    await t("letter write --as ridge", "字" * 100_000)
    assert (await ask(t, Door.MCP, "letter", "read")).render().count("字") == 100_000


async def test_a_huge_limit_gets_a_page_of_hits_or_messages_and_loses_none(t):
    for number in range(60):
        await t("post --as meadow", f"lantern {number} " + "x" * 2000)
    hits = (await ask(t, Door.TEXT, "recall", "lantern", "--limit", "100000")).result
    assert (len(hits.data["hits"]), "more may remain" in hits.warnings[0]) == (50, True)
    pages = [(await ask(t, Door.TEXT, "read", "--limit", "100000")).result.data["messages"] for _page in range(3)]
    assert [each["seq"] for page in pages for each in page] == list(range(1, 61)) != pages[0]


async def test_a_guests_wait_in_the_channel_is_short(t, monkeypatch):
    monkeypatch.setattr("bot.posts.waiting.LONGEST_GUEST_WAIT", 0)
    await t("actor set claude --role guest")
    assert (await ask(t, Door.TEXT, "wait", "--timeout", "86400")).result.data["timed_out"]
