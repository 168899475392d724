import json

import pytest

from bot.memory import writes
from storage.errors import StorageError
from tests.support.driver import die, git

KEEPING = "bot.core.request_ids:RequestId.keep"  # the very last step of a request


def subjects(t):
    return git(t.memory(), "log", "--format=%s").stdout.splitlines()


@pytest.mark.parametrize("point", ["bot.memory.writes:_apply", KEEPING])
async def test_a_retried_revert_does_not_undo_the_undo(t, point):
    await t("remember gone --as ridge")
    die(t.home, "before", point, "memory", "revert", "--as", "ridge", "--request-id", "r")
    assert (await t("memory revert --as ridge --request-id r"))["files"] == ["MEMORY.md"]
    assert "gone" not in t.memory_text()
    assert len(subjects(t)) == 3


@pytest.mark.parametrize("who", [["--as", "ridge"], []])
async def test_a_retried_dream_is_dreamed_and_told_once(t, who):
    await t("note --as ridge", "Tim prefers tea.")
    die(t.home, "before", KEEPING, "dream", "run", "--force", "--request-id", "d", *who)
    assert "ridge · dream 1" in (await t(f"dream run --force --request-id d {' '.join(who)}"))["report"]
    assert t.sql("SELECT count(*) FROM dreams WHERE persona_id = 1") == t.sql("SELECT count(*) FROM messages") == [(1,)]


async def test_a_retry_that_succeeds_has_written_the_file(t):
    die(t.home, "before", "bot.memory.writes:_apply", "remember", "once", "--as", "ridge", "--request-id", "n")
    await t("remember once --as ridge --request-id n")
    assert t.memory_text().count("once") == 1


async def test_a_retry_that_cannot_write_the_file_exits_with_3(t, in_process):
    (t.home / "letters").write_text("a file in the folder's place")
    line = ("letter", "write", "kept", "--as", "ridge", "--request-id", "l", "--json")
    assert "not written yet" in in_process(t.home, *line).stdout
    again = in_process(t.home, *line)
    assert (again.returncode, json.loads(again.stdout)["error"]["code"]) == (3, "unfinished")


async def test_a_retried_backup_finds_its_own_file(t):
    die(t.home, "before", KEEPING, "backup", "all.zip", "--request-id", "b")
    assert (await t("backup all.zip --request-id b"))["left_out"] == []
    await t.refused("exists", "backup all.zip --request-id other")


@pytest.mark.parametrize(("force", "status"), [([], 1), (["--force"], 3)])
async def test_retrying_a_failed_night_fails_again_and_says_whether_anybody_dreamed(t, in_process, force, status):
    t.memory("meadow").rename(t.home.parent / "elsewhere")
    runs = [in_process(t.home, "dream", "run", *force, "--request-id", "n") for _try in range(2)]
    assert [each.returncode for each in runs] == [status, status]
    assert t.sql("SELECT count(*) FROM dreams") == [(2 * len(force),)]


async def test_a_disk_that_fills_after_the_dream_is_recorded_does_not_exit_with_1(t, in_process, monkeypatch):
    async def full(*_arguments):
        raise StorageError("database or disk is full")

    monkeypatch.setattr("bot.dream.night.tell_one", full)
    done = in_process(t.home, "dream", "run", "--force", "--as", "ridge")
    assert (done.returncode, "disk is full" in done.stderr) == (3, True)


async def test_a_dream_whose_files_cannot_be_written_exits_with_1_and_changes_nothing(t, in_process, monkeypatch):
    def full(*_arguments):
        raise OSError(28, "No space left on device")

    await t("note --as ridge", "Tim prefers tea.")
    monkeypatch.setattr(writes, "_apply", full)
    assert in_process(t.home, "dream", "run", "--as", "ridge").returncode == 1
    assert t.sql("SELECT status FROM dreams") == [("failed",)]


async def test_init_with_a_big5_comment_changes_nothing(t, in_process):
    (t.home / ".env").write_bytes("# 設定\n".encode("big5"))
    done = in_process(t.home, "init", "--owner", "Mei")
    assert (done.returncode, t.sql("SELECT name FROM actors WHERE role = 'owner'")) == (1, [("Tim",)])
