import json
import shlex
from datetime import UTC, datetime

import pytest


@pytest.fixture
def send(t, in_process):
    """Send a client's event to the hook, and return its answer."""
    t.tavern.now = lambda: datetime.now(UTC)

    def send(client, name, window="one", *options, env=None, **fields):
        event = {"hook_event_name": name, "session_id": window, **fields}
        done = in_process(
            t.home, "hook", "--client", client, *options, "--as", "ridge", feed=json.dumps(event), env=env
        )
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


class Windows:
    """Windows of a client that is connected for the user, with their hooks, shells and tools."""

    def __init__(self, t, run, tmp_path):
        self.t, self.run, self.user, self.project = t, run, tmp_path / "user", tmp_path / "project"
        for folder in (self.user, self.project):
            folder.mkdir(exist_ok=True)

    def command(self, *words, env=None, feed=""):
        users = {"HOME": str(self.user), "USERPROFILE": str(self.user)}
        return self.run(self.t.home, *words, feed=feed, env=users | (env or {}))

    def connect(self, client, *options):
        done = self.command("connect", client, *(options or ["--user"]))
        assert done.returncode == 0, done.stderr
        return done.stdout

    def answer(self, name, window="one", *options, client="claude-code", env=None, **fields):
        event = {"hook_event_name": name, "session_id": window, "cwd": str(self.project), **fields}
        done = self.command("hook", "--client", client, *options, env=env, feed=json.dumps(event))
        return json.loads(done.stdout or "{}")

    def hook(self, *arguments, **fields):
        """Return the words for the model."""
        answer = self.answer(*arguments, **fields)
        assert "hookSpecificOutput" in answer or "systemMessage" not in answer, answer
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, *arguments, source="startup", **fields):
        return self.hook("SessionStart", *arguments, source=source, **fields)

    def type(self, prompt, *arguments, **fields):
        return self.hook("UserPromptSubmit", *arguments, prompt=prompt, **fields)

    def shell(self, line, window="one", **env):
        done = self.command(*shlex.split(line), env={"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": window, **env})
        return done.stdout + done.stderr


@pytest.fixture
def w(t, in_process, tmp_path):
    t.tavern.now = lambda: datetime.now(UTC)
    windows = Windows(t, in_process, tmp_path)
    windows.connect("claude-code")
    return windows
