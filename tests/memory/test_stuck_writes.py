"""A file that cannot be replaced, as when another program holds it open on Windows."""

import json
from pathlib import Path

import pytest

from bot.jobs import timetable


@pytest.fixture
def held(monkeypatch):
    """The names of the files that are held open."""
    names, replace = {"MEMORY.md"}, Path.replace

    def refusing(self, target):
        if Path(target).name in names:
            raise OSError(16, "Device or resource busy", str(target))
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refusing)
    return names


@pytest.fixture
async def stuck(t, held):
    assert "not written yet" in (await t("remember stuck --as ridge"))["warnings"][0]


async def test_reads_go_on_and_say_what_is_stuck(t, stuck):
    assert "Remember: stuck" in (await t("memory show --as ridge"))["warnings"][0]
    assert "Remember: stuck" in (await t("wake --as ridge"))["brief"]
    assert "busy" in (await t("doctor"))["problems"][0]


async def test_the_hook_still_gives_the_brief(t, stuck, in_process):
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    assert "You are ridge" in in_process(t.home, "hook", "--as", "ridge", feed=event).stdout


async def test_writes_to_other_files_go_on(t, stuck):
    assert (await t("note free --as ridge"))["warnings"] == []
    assert "free" in (t.memory() / "memory/2026-03-10.md").read_text()


async def test_the_bot_finishes_the_writes_in_order_once_the_file_is_free(t, stuck, held):
    await t("remember second --as ridge")
    held.clear()
    await timetable.finish_memory_writes(t.tavern)
    assert t.memory_text().endswith("- stuck (2026-03-10)\n- second (2026-03-10)\n")
    assert (await t("doctor"))["ok"]


async def test_a_stuck_write_can_be_discarded(t, stuck, held):
    assert (await t("doctor --discard"))["ok"]
    held.clear()
    assert "stuck" not in (await t("memory show --as ridge"))["text"]


async def test_a_letter_file_that_is_held_open_stops_no_wake(t, held):
    held.add("_latest.md")
    await t("sleep kept --as ridge")
    woken = await t("wake --as ridge")
    assert ("kept" in woken["brief"], "_latest.md" in woken["warnings"][0]) == (True, True)
