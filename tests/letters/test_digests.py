async def wake_and_write(t, wake):
    await t("wake --as ridge")
    await t("letter write --as ridge", f"letter {wake}")
    t.later(hours=1)


async def thirty_wakes(t):
    for wake in range(1, 31):
        await wake_and_write(t, wake)
        if wake % 10 == 0:
            await t("digest write --as ridge", f"digest to {wake}")


async def test_a_digest_of_the_last_ten_letters_falls_due_at_every_tenth_wake(t):
    for wake in range(1, 31):
        await wake_and_write(t, wake)
        due = await t("digest due --as ridge")
        assert due["due"] == (wake % 10 == 0)
        if due["due"]:
            assert [each["text"] for each in due["texts"]] == [f"letter {n}" for n in range(wake - 9, wake + 1)]
            await t("digest write --as ridge", f"digest to {wake}")


async def test_three_digests_make_a_forest_that_is_filed_and_follows_the_letter_in_the_brief(t):
    await thirty_wakes(t)
    assert (await t("digest due --as ridge"))["kind"] == "forest"
    await t("digest write 'the forest' --as ridge")
    assert (t.home / "letters/ridge/longterm/forest/wake_001-030.md").exists()
    assert "wake_021-030.md" in (t.home / "letters/ridge/longterm/_index.md").read_text()
    brief = (await t("brief --as ridge"))["brief"]
    assert brief.index("letter 30") < brief.index("digest to 30") < brief.index("the forest")


async def test_a_fork_inherits_the_newest_digest_at_its_first_wake_only(t):
    await thirty_wakes(t)
    await t("digest write 'the forest' --as ridge")
    assert "digest to 30" in (await t("wake --as ridge-001"))["brief"]
    assert "digest to 30" not in (await t("wake --as ridge-001"))["brief"]
