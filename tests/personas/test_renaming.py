from pathlib import Path

import pytest

from bot.core.errors import Unfinished
from storage import personas
from tests.support.driver import die, git


@pytest.fixture
async def lived(t):
    """meadow has a letter, a memory, a post, a to-do, and dings both now and to come."""
    await t("wake --as meadow")
    await t("remember 'the well is deep' --as meadow")
    await t("post 'the gate is open' --as meadow")
    await t("todo add 'mend the fence' --as meadow")
    await t("ding send meadow 'any news?' --as Tim")
    await t("ding send meadow later --at 1h --as Tim")
    await t("sleep 'mind the goat' --as meadow")
    await t("recall goat --as meadow")
    (t.home / "conversations/meadow/default").mkdir(parents=True)
    (t.home / "conversations/meadow/default/messages.jsonl").write_text("{}\n")


async def assert_has_it_all(t, name):
    t.later(hours=2)
    brief = (await t(f"wake --as {name}"))["brief"]
    assert [piece for piece in ("mend the fence", "any news?", "later") if piece not in brief] == []
    for word, source in (("goat", "letter"), ("well", "memory"), ("gate", "chat")):
        [hit] = (await t(f"recall {word} --as {name}"))["hits"]
        assert (hit["source"], hit["author"]) == (source, name)
    assert (await t("post '@meadow hello' --as Tim"))["mentioned"] == [name]
    assert (await t("brief --as meadow"))["brief"].startswith(f"# You are {name}")
    assert list(t.home.glob("*/meadow")) == []
    assert (t.home / "conversations" / name / "default/messages.jsonl").exists()
    for (path,) in t.sql("SELECT path FROM writings"):
        assert (t.home / "letters" / path).exists()
    assert len(list((t.home / "letters" / name).glob("2*.md"))) == len((await t(f"letter list --as {name}"))["letters"])
    assert git(t.memory(name), "status", "--porcelain").stdout == ""
    assert t.sql("PRAGMA foreign_key_check") == t.sql("SELECT * FROM moves") == []


async def test_a_renamed_persona_has_all_that_it_had_under_both_names(t, lived):
    await t("persona rename meadow 草原")
    await assert_has_it_all(t, "草原")


async def test_a_persona_takes_back_its_name_changes_its_case_and_wins_it_from_an_alias(t, lived):
    await t("actor alias claude Sirius")
    for old, new in (("meadow", "field"), ("field", "meadow"), ("meadow", "sirius"), ("sirius", "Sirius")):
        await t(f"persona rename {old} {new}")
    await assert_has_it_all(t, "Sirius")


async def test_a_name_that_is_unfit_or_in_use_is_refused(t):
    (t.home / "letters/stray").mkdir(parents=True)
    (t.home / "letters/stray/a.md").write_text("a")
    for code, name in (
        ("bad_name", "../up"),
        *(("name_taken", each) for each in ("Ridge", "claude", "meadow", "stray")),
    ):
        await t.refused(code, f"persona rename meadow {name}")
    await t.refused("same_persona", "persona merge meadow Meadow")
    await t.refused("tied", "persona merge ridge meadow")


