import re

import pytest


async def test_the_brief_fits_and_cuts_nothing_silently(t):
    await t("digest write --as ridge", "d" * 50_000)
    await t("sleep --as ridge --baton " + "b" * 50_000, "LETTER " * 5000)
    for number in range(40):
        await t("ding send --as meadow", "ridge", f"ding {number} " * 300)
    brief = (await t("wake --as ridge"))["brief"]
    assert 44_000 < len(brief) <= 45_000
    for piece in (
        "You are ridge",
        "ding 0",
        "LETTER",
        "`tavernkeep letter read --as ridge`",
        "`tavernkeep baton read --as ridge`",
        "`tavernkeep digest read --as ridge`",
        "`tavernkeep ding list --unread-only --as ridge`",
        "checkin",
    ):
        assert piece in brief


async def brief_of(t, name="ridge"):
    return (await t(f"wake --as {name}"))["brief"]


async def test_its_parts_come_in_the_order_to_resume_in(t):
    await t("digest write DIGEST --as ridge")
    await t("sleep LETTER --as ridge")
    await t("todo add TODO --as ridge")
    await t("ding send ridge DING --as meadow")
    await t("post '@ridge ORDER' --as Tim")
    await t("lesson add --mine MISTAKE --as ridge")
    brief = await brief_of(t)
    places = [brief.index(word) for word in ("You are ridge", "ORDER", "DING", "TODO", "LETTER", "MISTAKE", "DIGEST")]
    assert places == sorted(places)


async def test_the_owners_unread_orders_come_whole_however_much_else_waits(t):
    t.set(brief_budget=9000)
    order = "@ridge " + "do this, then that. " * 200 + "THE END"
    await t("post --as Tim", order)
    for text in ("TO ALL", "@meadow NOT YOURS"):
        await t("post --as Tim", text)
    await t("sleep --as ridge", "LETTER " * 5000)
    for _count in range(30):
        await t("ding send ridge --as meadow", "ding " * 100)
    brief = await brief_of(t)
    assert (order in brief, "TO ALL" in brief, "NOT YOURS" in brief, len(brief) <= 9000) == (True, True, False, True)
    assert (await t("wait --timeout 0 --as ridge"))["messages"] == []
    assert "shown this before" in await brief_of(t)
    await t("read --as ridge")
    assert "THE END" not in await brief_of(t)


@pytest.mark.parametrize("budget", [2000, 4000, 9000, 20_000])
async def test_many_todos_and_dings_leave_the_letter_its_share_and_no_room_unused(t, budget):
    t.set(brief_budget=budget)
    await t("sleep --as ridge", "\n".join(f"line {number} of a long letter {'信' * 200}" for number in range(140)))
    t.sql(
        """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 120)
        INSERT INTO todos (text, at, from_actor_id, owner_actor_id, owner_persona_id, shared)
        SELECT 'job ' || i || printf('%.*c', 3 * i, '.'), '2026-03-01T00:00:00.000Z', 2, 2, 1, 0 FROM n"""
    )
    for _count in range(8):
        await t("ding send ridge --as meadow", "ding " * 300)
    brief = await brief_of(t)
    assert 0.95 * budget < len(brief) <= budget
    assert brief.count("信") > budget / 4
    for piece in (
        "job 120",
        "more: `tavernkeep todo list --as ridge`",
        "ding ding",
        "`tavernkeep letter read --as ridge`",
    ):
        assert piece in brief


async def test_nothing_is_cut_while_there_is_room(t):
    texts = {"sleep": "letter " * 600, "todo add": "todo " * 400, "digest write": "digest " * 200}
    for command, text in texts.items():
        await t(f"{command} --as ridge", text)
    brief = await brief_of(t)
    assert [text.strip() in brief for text in texts.values()] == [True] * 3


async def test_a_todo_that_the_brief_has_shown_is_there_once_and_ends_no_wait(t):
    await t("todo add SWEEP --for ridge --as meadow")
    assert [(await brief_of(t)).count("SWEEP") for _wake in range(2)] == [1, 1]
    assert (await t("wait --timeout 0 --as ridge"))["timed_out"]


async def test_an_edit_by_hand_is_named_until_it_is_committed(t):
    (t.memory() / "LEARN.md").write_text("# Lessons\n\n- Measure before cutting.\n", encoding="utf-8")
    assert "LEARN.md" in (await t("brief --as ridge"))["warnings"][0]
    await t("memory commit --as ridge")
    brief = await t("brief --as ridge")
    assert ("Measure before cutting." in brief["brief"], brief["warnings"]) == (True, [])


async def test_a_new_personas_brief_is_short(t):
    assert len(await brief_of(t)) < 600


def old_entries(count, start=0):
    return "".join(
        f"- 第{number}條：北坡的茶樹要在霜降以前修剪，剪下的枝條留給溫室做堆肥。 (2026-01-01)\n"
        for number in range(start, start + count)
    )


