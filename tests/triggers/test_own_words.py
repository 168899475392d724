"""What counts as a mention or a key, and what only looks like one."""

import pytest

BOTH = ["ridge", "meadow"]


@pytest.mark.parametrize(
    "text",
    ["> @ridge said so\nI disagree", 'he typed "@ridge" there', "他說「請 @ridge 看」就走了", ">>> so:\n@ridge look"],
)
async def test_a_quoted_mention_reaches_nobody_and_its_sender_is_told(t, text):
    posted = await t("post --as meadow", text)
    assert (posted["mentioned"], posted["warnings"]) == ([], ["@ridge is only quoted, and so reaches nobody."])


async def test_mentions_are_told_from_what_looks_like_them(t):
    for text, reached in {
        "type \\@ridge to call it": [],
        "npm i @ridge/trix": [],
        "see medium.com/@ridge": [],
        "@ridge/@meadow": BOTH,
        "_@ridge_ and __@meadow__": BOTH,
        "@ridge에게": ["ridge"],
        '"@ridge the shell kept my quotes"': ["ridge"],
        'a 5" nail, @ridge, or a 6" one': ["ridge"],
        '"done" @ridge "really"': ["ridge"],
        "> @ridge said so\n@ridge did you?": ["ridge"],
    }.items():
        posted = await t("post --as Tim", text)
        assert posted["mentioned"] == reached, text
        assert not any("reaches nobody" in warning for warning in posted["warnings"]), text


async def test_an_account_that_is_linked_to_nobody_gets_a_warning(t):
    assert (await t("post '<@123> hello' --as meadow"))["warnings"] == ["@123 reaches nobody."]


async def test_keys_are_told_from_what_looks_like_them(t):
    for key in ("lantern", "don't ship", "우산", "it’s late", "snake_case"):
        await t("trigger register", key, "value")
    for text, fired in {
        "__lantern__": ["lantern"],
        "_light the lantern_": ["lantern"],
        "_snake_case_": ["snake_case"],
        "my_lantern_count": [],
        "don’t ship": ["don't ship"],
        "it's late": ["it’s late"],
        "우산을 챙겨": ["우산"],
        "우산국의 역사": [],
        "lantern을 켜": ["lantern"],
        "<:lantern:123456789012345678> <a:lantern:1> </lantern:12>": [],
        "看example.org/docs/lantern和lantern.example.com": [],
        "localhost:8000/lantern": [],
        "edit lantern.md": ["lantern"],
    }.items():
        result = await t("trigger fire --dry-run --as Tim", text)
        assert [each["key"] for each in result["fired"]] == fired, text


async def test_a_number_in_discords_markup_fires_no_key(t):
    await t("trigger register 1700000000 value")
    assert (await t("post '<t:1700000000:R> in <#1700000000>' --as Tim"))["fired"] == []


async def test_quoted_words_neither_check_in_nor_are_remembered(t):
    await t("post --as meadow", '[persona: meadow] he wrote "checking in"')
    await t("post --as Tim", 'never say "@meadow remember this: tea" here')
    assert (t.sql("SELECT * FROM wakes"), "tea" in t.memory_text("meadow")) == ([], False)
