"""What local servers and their models really send."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.core.errors import Refusal
from bot.jobs import night, stand_ins
from tests.support import model_server as server
from tests.support.driver import ROOT, Driver


def in_turn(*replies):
    left = list(replies)
    return lambda _request: left.pop(0)


async def failure(t, line="chat -p hello --as ridge"):
    with pytest.raises(Refusal) as caught:
        await t(line)
    return caught.value.message


@pytest.mark.parametrize(
    ("sent", "reply"),
    [
        ("The user greets me. My plan.\n</think>\n\nHello.", "Hello."),
        ("<thought>My plan</thought>Hello.", "Hello."),
        ("<think>Try `a`, and ```</think>Hello.", "Hello."),
        ("Hello. <think>My plan, which never ends", "Hello."),
        (
            "Qwen wraps its reasoning in `<think>` and `</think>`.",
            "Qwen wraps its reasoning in `<think>` and `</think>`.",
        ),
        ("Half a pair: \ud83d", "Half a pair: ?"),
    ],
)
async def test_reasoning_is_no_part_of_a_reply(t, sent, reply):
    async with server.mind(t, in_turn(sent)):
        result = await t("chat -p hello --as ridge")
    assert result["reply"] == reply
    assert "My plan" not in Path(result["transcript"]).read_text(encoding="utf-8")


async def test_a_call_that_is_written_as_text_runs_or_is_named(t):
    call = json.dumps({"name": "remember", "arguments": {"text": "Ines likes tea."}})
    a_record = '{"name": "Ines", "arguments": {}}'
    async with server.mind(t, in_turn(f"<tool_call>\n{call}\n</tool_call>", a_record, "<tool_call>{oops")):
        assert (await t("chat -p hello --as ridge"))["reply"] == a_record
        assert "nothing was run" in await failure(t)
    assert "Ines likes tea." in t.memory_text()


async def test_a_model_without_tools_chats_on_and_says_so(t):
    def answer(request):
        return server.error(400, "library/small does not support tools") if "tools" in request else "Hello."

    async with server.mind(t, answer):
        result = await t("chat -p hello --as ridge")
    assert (result["reply"], "no tools" in result["warnings"][0]) == ("Hello.", True)


async def test_a_write_never_erases_what_the_mind_has_not_read(t):
    await t("remember 'The gate is green.' --as ridge")
    read = {"tool": "memory_read", "arguments": {"path": "MEMORY.md"}}
    steps = iter(["write", "read", "meanwhile", "read", "write", "write", "end"])

    async def answer(request):
        if (step := next(steps)) == "meanwhile":
            await t("remember 'The gate code changed.' --as ridge")
        if step in ("read", "end"):
            return server.completion(**read) if step == "read" else "Done."
        seen = [
            each["content"] for each in request["messages"] if each["role"] == "tool" and "green" in each["content"]
        ]
        text = f"{''.join(seen[-1:])}- Line {len(request['messages'])}.\n"
        return server.completion(tool="memory_write", arguments={"path": "MEMORY.md", "text": text})

    async with server.mind(t, answer):
        result = await t("chat -p tidy --as ridge")
    assert [step["ok"] for step in result["steps"]] == [False, True, False, True, True, True]
    assert all(words in t.memory_text() for words in ("green", "code changed", "Line"))


async def test_the_mind_is_told_the_date_once_a_day(t):
    async with server.mind(t, lambda _request: "Hello.") as asked:
        for days in (0, 1, 0):
            await t("chat -p 'what day is it?' --as ridge")
            t.later(days=days)
    assert [json.dumps(asked[-1]).count(f"Today is 2026-03-{day}") for day in (10, 11)] == [1, 1]


@pytest.mark.parametrize(
    ("text", "is_silence"),
    [("_SILENT_", 1), ("SILENT!", 1), ("「SILENT」", 1), ("…", 1), ("Silent night.", 0), ("👍", 0)],
)
def test_silence_with_marks(text, is_silence):
    assert stand_ins.is_silence(text) == is_silence


async def test_an_impossible_count_fails_the_call(t):
    async with server.mind(t, in_turn(server.completion("Hello.", prompt_tokens=10**20))):
        assert "impossible number" in await failure(t)


async def test_the_second_form_of_a_dream_does_not_hide_why_the_first_failed(t):
    await t("note quince --as ridge")
    async with server.mind(t, in_turn(server.error(400, "Your credit balance is too low"), server.error(400, "No."))):
        assert "Your credit balance is too low" in await failure(t, "dream run --as ridge")


async def test_a_providers_key_is_read_from_the_home_and_its_lack_is_named(t, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    t.set(mind="anthropic:small", mind_timeout=0.4)
    assert "Put ANTHROPIC_API_KEY into the home's .env" in await failure(t)
    (t.home / ".env").write_text("ANTHROPIC_API_KEY=a-key-of-our-own\n", encoding="utf-8")
    assert "API_KEY" not in await failure(t)


async def test_one_personas_trouble_does_not_rest_the_mind_for_another(t):
    async with server.mind(t, lambda request: server.error(403) if "You are ridge" in str(request) else "Hello."):
        assert ["rests" in await failure(t) for _try in range(4)] == [False, False, False, True]
        assert (await t("chat -p hello --as meadow"))["reply"] == "Hello."


async def test_a_failed_night_is_tried_again_and_its_failure_is_told_once(t):
    await t("note quince --as ridge")
    replies = in_turn(server.error(401), server.error(401), server.result({"edits": []}))
    async with server.mind(t, replies) as asked:
        t.later(hours=15)
        calls = []
        for _hour in range(12):
            await night.run_if_due(t.tavern)
            calls.append(len(asked))
            t.later(hours=1)
    assert calls == [1, 2, 2, *[3] * 9]
    reports = [text for (text,) in t.sql("SELECT text FROM messages WHERE text LIKE '%Dream report%'")]
    assert [("❌" in each, "ridge · dream 1" in each) for each in reports] == [(True, False), (False, True)]


async def test_a_chat_from_format_2_goes_on_and_reads_as_before(tmp_path):
    call = {"id": "c1", "name": "recall", "arguments": {"query": "梨"}}
    before = [
        {"role": "user", "content": "梨子熟了嗎？"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": '{"hits": []}', "tool_call_id": "c1", "name": "recall"},
        {"role": "assistant", "content": '["還沒"]'},
    ]
    home = tmp_path / "released"
    shutil.unpack_archive(ROOT / "tests/compat/released/home-2.zip", home)
    with closing(sqlite3.connect(home / "tavern.db")) as connection, connection:
        rows = [(json.dumps(each),) for each in before]
        connection.executemany(
            "INSERT INTO utterances VALUES (NULL, 1, 'default', '2026-03-10T12:00:00.000Z', 0, ?)", rows
        )
    t = Driver(home)
    async with t.tavern, server.mind(t, in_turn("Now they are.")) as asked:
        result = await t("chat -p now? --as ridge")
    lines = Path(result["transcript"]).read_text(encoding="utf-8").splitlines()
    assert [json.loads(line) for line in lines[:4]] == [{"at": "2026-03-10T12:00:00.000Z", **each} for each in before]
    assert [each["role"] for each in asked[0]["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