async def test_what_binds_comes_first_and_whole_even_past_the_budget(t):
    t.set(brief_budget=2000)
    identity, order = "我是山脊。" * 700, "@ridge " + "先跑測試。" * 300
    await t("memory write SOUL.md --as ridge", identity)
    by_hand = "## Tim's rules\n- BY HAND\n## Garden\n- NO RULE\n- meadow: NO RULE <!-- type: feedback -->\n"
    await t(
        "memory write MEMORY.md --as ridge", "# Memory\n- Tim: OLDEST RULE (2025-01-01)\n" + by_hand + old_entries(100)
    )
    await t("post '@ridge from now on, put reports in tables.' --as Tim")
    await t("dream run --force --as ridge")
    await t("read --as ridge")
    await t("post --as Tim", order)
    brief = await brief_of(t)
    wanted = ["OLDEST RULE", "BY HAND", "put reports in tables", identity, order]
    assert [brief.count(each) for each in wanted] == [1] * 5
    assert sorted(wanted, key=brief.index) == wanted
    assert "NO RULE" not in brief


@pytest.mark.parametrize("letter", [10, 60_000])
async def test_the_oldest_memory_goes_first_and_is_named(t, letter):
    t.set(brief_budget=5000)
    await t(
        "memory write MEMORY.md --as ridge",
        f"# Memory\n\n## Remembered\n{old_entries(70)}\n## Older\n{old_entries(70, 70)}",
    )
    await t("remember 'Never email the landlord.' --as ridge")
    await t("sleep --as ridge", "信" * letter)
    found = await t("wake --as ridge")
    brief, [part] = found["brief"], [each for each in found["parts"] if each["name"] == "memory"]
    assert ("Never email the landlord." in brief, "第139條" in brief, "第0條" in brief) == (True, True, False)
    assert brief.index("## Remembered") < brief.index("landlord") < brief.index("## Older") < brief.index("第139條")
    assert "more: `tavernkeep memory show MEMORY.md --as ridge`" in brief
    assert (0 < part["shown"] < part["characters"], len(brief) <= 5000) == (True, True)


@pytest.mark.parametrize("is_outgrown", [False, True])
async def test_core_memory_that_cannot_arrive_is_told_to_the_persona_and_the_owner(t, is_outgrown):
    t.set(brief_budget=6000 if is_outgrown else 9000)
    await t("memory write MEMORY.md --as ridge", old_entries(140))
    await t("note 'We decided to plant figs.' --as ridge")
    said = [
        await brief_of(t),
        (await t("doctor"))["said"],
        (await t("dream run --as ridge"))["said"],
        (await t("read --as meadow"))["said"],
    ]
    assert ["outgrown" in each for each in said] == [is_outgrown] * 4


async def test_a_full_index_keeps_the_owners_rules(t):
    rule = "- Tim: from now on, " + "check the long list twice, " * 20 + "\n"
    await t("memory write MEMORY.md --as ridge", rule + "".join(f"- Bed {number} has figs.\n" for number in range(205)))
    await t("note 'Watered.' --as ridge")
    await t("dream run --as ridge")
    index = (t.memory() / "MEMORY.md").read_text(encoding="utf-8")
    assert (rule in index, len(index.splitlines()) <= 200) == (True, True)


async def test_it_has_the_letters_since_the_digest_the_newest_first_and_each_whole(t):
    for number in range(1, 7):
        await t("wake --as ridge")
        await t("digest write DIGEST --as ridge") if number == 2 else None
        await t("sleep --as ridge", f"L{number} {'信' * 1000} END{number}")
        t.later(days=1)
    for budget, numbers in ((45_000, "65432"), (4000, "654")):
        t.set(brief_budget=budget)
        brief = (await t("brief --as ridge"))["brief"]
        assert "".join(re.findall(r"L(\d) ", brief)) == "".join(re.findall(r"END(\d)", brief)) == numbers
    assert "And 2 more: `tavernkeep letter list" in brief


async def test_it_says_who_is_awake_and_has_the_views_of_recent_colleagues(t):
    await t("persona add fern --actor gemini")
    for name in ("Meadow", "fern", "ridge-001"):
        await t(f"memory write memory/people/{name}.md --as ridge", f"# {name}\n- VIEW OF {name}")
    await t("post '@fern hello' --as ridge")
    t.later(days=30)
    await t("ding send ridge hello --as meadow")
    await t("wake --as ridge-001")
    brief = await brief_of(t)
    assert (re.findall(r"VIEW OF (\S+)", brief), "Awake now: ridge-001." in brief) == (["Meadow", "ridge-001"], True)
    assert "memory write memory/people/ridge.md" in await brief_of(t, "meadow")


@pytest.mark.parametrize(
    ("text", "at_once", "later"),
    [
        ("@ridge WORDS", True, True),
        ("@all WORDS", True, True),
        ("ridge，WORDS", True, True),
        ("WORDS for whoever reads this", True, False),
        ("@酒保 WORDS", False, False),
        ("<@301976062521376771> WORDS", False, False),
        ("meadow WORDS", False, False),
    ],
)
async def test_which_words_of_the_owner_are_an_order(t, text, at_once, later):
    await t("post --as Tim", text)
    assert ("WORDS" in (await t("brief --as ridge"))["brief"]) == at_once
    t.later(hours=25)
    assert ("WORDS" in await brief_of(t)) == later


async def test_a_long_letter_is_warned_of_once_for_a_persona_and_always_refused_if_strict(t):
    warned = [
        bool((await t(f"letter write --as {name}", "a" * 600))["warnings"]) for name in ("ridge", "ridge", "meadow")
    ]
    assert warned == [True, False, True]
    t.set(strict=True)
    await t.refused("house_style", "letter write --as ridge", "a" * 600)
