"""Keys and news reach the model that is really there, once."""

import sys
from concurrent.futures import ThreadPoolExecutor

from tests.clients import install
from tests.clients.clients import PERSONA
from tests.clients.script import CHECK_IN, call, say, shell, subagent
from tests.clients.terminal import wait_until


def during(client, turn, words, *steps, by="tim", **options):
    """Run a prompt, and a command of the tavern's once the model has been asked for that turn."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(client.prompt, "Hello.", *steps, **options)
        wait_until(lambda: len(client.model.turns) > turn)
        client.tavern(*words, by=by)
        return running.result()


def test_a_key_fires_and_a_missing_check_in_holds_the_stop_once(client, model):
    client.tavern("trigger", "register", "deploy", "Run the tests first.")
    client.connect()
    turns = client.prompt("now deploy", "Done.", "Done.")
    assert "Run the tests first." in turns[0]
    assert ["has not checked in" in turn.latest for turn in turns] == [False, True]


def test_the_owners_mention_comes_between_two_tool_calls(client, model):
    client.connect()
    steps = CHECK_IN, call("recall", query="frost").after(5), call("recall", query="frost"), "Done."
    turns = during(client, 1, ["post", "@ridge stop pruning"], *steps)
    assert ["stop pruning" in turn.latest for turn in turns] == [False, False, True, False]


def test_a_wait_that_was_answered_is_not_repeated(client, model):
    client.connect()
    during(client, 1, ["post", "@ridge quince"], CHECK_IN, call("wait"), call("wait", timeout=1), "Done.", by="meadow")
    client.prompt("Go on.", resume=True)
    assert model.times_told("@ridge quince") == 1


def test_a_wait_that_gemini_left_by_escape_swallows_nothing(gemini, model):
    gemini.connect()
    window = gemini.start()
    model.script(CHECK_IN, call("wait"))
    window.type("Hello.")
    window.wait_until(lambda: "listening" in gemini.tavern("who"))
    window.press("Escape")
    window.wait_idle()
    gemini.tavern("post", "@ridge quince", by="meadow")
    assert "@ridge quince" in window.ask("Go on.", "Done.")[0]


def test_a_wait_ends_before_codex_turns_away_from_it(codex):
    codex.connect()
    assert "Nothing came in 25 s" in codex.prompt("Hello.", CHECK_IN, call("wait"), "Done.")[2].latest


def test_a_subagent_does_not_take_a_ding(claude, model):
    claude.connect()
    steps = CHECK_IN, subagent("Count the pears."), call("recall", query="pears").after(5), say("Nine."), "Done."
    turns = during(claude, 2, ["ding", "send", PERSONA, "mind the gate"], *steps)
    assert ["mind the gate" in turn.latest for turn in turns] == [False, False, False, False, True]


def test_a_nested_run_does_not_take_the_main_windows_news(claude, model):
    claude.connect()
    post = f"{sys.executable} -P -m bot.main post '@ridge quince' --as meadow"
    unmarked = "env -u CLAUDE_CODE_SESSION_ID -u CLAUDE_CODE_CHILD_SESSION"
    nested = shell(f"{unmarked} {post} && {install.PROGRAMS / 'claude'} -p 'An errand.'")
    first = claude.start("--allowedTools", "Bash")
    turns = first.ask("Hello.", CHECK_IN, nested, "The errand is done.", "Done.")
    assert "@ridge quince" in turns[2]
    assert "@ridge quince" in first.ask("Go on.", "Done.")[0].latest
    assert not model.saw("has not checked in")
