import pytest

from storage.files import locks


@pytest.fixture
async def dreamed(t):
    await t("note 'Tim prefers tea.' --as ridge")
    await t("dream run --as ridge")


async def commits(t):
    return len((await t("memory log --as ridge"))["commits"])


async def test_with_nothing_new_there_is_no_dream(t):
    assert (await t("dream run --as ridge"))["status"] == "skipped"


async def test_a_dry_run_changes_nothing_and_leaves_the_gate_open(t):
    await t("note 'Tim prefers tea.' --as ridge")
    assert (await t("dream run --dry-run --as ridge"))["status"] == "preview"
    assert "tea" not in t.memory_text()
    assert (await t("dream run --as ridge"))["status"] == "dreamed"


async def test_a_dream_is_one_commit(t):
    await t("note 'Tim prefers tea.' --as ridge")
    before = await commits(t)
    await t("dream run --as ridge")
    assert await commits(t) == before + 1


async def test_the_next_brief_asks_for_a_reflection_which_goes_into_the_dreams_record(t, dreamed):
    assert "dream reflect" in (await t("wake --as ridge"))["brief"]
    await t("dream reflect 'I was hasty.' --as ridge")
    assert "hasty" in (t.memory() / "dreams/2026-03-10.md").read_text()


async def test_a_run_after_20_hours_adds_nothing_to_the_streak(t, dreamed):
    await t("wake --as ridge")
    t.later(hours=20)
    assert "Streak: 1" in (await t("dream run --as ridge"))["report"]


async def test_a_second_dreamer_is_refused_until_the_first_lets_go(t, dreamed):
    t.later(hours=25)
    await t("wake --as ridge")
    with locks.held(t.home / "locks/dream-1.lock", 0):
        await t.refused("dreaming", "dream run --as ridge")
    assert (await t("dream run --as ridge"))["status"] == "dreamed"


async def test_the_next_dream_does_not_turn_a_reflection_into_memory(t, dreamed):
    await t("dream reflect 'I was hasty.' --as ridge")
    t.later(hours=25)
    await t("wake --as ridge")
    assert (await t("dream run --as ridge"))["status"] == "dreamed"
    assert "hasty" not in t.memory_text()
