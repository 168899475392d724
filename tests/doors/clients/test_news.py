"""News and keys go to the agent that is really there."""

import json
import subprocess
import sys

import pytest

from bot import calls
from bot.core import runner
from bot.core.operations import Door
from bot.core.runner import Ticket
from storage import quiet_hooks

PROMPT = {"claude-code": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
TOOL = {"claude-code": "PostToolUse", "codex": "PostToolUse", "gemini": "AfterTool"}
STOP = {"claude-code": "Stop", "codex": "Stop", "gemini": "AfterAgent"}


async def wait_over_mcp(t):
    result = await calls.call(t.tavern, Ticket(Door.MCP, "ridge"), "wait", timeout=0)
    await runner.delivered(t.tavern, result)
    return result.text


@pytest.mark.parametrize("client", PROMPT)
async def test_keys_news_and_one_hold_work_in_each_client(t, started, client):
    await t("trigger register deploy VALUE")
    hook = await started(client)
    assert "VALUE" in hook(PROMPT[client], prompt="now deploy")
    await t("post '@ridge MEMBER' --as meadow")
    await t("post '@ridge OWNER' --as Tim")
    between = hook(TOOL[client])
    assert ("OWNER" in between, "MEMBER" in between) == (True, False)
    await t("ding send ridge DING --as meadow")
    assert "DING" in hook(STOP[client])
    assert hook(STOP[client]) == ""


@pytest.mark.parametrize(
    ("client", "notice"),
    [
        ("claude-code", "<task-notification><summary>tail deploy log</summary></task-notification>"),
        ("codex", "[tavernkeep] deploy"),
        ("gemini", "<hook_context>deploy</hook_context>\n\nHello."),
    ],
)
async def test_what_nobody_typed_fires_no_key(t, started, client, notice):
    await t("trigger register deploy VALUE")
    hook = await started(client)
    assert hook(PROMPT[client], prompt=notice) == ""
    assert "VALUE" in hook(PROMPT[client], prompt="now deploy")


async def test_a_subagent_takes_nothing_and_undoes_nothing(t, started):
    hook = await started("claude-code")
    await t("ding send ridge DING --as meadow")
    for name in ("PreCompact", "SessionStart", "PostToolUse"):
        assert hook(name, agent_id="a1", source="compact", trigger="auto") == ""
    assert (await t("who"))["personas"][0]["checked_in"]
    assert "DING" in hook("PostToolUse")


async def test_geminis_subagent_is_known_by_the_call_around_it(t, started):
    hook = await started("gemini")
    hook("BeforeTool", tool_name="invoke_agent")
    await t("ding send ridge DING --as meadow")
    assert hook("AfterTool", tool_name="read_file") == ""
    assert "DING" in hook("AfterTool", tool_name="invoke_agent")


async def test_a_passing_window_is_told_once_and_the_main_one_still_is(t, started):
    hook = await started("claude-code")
    await t("post '@ridge MENTION' --as Tim")
    assert "MENTION" in hook("SessionStart", "two", source="startup")
    assert "MENTION" not in hook("UserPromptSubmit", "two", prompt="an errand") + hook("Stop", "two")
    hook("SessionEnd", "two")
    assert "MENTION" in hook("UserPromptSubmit", prompt="go on")


async def test_the_window_in_which_the_user_goes_on_talking_becomes_the_main_one(t, started):
    hook = await started("claude-code")
    hook("SessionStart", "two", source="startup")
    hook("UserPromptSubmit", "two", prompt="the first one crashed")
    await t("post '@ridge MENTION' --as Tim")
    assert "MENTION" in hook("UserPromptSubmit", "two", prompt="go on")
    assert "MENTION" not in await wait_over_mcp(t)


async def test_a_headless_run_beside_a_window_starts_no_wake(t, started):
    hook = await started("claude-code")
    assert "You are ridge" in hook("SessionStart", "two", source="startup", env={"CLAUDE_CODE_SESSION_ATTENDED": "0"})
    assert (await t("who"))["personas"][0]["checked_in"]


@pytest.mark.parametrize("reached_the_model", [True, False])
async def test_what_a_wait_returned_comes_again_only_if_it_never_reached_the_model(t, started, reached_the_model):
    hook = await started("gemini")
    await t("post '@ridge MENTION' --as meadow")
    assert "MENTION" in await wait_over_mcp(t)
    if reached_the_model:
        hook("AfterTool", tool_name="mcp_tavernkeep_wait")
    assert ("MENTION" in hook("BeforeAgent", prompt="go on")) != reached_the_model


async def test_without_a_working_hook_a_wait_repeats_itself_once_at_most(t, started):
    await started("gemini")
    await t("post '@ridge MENTION' --as meadow")
    assert ["MENTION" in await wait_over_mcp(t) for _call in range(3)] == [True, True, False]


async def test_next_steps_name_tools(t, told):
    code = (await t("ding send ridge DING --as meadow"))["id"]
    brief = told("codex", "SessionStart")
    assert "- the `checkin` tool (reframe, trap)" in brief
    assert f'- the `tavern` tool with {{"args": ["ding", "reply", "{code}"], "text": "…"}}' in brief
    assert "--as" not in brief


async def test_cursor_is_briefed_again_after_a_compaction(t, send):
    def cursor(name, **fields):
        return send("cursor", name, conversation_id="c", **fields)

    assert "You are ridge" in cursor("sessionStart")["additional_context"]
    assert cursor("postToolUse") == cursor("preCompact") == cursor("stop", status="aborted") == {}
    assert "You are ridge" in cursor("postToolUse")["additional_context"]
    assert "not checked in" in cursor("stop", status="completed", loop_count=0)["followup_message"]


async def test_antigravity_is_briefed_before_its_first_step(t, send):
    def antigravity(name, **fields):
        return send("antigravity", None, "", "--event", name, conversationId="c", **fields)

    assert "You are ridge" in antigravity("PreInvocation", invocationNum=0)["injectSteps"][0]["userMessage"]
    assert antigravity("PreInvocation", invocationNum=1) == {}
    assert [antigravity("Stop")["decision"] for _stop in range(2)] == ["continue", "stop"]


def between_tools(t):
    """Run the hook as clients do. Return what it said, and whether it loaded the tavern."""
    line = [sys.executable, "-X", "importtime", "-m", "bot.hook", "--as", "ridge", "--home", str(t.home)]
    event = json.dumps({"hook_event_name": "PostToolUse", "session_id": "one"})
    done = subprocess.run(line, input=event, capture_output=True, encoding="utf-8", check=True)
    return done.stdout, "asyncio" in done.stderr


async def test_with_nothing_to_say_the_hook_loads_next_to_nothing(t, started):
    hook = await started("claude-code")
    hook("UserPromptSubmit", prompt="work")
    await t("post '@ridge for later' --as meadow")
    assert between_tools(t) == ("", False)
    await t("ding send ridge DING --as meadow")
    assert "DING" in between_tools(t)[0]
    assert between_tools(t) == ("", False)


@pytest.mark.parametrize("cause", ["post '@ridge hi' --as Tim", "post '@all hi' --as Tim", "PreCompact"])
async def test_the_quick_look_misses_nothing(t, started, cause):
    hook = await started("claude-code")
    hook("UserPromptSubmit", prompt="work")
    assert quiet_hooks.if_quiet(str(t.home), "one") is not None
    await t(cause) if " " in cause else hook(cause, trigger="auto")
    assert quiet_hooks.if_quiet(str(t.home), "one") is None
    assert hook("PostToolUse")
    assert quiet_hooks.if_quiet(str(t.home), "one") is not None


async def test_a_todo_and_a_timed_ding_come_through_the_hooks(t, started):
    hook = await started("claude-code")
    await t("todo add SWEEP --for ridge --as meadow")
    assert "SWEEP" in hook("UserPromptSubmit", prompt="go on")
    await t("ding send ridge STIR --at 1h --as meadow")
    t.sql("UPDATE timed_dings SET due_at = '2020-01-01T00:00:00.000Z'")
    assert "STIR" in hook("PostToolUse")
