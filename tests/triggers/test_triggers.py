import pytest

from tests.support.driver import Driver, case, hear


def keys(result):
    return [fire["key"] for fire in result["fired"]]


@pytest.mark.parametrize("example", case("triggers.json")["cases"], ids=lambda example: ascii(example["text"]))
async def test_a_text_fires_the_keys_that_it_holds(empty, example):
    for key in example["keys"]:
        await empty(f"trigger register --match {example.get('match', 'word')}", key, "do it")
    assert keys(await empty("post --as Tim", example["text"])) == example["fires"]


@pytest.mark.parametrize(
    ("key", "mode", "text", "fires"),
    [
        ("dogfood", "fuzzy", "dogofod it", True),
        ("dogfood", "fuzzy", "xogfood", True),
        ("dogfood", "fuzzy", "dogfoods", True),
        ("dogfood", "fuzzy", "dogfooding", False),
        ("dogfood", "fuzzy", "`dogfod`", False),
        ("自動留言系統", "fuzzy", "看自动留信系统吧", True),
        ("什麼", "word", "为什么", True),
        ("裡面", "word", "在里面", True),
        ("乾杯", "word", "干杯", True),
        ("help", "contains", "`help`", True),
    ],
)
async def test_each_mode_forgives_its_own_differences(empty, key, mode, text, fires):
    await empty(f"trigger register --match {mode}", key, "do it")
    assert bool((await empty("post --as Tim", text))["fired"]) == fires


async def test_the_author_pays_once_a_session_and_tim_is_free(t):
    await t("trigger register ship 'run the tests' --alias 出貨")
    first = await t("post --as ridge", "ship 出货")
    assert (keys(first), first["fee"], first["balance"]) == (["ship"], 1, 99)
    second = await t("post --as ridge-001", "ship")
    assert (keys(second), second["already_fired"], second["balance"]) == ([], ["ship"], 99)
    tim = await t("post --as Tim", "ship")
    assert (keys(tim), tim["fee"]) == (["ship"], 0)
    assert [entry["amount"] for entry in (await t("ledger claude"))["entries"]] == [100, -1]
    assert keys((await t("read --as meadow"))["messages"][0]) == ["ship"]


@pytest.mark.parametrize(
    "renewal", ["wake --as ridge-001", "trigger reset --as claude", "trigger reset SHIP --as ridge", "idle"]
)
async def test_a_new_session_arms_the_keys(t, renewal):
    await t("trigger register ship value")
    await t("post ship --as ridge")
    assert (await t("trigger status --as ridge"))["already_fired"] == ["ship"]
    if renewal == "idle":
        t.later(hours=6)
    else:
        await t(renewal)
    assert keys(await t("post ship --as ridge")) == ["ship"]


async def test_keys_that_cannot_all_be_paid_for_do_not_fire(t):
    for key in ("one", "two"):
        await t("trigger register", key, "value")
    await t("pay gemini 99 --as ridge")
    assert "has 1" in await t.refused("insufficient_tokens", "trigger fire 'one two' --as ridge")
    posted = await t("post 'one two' --as ridge")
    assert (posted["fired"], posted["balance"]) == ([], 1)
    assert "did not fire" in posted["warnings"][0]
    assert keys(await t("post two --as ridge")) == ["two"]


async def test_values_are_filled_in_and_never_scanned(t):
    await t("trigger register other unused")
    registered = await t("trigger register ship", "{date} {time} {actor} {persona} {x} {0.__class__} other")
    assert "other" in registered["warnings"][0]
    [fire] = (await t("post ship --as ridge"))["fired"]
    assert fire["value"] == "2026-03-10 12:00 claude ridge {x} {0.__class__} other"


@pytest.fixture
async def ridges_trigger(t):
    await t("trigger register ship old --as ridge")


async def test_a_key_cannot_be_taken_twice_in_any_case_or_as_an_alias(t, ridges_trigger):
    await t.refused("key_taken", "trigger register SHIP new --as ridge")
    await t.refused("key_taken", "trigger register other new --alias ship")


async def test_another_actor_can_neither_replace_nor_remove_a_trigger(t, ridges_trigger):
    await t.refused("not_yours", "trigger register ship new --replace --as meadow")
    await t.refused("not_yours", "trigger unregister ship --confirm --as meadow")


