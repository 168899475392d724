"""A home that has lost its database, or whose restore was killed."""

import json
from datetime import date

import pytest

from bot.core import settings
from bot.jobs import night
from bot.upkeep import backup
from storage.errors import BadDatabase
from tests.support.driver import Driver, die


def scramble(path):
    data = path.read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))


LOSSES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"not a database" * 100),
    "scrambled": scramble,
}


@pytest.fixture
async def used(t):
    """A nightly backup, and after it a letter, a memory and a persona."""
    await t("sleep 'older letter' --as ridge")
    await t("pay gemini 7 --as ridge")
    await backup.nightly(t.tavern, date(2026, 3, 9))
    t.later(days=1)
    for line in ("sleep 'newer letter' --as ridge", "remember 'newer thing' --as ridge", "persona add fern"):
        await t(line)
    await t.tavern.database.close()
    return t.home


@pytest.mark.parametrize("loss", LOSSES)
def test_doctor_names_the_newest_good_backup_and_a_way_out_that_works(used, in_process, loss):
    (used / "backups/nightly-2099-01-01.zip").write_bytes(b"torn")
    LOSSES[loss](used / "tavern.db")
    done = in_process(used, "doctor")
    assert done.returncode == 1
    assert "nightly-2026-03-09.zip. `tavernkeep restore --in-place`" in done.stdout
    assert in_process(used, "restore", "--in-place").returncode == 0
    assert in_process(used, "doctor", "--repair").returncode == 0  # Its backup is from months ago.
    assert "107" in in_process(used, "balance", "gemini").stdout


def test_a_lost_database_gives_no_name_away(used, in_process):
    (used / "tavern.db").unlink()
    done = in_process(used, "persona", "add", "ridge")
    assert (done.returncode, (used / "tavern.db").exists()) == (1, False)


def test_a_restore_in_place_keeps_newer_letters_memory_and_personas(used, in_process):
    (used / "tavern.db").unlink()
    assert json.loads(in_process(used, "restore", "--in-place", "--json").stdout)["personas"] == ["fern"]
    assert "newer letter" in in_process(used, "letter", "read", "--as", "ridge").stdout
    assert "newer thing" in in_process(used, "memory", "show", "--as", "ridge").stdout


def test_without_a_backup_the_record_starts_anew_around_the_files(used, in_process):
    for lost in ("tavern.db", "backups/nightly-2026-03-09.zip"):
        (used / lost).unlink()
    assert "no good backup" in in_process(used, "who").stderr
    assert in_process(used, "restore", "--in-place").returncode == 0
    assert "newer letter" in in_process(used, "wake", "--as", "ridge").stdout
    assert in_process(used, "doctor", "--repair").returncode == 0  # Its backup is from months ago.


def test_a_whole_database_is_replaced_only_by_a_backup_that_is_named_and_is_kept(used, in_process):
    assert in_process(used, "restore", "--in-place").returncode == 1
    assert in_process(used, "restore", "--in-place", used / "backups/nightly-2026-03-09.zip").returncode == 0
    assert list(used.glob("backups/replaced-*/tavern.db"))


async def test_a_process_stops_writing_to_a_database_that_is_deleted_under_it(t):
    (t.home / "tavern.db").unlink()
    with pytest.raises(BadDatabase):
        await t("post lost --as ridge")


@pytest.mark.parametrize("folder", ["memory/Ghost", "letters/ghost"])
async def test_a_new_persona_never_gets_a_folder_that_it_finds(t, folder):
    (t.home / folder).mkdir(parents=True)
    (t.home / folder / "old.md").write_text("private")
    assert folder in (await t.refused("name_taken", "persona add ghost")).replace("\\", "/")
    assert "belongs to no persona" in (await t("doctor"))["problems"][0]


@pytest.mark.parametrize(
    ("when", "step"), [("after", "_unpack"), ("after", "_move_missing"), ("before", "_finish"), ("after", "_finish")]
)
def test_a_killed_restore_fails_doctor_and_can_be_run_again(used, tmp_path, in_process, when, step):
    new, file = tmp_path / "new", used / "backups/nightly-2026-03-09.zip"
    die(new, when, f"bot.upkeep.restore:{step}", "restore", file)
    if (when, step) != ("after", "_finish"):
        done = in_process(new, "doctor")
        assert (done.returncode, "tavernkeep restore " in done.stdout) == (1, True)
    assert in_process(new, "restore", file).returncode == 0
    assert "older letter" in in_process(new, "wake", "--as", "ridge").stdout


async def lose_and_restore(t, in_process):
    await t.tavern.database.close()
    (t.home / "tavern.db").unlink()
    done = in_process(t.home, "restore", "--in-place")
    assert done.returncode == 0, done.stderr
    return done.stdout


