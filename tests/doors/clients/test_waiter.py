"""Waking an idle agent. The waiter is a real process; `codex` is a script that notes how it was called."""

import json
import subprocess
import sys

import pytest

from bot.wakes import windows
from tests.support.driver import environment
from tests.support.loopback import until


@pytest.fixture
def waiter(t, tmp_path):
    running = []

    def start(client="claude-code", **variables):
        line = [sys.executable, "-m", "bot.hook", "--client", client, "--listen", "--as", "ridge", "--home", t.home]
        env = environment(t.home) | {
            "PATH": str(tmp_path / "bin"),
            "CLAUDE_PID": "",
            "CLAUDE_CODE_SESSION_ATTENDED": "1",
        }
        running.append(subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=env | variables))
        running[-1].stdin.write(json.dumps({"hook_event_name": "Stop", "session_id": "one"}).encode())
        running[-1].stdin.close()
        return running[-1]

    yield start
    for process in running:
        process.kill()
        process.wait()
        process.stderr.close()


async def listening(t, process):
    while not (await t("who"))["personas"][0]["can_be_woken"]:
        assert process.poll() is None, process.stderr.read()
    return process


async def ended(process):
    await until(lambda: process.poll() is not None)
    return process.returncode


async def is_woken(t):
    async with t.tavern.write() as tx:
        return await windows.claim_nudge(tx, 1, "one")


def fake_codex(tmp_path, script):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/codex").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "bin/codex").chmod(0o755)


async def test_a_mention_wakes_with_fixed_words_and_its_sender_is_told(t, started, waiter):
    await started("claude-code")
    process = await listening(t, waiter())
    assert "can be woken" in (await t("who"))["said"]
    posted = await t("post '@ridge WORDS' --as meadow")
    assert posted["recipients"] == [{"name": "ridge", "status": "woken"}]
    assert await ended(process) == 2
    assert b"WORDS" not in process.stderr.read()
    assert "at its next wake" in (await t("ding send ridge again --as meadow"))["said"]


async def test_a_session_has_one_waiter_which_ends_with_it(t, started, waiter):
    hook = await started("claude-code")
    first = await listening(t, waiter())
    assert (await ended(waiter()), first.poll()) == (0, None)
    hook("SessionEnd")
    assert await ended(first) == 0


async def test_the_waiter_ends_with_a_client_that_is_killed(t, started, waiter):
    await started("claude-code")
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        process = await listening(t, waiter(CLAUDE_PID=str(client.pid)))
        client.kill()
    assert await ended(process) == 0


@pytest.mark.parametrize("variables", [{"CLAUDE_CODE_SESSION_ATTENDED": "0"}, {"TAVERN_FIRE_FEE": "x"}])
async def test_a_headless_run_and_a_fault_wake_nobody(t, started, waiter, variables):
    await started("claude-code")
    await t("post '@ridge hi' --as meadow")
    assert await ended(waiter(**variables)) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
async def test_codex_is_woken_through_its_queue(t, started, waiter, tmp_path):
    fake_codex(tmp_path, f'echo "$@" >> "{tmp_path}/calls"')
    await started("codex")
    await listening(t, waiter("codex"))
    await t("ding send ridge WORDS --as meadow")
    calls = await until(lambda: (tmp_path / "calls").exists() and (tmp_path / "calls").read_text())
    assert calls.startswith("queue --thread one --message [tavernkeep] There is news")


async def test_a_queue_that_fails_is_shown_by_doctor(t, started, waiter):
    await started("codex")
    process = await listening(t, waiter("codex"))
    await t("ding send ridge hi --as meadow")
    assert await ended(process) == 0
    assert "could not be woken" in (await t("doctor"))["problems"][0]


async def test_each_piece_of_news_wakes_once_and_only_an_idle_agent(t, started):
    hook = await started("claude-code")
    hook("UserPromptSubmit", prompt="work")
    await t("post '@ridge hi' --as meadow")
    assert not await is_woken(t)
    hook("Stop")
    assert [await is_woken(t), await is_woken(t)] == [True, False]


async def test_a_guest_and_what_came_before_the_session_wake_nobody(t, started):
    await t("post '@ridge before' --as Tim")
    t.sql("UPDATE messages SET at = '2020-01-01T00:00:00.000Z'")
    await started("claude-code")
    await t("actor set gemini --role guest")
    await t("post '@ridge hi' --as meadow")
    assert not await is_woken(t)


async def test_a_pause_and_the_hours_limit_hold_a_wake_back(t, started):
    t.set(wakes_per_hour=1)
    await started("claude-code")
    await t("pause")
    await t("post '@ridge one' --as Tim")
    assert not await is_woken(t)
    await t("resume")
    assert await is_woken(t)
    await t("post '@ridge two' --as Tim")
    assert not await is_woken(t)
