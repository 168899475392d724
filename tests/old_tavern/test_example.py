"""The example tavern in tests/cases, imported into a new home that has a channel."""

import pytest

from tests.support.driver import case

EXPECTED = case("old-tavern.json")


@pytest.fixture
def t(empty):
    empty.set(channel_id=20)
    return empty


@pytest.fixture
async def imported(t, source):
    return await t("import", source)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_dry_run_gives_the_same_figures_and_changes_nothing(t, source):
    before = t.dump()
    rehearsal = await t("import --dry-run", source)
    assert t.dump() == before
    assert not (t.home / "attachments").exists()
    real = await t("import", source)
    assert rehearsal["imported"] == real["imported"] == EXPECTED["imported"]
    assert rehearsal["also"] == real["also"] == EXPECTED["also"]


async def test_the_result_names_what_was_skipped_or_left(imported):
    assert [each["path"] for each in imported["skipped"]] == EXPECTED["skipped"]
    assert imported["left"] == {"basecamp/sketchbook": 1}


async def test_actors_keep_their_balances_and_their_personas(t, imported):
    balances = {each["name"]: each["balance"] for each in (await t("actor list"))["actors"]}
    assert balances == EXPECTED["balances"] | {"Tim": 0}
    assert {each["name"]: each["actor"] for each in (await t("who"))["personas"]} == EXPECTED["personas"]


async def test_messages_keep_their_numbers(t, imported):
    assert [each["seq"] for each in (await t("read --since 0 --as Tim"))["messages"]] == EXPECTED["tavern_seqs"]


async def test_old_messages_are_neither_sent_to_the_channel_nor_unread(t, imported):
    assert t.sql("SELECT * FROM outbox") == []
    assert (await t("read --as meadow"))["messages"] == []


async def test_a_letter_goes_to_its_persona_or_else_to_the_owner(t, imported):
    assert (await t("letter read --as basecamp"))["text"] == EXPECTED["latest_letter"]["basecamp"]
    assert (await t("letter read --as Tim"))["text"] == "Written before personas existed."


async def test_unanswered_dings_stay_unanswered(t, imported):
    dings = (await t("ding list --unread-only --as ridge-001"))["dings"]
    assert [each["id"] for each in dings] == EXPECTED["unanswered_dings"]["ridge-001"]


async def test_an_open_dialogue_stays_open(t, imported):
    [chain] = (await t("dialogue list"))["dialogues"]
    assert chain["status"] != "closed"
    assert (await t("dialogue show 1"))["letters"][0]["text"].startswith("Are we the same?")


async def test_fired_keys_stay_fired(t, imported):
    assert (await t("trigger status --as Tim"))["already_fired"] == EXPECTED["fired"]["Tim"]


async def test_a_persona_wakes_where_it_left_off(t, imported):
    woken = await t("wake --as ridge-001")
    assert woken["wake"] == 2
    assert "燈籠還會閃嗎？" in woken["brief"]
    assert "先量再改" in woken["brief"]


async def test_a_constitution_becomes_core_memory(t, imported):
    assert "Terse, and checks twice." in (await t("prompt --as ridge-001"))["text"]


async def test_another_room_can_be_recalled(t, imported):
    assert "anvil" in (await t("recall anvil --as meadow"))["hits"][0]["text"]


async def test_the_old_files_are_left_as_they_were(t, source):
    before = contents(source)
    for line in ("import --dry-run", "import"):
        await t(line, source)
    await t("wake --as ridge-001")
    assert contents(source) == before


async def test_importing_again_adds_nothing(t, source, imported, snapshot):
    await t("wake --as ridge-001")
    before = snapshot(t)
    again = await t("import", source)
    assert {*again["imported"].values(), *again["also"].values(), again["updated"]} == {0}
    assert snapshot(t) == before
