import re

from tests.support.driver import hear


async def waiting(t):
    return [(each["kind"], each["from"]) for each in (await t("today"))["waiting"]]


async def test_each_thing_that_waits_is_cleared_by_its_next_step(t):
    await t("ding send Tim 'is the oven on?' --as ridge")
    await t("dialogue open hello --to ridge-001 --as ridge")
    await t("post '@Tim it is built. Shall I ship it?' --as meadow")
    await t("todo add 'buy flour' --for Tim --as ridge")
    items = (await t("today"))["waiting"]
    assert [each["kind"] for each in items] == ["ding", "envelope", "question", "todo"]
    assert items[2]["text"].endswith("Shall I ship it?")
    for each in items:
        await t(each["next"].replace("TEXT", "yes"))
    assert await waiting(t) == []


async def test_a_question_waits_until_it_is_answered_or_dismissed(t):
    await t("post '@Tim done, see https://example.org/?page=2' --as ridge")
    await t("post '@Tim 可以上線了嗎' --as meadow")
    await t("post '舊的水泵還沒拆，等 Tim 拍板。' --as ridge")
    await t("post '@meadow good morning' --as Tim")
    t.later(days=60)
    assert await waiting(t) == [("question", "ridge"), ("question", "meadow")]
    await t.refused("unknown_message", "dismiss 3 1")
    await t.refused("unknown_message", "dismiss 3 --as meadow")
    await t((await t("today"))["waiting"][0]["dismiss"])
    await t("post 可以 --reply-to 2 --as ridge")
    assert await waiting(t) == [("question", "meadow")]
    assert (await t("dismiss --all"))["dismissed"] == [2]
    assert await waiting(t) == []


async def test_an_edit_can_ask_and_can_take_a_question_back(t):
    await hear(t, "@Tim the pump is in.")
    await hear(t, "@Tim the pump is in. Shall I start it?", edits=True)
    assert len(await waiting(t)) == 1
    await hear(t, "@Tim the pump is in, and runs.", edits=True)
    assert await waiting(t) == []


async def test_a_long_question_is_shown_well_enough_to_decide_and_whole_one_step_on(t):
    text = "@Tim **資料庫壞了**。" + "索引又對不上。" * 200 + "我打算刪掉整個資料庫。這樣可以嗎？\n\n" + "附記。" * 100
    await t("post --as ridge", text)
    await t("ding send Tim --as meadow", "開頭。" + "很長。" * 200 + "要不要換水泵？")
    today = await t("today")
    for shown in ("@Tim 資料庫壞了", "我打算刪掉整個資料庫。這樣可以嗎？", "開頭。", "要不要換水泵？"):
        assert shown in today["said"]
    for item in today["waiting"]:
        assert f"`tavernkeep {item['show']}`" in today["said"]
        assert item["whole_text"].partition("\n")[0] in (await t(item["show"]))["said"]
        await t.refused("empty", item["next"])


async def test_an_answer_to_the_owners_ding_is_news_once(t):
    code = (await t("ding send ridge 'Is the oven on?' --as Tim"))["id"]
    await t(f"ding reply {code} 'Since six.' --as ridge")
    assert "ridge, just now: To “Is the oven on?”: Since six." in (await t("today"))["said"]
    assert await waiting(t) == []


async def test_a_repeating_ding_is_one_item(t):
    await t("ding send Tim 'water the plants' --cron '0 9 * * *' --no-reply --as Tim")
    for _day in range(10):
        t.later(days=1)
        assert await waiting(t) == [("ding", "Tim")]


async def test_a_long_wait_and_an_idle_persona_stay_out_of_the_way(t):
    await t("ding send meadow 'still there?' --as ridge")
    t.later(days=110)
    assert "waits for" not in (await t("today"))["said"].partition("Personas")[2]


async def test_the_owner_needs_no_name_to_read(t):
    await t("post 'the lantern is lit' --tag work --as ridge")
    for line in ("recall lantern", "read --since 0", "read --room tavern"):
        assert "lantern" in (await t(line))["said"]
    assert (await t("read --rooms"))["rooms"] == {"tavern": 1}
    assert ((await t("ding list"))["dings"], (await t("todo list"))["todos"]) == ([], [])
    await t.refused("name_needed", "post hello")


async def test_it_shows_what_personas_hold_and_for_whom_they_wait_and_nothing_private(t):
    await t("todo add SECRET --as ridge")
    await t("todo add sweep --for ridge --as Tim")
    await t("ding send meadow SECRET --private --as ridge")
    today = await t("today")
    ridge, meadow = (next(each for each in today["personas"] if each["name"] == name) for name in ("ridge", "meadow"))
    assert (ridge["active"], ridge["todos"], [each["text"] for each in ridge["holds"]]) == (True, 2, ["sweep"])
    assert ([each["name"] for each in ridge["waits_for"]], meadow["dings"], meadow["active"]) == (["meadow"], 1, False)
    assert "SECRET" not in str(today)


async def test_it_tells_what_happened_since_the_last_look_and_since_is_no_look(t):
    t.later(minutes=1)
    await t("today")
    t.later(days=3)
    await t("checkin --reframe a --trap b --as ridge")
    t.later(days=2)
    assert (await t("today --since 1h"))["happened"]["messages"] == 0
    today = await t("today")
    assert (today["happened"]["authors"], today["happened"]["wakes"]) == ({"ridge": 1}, 1)
    assert today["tokens"] == [{"kind": "checkin", "entries": 1, "received": 5, "spent": 0}]
    assert (await t("today"))["happened"]["messages"] == 0


async def test_a_crowded_day_fits_one_screen_and_hides_no_kind(t):
    for number in range(12):
        await t(f"persona add peak-{number} --actor gemini")
        await t(f"ding send Tim --as peak-{number}", "很長的話\n" * 50)
        await t(f"todo done {(await t('todo add sweep --anyone --as Tim'))['id']} --as peak-{number}")
    await t("post '@Tim why?' --as ridge")
    today = await t("today")
    assert len(today["said"].splitlines()) <= 24
    assert ("why?" in today["said"], "`tavernkeep today --all --as Tim`" in today["said"], len(today["waiting"])) == (
        True,
        True,
        13,
    )
    assert (await t("today --all"))["said"].count("🔔") == 12


async def test_what_was_imported_comes_after_all_that_is_live(t):
    await t("post 'old news' --as ridge")
    t.sql("INSERT INTO old_inbox (actor_id, persona_id, room, seq) VALUES (1, 0, 'tavern', 1)")
    for bed in ("north", "south"):
        await t(f"post '@Tim the {bed} bed?' --as ridge")
    assert re.findall("[❓📥]", (await t("today"))["said"]) == ["❓", "❓", "📥"]


async def test_all_shows_a_wait_of_any_age(t):
    await t("post '@Tim 可以上線了嗎' --as meadow")
    t.later(days=60)
    assert ("waits for Tim" in (await t("today"))["said"], "waits for Tim" in (await t("today --all"))["said"]) == (
        False,
        True,
    )
