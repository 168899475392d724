async def cards(server):
    """Return /today's private cards by their signs."""
    shown = await server.tim.slash(server.channel, "today")
    assert all(each.ephemeral for each in shown.followups)
    return {each.content[2]: each for each in shown.followups if each.content.startswith("**")}


async def test_the_owner_settles_each_item_with_its_buttons(t, server):
    await t("ding send Tim 'Which pump?' --as ridge")
    await t("dialogue open hello --to ridge-001 --as ridge")
    await t("post '@Tim which bed?' --as meadow")
    await t("todo add 'buy flour' --for Tim --as ridge")
    await t("memory write --as meadow", "MEMORY.md", "- the same line\n" * 300)
    await t("dream run --force --as meadow")
    found = await cards(server)
    assert "Which pump?" in found["🔔"].content
    assert "answered" in await server.press(server.tim, found["🔔"], "Reply", {"text": "The small one."})
    await server.press(server.tim, found["✉"], "Relay")
    assert "in force" in await server.press(server.tim, found["🌙"], "Approve")
    await server.press(server.tim, found["❓"], "Reply", {"text": "The north one."})
    await server.press(server.tim, found["📋"], "Done")
    assert (await t("today"))["waiting"] == []
    assert [each["text"] for each in (await t("wait --timeout 0 --as meadow"))["messages"]] == ["The north one."]


async def test_a_long_question_is_read_whole_and_dismissed_after_a_restart(t, server):
    await t("post --as meadow", "@Tim " + "前情。" * 200 + "正中間。" + "前情。" * 200 + "可以刪掉嗎？")
    card = (await cards(server))["❓"]
    assert ("可以刪掉嗎？" in card.content, "正中間" in card.content) == (True, False)
    await server.restart()
    assert "正中間" in await server.press(server.tim, card, "Show all")
    await server.press(server.tim, card, "Dismiss")
    assert await cards(server) == {}


async def test_a_guest_is_refused(server):
    assert "A guest cannot" in await server.slash(server.eve, "today")