async def test_an_adopted_workspace_stays_and_keeps_its_history(t, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/MEMORY.md").write_text("# Memory\n")
    await t(f"memory adopt {tmp_path / 'work'} --as meadow")
    await t("remember 'the well is deep' --as meadow")
    before = (await t("memory log --as meadow"))["said"]
    await t("persona rename meadow field")
    assert (await t("memory log --as field"))["said"] == before


async def test_a_merge_keeps_both_letters_of_one_second_and_the_targets_identity(t, lived):
    await t("letter write 'mind the cat' --as ridge")
    identity = (t.memory() / "persona.md").read_bytes()
    await t("persona merge meadow ridge")
    await assert_has_it_all(t, "ridge")
    assert len((await t("letter list --as ridge"))["letters"]) == 2
    assert (t.memory() / "persona.md").read_bytes() == identity
    assert [each["name"] for each in (await t("who"))["personas"]] == ["ridge", "ridge-001"]
    [kept] = (t.home / "histories").glob("meadow@merged-*")
    assert "well" in git(kept, "log", "-p").stdout


async def test_a_merge_leaves_the_target_awake_and_its_digest_due(t):
    for _wake in range(12):
        await t("wake --as ridge-001")
    await t("digest write theirs --as ridge-001")
    for _wake in range(10):
        await t("wake --as ridge")
    await t("letter write mine --as ridge")
    await t("persona merge ridge-001 ridge")
    [ridge, _meadow] = (await t("who"))["personas"]
    assert (ridge["awake"], ridge["wake"], (await t("digest due --as ridge"))["due"]) == (True, 10, True)


async def test_a_merge_knows_every_column_that_holds_a_persona(t):
    sql = """SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c
        WHERE m.type = 'table' AND (c.name LIKE '%persona_id'
            OR c.name IN (SELECT "from" FROM pragma_foreign_key_list(m.name) WHERE "table" = 'personas'))"""
    left = {table for table, column in t.sql(sql) if column not in personas.COLUMNS.get(table, ())}
    assert left == {"personas", "wakes", *personas.DERIVED}


@pytest.mark.parametrize(("when", "words"), [("before", "rename meadow field"), ("after", "merge meadow ridge")])
async def test_the_next_command_finishes_what_a_kill_has_left(t, lived, when, words):
    die(t.home, when, "storage.personas:carry_move", "persona", *words.split())
    assert t.sql("SELECT * FROM moves")
    t.tavern.is_open = False  # as in a new process
    await assert_has_it_all(t, words.split()[-1])


async def test_a_retired_persona_is_out_of_the_way_until_it_wakes(t, lived):
    await t("persona retire meadow")
    assert "meadow" not in (await t("who"))["said"] + (await t("today"))["said"].partition("Since")[0]
    assert "meadow" not in (await t("post '@all hello' --as Tim"))["mentioned"]
    for line in ("post '@meadow hello' --as ridge", "ding send meadow hello --as ridge"):
        assert "retired" in (await t(line))["warnings"][0]
    assert "mind the goat" in (await t("wake --as meadow"))["brief"]
    assert "meadow" in (await t("who"))["said"]


async def test_a_folder_that_cannot_move_is_told_of_and_moves_once_it_can(t, lived, monkeypatch):
    def held_open(source, _target):
        raise PermissionError(13, "in use", str(source))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", held_open)
        with pytest.raises(Unfinished):
            await t("persona rename meadow field")
        t.tavern.is_open = False
        assert "in use" in (await t("who"))["warnings"][0]
        await t("doctor --repair")
    t.tavern.is_open = False
    await t("who")
    assert "the well is deep" in t.memory_text("field")
    assert "well" in git(t.memory("field"), "log", "-p").stdout


async def test_a_merge_copies_utf_16_and_names_and_keeps_what_it_cannot_read(t):
    (t.memory("meadow") / "notes").mkdir()
    for encoding in ("utf-16", "big5"):
        (t.memory("meadow") / f"notes/{encoding}.md").write_bytes("井很深".encode(encoding))
    [warning] = (await t("persona merge meadow ridge"))["warnings"]
    assert ("big5.md" in warning, len(list(t.home.glob("histories/*/notes/big5.md")))) == (True, 1)
    assert "utf-16.md" in (await t("recall 井 --as ridge"))["hits"][0]["where"]


async def test_a_persona_with_candidates_on_offer_can_be_merged(t):
    await t("note 'The fig needs shade, because it scorches.' --as ridge-001")
    await t("dream run --force --as ridge-001")
    assert (await t("dream candidates --as ridge-001"))["candidates"]
    await t("persona merge ridge-001 ridge")
    assert (await t("dream candidates --as ridge"))["candidates"] == []
