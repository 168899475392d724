"""Messages that stand until a time."""


async def brief(t, name):
    return (await t(f"brief --as {name}"))["said"]


async def test_it_stands_in_the_briefs_of_those_it_names_until_its_end(t):
    await t("post '@ridge 自由時間' --until 2h --as Tim")
    await t("read --as ridge")
    t.later(minutes=119)
    assert ["自由時間" in await brief(t, name) for name in ("ridge", "meadow")] == [True, False]
    assert [each["until"][:16] for each in (await t("who"))["orders"]] == ["2026-03-10T14:00"]
    assert "自由時間" in (await t("who"))["said"]
    t.later(minutes=2)
    assert "自由時間" not in await brief(t, "ridge") + (await t("who"))["said"]


async def test_one_that_has_ended_unseen_is_no_news(t):
    await t("post '@all 自由時間' --until 13:00 --as Tim")
    t.later(hours=2)
    assert "自由時間" not in (await t("wake --as ridge"))["said"]
    assert "自由時間" not in (await t("wait --timeout 0 --as ridge"))["said"]


async def test_those_who_saw_it_and_are_awake_are_told_of_its_end_once(t):
    await t("post '@all 自由時間' --until 13:00 --as Tim")
    for line in ("wake --as ridge", "wake --as meadow", "sleep --as meadow"):
        await t(line)
    t.later(hours=2)
    told = await t("wait --timeout 0 --as ridge")
    assert ("has ended" in told["said"], told["timed_out"]) == (True, True)
    assert "has ended" not in (await t("wait --timeout 0 --as ridge"))["said"]
    assert "自由時間" not in (await t("wake --as meadow"))["said"]


async def test_an_all_tells_whom_it_reached_and_who_is_asleep(t):
    await t("wake --as ridge")
    posted = await t("post '@all hello' --as Tim")
    assert sorted(posted["asleep"]) == ["meadow", "ridge-001"]
    assert "Reached, and awake: ridge." in posted["said"]


async def test_an_end_that_could_do_nothing_is_refused(t):
    await t.refused("bad_time", "post '@all x' --until 2026-01-01 --as Tim")
    await t.refused("usage", "post 'to nobody' --until 2h --as Tim")
    await t("actor set gemini --role guest")
    await t.refused("guest", "post '@ridge x' --until 2h --as meadow")
