import json

import pytest

from tests.support import model_server as server


async def live(t, word):
    await t("wake --as ridge")
    for command in ("remember", "note", "post", "sleep"):
        await t(f"{command} 'fruit {word}-{command}' --as ridge")
    t.later(hours=1)


async def test_a_past_self_knows_nothing_later_and_writes_nothing(t):
    await live(t, "quince")
    await t("remember 'fruit medlar while asleep' --as ridge")
    await live(t, "medlar")
    before = await t("memory log --as ridge")
    replies = [
        server.completion(tool="recall", arguments={"query": "fruit"}),
        server.completion(tool="remember", arguments={"text": "x"}),
        "Quince.",
    ]
    async with server.mind(t, lambda _request: replies.pop(0)) as asked:
        result = await t("chat --wake 1 -p Which? --as ridge")
    assert "medlar" not in asked.text
    for command in ("remember", "note", "post", "sleep"):
        assert f"quince-{command}" in result["steps"][0]["result"]
    assert [tool["function"]["name"] for tool in asked[0]["tools"]] == ["memory_read", "recall"]
    assert await t("memory log --as ridge") == before
    await t.refused("unknown_wake", "chat --wake 3 -p Which? --as ridge")


@pytest.fixture
async def answered(t):
    t.set(mind="mock")
    await t("wake --as ridge")
    await t("remember 'always end with 🦉' --as ridge")
    await t("dialogue open 'Are we the same?' --as ridge")
    await t("dialogue relay 1")
    await t("wake --as ridge")
    await t("remember 'always end with 🐸' --as ridge")
    await t("dialogue reply 1 'Nearly. And you?' --as ridge")
    await t("dialogue relay 1")


async def test_the_courier_summons_the_self_that_is_gone(t, answered):
    await t.refused("out_of_turn", "dialogue reply 1 Yes --as ridge")
    await t.refused("not_courier", "dialogue summon 1 --as meadow")
    assert "ridge (wake 1) → ridge (wake 2)" in (await t("dialogue summon 1"))["said"]
    letter = (await t("dialogue show 1"))["letters"][-1]
    assert (letter["by_model"], letter["wake"]) == ("mock", 1)
    assert "🦉\n\n(Written by a model" in letter["text"]


async def test_a_self_that_is_still_awake_is_not_summoned(t, answered):
    await t("dialogue summon 1")
    await t("dialogue relay 1")
    assert "can answer for itself" in await t.refused("out_of_turn", "dialogue summon 1")


async def test_without_a_mind_a_letter_anticipates_what_is_open_and_what_was_searched(t):
    await t("ding send ridge 'Is the hedge done?' --as meadow")
    await t("note 'The ladder is in the shed.' --as ridge")
    await t("baton write 'The ladder and the saw are the facts of my work today.' --as ridge")
    await t("wake --as ridge")
    for query in ("ladder", "saw"):
        await t(f"recall {query} --as ridge")
    t.later(hours=1)
    await t("recall hedge --as ridge")
    draft = await t("letter draft --anticipate --as ridge")
    assert [each["source"] for each in draft["questions"][:3]] == [
        "ding list --unread-only",
        None,
        "memory show memory/2026-03-10.md",
    ]
    assert "facts of my work today" not in draft["text"]
    assert "## How to read this letter" in draft["text"].rpartition("\n\n")[2]


async def test_a_minds_answer_needs_a_source(t):
    await t("note 'The ladder is in the shed.' --as ridge")
    questions = [
        {
            "question": "Where is the ladder?",
            "answer": "I left it in the shed.",
            "source": "memory show memory/2026-03-10.md",
        },
        {"question": "And the saw?", "answer": "On the moon.", "source": "my imagination"},
    ]
    async with server.mind(t, lambda _request: server.result({"questions": questions})) as asked:
        draft = await t("letter draft --anticipate --as ridge")
    assert draft["questions"] == [questions[0], {"question": "And the saw?", "answer": None, "source": None}]
    assert "ladder" in json.dumps(asked)
