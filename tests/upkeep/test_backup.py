import asyncio
import json
import os
import shutil
import sys
import zipfile
from datetime import date, timedelta

import pytest

from bot.jobs import night
from bot.memory import entries
from bot.people import names
from bot.upkeep import backup
from tests.support.driver import Driver, command, die, needs_file_modes, without_root


@pytest.fixture
async def backed_up(t):
    """all.zip holds the tavern and its settings."""
    (t.home / ".env").write_text("TAVERN_DISCORD_TOKEN=SECRET\nTAVERN_FIRE_FEE=3\nTAVERN_LANGUAGE=zh-TW\n")
    await t("backup all.zip")


async def test_a_backup_made_while_in_use_restores_letters_settings_and_history(t, tmp_path, in_process):
    (t.home / ".env").write_text("TAVERN_DISCORD_TOKEN=SECRET\nTAVERN_FIRE_FEE=7\n")
    await t("sleep 'a letter' --as ridge")
    other = Driver(t.home)

    async def chatter():
        async with other.tavern:
            for number in range(15):
                await other("remember --as ridge", f"thing {number}")
                await other("pay gemini 1 --as ridge")

    await asyncio.gather(chatter(), t("backup copy.zip"))
    restored = tmp_path / "restored"
    assert command(restored, "restore", "copy.zip").returncode == 0
    assert in_process(restored, "doctor", "--repair").returncode == 0
    assert "a letter" in in_process(restored, "wake", "--as", "ridge").stdout
    assert "costs claude 7" in in_process(restored, "trigger", "status", "--as", "ridge").stdout
    assert "Start memory" in in_process(restored, "memory", "log", "--as", "ridge").stdout


async def test_a_backup_overwrites_no_file(t, backed_up):
    await t.refused("exists", "backup all.zip")


async def test_a_backup_leaves_the_token_out(tmp_path, backed_up):
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert not any(b"SECRET" in archive.read(name) for name in archive.namelist())


async def test_a_tavern_is_not_restored_over_itself(t):
    await t("backup all.zip")
    assert "not empty" in command(t.home, "restore", "all.zip").stderr


@pytest.mark.parametrize("members", [None, {"x": "y"}, {"tavern.db": "junk"}, {"tavern.db": "", "../escaped": "x"}])
def test_a_bad_backup_is_refused(tmp_path, members):
    (tmp_path / "bad.zip").write_bytes(b"not a zip")
    if members:
        with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
    assert command(tmp_path / "new", "restore", "bad.zip").returncode == 1
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["locks"]


async def test_a_home_that_only_init_and_doctor_have_touched_takes_a_restore(tmp_path, backed_up):
    new = tmp_path / "new"
    command(new, "init", "--language", "en")
    assert "new and empty" in command(new, "doctor").stderr
    assert command(new, "restore", "all.zip").returncode == 0
    assert "A key costs claude 3" in command(new, "trigger", "status", "--as", "ridge").stdout


async def test_an_empty_home_takes_a_restore_only_once_nobody_has_it_open(tmp_path, backed_up):
    other = Driver(tmp_path / "new")
    async with other.tavern:
        await other("who")
        assert "not empty" in command(other.home, "restore", "all.zip").stderr
    assert command(other.home, "restore", "all.zip").returncode == 0


async def test_a_home_with_one_message_takes_no_restore(tmp_path, in_process, backed_up):
    used = tmp_path / "used"
    in_process(used, "init", "--owner", "Tim")
    in_process(used, "post", "mine", "--as", "Tim")
    assert "not empty" in command(used, "restore", "all.zip").stderr
    assert "mine" in in_process(used, "read", "--since", "0", "--as", "Tim").stdout


