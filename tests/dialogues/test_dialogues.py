import pytest

from storage.files import front_matter


@pytest.fixture
async def opened(t):
    """ridge has written to ridge-001 at one in the morning, and gemini is to carry the letter."""
    t.later(hours=13)
    await t("actor set gemini --courier")
    return await t("dialogue open 'are we the same?' --to ridge-001 --courier gemini --as ridge")


@pytest.fixture
async def relayed(t, opened):
    await t("dialogue relay 1 --note 'be kind' --as meadow")


@pytest.fixture
async def last_reply(t, relayed):
    """Both rounds are played out. The owner has carried the later letters."""
    for writer in ("ridge-001", "ridge"):
        await t(f"dialogue reply 1 words --as {writer}")
        await t("dialogue relay 1")
    return await t("dialogue reply 1 'last word' --as ridge-001")


@pytest.fixture
async def with_oneself(t):
    await t("wake --as ridge")
    await t("dialogue open question --as ridge")
    await t("dialogue relay 1")


def files(t):
    return {file.name.partition("_")[2]: file.read_text() for file in (t.home / "letters/ridge/dialogues").iterdir()}


async def test_only_an_appointed_courier_can_be_named(t):
    await t("actor set gemini --courier")
    await t.refused("not_courier", "dialogue open q --courier claude --as ridge")


async def test_a_dialogue_stays_within_one_actor(t):
    await t.refused("other_actor", "dialogue open q --to meadow --as ridge")


async def test_a_new_dialogue_awaits_its_courier_and_ends_the_couriers_wait(t, opened):
    assert (opened["id"], opened["round"], opened["status"]) == (1, 1, "awaiting_courier")
    assert (await t("wait --timeout 0 --as meadow"))["dialogues"][0]["id"] == 1


async def test_a_letter_can_be_neither_read_nor_answered_before_it_is_relayed(t, opened):
    for peek in ("dialogue show 1", "brief", "recall same"):
        assert "are we" not in (await t(f"{peek} --as ridge-001"))["said"]
    await t.refused("out_of_turn", "dialogue reply 1 early --as ridge-001")


async def test_the_writer_cannot_relay_its_own_letter(t, opened):
    await t.refused("not_courier", "dialogue relay 1 --as ridge")


async def test_a_letter_is_relayed_once(t, relayed):
    await t.refused("already_relayed", "dialogue relay 1")
    for writer in ("ridge-001", "ridge"):
        await t(f"dialogue reply 1 words --as {writer}")
        await t.refused("already_relayed", "dialogue relay 1 --letter 1")
        await t("dialogue relay 1")


async def test_the_writer_cannot_answer_its_own_letter(t, relayed):
    await t.refused("out_of_turn", "dialogue reply 1 mine --as ridge")


async def test_the_couriers_note_comes_with_the_letter(t, relayed):
    assert "be kind" in (await t("wait --timeout 0 --as ridge-001"))["said"]


async def test_the_second_answer_closes_the_dialogue_and_needs_no_courier(t, last_reply):
    assert (last_reply["round"], last_reply["status"]) == (2, "closed")
    assert "last word" in (await t("wait --timeout 0 --as ridge"))["said"]


async def test_the_courier_earns_a_token_and_the_writers_pay_nothing(t, last_reply):
    assert [(await t(f"balance {name}"))["balance"] for name in ("gemini", "claude", "Tim")] == [101, 100, 0]


async def test_each_letter_is_a_file_that_names_what_it_answers(t, last_reply):
    assert files(t).keys() == {"outgoing.md", "response.md", "outgoing_2.md", "response_2.md", "closed.md"}
    header = front_matter.parse(files(t)["response.md"])[0]
    assert header["type"] == "dialogue_response"
    assert header["in_reply_to"] == "20260311T010000Z_outgoing.md"
    assert header["health_fee_ack"] == "5 token"


async def test_the_closing_file_adds_up_fees_and_rewards(t, last_reply):
    assert "Status: CLOSED" in files(t)["closed.md"]
    assert "acknowledged: 20. Courier rewards: 1" in files(t)["closed.md"]


async def test_a_dialogue_leaves_nothing_in_the_chat(t, last_reply):
    assert (await t("read --as Tim"))["messages"] == []


async def test_a_dialogue_with_oneself_needs_a_later_wake(t, with_oneself):
    await t.refused("out_of_turn", "dialogue reply 1 answer --as ridge")
    assert "question" in (await t("wake --as ridge"))["brief"]
    await t("dialogue reply 1 answer --as ridge")
    await t("dialogue relay 1")
    await t.refused("out_of_turn", "dialogue reply 1 'next question' --as ridge")
    await t("wake --as ridge")
    assert (await t("dialogue reply 1 'next question' --as ridge"))["round"] == 2


async def test_an_outsider_can_neither_close_nor_read_a_dialogue(t, with_oneself):
    await t.refused("not_yours", "dialogue close 1 --as meadow")
    await t.refused("not_yours", "dialogue show 1 --as ridge-001")


async def test_closing_can_keep_a_line_in_memory(t, with_oneself):
    await t("dialogue close 1 --keep 'layers, not lives' --as ridge")
    assert "layers, not lives" in t.memory_text()


async def test_nothing_is_relayed_after_closing(t, opened):
    await t("dialogue close 1 --as ridge")
    await t.refused("closed", "dialogue relay 1")


async def test_a_courier_earns_for_ten_letters_a_day(t):
    await t("actor set gemini --courier")
    for number in range(1, 13):
        await t("dialogue open q --courier gemini --as ridge")
        await t(f"dialogue relay {number} --as gemini")
    assert (await t("balance gemini"))["balance"] == 110


async def test_closing_says_when_a_letter_is_left_uncarried(t):
    await t("dialogue open hello --to ridge-001 --as ridge")
    assert "ridge-001 will not see it" in (await t("dialogue close 1"))["warnings"][0]
