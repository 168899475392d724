import re
import shutil

import pytest

from tests.support.driver import CASES, case

ORIGINAL = CASES / "dream/workspace"


@pytest.fixture
def workspace(tmp_path):
    return shutil.copytree(ORIGINAL, tmp_path / "workspace")


@pytest.fixture(autouse=True)
async def dream(t, workspace):
    await t("memory adopt workspace --approve --as ridge")
    return await t("dream run --as ridge")


def text_of(file):
    return file.read_text(encoding="utf-8")


async def test_what_lasts_is_kept_or_offered_and_the_rest_is_dropped(t, workspace, dream):
    assert dream["status"] == "dreamed"
    kept = t.memory_text(folder=workspace) + (await t("dream candidates --as ridge"))["said"]
    expected = case("dream/expected.json")
    assert [text for text in expected["keep"] if text not in kept] == []
    assert [text for text in expected["drop"] if text in kept] == []


async def test_what_was_said_several_times_is_kept_once(t, workspace):
    index, kept = text_of(workspace / "MEMORY.md"), t.memory_text(folder=workspace)
    assert index.count("tables") == kept.count("tables") == 1
    assert index.count("感測器編號") == 1
    assert kept.count("Taipei") == 1


async def test_a_corrected_entry_is_marked_as_stale(workspace):
    assert "deployed on Fridays. <!-- dream:stale 2026-03-10" in text_of(workspace / "MEMORY.md")


async def test_a_lesson_is_filed_with_its_date(workspace):
    assert "without a backup; 2026-03-02" in text_of(workspace / "LEARN.md")


async def test_the_dream_is_recorded_in_the_workspace_and_reported_in_the_chat(t, workspace, dream):
    assert "frost alert" in text_of(workspace / "dreams/2026-03-10.md")
    in_chat = (await t("read --as meadow"))["messages"][0]["text"]
    assert ("• Tim prefers tables" in dream["report"], "•" in in_chat) == (True, False)  # A note is private.
    assert re.search(r"Entries: .*", dream["report"])[0] in in_chat


async def test_the_notes_and_a_copy_of_the_old_index_stay_as_they_were(workspace):
    assert (workspace / "MEMORY.md.pre-dream").read_bytes() == (ORIGINAL / "MEMORY.md").read_bytes()
    for note in (ORIGINAL / "memory").iterdir():
        assert (workspace / "memory" / note.name).read_bytes() == note.read_bytes()