async def test_a_restore_in_place_gives_nobody_more_rights_than_they_had(t, in_process):
    for line in ("actor key claude", "actor key gemini", "actor link claude 300", "actor set gemini --courier"):
        await t(line)
    await t("persona set ridge --mind mock --stand-in")
    await backup.nightly(t.tavern, date(2026, 3, 9))
    for line in (
        "actor key claude --revoke",
        "actor set gemini --role guest --no-courier",
        "persona set ridge --mind none --no-stand-in --private-dreams",
        "actor add codex",
        "persona add fern --actor codex",
        "persona add brook --as claude",
        "persona set meadow --actor codex",
        "pause",
    ):
        await t(line)
    rights = [
        "name, role, courier, key_hash FROM actors",
        "name, actor_id, mind, stand_in_since, own_budget, private_dreams FROM personas",
    ]
    rights += ["* FROM discord_accounts", "* FROM names ORDER BY 1", "paused FROM house"]
    before = [t.sql(f"SELECT {each}") for each in rights]
    await lose_and_restore(t, in_process)
    assert [t.sql(f"SELECT {each}") for each in rights] == before


async def test_without_the_copy_of_the_rights_keys_are_revoked_and_a_newer_persona_is_a_guests(t, in_process):
    await t("actor key claude")
    await backup.nightly(t.tavern, date(2026, 3, 9))
    await t("persona add fern --actor claude")
    await t("letter write Mine. --as fern")
    (t.home / "rights.json").unlink()
    assert "under guest actors: fern" in await lose_and_restore(t, in_process)
    assert t.sql("SELECT * FROM actors WHERE key_hash NOT NULL") == []
    await t.refused("not_yours", "letter read --as ridge", pinned="fern")
    await t.refused("owner_only", "grant fern 5", pinned="fern")
    assert (await t("letter read", pinned="fern"))["text"] == "Mine."


async def test_a_persona_that_was_renamed_or_merged_since_does_not_come_back_twice(t, in_process):
    for name in ("ridge", "ridge-001", "meadow"):
        await t(f"letter write 'From {name}.' --as {name}")
        t.later(minutes=1)
    await backup.nightly(t.tavern, date(2026, 3, 9))
    for line in ("persona rename meadow brook", "persona merge ridge-001 ridge", "actor merge gemini claude"):
        await t(line)
    files = {path: path.read_bytes() for path in t.home.glob("[lm]e*/**/*.md")}
    await lose_and_restore(t, in_process)
    assert [(each["name"], each["actor"]) for each in (await t("persona list"))["personas"]] == [
        ("ridge", "claude"),
        ("brook", "claude"),
    ]
    assert [len((await t(f"letter list --as {name}"))["letters"]) for name in ("ridge", "meadow")] == [2, 1]
    assert {path: path.read_bytes() for path in t.home.glob("[lm]e*/**/*.md")} == files
    assert (await t("doctor"))["problems"] == []


async def test_the_night_and_the_chats_since_the_backup_are_neither_repeated_nor_written_over(t, in_process):
    await t("note 'We decided to fire the kiln on Fridays.' --as ridge")
    t.later(days=1)
    await night.run_if_due(t.tavern)
    await t("chat --mind mock -p before --as ridge")
    await lose_and_restore(t, in_process)
    assert not await night.run_if_due(t.tavern)
    t.later(minutes=1)
    await t("chat --mind mock -p after --as ridge")
    assert next(t.home.glob("conversations/ridge/*/messages.jsonl")).read_text().count("I heard: before") == 1


async def test_last_nights_dream_is_known_after_a_restore_and_its_rollback_holds(t, in_process):
    await t("wake --as ridge")
    await t("post '@ridge from now on, put reports in tables.' --as Tim")
    t.later(days=1)
    await night.run_if_due(t.tavern)
    await t("dream rollback --as ridge")
    await t.tavern.database.close()
    (t.home / "tavern.db").unlink()
    assert in_process(t.home, "restore", "--in-place").returncode == 0
    async with (after := Driver(t.home)).tavern:
        after.later(days=2)
        assert (await after("dream show 1 --as ridge"))["number"] == 1
        await after("dream run --force --as ridge")
    assert "tables" not in t.memory_text()


async def test_a_restore_after_init_keeps_the_backups_owner(t, tmp_path, in_process):
    await t("backup", tmp_path / "copy.zip")
    in_process(tmp_path / "new", "init", "--owner", "阿明", "--language", "en", "--timezone", "UTC")
    assert in_process(tmp_path / "new", "restore", tmp_path / "copy.zip").returncode == 0
    assert settings.of_home(tmp_path / "new").owner == "Tim"
