"""The owner sees a window that waits for a person, and no longer once the person has answered or dismissed it."""

import json

import pytest

from tests.clients.script import CHECK_IN, own_tool, rate_limit, shell

OPTIONS = [{"label": "Fern", "description": "Shade"}, {"label": "Moss", "description": "Damp"}]
QUESTION = {"question": "Which plant?", "header": "Plant", "options": OPTIONS}
SLOW = "touch made; sleep 12"


@pytest.fixture
def window(client):
    client.environment["CLAUDE_CODE_MAX_RETRIES"] = "0"
    client.connect()
    window = client.start(*["-s", "workspace-write", "-a", "on-request"] * (client.name == "codex"))
    window.ask("Hello.", CHECK_IN, "Good morning.")
    return window


def reason(window):
    blocked = json.loads(window.client.tavern("who", "--json"))["personas"][0]["blocked"]
    return blocked and blocked["reason"]


def block(window, step, expected):
    window.model.script(step, "Done.")
    window.type("Go on.")
    window.wait_until(lambda: reason(window) == expected)
    window.press("")  # The dialog takes a moment to show.
    assert reason(window) == expected
    shown = window.client.tavern("today", by="tim")
    assert ("garden" in shown, "unless" in shown) == (True, False)
    return shown


def needs_permission(client):
    if client.name == "codex":
        asked = {"sandbox_permissions": "require_escalated", "justification": "May I?", "yield_time_ms": 20_000}
        return own_tool("exec_command", cmd=SLOW, login=False, **asked)
    return shell(SLOW)


def test_an_approved_command_that_still_runs_is_not_stuck(window):
    assert SLOW in block(window, needs_permission(window.client), "permission")
    window.press("Enter")
    window.wait_until((window.client.project / "made").exists)
    assert reason(window) is None
    assert window.model.steps, "the command has already ended"


def test_a_dismissed_prompt_is_not_stuck(window):
    block(window, needs_permission(window.client), "permission")
    window.press("Escape")
    window.wait_until(lambda: reason(window) is None, 10)
    assert not (window.client.project / "made").exists()


@pytest.mark.parametrize("key", ["Enter", "Escape"])
def test_a_question(window, key):
    steps = {
        "claude-code": own_tool("AskUserQuestion", questions=[QUESTION | {"multiSelect": False}]),
        "codex": own_tool("request_user_input", questions=[QUESTION | {"id": "plant"}]),
        "gemini": own_tool("ask_user", questions=[QUESTION | {"type": "choice"}]),
    }
    if window.client.name == "codex":
        window.type("/plan")
    block(window, steps[window.client.name], "question")
    window.press(key)
    window.wait_until(lambda: reason(window) is None, 15)


@pytest.mark.parametrize("client", ["claude-code"], indirect=True)
def test_a_rate_limit(window):
    block(window, rate_limit(), "rate_limit")
    window.ask("Try again.", "Done.")
    assert reason(window) is None
