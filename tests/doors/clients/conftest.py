import json
from datetime import UTC, datetime

import pytest


@pytest.fixture
def send(t, in_process):
    """Send a client's event to the hook, and return its answer."""
    t.tavern.now = lambda: datetime.now(UTC)

    def send(client, name, window="one", *options, **fields):
        event = {"hook_event_name": name, "session_id": window, **fields}
        done = in_process(t.home, "hook", "--client", client, *options, "--as", "ridge", feed=json.dumps(event))
        assert done.returncode == 0
        answer = json.loads(done.stdout or "{}")
        assert "systemMessage" not in answer, answer
        return answer

    return send


@pytest.fixture
def told(send):
    """As `send`, but return only the words for the model."""

    def told(*arguments, **fields):
        answer = send(*arguments, **fields)
        return answer.get("reason") or answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    return told


@pytest.fixture
def started(t, told):
    """Open a client's first window, and check in."""

    async def start(client):
        told(client, "SessionStart", source="startup")
        if client == "gemini":  # Its brief comes with the first prompt.
            told(client, "BeforeAgent", prompt="")
        await t("checkin --reframe a --trap b --as ridge")
        return lambda *arguments, **fields: told(client, *arguments, **fields)

    return start