@pytest.mark.parametrize("address", ["https://me:SECRET@models.example/v1", "https://models.example/v1?key=SECRET"])
async def test_a_backup_leaves_out_an_address_that_holds_a_secret(t, tmp_path, address):
    (t.home / ".env").write_text(f"TAVERN_DREAM_BASE_URL={address}\nTAVERN_FIRE_FEE=3\n")
    await t("backup all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert archive.read(".env") == b"TAVERN_FIRE_FEE=3\n"


async def test_a_killed_backup_leaves_nothing_beside_its_target_and_the_next_clears_up(t, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    die(t.home, "before", "bot.upkeep.backup:_move", "backup", shared / "all.zip")
    assert list(shared.iterdir()) == []
    await t("backup", shared / "all.zip")
    assert not (t.home / backup.SCRATCH).exists()


@needs_file_modes
@pytest.mark.parametrize("adopted", [False, True])
async def test_a_backup_holds_all_but_a_file_that_cannot_be_read(t, tmp_path, adopted):
    folder = tmp_path / "workspace" if adopted else t.memory()
    (folder / "memory").mkdir(parents=True)
    await t("memory adopt --as ridge", folder)
    (folder / "memory/locked.md").touch(0)
    done = command(t.home, "backup", "all.zip", "--json", preexec_fn=without_root)
    assert (done.returncode, "locked.md" in json.loads(done.stdout)["left_out"][0]) == (3, True)
    assert "memory/meadow/persona.md" in zipfile.ZipFile(tmp_path / "all.zip").namelist()
    assert "locked.md" in command(t.home, "doctor", preexec_fn=without_root).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not Unicode")
async def test_a_nightly_backup_that_lacks_a_file_is_told_in_the_post_and_by_doctor_until_mended(t):
    (odd := t.memory() / os.fsdecode(b"\xa5\xd8.txt")).touch()
    t.later(days=1)
    await night.run_if_due(t.tavern)
    assert "had to leave some things out: 1" in t.sql("SELECT text FROM messages")[0][0]
    odd.unlink()
    assert "is not whole" in (await t("doctor"))["problems"][0]
    assert (await t("doctor --repair"))["ok"]


async def nights(t, count, first=date(2026, 3, 11)):
    for day in range(count):
        await backup.nightly(t.tavern, first + timedelta(days=day))
    return sorted(path.stem.removeprefix("nightly-") for path in (t.home / "backups").glob("*.zip"))


async def test_rotation_goes_by_the_order_of_making_and_not_by_the_date(t):
    await nights(t, 1, date(2027, 3, 11))
    assert await nights(t, 7) == [f"2026-03-{day}" for day in range(11, 18)]


async def test_rotation_keeps_the_last_backup_that_lacks_nothing(t):
    await nights(t, 2, date(2026, 3, 1))
    t.memory("meadow").rename(t.home.parent / "elsewhere")
    assert (await nights(t, 8))[:2] == ["2026-03-02", "2026-03-12"]


async def test_rotation_keeps_another_taverns_backups(t):
    await nights(t, 1, date(2026, 3, 1))
    t.sql("UPDATE house SET uid = 'made anew'")
    assert (await nights(t, 8))[:2] == ["2026-03-01", "2026-03-12"]


async def test_a_backup_carries_the_chats_with_minds(t, tmp_path):
    (chat := t.home / "conversations/ridge/chat.md").parent.mkdir(parents=True)
    chat.write_text("燈籠", encoding="utf-8")
    await t("backup out.zip")
    assert command(tmp_path / "other", "restore", tmp_path / "out.zip").returncode == 0
    assert (tmp_path / "other/conversations/ridge/chat.md").read_text(encoding="utf-8") == "燈籠"


async def test_a_backup_holds_a_memory_folder_and_letters_that_are_links(t, tmp_path, in_process):
    await t("remember 'Behind a link.' --as meadow")
    await t("letter write Linked. --as meadow")
    for name in ("memory", "letters"):
        (t.home / name / "meadow").rename(tmp_path / name)
        (t.home / name / "meadow").symlink_to(tmp_path / name)
    assert (await t("backup all.zip"))["left_out"] == []
    assert command(tmp_path / "new", "restore", "all.zip").returncode == 0
    assert "Linked." in (tmp_path / "new/letters/meadow/_latest.md").read_text(encoding="utf-8")
    assert "Behind a link" in in_process(tmp_path / "new", "memory", "log", "--as", "meadow").stdout


async def test_nobody_waits_while_a_backup_is_written_and_it_holds_each_write_once(
    t, tmp_path, monkeypatch, in_process
):
    await t("letter write First. --as ridge")
    loop, write, done = asyncio.get_running_loop(), zipfile.ZipFile.writestr, []

    def meanwhile(file, entry, *more):
        """At the first file of each folder, let every persona work to the end."""
        folder = getattr(entry, "filename", entry).removesuffix("/")
        if folder in ("letters/ridge", "memory/ridge", "memory/meadow"):
            for line in ("wake", f"note 'During {folder}.'", "sleep Night."):
                done.append(asyncio.run_coroutine_threadsafe(t(f"{line} --as ridge"), loop).result(60))
        write(file, entry, *more)

    async with t.tavern.write() as tx:  # It is pending in the copy of the database, and made before memory is copied.
        await entries.note(tx, await names.find_persona(tx, "ridge"), "Pending.")
        tx.follow_ups.clear()
    monkeypatch.setattr(zipfile.ZipFile, "writestr", meanwhile)
    await t("backup all.zip")
    monkeypatch.undo()
    assert len(done) == 9
    assert command(tmp_path / "new", "restore", tmp_path / "all.zip").returncode == 0
    assert (
        in_process(tmp_path / "new", "memory", "show", "memory/2026-03-10.md", "--as", "ridge").stdout.count("Pending.")
        == 1
    )


@pytest.fixture
async def with_a_file(t, tmp_path):
    (tmp_path / "會議.png").write_bytes(os.urandom(300_000))
    await t("post look --attach 會議.png --as ridge")


async def test_nightly_backups_share_their_attachments_and_a_backup_by_hand_is_whole(t, tmp_path, with_a_file):
    await nights(t, 7)
    await t("backup all.zip")
    assert len(list(t.home.glob("backups/attachments/*"))) == 1
    assert (t.home / "backups/nightly-2026-03-17.zip").stat().st_size < 300_000
    for name, file in (("a", t.home / "backups/nightly-2026-03-17.zip"), ("b", "all.zip")):
        assert command(tmp_path / name, "restore", file).returncode == 0
        assert next((tmp_path / name).glob("attachments/*")).read_bytes() == (tmp_path / "會議.png").read_bytes()
    next(t.home.glob("attachments/*")).unlink()
    await nights(t, 7, date(2026, 4, 1))
    assert list(t.home.glob("backups/attachments/*")) == []


async def test_a_nightly_backup_without_its_shared_files_names_what_it_lacks(t, tmp_path, with_a_file):
    await nights(t, 1)
    done = command(tmp_path / "new", "restore", shutil.copy(t.home / "backups/nightly-2026-03-11.zip", tmp_path))
    assert (done.returncode, "#1 會議.png" in done.stderr) == (3, True)


async def test_a_restored_tavern_finds_all_that_it_found_and_takes_no_old_key(t, tmp_path, in_process):
    for line in ("post 'a lantern'", "letter write 'a lantern'", "note 'a lantern'", "todo add 'a lantern'"):
        await t(f"{line} --as ridge")
    hits = (await t("recall lantern --as ridge"))["hits"]
    await t("actor key claude")
    await t("backup all.zip")
    assert command(tmp_path / "new", "restore", "all.zip").returncode == 0
    assert (
        len(json.loads(in_process(tmp_path / "new", "recall", "lantern", "--as", "ridge", "--json").stdout)["hits"])
        == len(hits)
        == 4
    )
    [(key_hash,)] = t.sql("SELECT key_hash FROM actors WHERE name = 'claude'")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert not any(key_hash.encode() in archive.read(name) for name in archive.namelist())
