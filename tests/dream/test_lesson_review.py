"""A dream counts a lesson's repeats, and proposes cues."""

import json

import pytest

AGAIN = "又對 main 強制推送，蓋掉了同事的 commit。"
REPEAT = {"lesson": 1, "source": "memory/2026-03-10.md", "quote": AGAIN}
CUE = {"lesson": 1, "on": "command", "pattern": "push*--force"}


@pytest.fixture(autouse=True)
async def _lesson(t, tmp_path):
    await t("lesson add 'Never force-push main.' --as meadow")
    await t("note --as ridge", AGAIN)
    commands = ["git push --force"] * 4 + [f"make part{number}" for number in range(26)]
    blocks = [{"type": "tool_use", "name": "Bash", "input": {"command": each}} for each in commands]
    log = tmp_path / "log.jsonl"
    log.write_text("".join(json.dumps({"message": {"content": [each]}}) + "\n" for each in blocks), encoding="utf-8")
    t.sql("INSERT INTO transcripts (persona_id, path) VALUES (1, ?)", str(log))


async def dream(t, **plan):
    await t("dream begin --as ridge")
    return await t("dream submit --as ridge", json.dumps({"edits": [], **plan}))


async def lesson(t):
    return (await t("lesson list"))["lessons"][0]


async def test_the_dreamer_is_shown_the_lessons(t):
    assert "1. (2026-03-10, no cue) Never force-push main." in (await t("dream begin --as ridge"))["text"]


async def test_a_lesson_that_may_hold_a_secret_is_shown_without_it(t):
    await t("lesson add --as meadow", "Restart the pump first. Its password is swordfish.")
    text = (await t("dream begin --as ridge"))["text"]
    assert ("Restart the pump first. [secret]" in text, "swordfish" in text) == (True, False)


async def test_a_repeat_counts_once_is_reported_and_goes_with_its_dream(t):
    assert "repeated 1" in (await dream(t, repeats=[REPEAT, REPEAT]))["said"]
    assert (await lesson(t))["times"] == 2
    await t("dream rollback --as ridge")
    assert (await lesson(t))["times"] == 1


async def test_a_proposed_cue_is_tried_on_the_logs_and_waits_to_be_accepted(t):
    assert "would have held 4 of 30 commands" in (await dream(t, cues=[CUE]))["said"]
    assert (await lesson(t))["cues"] == []
    assert "would have held 4 of 30 commands" in (await t("brief --as ridge"))["brief"]
    await t("dream keep 1 --as ridge")
    assert (await lesson(t))["cues"] == [{"kind": "command", "pattern": "push*--force"}]
    await t.refused("not_found", "memory why force-push --as ridge")
    assert not t.holds("make part")


async def test_a_dropped_cue_is_not_proposed_again(t):
    await dream(t, cues=[CUE])
    await t("dream drop 1")
    assert "offered before" in (await dream(t, cues=[CUE]))["left_out"][0]


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        ({"repeats": [REPEAT | {"quote": "Nothing of the kind."}]}, "word for word"),
        ({"repeats": [REPEAT | {"lesson": 2}]}, "no lesson 2"),
        ({"cues": [CUE | {"lesson": 2}]}, "no lesson 2"),
        ({"cues": [CUE | {"pattern": "*"}]}, "nearly everything"),
        ({"cues": [CUE | {"pattern": "make"}]}, "26 of 30"),
    ],
)
async def test_what_is_unfounded_is_left_out(t, plan, reason):
    await t("lesson add --mine 'Not for ridge.' --as meadow")
    assert reason in (await dream(t, **plan))["left_out"][0]
    assert ((await lesson(t))["times"], (await t("dream candidates"))["candidates"]) == (1, [])


async def test_a_dry_run_tries_a_cue_and_sets_nothing(t):
    tried = await t("lesson set 1 --on-command push --on-file .env --dry-run --as ridge")
    assert [(each["matched"], each["of"]) for each in tried["trials"]] == [(4, 30), (0, 0)]
    assert "not tried" in tried["said"]
    assert (await lesson(t))["cues"] == []
