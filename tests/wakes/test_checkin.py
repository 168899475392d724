import pytest

from tests.support.driver import hear


@pytest.fixture
async def awake(t):
    """ridge has woken to a baton and a ding. The baton holds a trigger's key."""
    await t("trigger register lantern value")
    await t("sleep letter --baton 'Lantern work' --as ridge")
    await t("ding send ridge hello --as meadow")
    await t("wake --as ridge")


@pytest.fixture
async def checked_in(t, awake):
    return await t("checkin --reframe 'measure first' --trap none --as ridge")


async def test_waking_twice_gets_a_warning(t, awake):
    assert "awake since" in (await t("wake --as ridge"))["warnings"][0]


async def test_a_missing_check_in_is_pointed_out_to_the_persona_and_to_others(t, awake):
    assert "not checked in" in (await t("balance --as ridge"))["warnings"][0]
    assert "not checked in" in (await t("who"))["said"]


async def test_a_check_in_is_rewarded_and_the_baton_in_it_fires_nothing(checked_in):
    assert checked_in["fired"] == []
    assert checked_in["balance"] == 105


async def test_checking_in_again_posts_nothing_new(t, checked_in):
    assert (await t("checkin --reframe again --trap none --as ridge"))["seq"] == checked_in["seq"]
    assert len((await t("read --as meadow"))["messages"]) == 1


async def test_a_check_in_tells_the_tavern_where_the_persona_stands(t, checked_in):
    [message] = (await t("read --as meadow"))["messages"]
    assert message["kind"] == "checkin"
    for part in ("ridge", "the baton of 2026-03-10 12:00", "meadow", "measure first", "none", "Standing by"):
        assert part in message["text"]


async def test_a_key_in_the_personas_own_words_costs_a_token(t, checked_in):
    await t("wake --as ridge-001")
    assert (await t("checkin --reframe lantern --trap none --as ridge-001"))["balance"] == 104


async def test_an_actor_is_rewarded_once_a_day(t, checked_in):
    await t("wake --as ridge-001")
    assert (await t("checkin --reframe a --trap b --as ridge-001"))["balance"] == 105
    t.later(days=1)
    await t("wake --as ridge")
    assert (await t("checkin --reframe a --trap b --as ridge"))["balance"] == 110


async def test_a_strict_tavern_takes_no_post_before_the_check_in(t):
    t.set(strict=True)
    await t("wake --as ridge")
    await t.refused("checkin_needed", "post hi --as ridge")
    await t("checkin --reframe a --trap b --as ridge")
    assert (await t("post hi --as ridge"))["warnings"] == []


async def test_a_tag_is_no_way_round_a_strict_check_in(t):
    t.set(strict=True)
    await t("wake --as ridge")
    await t.refused("checkin_needed", "post '[persona: nobody] hi' --as ridge")


async def test_only_a_check_in_in_discord_creates_a_codename_by_its_tag(t):
    await t("actor link claude 300")
    assert "Did you mean ridge" in (await t("post '[persona: ridgee] checking in' --as claude"))["warnings"][0]
    for text in ("[persona: summit] hello", "[persona: meadow] 醒來了", "[persona: summit 大小姐] 醒來了。"):
        await hear(t, text)
    seen = [(each["persona"], each["kind"]) for each in (await t("read --as Tim"))["messages"]]
    assert seen == [(None, "chat")] * 3 + [("summit", "checkin")]
