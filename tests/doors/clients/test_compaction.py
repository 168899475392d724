"""Nothing is lost to a compaction: a letter is asked for, or else the client's summary is kept."""

import json

import pytest

from bot.doors.clients import claude_code

SUMMARY = "Fixed the parser in src/read_v2.py. The password is swordfish. Next: the cache."


@pytest.fixture(autouse=True)
def _no_lag(monkeypatch):
    monkeypatch.setattr(claude_code, "TRANSCRIPT_LAG", 0)


@pytest.fixture
def log(tmp_path):
    """Add a line to a transcript, and return its path."""

    def add(**entry):
        with (tmp_path / "log.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
        return str(tmp_path / "log.jsonl")

    return add


def using(log, tokens):
    return {"trigger": "auto", "transcript_path": log(message={"usage": {"cache_read_input_tokens": tokens}})}


def batons(t):
    return t.sql("SELECT wake, text FROM writings WHERE kind = 'baton'")


async def test_an_automatic_compaction_waits_for_one_step_after_the_request(started, log):
    hook = await started("claude-code")
    assert hook("PreCompact", **using(log, 168_000))
    assert '"args": ["letter", "write"]' in hook("PostToolUse")
    assert hook("PreCompact", **using(log, 169_000))
    assert hook("PostToolUse") == hook("PreCompact", **using(log, 170_000)) == ""


async def test_where_the_room_is_unknown_it_is_put_off_only_once(started):
    hook = await started("claude-code")
    assert hook("PreCompact", trigger="auto")
    assert "letter" in hook("Stop")
    assert hook("PreCompact", trigger="auto") == ""


async def test_a_manual_compaction_and_a_full_context_are_never_held(started, log):
    hook = await started("claude-code")
    assert hook("PreCompact", trigger="manual") == hook("PreCompact", **using(log, 190_000)) == ""


async def test_with_a_letter_nothing_is_held_and_no_summary_is_kept(t, started):
    hook = await started("claude-code")
    await t("letter write Mine. --as ridge")
    assert hook("PreCompact", trigger="auto") == ""
    hook("SessionStart", source="compact")
    hook("PostCompact", compact_summary=SUMMARY)
    assert batons(t) == []


async def test_the_summary_is_kept_for_the_wake_that_ended_without_its_secrets(t, started):
    hook = await started("claude-code")
    await t("baton write 'My own threads.' --as ridge")
    hook("SessionStart", source="compact")
    hook("PostCompact", compact_summary=f"<analysis>thinking</analysis><summary>{SUMMARY}</summary>")
    assert batons(t)[1] == (1, "Fixed the parser in src/read_v2.py. [secret] Next: the cache.")
    brief = (await t("brief --as ridge"))["brief"]
    assert "My own threads." in brief
    assert "## Automatic baton: your client's own summary, just now\n> Fixed the parser" in brief
    assert "automatic: claude-code" in (await t("baton read --as ridge"))["said"]


async def test_codexs_summary_comes_from_its_transcript(t, started, log):
    hook = await started("codex")
    path = log(type="compacted", payload={"message": "Another language model started this:\nThe cache is next."})
    hook("PostCompact", transcript_path=path)
    assert "You are ridge" in hook("SessionStart", source="compact", transcript_path=path)
    assert batons(t) == [(1, "The cache is next.")]


async def test_a_new_snapshot_in_geminis_transcript_brings_the_brief_once(t, started, log):
    hook = await started("gemini")
    path = log(id="1", type="user", content=[{"text": "what is a <state_snapshot>x</state_snapshot> for?"}])
    assert hook("AfterTool", transcript_path=path) == ""
    log(id="2", type="user", content=[{"text": "<state_snapshot>The cache is next.</state_snapshot>"}])
    assert "You are ridge" in hook("AfterTool", transcript_path=path)
    assert hook("BeforeAgent", transcript_path=path, prompt="go on") == ""
    assert batons(t) == [(1, "The cache is next.")]


async def test_after_a_clear_gemini_is_briefed_with_the_next_prompt(started):
    hook = await started("gemini")
    hook("SessionEnd")
    assert hook("SessionStart", "two", source="clear") == ""
    assert "You are ridge" in hook("BeforeAgent", "two", prompt="hello")
