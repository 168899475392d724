import pytest


@pytest.fixture
async def code(t):
    """Of ridge's ding to ridge-001."""
    return (await t("ding send ridge-001 'did it help?' --as ridge"))["id"]


@pytest.fixture
async def answered(t, code):
    await t(f"ding reply {code} 'it did' --as ridge-001")


async def test_a_ding_is_in_every_brief_until_it_is_answered(t, code):
    for _wake in range(2):
        assert "did it help?" in (await t("wake --as ridge-001"))["brief"]
    await t(f"ding reply {code} 'it did' --as ridge-001")
    assert "did it help?" not in (await t("brief --as ridge-001"))["brief"]
    assert (await t("ding list --unread-only --as ridge-001"))["dings"] == []


async def test_a_ding_that_the_brief_has_shown_ends_no_wait(t, code):
    await t("wake --as ridge-001")
    assert (await t("wait --timeout 0 --as ridge-001"))["timed_out"]


async def test_neither_the_sender_nor_the_owner_can_answer(t, code):
    await t.refused("not_yours", f"ding reply {code} yes --as ridge")
    await t.refused("not_yours", f"ding reply {code} yes --as Tim")


async def test_a_ding_that_expects_a_reply_cannot_be_acknowledged(t, code):
    await t.refused("reply_expected", f"ding ack {code} --as ridge-001")


async def test_an_answer_is_real_text(t, code):
    for text in (" ", "\u200b \ufeff", "TEXT"):
        await t.refused("empty", f"ding reply --as ridge-001 {code}", text)


async def test_a_ding_is_answered_once(t, code, answered):
    await t.refused("already_answered", f"ding reply {code} again --as ridge-001")


async def test_the_answer_reaches_the_senders_brief_and_ends_its_wait(t, answered):
    assert "it did" in (await t("brief --as ridge"))["brief"]
    assert (await t("wait --timeout 0 --as ridge"))["dings"][0]["reply"] == "it did"


async def test_a_persona_cannot_ding_itself(t):
    await t.refused("ding_to_self", "ding send ridge hi --as ridge")


async def test_a_ding_that_expects_no_reply_is_cleared_by_ack(t):
    code = (await t("ding send ridge fyi --no-reply --as Tim"))["id"]
    await t(f"ding ack {code} --as ridge")
    assert (await t("ding list --as ridge"))["dings"][0]["replied"]


async def test_the_sixth_ding_in_a_row_gets_a_warning(t):
    for _count in range(5):
        assert (await t("ding send ridge hi --as meadow"))["warnings"] == []
    assert (await t("ding send ridge hi --as meadow"))["warnings"]


async def test_a_person_lists_and_answers_dings_without_a_persona(t):
    code = (await t("ding send Tim 'is the oven on?' --as ridge"))["id"]
    assert [each["id"] for each in (await t("ding list --as Tim"))["dings"]] == [code]
    assert (await t("wait --timeout 0 --as Tim"))["dings"][0]["to"] == "Tim"
    await t.refused("not_yours", f"ding reply {code} yes --as meadow")
    await t(f"ding reply {code} yes --as Tim")
    assert (await t("wait --timeout 0 --as ridge"))["dings"][0]["reply"] == "yes"
    assert [hit["source"] for hit in (await t("recall oven --as Tim"))["hits"]] == ["ding"]


async def test_a_persons_ding_is_not_for_their_persona(t):
    await t("persona add keeper")
    code = (await t("ding send Tim hello --as ridge"))["id"]
    assert (await t("ding list --as keeper"))["dings"] == []
    await t.refused("not_yours", f"ding reply {code} yes --as keeper")


async def test_a_ding_to_an_agent_needs_a_persona(t):
    await t("actor add bare")
    assert "@bare" in await t.refused("persona_needed", "ding send bare hello --as ridge")
    assert "ridge-001" in await t.refused("persona_needed", "ding send claude hello --as meadow")
