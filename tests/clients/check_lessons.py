"""A lesson that one persona has added acts in another persona's real client."""

import json

from tests.clients.script import CHECK_IN, say, shell, subagent, together, write

LESSON = "動手之前先備份，否則花園的名冊會不見。"


def teach(client, *cues):
    client.tavern("lesson", "add", LESSON, *cues, by="meadow")
    client.connect("--transcripts")
    return (*client.free_shell, "Write") if client.name == "claude-code" else client.free_shell


def made(client):
    return sorted(path.name for path in client.project.glob("made-*"))


def test_it_holds_a_command_once_and_the_report_says_so(client, model):
    flags = teach(client, "--on-command", "tee*made-")
    command = shell("echo ran | tee -a made-1")
    turns = client.prompt("Go.", CHECK_IN, command, command, "Done.", flags=flags)
    assert [LESSON in turn.latest for turn in turns[1:4]] == [False, True, False]
    assert "meadow" in turns[2].latest
    assert (client.project / "made-1").read_text(encoding="utf-8") == "ran\n"
    assert "held 1, passed over 1" in client.tavern("dream", "run")


def test_calls_sent_together_are_all_held_and_the_next_match_runs(client, model):
    flags = teach(client, "--on-command", "touch made-")
    first = together(shell("touch made-1"), shell("sleep 6"), shell("touch made-2"))
    client.prompt("Go.", CHECK_IN, first, shell("touch made-3"), "Done.", flags=flags)
    assert made(client) == ["made-3"]
    [lesson] = json.loads(client.tavern("lesson", "list", "--json"))["lessons"]
    assert (lesson["held"], lesson["heeded"]) == (2, 2)


def test_an_edit_is_held_an_error_is_explained_and_a_cue_is_tried_on_the_log(client, model):
    flags = teach(client, "--on-file", "made-*.txt", "--on-error", "no-such")
    edit = write(client.project / "made-1.txt", "x")
    turns = client.prompt("Go.", CHECK_IN, edit, edit, shell("echo no-such"), shell("ls no-such"), "Done.", flags=flags)
    assert [LESSON in turn.latest for turn in turns[2:6]] == [True, False, False, True]
    assert made(client) == ["made-1.txt"]
    cues = ("--on-command", "ls no", "--on-file", "made-*", "--on-error", "cannot access")
    command, file, error = json.loads(client.tavern("lesson", "set", "1", *cues, "--dry-run", "--json"))["trials"]
    assert (command["matched"], command["of"], error["matched"], bool(file["matched"])) == (1, 2, 1, True)


def test_a_prompt_brings_a_lesson_that_came_after_the_brief(client, model):
    client.connect()
    client.prompt("Go.", CHECK_IN, "Done.")
    client.tavern("lesson", "add", LESSON, by="meadow")
    assert LESSON in client.prompt("請整理花園的名冊，記得備份。", "Done.", resume=True)[0].latest


def test_the_retry_still_needs_the_users_permission(claude, model):
    teach(claude, "--on-command", "touch made-")
    claude.prompt("Go.", CHECK_IN, shell("touch made-1"), shell("touch made-1"), "Done.")
    assert made(claude) == []


def test_a_subagent_is_held(claude, model):
    flags = teach(claude, "--on-command", "touch made-")
    steps = subagent("Tidy up."), shell("touch made-1"), shell("touch made-2"), say("Tidy.")
    turns = claude.prompt("Go.", CHECK_IN, *steps, "Done.", flags=flags)
    assert (made(claude), LESSON in turns[3].latest) == (["made-2"], True)
