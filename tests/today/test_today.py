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


async def test_only_a_question_waits_until_its_writer_is_addressed(t):
    await t("post '@Tim done, see https://example.org/?page=2' --as ridge")
    await t("post '@Tim 可以上線了嗎' --as meadow")
    await t("post 'good morning' --as Tim")
    assert await waiting(t) == [("question", "meadow")]
    await t("post '@meadow 可以' --as Tim")
    assert await waiting(t) == []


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
