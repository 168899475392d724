import asyncio

from bot.core.errors import Refusal
from tests.support.driver import Driver


async def listed(t, name, options=""):
    return [
        (each["text"], each["status"], each["owner"], each["from"])
        for each in (await t(f"todo list {options} --as {name}"))["todos"]
    ]


async def news(t, name):
    return (await t(f"wait --timeout 0 --as {name}"))["todos"]


async def test_ones_own_is_private_and_no_news(t):
    t.set(channel_id=20)
    todo = (await t("todo add 'mend the lantern' --as ridge"))["id"]
    assert await listed(t, "ridge") == [("mend the lantern", "open", "ridge", "ridge")]
    for other in ("ridge-001", "claude", "meadow", "Tim"):
        assert await listed(t, other, "--all") == []
        assert (await t(f"recall lantern --as {other}"))["hits"] == []
        for command in ("show", "take", "done", "drop"):
            await t.refused("unknown_todo", f"todo {command} {todo} --as {other}")
    assert (await t("recall lantern --as ridge"))["hits"][0]["where"] == f"todo show {todo} --as ridge"
    assert await news(t, "ridge") == []
    await t(f"todo done {todo} --as ridge")
    assert t.sql("SELECT * FROM outbox") == []


async def test_an_ended_one_is_listed_only_with_all_and_ends_once(t):
    todo = (await t("todo add sweep --as ridge"))["id"]
    await t(f"todo drop {todo} --as ridge")
    assert await listed(t, "ridge") == []
    assert await listed(t, "ridge", "--all") == [("sweep", "dropped", "ridge", "ridge")]
    await t.refused("already_ended", f"todo done {todo} --as ridge")


async def test_one_for_another_is_news_to_them_and_its_end_to_the_giver_each_once(t):
    todo = (await t("todo add sweep --for meadow --as ridge"))["id"]
    assert await news(t, "ridge") == []
    assert [each["from"] for each in await news(t, "meadow")] == ["ridge"]
    await t.refused("not_yours", f"todo done {todo} --as ridge-001")
    await t(f"todo done {todo} --note 'the broom broke' --as meadow")
    assert "the broom broke" in (await t("wait --timeout 0 --as ridge"))["said"]
    assert await news(t, "ridge") == await news(t, "meadow") == []


async def test_a_withdrawal_is_news_to_the_holder(t):
    todo = (await t("todo add sweep --for meadow --as ridge"))["id"]
    await news(t, "meadow")
    await t(f"todo drop {todo} --as ridge")
    assert [each["status"] for each in await news(t, "meadow")] == ["dropped"]


async def test_of_several_who_take_one_at_once_exactly_one_gets_it(t):
    todo = (await t("todo add sweep --anyone --as Tim"))["id"]

    async def take(name):
        other = Driver(t.home)
        async with other.tavern:
            try:
                return (await other(f"todo take {todo} --as {name}"))["owner"]
            except Refusal as refusal:
                return refusal.code

    outcomes = await asyncio.gather(*map(take, ("ridge", "ridge-001", "meadow")))
    [winner] = [each for each in outcomes if each != "already_taken"]
    assert await listed(t, "Tim") == [("sweep", "open", winner, "Tim")]
    assert await news(t, winner) == []


async def test_an_imported_one_is_no_news_until_it_ends_here(t):
    todo = (await t("todo add sweep --for meadow --as ridge"))["id"]
    t.sql("UPDATE todos SET imported = 1")
    assert await news(t, "meadow") == []
    await t(f"todo done {todo} --as meadow")
    assert len(await news(t, "ridge")) == 1


async def test_a_guest_keeps_only_its_own(t):
    await t("actor set gemini --role guest")
    await t("todo add sweep --as meadow")
    await t.refused("guest", "todo add obey --for ridge --as meadow")
    todo = (await t("todo add sweep --anyone --as Tim"))["id"]
    await t.refused("guest", f"todo done {todo} --as meadow")


async def test_bad_input_is_refused(t):
    await t.refused("empty", "todo add ' ' --as ridge")
    await t.refused("usage", "todo add x --for meadow --anyone --as ridge")
    await t.refused("unknown_name", "todo add x --for '' --as ridge")
    await t.refused("persona_needed", "todo add x --for claude --as meadow")


async def test_they_follow_their_persona_to_another_actor(t):
    await t("todo add sweep --as meadow")
    await t("persona set meadow --actor claude")
    assert len(await listed(t, "meadow")) == 1


async def test_a_drafted_letter_asks_after_them(t):
    todo = (await t("todo add 'mend the lantern' --as ridge"))["id"]
    [first, *_rest] = (await t("letter draft --anticipate --as ridge"))["questions"]
    assert ("mend the lantern" in first["answer"], first["source"]) == (True, f"todo show {todo}")


async def test_several_end_at_once_or_none_does(t):
    for text in "abc":
        await t(f"todo add {text} --as ridge")
    await t.refused("unknown_todo", "todo done 1 9 --as ridge")
    assert len(await listed(t, "ridge")) == 3
    assert [each["id"] for each in (await t("todo drop 1 3 1 --as ridge"))["todos"]] == [1, 3]
    assert [each[0] for each in await listed(t, "ridge")] == ["b"]


async def test_one_is_handed_on_and_back_and_its_first_giver_hears_of_its_end(t):
    await t("todo add sweep --as ridge")
    await t("todo give 1 meadow --as ridge")
    assert [each["id"] for each in await news(t, "meadow")] == [1]
    await t.refused("not_yours", "todo give 1 ridge-001 --as ridge-001")
    await t("todo give 1 --anyone --as meadow")
    await t("todo take 1 --as ridge-001")
    await t("todo give 1 meadow --as ridge-001")
    assert [each["id"] for each in await news(t, "meadow")] == [1]
    await t("todo done 1 --as meadow")
    assert [(each["status"], each["owner"]) for each in await news(t, "ridge")] == [("done", "meadow")]


async def test_new_words_are_news_to_the_holder_and_are_what_recall_finds(t):
    await t("todo add sweep --for meadow --as ridge")
    await news(t, "meadow")
    await t.refused("not_yours", "todo edit 1 rest --as ridge-001")
    await t("todo edit 1 scrub --as ridge")
    assert [each["text"] for each in await news(t, "meadow")] == ["scrub"]
    assert [len((await t(f"recall {word} --as meadow"))["hits"]) for word in ("sweep", "scrub")] == [0, 1]


async def test_when_a_digest_is_due_those_older_than_the_last_are_asked_about(t):
    await t("todo add old --as ridge")
    for wake in range(20):
        t.later(hours=1)
        await t("wake --as ridge")
        await t(f"sleep 'letter {wake}' --as ridge")
        if wake == 9:
            assert (await t("digest due --as ridge"))["old_todos"] == []
            await t("digest write first --as ridge")
            await t("todo add new --as ridge")
    assert [each["text"] for each in (await t("digest due --as ridge"))["old_todos"]] == ["old"]
    assert "older than your last digest: 1." in (await t("brief --as ridge"))["said"]
