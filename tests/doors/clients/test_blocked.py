"""The owner sees which window waits for him."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from bot.wakes import blocked

ASKS = {"tool_name": "Bash", "tool_input": {"command": "rm -r 苗圃"}}


@pytest.fixture
def window(w):
    w.type("wake ridge")
    return w


async def state(t):
    return (await t("who"))["personas"][0]["blocked"]


async def alerts(t, minutes=3):
    t.tavern.now = lambda: datetime.now(UTC) + timedelta(minutes=minutes)
    await blocked.alert(t.tavern)
    return [text for (text,) in t.sql("SELECT text FROM messages WHERE kind = 'notice'")]


@pytest.mark.parametrize(
    ("name", "fields", "reason"),
    [
        ("PermissionRequest", ASKS, "permission"),
        ("PermissionRequest", ASKS | {"agent_id": "helper"}, "permission"),
        (
            "PermissionRequest",
            {"tool_name": "AskUserQuestion", "tool_input": {"questions": [{"question": "苗圃?"}]}},
            "question",
        ),
        ("StopFailure", {"error": "rate_limit", "last_assistant_message": "苗圃"}, "rate_limit"),
        ("StopFailure", {"error": "server_error", "last_assistant_message": "苗圃"}, "error"),
    ],
)
async def test_it_is_shown_told_once_and_its_words_reach_only_the_owner(t, window, name, fields, reason):
    t.set(discord_token="token", channel_id=1)
    assert window.answer(name, **fields) == {}
    assert await state(t) == {"reason": reason, "since": t.sql("SELECT since FROM blocks")[0][0]}
    assert (await alerts(t, 1), len(await alerts(t)), len(await alerts(t))) == ([], 1, 1)
    for public in (await t("who"), await t("today --as meadow"), await alerts(t), t.sql("SELECT payload FROM outbox")):
        assert ("project" in str(public), "苗圃" in str(public) or "u82d7" in str(public)) == (True, False)
    assert "苗圃" in (await t("today --as Tim"))["said"]


@pytest.mark.parametrize("event", ["PostToolUse", "UserPromptSubmit", "Stop", "SessionEnd"])
async def test_it_clears_when_the_window_moves_on(t, window, event):
    window.hook("PermissionRequest", **ASKS)
    line = [sys.executable, "-m", "bot.hook", "--home", str(t.home)]
    subprocess.run(
        line, input=json.dumps({"hook_event_name": event, "session_id": "one"}), text=True, capture_output=True
    )
    assert (await state(t), await alerts(t), t.sql("SELECT * FROM blocks")) == (None, [], [])


@pytest.mark.parametrize("status", ["busy", "idle"])
async def test_claude_codes_status_file_tells_an_approval_or_a_dismissal(t, window, status):
    (file := window.user / ".claude/sessions/7.json").parent.mkdir()
    file.write_text('{"status": "waiting"}')
    window.hook("PermissionRequest", env={"CLAUDE_PID": "7"}, **ASKS)
    window.hook("PostToolUse", tool_name="Read")
    assert await state(t)
    file.write_text(json.dumps({"status": status}))
    assert (await state(t), await alerts(t)) == (None, [])


async def test_so_does_the_transcript(t, window, tmp_path):
    (log := tmp_path / "log.jsonl").write_text('{"type": "user"}\n')
    window.hook("PermissionRequest", transcript_path=str(log), **ASKS)
    log.write_text('{"type": "user"}\n{"type": "assistant"}\n')
    assert await state(t)
    log.write_text('{"type": "user"}\n{"type": "assistant"}\n{"type": "call-started"}\n')
    assert await state(t) is None


async def test_where_a_client_cannot_tell_there_is_no_alert(t, w):
    w.type("wake ridge", client="codex")
    w.hook("PermissionRequest", client="codex", **ASKS)
    assert ("unless it was answered" in (await t("who"))["said"], await alerts(t)) == (True, [])
    w.hook("Interrupt", client="codex")
    assert await state(t) is None


async def test_a_command_that_codex_has_started_is_not_stuck(t, w):
    w.type("wake ridge", client="codex")
    w.hook("PermissionRequest", client="codex", **ASKS)
    line = [sys.executable, "-c", "input()"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, env=os.environ | {"CODEX_THREAD_ID": "one"}) as running:
        assert await state(t) is None
        running.communicate(b"\n")


async def test_a_window_whose_client_was_killed_is_not_stuck(t, w):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        w.type("wake ridge", env={"CLAUDE_PID": str(client.pid)})
        w.hook("PermissionRequest", **ASKS)
        assert await state(t)
        client.kill()
    assert (await state(t), await alerts(t)) == (None, [])