async def test_unregistering_needs_a_confirmation(t, ridges_trigger):
    await t.refused("confirm_needed", "trigger unregister ship --as ridge")


async def test_any_persona_of_the_registrant_can_replace_the_value_and_the_scope(t, ridges_trigger):
    await t("trigger register ship new --replace --scope global --as ridge-001")
    assert [each["value"] for each in (await t("trigger list --scope global"))["triggers"]] == ["new"]
    assert (await t("trigger list --scope session"))["triggers"] == []


async def test_the_owner_can_remove_anyones_trigger(t, ridges_trigger):
    await t("trigger unregister ship --confirm")
    assert (await t("post ship --as ridge"))["fired"] == []


async def test_a_dry_run_explains_near_misses_and_changes_nothing(t):
    for key in ("rain", "help", "ship", "deploy", "留言", "留言系統"):
        await t("trigger register", key, "value")
    before = t.dump()
    result = await t("trigger fire --dry-run --as ridge", "ship the train `help` deplyo 留言系統")
    assert keys(result) == ["ship", "留言系統"]
    reasons = {miss["key"]: miss["reason"] for miss in result["near_misses"]}
    assert "word" in reasons["rain"]
    assert "code" in reasons["help"]
    assert "typo" in reasons["deploy"]
    assert "longer" in reasons["留言"]
    assert t.dump() == before


async def test_a_member_cannot_skip_the_fee(t):
    await t("trigger register ship value")
    await t.refused("not_free", "trigger fire ship --skip-fee --as ridge")


async def test_another_process_sees_a_new_trigger_at_once(t):
    other = Driver(t.home)
    async with other.tavern:
        await other("post ship --as ridge")
        await t("trigger register ship value")
        assert keys(await other("post ship --as ridge")) == ["ship"]


async def test_a_replaced_trigger_stays_fired_and_names_the_keys_that_it_lost(t):
    await t("trigger register ship old --alias 出貨")
    await t("post ship --as ridge")
    assert "出貨" in (await t("trigger register ship new --replace"))["warnings"][0]
    assert (await t("post 'ship 出貨' --as ridge"))["already_fired"] == ["ship"]
    assert [fire["value"] for fire in (await t("post ship --as meadow"))["fired"]] == ["new"]


async def test_a_key_that_is_registered_anew_does_not_fire_twice_for_one_message(t):
    await t("trigger register ship old")
    await hear(t, "ship")
    await t("trigger unregister ship --confirm")
    await t("trigger register ship new")
    await hear(t, "ship it", edits=True)
    assert t.sql("SELECT text, value FROM messages JOIN fires USING (seq)") == [("ship it", "old")]


@pytest.mark.parametrize(
    ("text", "fires"),
    [
        ("~~~sh\n待辦清單\n~~~", False),
        ("好~~~\n待辦清單~~~", True),
        ("ftp://example.org/待辦清單", False),
        ("https://example.org/wiki/待辦清單", False),
        ("看https://example.org/a然後待辦清單", True),
    ],
)
async def test_a_key_in_a_tilde_fence_or_a_url_does_not_fire(t, text, fires):
    await t("trigger register 待辦清單 value")
    assert bool((await t("post --as ridge", text))["fired"]) == fires


@pytest.mark.parametrize("match", ["word", "fuzzy", "contains"])
async def test_a_key_that_is_only_quoted_does_not_fire(t, match):
    await t(f"trigger register deploy 'Run the tests.' --match {match}")
    for text in (
        "> deploy it\nWho said that?",
        ">>> well\ndeploy it",
        "他說「deploy it」，對嗎",
        'The key is "deploy".',
    ):
        assert (await t("post --as ridge", text))["fired"] == [], text
    assert "only quoted" in (await t("trigger fire --dry-run --as ridge", "> deploy"))["said"]
    assert (await t("post --as ridge", "> Ready?\ndeploy it"))["fee"] == 1


async def test_a_key_with_quotation_marks_of_its_own_fires(t):
    await t("trigger register", "說「早安」", "Wake up.")
    assert (await t("post --as ridge", "跟大家說「早安」吧"))["fee"] == 1
