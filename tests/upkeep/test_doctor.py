import json
import shutil
import sqlite3

import pytest

from storage.db import migrate
from storage.files import history
from tests.support.driver import command, git


@pytest.fixture(autouse=True)
async def _a_letter(t):
    await t("sleep letter --as ridge")


@pytest.fixture
def damaged(t, _a_letter):
    """A wrong balance, lost letter files and a lost history."""
    t.sql("UPDATE actors SET balance = 5 WHERE name = 'claude'")
    shutil.rmtree(t.home / "letters")
    shutil.rmtree(t.memory("meadow") / ".git")


async def test_a_sound_tavern_has_no_problems(t):
    assert (await t("doctor"))["ok"]


async def test_doctor_lists_every_problem_and_exits_with_1(t, damaged):
    done = command(t.home, "doctor", "--json")
    assert done.returncode == 1
    assert len(json.loads(done.stdout)["problems"]) == 4  # By the real clock, it also lacks a backup.


async def test_repair_mends_all_that_the_record_can_give_back(t, damaged):
    assert (await t("doctor --repair"))["ok"]
    assert (await t("balance claude"))["balance"] == 100
    assert (t.home / "letters/ridge/_latest.md").exists()


async def test_a_history_that_has_lost_its_objects_is_reported(t):
    for blob in (t.memory() / ".git/objects").glob("??"):
        shutil.rmtree(blob)
    assert "history of ridge is damaged" in (await t("doctor"))["problems"][0]


async def test_repair_gets_past_a_corrupt_git_object_and_finishes_the_write_behind_it(t):
    head = git(t.memory(), "rev-parse", "HEAD").stdout.strip()
    (blob := t.memory() / ".git/objects" / head[:2] / head[2:]).chmod(0o644)
    blob.write_bytes(b"rot")
    await t("remember kept --as ridge")
    assert any("history of ridge is damaged" in problem for problem in (await t("doctor"))["problems"])
    assert (await t("doctor --repair"))["ok"]
    assert git(t.memory(), "show", "HEAD:MEMORY.md").stdout.count("kept") == 1
    assert list(t.home.glob("histories/ridge@*.git"))


async def test_doctor_never_advises_running_doctor(t, monkeypatch):
    monkeypatch.setenv("PATH", "")
    [problem] = (await t("doctor"))["problems"]
    assert ("is it installed" in problem, "doctor" in problem) == (True, False)


async def test_a_git_that_is_too_old_is_named(t, monkeypatch):
    monkeypatch.setattr(history, "LEAST_GIT", (99, 0))
    assert "needs git 99.0 or later" in (await t("doctor"))["problems"][0]


def test_an_sqlite_that_is_too_old_is_refused(tmp_path, in_process, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    migrate.check_sqlite.cache_clear()
    assert "needs SQLite 3.35" in in_process(tmp_path / "new", "who").stderr
