"""A mind that dreams writes search words for the shared lessons."""

import json
import re

import pytest

from tests.support import model_server as server

LESSON = "Check the wall clock before you judge the hour."
PRIVATE = "The safe is behind the painting."


@pytest.fixture(autouse=True)
async def _lessons(t):
    await t("lesson add --as meadow", LESSON)
    await t("lesson add --mine --as ridge", PRIVATE)
    await t("note --as ridge", PRIVATE)


def is_for_words(request):
    return '"words"' in json.dumps(request)


def replying(words_of):
    """A mind with an empty plan, whose words for a lesson are `words_of(id)`."""

    def reply(request):
        if not is_for_words(request):
            return server.result({"edits": []})
        ids = map(int, re.findall(r"> (\d+)\. ", json.dumps(request["messages"])))
        return server.result({"lessons": [{"lesson": each, "words": words_of(each)} for each in ids]})

    return reply


async def words(t):
    return [each["search_words"] for each in (await t("lesson list --as meadow"))["lessons"]]


async def test_the_words_are_written_once_by_a_call_that_sees_nothing_private(t):
    async with server.mind(t, replying(lambda _id: ["時區", "幾點"])) as asked:
        await t("dream run --as ridge")
        await t("dream run --force --as ridge")
    [request] = map(json.dumps, filter(is_for_words, asked))
    assert (LESSON in request, PRIVATE in request, await words(t)) == (True, False, ["時區 幾點"])
    assert LESSON in (await t("recall 时区 --as meadow"))["said"]


async def test_a_lesson_that_may_hold_a_secret_gets_words_without_giving_it_away(t):
    await t("lesson add --as meadow", "Restart the pump first. Its password is swordfish.")
    async with server.mind(t, replying(lambda _id: ["水泵"])) as asked:
        await t("dream run --as ridge")
    assert ((await words(t))[1], "swordfish" in asked.text) == ("水泵", False)


async def test_a_writers_own_words_stay_and_a_preview_writes_none(t):
    await t("lesson add --search-words 備份 --as meadow", "Copy the database before a migration.")
    async with server.mind(t, replying(lambda _id: ["時區"])):
        await t("dream run --dry-run --as ridge")
        assert await words(t) == ["", "備份"]
        await t("dream run --as ridge")
    assert await words(t) == ["時區", "備份"]


async def test_a_backlog_is_worked_off_dream_by_dream(t):
    for number in range(45):
        t.sql("INSERT INTO lessons (at, actor_id, text) VALUES ('2026-03-01', 1, ?)", f"Valve {number} sticks.")
    async with server.mind(t, replying(lambda number: [f"word{number}", *["x" * 40] * 3, *map(str, range(30))])):
        await t("dream run --as ridge")
        assert (await words(t)).count("") == 6
        await t("dream run --force --as ridge")
    assert (await words(t))[0] == f"word1 {'x' * 40} 0 1 2 3 4 5 6 7"


@pytest.mark.parametrize(
    "failure",
    [
        lambda: server.error(503),
        lambda: server.result({"lessons": [{"lesson": 2, "words": ["safe"]}]}),
    ],
    ids=["down", "another lesson"],
)
async def test_a_failure_is_told_spares_the_dream_and_is_tried_again(t, failure):
    async with server.mind(t, lambda request: failure() if is_for_words(request) else server.result({"edits": []})):
        dreamt = await t("dream run --as ridge")
    assert (dreamt["status"], "search words" in dreamt["said"]) == ("dreamed", True)
    assert t.sql("SELECT search_words FROM lessons") == [(None,), (None,)]
    async with server.mind(t, replying(lambda _id: ["時區"])):
        await t("dream run --force --as ridge")
    assert await words(t) == ["時區"]
