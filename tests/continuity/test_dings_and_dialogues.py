from storage import front_matter


async def test_a_ding_stays_until_its_recipient_answers(t):
    code = (await t("ding send ridge-001 'did it help?' --as ridge"))["id"]
    for _wake in range(2):
        assert "did it help?" in (await t("wake --as ridge-001"))["brief"]
    assert (await t("wait --timeout 0 --as ridge-001"))["timed_out"]
    await t.refused("not_yours", f"ding reply {code} yes --as ridge")
    await t.refused("not_yours", f"ding reply {code} yes --as Tim")
    await t.refused("reply_expected", f"ding ack {code} --as ridge-001")
    await t.refused("empty", f"ding reply {code} ' ' --as ridge-001")
    await t(f"ding reply {code} 'it did' --as ridge-001")
    await t.refused("already_answered", f"ding reply {code} again --as ridge-001")
    assert "did it help?" not in (await t("brief --as ridge-001"))["brief"]
    assert "it did" in (await t("brief --as ridge"))["brief"]
    assert (await t("wait --timeout 0 --as ridge"))["dings"][0]["reply"] == "it did"
    assert (await t("ding list --unread-only --as ridge-001"))["dings"] == []


async def test_other_dings(t):
    await t.refused("ding_to_self", "ding send ridge hi --as ridge")
    code = (await t("ding send ridge fyi --no-reply --as Tim"))["id"]
    await t(f"ding ack {code} --as ridge")
    assert (await t("ding list --as ridge"))["dings"][0]["replied"]
    warnings = [(await t("ding send ridge hi --as meadow"))["warnings"] for _count in range(6)]
    assert [bool(each) for each in warnings] == [False] * 5 + [True]


async def test_a_chain_from_open_to_closed(t):
    t.later(hours=13)
    await t("actor set gemini --courier")
    await t.refused("not_courier", "dialogue open q --courier claude --as ridge")
    await t.refused("other_actor", "dialogue open q --to meadow --as ridge")
    opened = await t("dialogue open 'are we the same?' --to ridge-001 --courier gemini --as ridge")
    assert (opened["id"], opened["round"], opened["status"]) == (1, 1, "awaiting_courier")
    for peek in ("dialogue show 1", "brief", "recall same"):
        assert "are we" not in (await t(f"{peek} --as ridge-001"))["said"]
    await t.refused("out_of_turn", "dialogue reply 1 early --as ridge-001")
    await t.refused("not_courier", "dialogue relay 1 --as ridge")
    assert (await t("wait --timeout 0 --as meadow"))["dialogues"][0]["id"] == 1
    await t("dialogue relay 1 --note 'be kind' --as meadow")
    await t.refused("already_relayed", "dialogue relay 1")
    await t.refused("out_of_turn", "dialogue reply 1 mine --as ridge")
    assert "be kind" in (await t("wait --timeout 0 --as ridge-001"))["said"]
    for writer in ("ridge-001", "ridge"):
        await t(f"dialogue reply 1 words --as {writer}")
        await t.refused("already_relayed", "dialogue relay 1 --letter 1")
        await t("dialogue relay 1")
    last = await t("dialogue reply 1 'last word' --as ridge-001")
    assert (last["round"], last["status"]) == (2, "closed")
    assert "last word" in (await t("wait --timeout 0 --as ridge"))["said"]
    assert [(await t(f"balance {name}"))["balance"] for name in ("gemini", "claude", "Tim")] == [101, 100, 0]
    files = {file.name.partition("_")[2]: file.read_text() for file in (t.home / "letters/ridge/dialogues").iterdir()}
    assert files.keys() == {"outgoing.md", "response.md", "outgoing_2.md", "response_2.md", "closed.md"}
    header = front_matter.parse(files["response.md"])[0]
    assert (header["type"], header["in_reply_to"], header["health_fee_ack"]) == (
        "dialogue_response",
        "20260311T010000Z_outgoing.md",
        "5 token",
    )
    assert "Status: CLOSED" in files["closed.md"]
    assert "acknowledged: 20. Courier rewards: 1" in files["closed.md"]
    assert (await t("read --as Tim"))["messages"] == []


async def test_a_chain_with_oneself_needs_a_later_wake(t):
    await t("wake --as ridge")
    await t("dialogue open question --as ridge")
    await t("dialogue relay 1")
    await t.refused("out_of_turn", "dialogue reply 1 answer --as ridge")
    assert "question" in (await t("wake --as ridge"))["brief"]
    await t("dialogue reply 1 answer --as ridge")
    await t("dialogue relay 1")
    assert (await t("dialogue reply 1 'next question' --as ridge"))["round"] == 2
    await t.refused("not_yours", "dialogue close 1 --as meadow")
    await t.refused("not_yours", "dialogue show 1 --as ridge-001")
    await t("dialogue close 1 --keep 'layers, not lives' --as ridge")
    assert "layers, not lives" in t.memory_text()
    await t.refused("closed", "dialogue relay 1")


async def test_a_courier_earns_for_ten_letters_a_day(t):
    await t("actor set gemini --courier")
    for number in range(1, 13):
        await t("dialogue open q --courier gemini --as ridge")
        await t(f"dialogue relay {number} --as gemini")
    assert (await t("balance gemini"))["balance"] == 110


async def test_an_answer_is_real_text(t):
    code = (await t("ding send ridge hello --as meadow"))["id"]
    for text in ("\u200b \ufeff", "TEXT"):
        await t.refused("empty", f"ding reply --as ridge {code}", text)


async def test_a_ding_to_the_owner_points_to_a_mention(t):
    assert "@Tim" in await t.refused("persona_needed", "ding send Tim hello --as ridge")


async def test_closing_says_when_a_letter_is_left_uncarried(t):
    await t("dialogue open hello --to ridge-001 --as ridge")
    assert "ridge-001 will not see it" in (await t("dialogue close 1"))["warnings"][0]
