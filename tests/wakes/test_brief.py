import pytest


async def test_the_brief_fits_and_cuts_nothing_silently(t):
    await t("digest write --as ridge", "d" * 50_000)
    await t("sleep --as ridge --baton " + "b" * 50_000, "LETTER " * 5000)
    for number in range(40):
        await t("ding send --as meadow", "ridge", f"ding {number} " * 300)
    brief = (await t("wake --as ridge"))["brief"]
    assert 8800 < len(brief) <= 9000
    for piece in (
        "You are ridge",
        "ding 0",
        "LETTER",
        "`tavernkeep letter read --as ridge`",
        "`tavernkeep baton read --as ridge`",
        "`tavernkeep digest read --as ridge`",
        "more: `tavernkeep ding list --unread-only --as ridge`",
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
    t.sql("INSERT INTO mistakes VALUES (1, 'memory/lessons/haste.md', 'MISTAKE', 3)")
    brief = await brief_of(t)
    places = [
        brief.index(word) for word in ("You are ridge", "ORDER", "DING", "TODO", "LETTER", "MISTAKE (×3)", "DIGEST")
    ]
    assert places == sorted(places)
    assert (await t("lesson mistakes --as ridge"))["mistakes"][0]["times"] == 3


async def test_the_owners_unread_orders_come_whole_however_much_else_waits(t):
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


async def test_without_imported_mistakes_it_has_the_lessons_of_memory(t):
    (t.memory() / "LEARN.md").write_text("# Lessons\n\n- Measure before cutting.\n", encoding="utf-8")
    assert "mistakes\n\n- Measure before cutting." in await brief_of(t)


async def test_a_long_letter_is_warned_of_once_for_a_persona_and_always_refused_if_strict(t):
    warned = [
        bool((await t(f"letter write --as {name}", "a" * 600))["warnings"]) for name in ("ridge", "ridge", "meadow")
    ]
    assert warned == [True, False, True]
    t.set(strict=True)
    await t.refused("house_style", "letter write --as ridge", "a" * 600)
