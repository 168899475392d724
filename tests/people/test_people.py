import pytest


async def test_names_ignore_case_and_width(t):
    assert (await t("balance ＲＩＤＧＥ"))["name"] == "claude"
    await t.refused("name_taken", "persona add Ridge --actor gemini")


async def test_a_mistyped_name_gets_a_suggestion(t):
    assert "meadow" in await t.refused("unknown_name", "post hi --as medow")


async def test_the_speaker_is_never_guessed(t):
    await t.refused("name_needed", "post hi")
    assert "ridge, ridge-001" in await t.refused("persona_needed", "wake --as claude")


@pytest.mark.parametrize(
    "name", ["../up", "a/b", "CON", "nul.txt", "a:b", "all", "two words", ".hidden", "end.", "\x1b[2J", "／"]
)
async def test_a_persona_name_must_work_as_a_folder(t, name):
    assert await t.refused("bad_name", "persona add --actor claude", name)


async def test_a_retiring_codename_gets_a_mountain_suggested(t):
    assert "ridge-002" in (await t("persona add 最終版 --actor claude"))["warnings"][0]
    assert (await t("persona add golden --actor claude"))["warnings"] == []


async def test_a_pinned_process_keeps_to_its_actor(t):
    assert (await t("post hi --as ridge-001", pinned="ridge"))["seq"] == 1
    for line, code in [
        ("post hi --as meadow", "not_yours"),
        ("post hi --as Tim", "not_yours"),
        ("grant claude 5", "owner_only"),
        ("persona add x --fork-of meadow", "not_yours"),
        ("persona add x --actor gemini", "not_yours"),
    ]:
        await t.refused(code, line, pinned="ridge")
    assert (await t("grant claude 5", pinned="Tim"))["balance"] == 105


async def test_a_merge_takes_back_what_is_left_of_the_opening_balance(t):
    await t("pay Tim 30 --as meadow")
    await t("grant gemini 7")
    merged = await t("actor merge gemini claude")
    assert (merged["taken_back"], merged["balance"]) == (70, 107)
    assert (await t("balance meadow"))["name"] == (await t("balance gemini"))["name"] == "claude"
    assert [actor["name"] for actor in (await t("actor list"))["actors"]] == ["Tim", "claude"]
    await t("actor alias claude 小克")
    assert (await t("post '@小克' --as Tim"))["mentioned"] == ["ridge", "ridge-001", "meadow"]


async def test_a_guest_has_three_personas(t):
    await t("actor set gemini --role guest")
    for name in ("two", "three"):
        await t("persona add --as meadow", name)
    assert await t.refused("guest", "persona add four --as meadow")


async def test_a_merge_brings_no_second_reward_and_no_session_that_is_over(t):
    await t("trigger register ship value")
    await t("checkin --reframe ship --trap none --as meadow")
    t.later(hours=7)
    await t("post hello --as ridge")
    await t("actor merge gemini claude")
    assert (await t("post ship --as ridge"))["fee"] == 1
    assert (await t("checkin --reframe a --trap b --as ridge"))["reward"] == 0


async def test_the_owner_moves_a_persona_that_was_added_to_the_wrong_actor(t):
    assert "--actor ACTOR" in (await t("persona add basecamp"))["said"]
    await t("sleep 'A letter.' --as basecamp")
    await t("post mine --as basecamp")
    await t("post '@basecamp hello' --as meadow")
    await t.refused("owner_only", "persona set meadow --actor claude", pinned="meadow")
    await t.refused("tied", "persona set ridge --actor gemini")
    await t("persona set basecamp --actor claude")
    assert "A letter." in (await t("brief --as basecamp", pinned="claude"))["brief"]
    for line in ("wait --timeout 0", "read"):
        assert [each["text"] for each in (await t(f"{line} --as basecamp"))["messages"]] == ["@basecamp hello"]


async def test_who_in_a_large_tavern_shows_the_recently_active_and_json_has_all(t):
    for number in range(20):
        await t(f"actor add idle-{number}")
    await t("post hello --as meadow")
    t.later(days=10)
    await t("post hello --as ridge")
    t.later(days=100)
    who = await t("who")
    assert [line.split()[0] for line in who["said"].splitlines()] == ["Tim", "claude", "ridge:", "And"]
    assert (len(who["actors"]), len(who["personas"])) == (23, 3)
    assert len((await t("who --all"))["said"].splitlines()) == 26


async def test_linking_claims_imported_messages_and_the_tokens_of_their_placeholder_only(t):
    await t("actor add old-tim")
    await t("grant old-tim 7")
    sql = """INSERT INTO messages (seq, at, kind, imported, text, actor_id, old_discord_user)
        VALUES (?, '2025-01-01T00:00:00.000Z', 'chat', 1, 'old', ?, ?)"""
    for row in ((1, 4, 55), (2, 3, 55), (3, 3, 66), (4, None, 55)):
        t.sql(sql, *row)
    linked = await t("actor link Tim 55")
    assert (linked["claimed"], linked["balance"]) == (3, 7)
    assert [each["actor"] for each in (await t("read --since 0 --as ridge"))["messages"]] == [
        "Tim",
        "Tim",
        "gemini",
        "Tim",
    ]
