import json

import pytest

from bot.core import i18n
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.doors.mcp import server, tools


async def call(t, tool, arguments):
    peer = server.Peer(t.tavern, Ticket(Door.MCP, pinned_to="ridge"))
    reply = await peer.call(1, tool, arguments)
    async with peer.sending(1):
        return reply


async def said(t, tool, **arguments):
    reply = await call(t, tool, arguments)
    assert not reply.is_error, reply.content
    return reply.content[0].text


@pytest.mark.parametrize("language", i18n.LANGUAGES)
def test_the_tool_list_is_small(language):
    i18n.use(language)
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.definitions()]
    assert len(json.dumps(listed, separators=(",", ":"))) < (3400 if language == "en" else 4500)


async def test_a_value_may_look_like_an_option(t):
    await said(t, "wake")
    assert "checked in" in await said(t, "checkin", reframe="--a", trap="-")


async def test_a_text_that_looks_like_a_pipe_or_a_file_is_posted_as_it_is(t, tmp_path):
    (tmp_path / "file").write_text("SECRET")
    for text in ("-", "--file=file"):
        assert "Posted" in await said(t, "post", text=text)
    assert t.sql("SELECT text FROM messages") == [("-",), ("--file=file",)]


async def test_read_gives_a_message_once_though_wait_has_shown_it(t):
    await t("post '@ridge 你好' --as ridge-001")
    await said(t, "wait", timeout=0)
    assert "你好" in await said(t, "read", limit=5)
    assert await said(t, "read") == "Nothing new."


async def test_recall_takes_a_query(t):
    await t("post '@ridge 你好' --as ridge-001")
    assert "你好" in await said(t, "recall", query="好")


async def test_the_general_tool_takes_a_text_and_answers_in_json(t):
    assert json.loads(await said(t, "tavern", args=["ding", "send", "meadow", "--json"], text="--hi"))["id"]


async def test_the_general_tool_explains_a_command(t):
    assert "same?" in await said(t, "tavern", args=["dialogue", "open", "--help"])


@pytest.mark.parametrize(
    ("tool", "arguments", "failed", "says"),
    [
        ("tavern", {"args": ["tavernkeep ding list"]}, False, "No dings"),
        (
            "tavern",
            {"args": ["sleep", "--json", "--baton"], "text": "- open threads"},
            False,
            '"letter": null, "baton": 1',
        ),
        ("tavern", {"args": '["ding", "list"]'}, False, "No dings"),
        ("read", {"peek": "true", "limit": 5.0}, False, "Nothing new"),
        ("read", {"limit": 5.5}, True, "whole number"),
        ("note", {"text": "x"}, True, "`tavern`"),
        ("sleep", {"letter": "x"}, True, "text, baton"),
    ],
)
async def test_an_agents_usual_slips_are_forgiven_or_explained(t, tool, arguments, failed, says):
    reply = await call(t, tool, arguments)
    assert reply.is_error == failed
    assert says in reply.content[0].text


def test_the_server_says_who_the_agent_is_and_which_tools_only_read():
    assert (
        "You are ridge" in server.build(None, tools.instructions("ridge")).create_initialization_options().instructions
    )
    assert [tool.name for tool in tools.definitions() if tool.annotations.read_only_hint] == ["recall"]
