"""Events that hold an editor's notes, or more than any hook should read."""

import json
import os

import pytest

from bot.doors.clients import antigravity
from tests.support.driver import command


async def test_an_editors_note_fires_no_key_and_the_words_beside_it_do(t, started):
    await t("trigger register migrate 'Back up first.'")
    told, note = await started("claude-code"), "<ide_opened_file>The user opened db/migrate/001.rb</ide_opened_file>\n"
    assert "Back up first" not in told("UserPromptSubmit", prompt=note + "hello")
    assert "Back up first" in told("UserPromptSubmit", prompt=f"<system-reminder>x</system-reminder>{note}migrate it")


async def test_a_prompt_over_the_limit_is_not_scanned_and_the_agent_is_told(t, started):
    await t("trigger register migrate 'Back up first.'")
    answer = (await started("claude-code"))("UserPromptSubmit", prompt="migrate " * 200_000)
    assert ("over 1,000,000 characters" in answer, "Back up first" in answer) == (True, False)


@pytest.mark.skipif(os.name == "nt", reason="needs a device and a pipe")
@pytest.mark.parametrize(
    ("client", "name"), [("claude-code", "PreCompact"), ("codex", "PostCompact"), ("gemini", "AfterTool")]
)
async def test_a_transcript_that_is_a_device_or_a_pipe_is_not_read(t, tmp_path, client, name):
    os.mkfifo(tmp_path / "pipe")
    for path in ("/dev/zero", str(tmp_path / "pipe")):
        event = {"hook_event_name": name, "session_id": "one", "trigger": "auto", "transcript_path": path}
        done = command(t.home, "hook", "--client", client, "--transcripts", "--as", "ridge", feed=json.dumps(event))
        assert (done.returncode, "systemMessage" in done.stdout) == (0, False)
    assert (await t("dream run --force --as ridge"))["status"] == "dreamed"


@pytest.mark.parametrize(("reason", "is_held"), [("model_stop", True), ("NO_TOOL_CALL", True), ("error", False)])
async def test_antigravity_is_held_when_its_model_has_finished(t, send, reason, is_held):
    await t("wake --as ridge")
    answer = send("antigravity", "", "one", "--event", "Stop", conversationId="one", terminationReason=reason)
    assert answer["decision"] == ("continue" if is_held else "stop")


def test_antigravitys_hook_has_no_quotes_on_windows():
    word = antigravity.program_word("C:/Users/林 R&D/python.exe", windows=True)
    assert word == "pushd C:\\Users\\林 R^&D&& .\\python.exe"
    assert antigravity.program_word("C:/工具/python.exe", windows=True) == "C:\\工具\\python.exe"
    assert antigravity.program_word("/home/林 $a/python", windows=False) == '"/home/林 \\$a/python"'
