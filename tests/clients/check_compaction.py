"""The brief reaches the model at the start and after a compaction, and something is kept of the wake before."""

import pytest

from tests.clients import briefs
from tests.clients.clients import PERSONA
from tests.clients.script import CHECK_IN, call, overflow, ramble


def compact(client):
    client.prompt("Hello.", CHECK_IN, ramble())
    # Claude Code puts its compaction off for two steps, in which this model writes no letter.
    filling = [call("read").filling_context()] * (3 if client.name == "claude-code" else 1)
    client.prompt("Go on.", *filling, *[call("read")] * 4, "Finished.", resume=True)


def test_a_whole_chinese_brief_comes_at_the_start_and_after_a_compaction(client, model):
    briefs.write_long_brief(client)
    client.connect()
    compact(client)
    assert briefs.missing_from(model.turns[0]) == []
    # Gemini CLI has no event between a compaction and the next request, so there it comes with the next three steps.
    after = model.after_compaction[3 if client.name == "gemini" else 0]
    assert briefs.missing_from(after) == []
    assert "wake 3" in after


def test_a_whole_chinese_brief_comes_with_a_greeting(client, model):
    briefs.write_long_brief(client)
    client.connect_for_user()
    turns = client.prompt("早安 ridge", call("wake"), CHECK_IN, "早安。")
    assert briefs.missing_from(turns[0]) == briefs.missing_from(turns[-1]) == []


@pytest.mark.parametrize("door", ["tool", "shell"])
def test_each_part_of_a_brief_that_is_asked_for_arrives_whole(client, model, door):
    briefs.write_long_brief(client)
    client.connect(persona="meadow")
    client.tavern("persona", "set", PERSONA, "--actor", "neighbour")
    lines = [["wake", "--as", PERSONA], *(["brief", "--part", str(number)] for number in range(2, 6))]
    steps = [call("tavern", args=each) if door == "tool" else client.in_shell(" ".join(each)) for each in lines]
    turns = client.prompt("Hello.", *steps, CHECK_IN, "Done.", flags=client.free_shell)
    assert [line[:4] for line in briefs.LETTER + briefs.MEMORY if not any(line in turn.latest for turn in turns)] == []


def test_without_a_letter_the_summary_becomes_a_baton(client, model):
    model.summary = "The hedge is half pruned. The password is swordfish."
    client.connect()
    compact(client)
    baton = client.tavern("baton", "read", by=PERSONA)
    assert "The hedge is half pruned." in baton
    assert f"automatic: {client.name}" in baton
    assert "swordfish" not in baton


def test_claude_code_writes_a_letter_before_an_automatic_compaction(claude, model):
    claude.connect()
    letter = call("tavern", args=["letter", "write"], text="Mind the frost.")
    steps = [each.filling_context() for each in (call("read"), call("read"), letter)]
    turns = claude.prompt("Hello.", CHECK_IN, *steps, CHECK_IN, "Finished.")
    assert "Make that step a letter" in turns[3].latest
    assert model.summary not in turns[3]
    assert "## Your letter of" in model.after_compaction[0]


def test_claude_code_compacts_a_context_that_is_nearly_full_at_once(claude, model):
    claude.connect()
    turns = claude.prompt("Hello.", CHECK_IN, call("read").filling_context(999_000), "Finished.")
    assert model.summary in turns[2]


def test_claude_code_recovers_when_the_model_refuses_a_long_prompt(claude, model):
    claude.connect()
    claude.prompt("Hello.", CHECK_IN, call("read"), overflow(), "Finished.")
    assert model.after_compaction, model.requests


def test_a_manual_compaction_is_not_held(claude, model):
    claude.connect()
    claude.prompt("Hello.", CHECK_IN, ramble())
    claude.prompt("/compact", resume=True)
    assert model.summary in claude.prompt("Go on.", CHECK_IN, resume=True)[0]
