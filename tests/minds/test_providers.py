"""Chat, the dream and a stand-in, through the providers' real SDKs and against strict servers."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from bot.core.errors import Refusal
from bot.jobs import stand_ins
from tests.support.strict_providers import ONLY_THINKING, OVERLOAD, PROVIDERS, REFUSAL, Anthropic, Call, serving

pytestmark = pytest.mark.parametrize("kind", PROVIDERS, ids=lambda kind: kind.__name__)


def in_turn(*answers):
    left = list(answers)
    return lambda _body: left.pop(0)


async def failure(t, line, *texts):
    with pytest.raises(Refusal) as caught:
        await t(line, *texts)
    return caught.value.message


async def test_ten_turns_with_tools_and_a_memory_change_keep_their_prefix(t, kind):
    tools = [Call("recall", {"query": "梨"}), Call("memory_read", {}), Call("remember", {"text": "梨子熟了。"})]
    script = in_turn(*(each for turn in range(10) for each in (tools[turn % 3], f"第 {turn} 答。")))
    async with serving(t, kind, script) as server:
        for turn in range(10):
            result = await t(f"chat -p 第{turn}問 --as ridge")
            assert (result["reply"], result["warnings"]) == (f"第 {turn} 答。", [])
            t.later(hours=1)
        doctor = await t("doctor")
    assert (server.rejections, "梨子熟了。" in t.memory_text(), "<memory_update>" in server.prompts[-1]) == ([], 1, 1)
    assert all(later.startswith(earlier) for earlier, later in pairwise(server.prompts))
    assert all(map(server.caches, server.requests))
    assert "zzthought" not in Path(result["transcript"]).read_text(encoding="utf-8") + result["said"]
    assert (doctor["minds"][0]["cached_share"] > 0.8, "Read from cache" in doctor["said"]) == (True, True)
    assert kind is not Anthropic or doctor["minds"][0]["dollars_today"] > 0


async def test_a_dream_outlasts_an_overload_and_its_report_says_what_it_cost(t, kind):
    await t("note --as ridge", quote := "The shed gets 2 coats of paint.")
    edit = {"op": "add", "file": "memory/projects/shed.md", "source": "memory/2026-03-10.md", "quote": quote}
    async with serving(t, kind, in_turn(OVERLOAD, OVERLOAD, Call("final_result", {"edits": [edit]}))) as server:
        report = (await t("dream run"))["report"]
    assert (server.rejections, quote in t.memory_text()) == ([], True)
    assert f"🧠 {kind.spec}: calls 1, model tokens {len(server.prompts[0]) + 9:,}. Read from cache: 0%" in report
    assert not t.holds("zzthought")


@pytest.mark.parametrize(("answer", "posted"), [("她在果園。", ["她在果園。"]), (ONLY_THINKING, []), (REFUSAL, [])])
async def test_a_stand_in_posts_an_answer_and_nothing_else(t, kind, answer, posted):
    t.set(stand_in_after=0)
    async with serving(t, kind, in_turn(OVERLOAD, answer)):
        await t("persona set ridge --stand-in")
        t.later(minutes=10)
        await t("post '@ridge 你在哪？' --as meadow")
        t.later(minutes=1)
        await stand_ins.answer_all(t.tavern)
    assert [text for (text,) in t.sql("SELECT text FROM messages WHERE stand_in")] == posted


@pytest.mark.parametrize(("answer", "reason"), [(ONLY_THINKING, "cut off"), (REFUSAL, "refused"), (" ", "empty")])
async def test_a_reply_that_is_none_fails_with_its_reason_and_replaces_nothing(t, kind, answer, reason):
    t.set(mind_context=2000)
    async with serving(t, kind, in_turn(answer, "Yes.", answer, "Still here.")) as server:
        assert reason in await failure(t, "chat -p hello --as ridge")
        await t(f"chat -p {'quince' * 400} --as ridge")
        assert reason in (await t("chat -p more --as ridge"))["warnings"][0]
    assert ("quince" in server.prompts[-1], t.sql("SELECT * FROM writings")) == (True, [])


async def test_a_paste_that_overflows_fails_alone(t, kind):
    async with serving(t, kind, lambda _body: "Hi.", context=16_000) as server:
        await t("chat -p medlar --as ridge")
        for _paste in range(3):
            assert "too long for the model" in await failure(t, f"chat -p {'長' * 21_000} --as ridge")
        for name in ("ridge", "ridge", "meadow"):
            assert (await t(f"chat -p hi --as {name}"))["reply"] == "Hi."
    assert "medlar" in server.prompts[-2]


async def test_a_chat_that_outgrows_the_context_goes_on_from_a_letter(t, kind):
    def script(body):
        return "Go on." if body.get("tools") else "We were counting pears."

    async with serving(t, kind, script, context=16_000) as server:
        for turn in range(12):
            assert (await t(f"chat -p {turn}{'梨' * 2000} --as ridge"))["reply"] == "Go on."
    assert ("counting pears" in server.prompts[-1], "11梨" in server.prompts[-1]) == (True, True)


async def test_a_chat_that_another_mind_began_goes_on(t, kind):
    await t("chat -p 'set: I like pears.' --mind mock --as ridge")
    async with serving(t, kind, in_turn("So you do.")) as server:
        await t("chat -p hello --as ridge")
    assert "I like pears." in json.dumps(server.requests[0])
