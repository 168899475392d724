"""One driver for each real coding agent, in a temporary HOME with a dummy key and the mock model."""

import json
import re
import subprocess
import sys
import time

import tomlkit

from tests.clients import install, run
from tests.clients.script import shell
from tests.clients.terminal import Terminal

KEY = "a-dummy-key-that-opens-nothing-at-all"
PERSONA = "ridge"


def merged(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    return old + new if isinstance(old, list) else new


def merge_into(path, more):
    """Add to a JSON or TOML settings file. Tables are merged, and lists grow."""
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".toml":
        path.write_text(tomlkit.dumps(merged(tomlkit.parse(text).unwrap(), more)), encoding="utf-8")
    else:
        path.write_text(json.dumps(merged(json.loads(text or "{}"), more), indent=2), encoding="utf-8")


class Client:
    """What the drivers share. A new one is signed in, with a tavern beside it, but not yet connected."""

    name = ""  # as `connect` knows it
    program = ""
    settings = ""  # the project's file for hooks and approval
    ready = ""  # a pattern for the screen when a prompt can be typed
    busy = r"esc to (interrupt|cancel)"

    free_shell = ()  # the flags with which shell commands run unasked, and outside any sandbox
    compact = "/compact"

    def __init__(self, root, model, project="garden"):
        run.require_isolation()
        self.root, self.model, self.terminals = root, model, []
        self.home, self.project, self.tavern_home = root / "home", root / project, root / "tavern"
        for folder in (self.home, self.project, root / "tmp"):
            folder.mkdir()
        self.environment = {
            "HOME": str(self.home),
            # The pinned copies come first, for a hook that looks for its client by name.
            "PATH": f"{install.PROGRAMS}:{install.NODE.parent}:/usr/bin:/bin",
            "TMPDIR": str(root / "tmp"),
            "XDG_RUNTIME_DIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
        }
        self.sign_in()
        self.execute(["git", "init", "--quiet"])

    def sign_in(self):
        """Point the client at the mock model. Nothing is trusted or approved here."""
        raise NotImplementedError

    def trust(self):
        """Take the steps that are left to a user after `connect`."""

    def headless(self, text, resume):
        """Return the client's arguments for one prompt."""
        raise NotImplementedError

    def execute(self, command, seconds=120, **variables):
        """Run a command in the project, and return its output. It must succeed."""
        done = subprocess.run(
            ["timeout", "--kill-after=5", str(seconds), *map(str, command)],
            cwd=self.project,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def tavern(self, *words, by=None):
        """Run tavernkeep's command line, as the owner unless `by` names somebody."""
        command = [sys.executable, "-P", "-m", "bot.main", *words, *(["--as", by] if by else [])]
        return self.execute(command, TAVERN_HOME=str(self.tavern_home))

    def in_shell(self, words):
        """Return the step in which the agent runs tavernkeep in its shell."""
        return shell(f"TAVERN_HOME={self.tavern_home} {sys.executable} -P -m bot.main {words} 2>&1")

    def connect(self, *flags, persona=PERSONA, trust=True):
        output = self.tavern("connect", self.name, "--dir", self.project, *flags, by=persona)
        if trust:
            self.trust()
        return output

    def connect_for_user(self, *flags):
        output = self.tavern("connect", self.name, "--user", *flags)
        self.trust()
        return output

    def go_to_worktree(self):
        """Make a worktree of the project, and open the next windows there. Trusting it is the client's own step."""
        self.execute(["git", "-c", "user.name=t", "-c", "user.email=t@t", "commit", "--allow-empty", "-m", "First"])
        self.execute(["git", "worktree", "add", self.root / "worktree"])
        self.project = self.root / "worktree"
        self.trust()

    def configure(self, more):
        """Add to the project's settings, as a user might by hand."""
        merge_into(self.project / self.settings, more)

    def prompt(self, text, *steps, resume=False, flags=(), seconds=120):
        """Run one headless prompt against the steps, and return its turns. `resume` goes on with the last session."""
        before = len(self.model.turns)
        self.model.script(*steps)
        self.execute([install.PROGRAMS / self.program, *self.headless(text, resume), *flags], seconds)
        return self.model.turns[before:]

    def open(self, *flags):
        """Open the interactive client in a new window, without waiting for it."""
        socket = self.root / f"tmux{len(self.terminals)}"
        self.terminals.append(Window(self, socket, [install.PROGRAMS / self.program, *flags]))
        return self.terminals[-1]

    def start(self, *flags):
        """Open the interactive client, and return its window once it takes a prompt."""
        window = self.open(*flags)
        window.wait_for(self.ready)
        window.wait_idle()
        return window

    def close(self):
        for window in self.terminals:
            window.close()


class Window(Terminal):
    """An interactive session of a client."""

    def __init__(self, client, socket, command):
        super().__init__(socket, command, client.project, client.environment)
        self.client, self.model = client, client.model

    def ask(self, text, *steps, seconds=45):
        """Type a prompt, let the steps play, and return the turns that it caused."""
        before = len(self.model.turns)
        self.model.script(*steps)
        self.type(text)
        self.wait_until(lambda: len(self.model.turns) > before and not self.model.steps, seconds)
        self.wait_idle(seconds)
        return self.model.turns[before:]

    def wait_idle(self, seconds=45, quiet=2):
        """Wait until the client has neither looked busy nor called the model for a while, as its hooks take time."""
        last_busy = time.time()

        def is_idle():
            nonlocal last_busy
            if re.search(self.client.busy, self.screen, re.IGNORECASE):
                last_busy = time.time()
            return time.time() - max([last_busy, *(each.time for each in self.model.requests)]) > quiet

        self.wait_until(is_idle, seconds)

    def quit(self):
        """Leave as a user would, so that the client runs its last hooks."""
        self.type("/quit")
        self.wait_until(lambda: not self.is_open)


class ClaudeCode(Client):
    name, program, settings = "claude-code", "claude", ".claude/settings.local.json"
    ready = r"for shortcuts|shift\+tab to cycle"
    # Any other mode would approve tools that `connect` has not, or ask the model whether to.
    asking = ("--permission-mode", "default")
    free_shell = ("--allowedTools", "Bash")

    def sign_in(self):
        self.environment |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_TMPDIR": self.environment["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        accepted = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        merge_into(self.home / ".claude.json", accepted)

    def trust(self):
        merge_into(self.home / ".claude.json", {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}})

    def headless(self, text, resume):
        return ["--print", text, *self.asking, *(["--continue"] if resume else [])]

    def open(self, *flags):
        return super().open(*self.asking, *flags)


class Codex(Client):
    name, program, settings = "codex", "codex", ".codex/config.toml"
    ready = r"for shortcuts|Ask Codex|context left"
    free_shell = ("--sandbox", "danger-full-access")

    def sign_in(self):
        self.environment["DUMMY_KEY"] = KEY
        provider = {"name": "mock", "base_url": f"{self.model.url}/v1", "env_key": "DUMMY_KEY", "wire_api": "responses"}
        quiet = {"check_for_update_on_startup": False, "analytics": {"enabled": False}}
        merge_into(self.home / self.settings, {"model_provider": "mock", "model_providers": {"mock": provider}} | quiet)

    def trust(self):
        """Trust the folder, and accept its hooks: `exec` skips unreviewed ones in silence. Repeat after a change."""
        merge_into(self.home / self.settings, {"projects": {str(self.project): {"trust_level": "trusted"}}})
        files = [path for path in (self.project / self.settings, self.home / self.settings) if path.is_file()]
        if any("bot.hook" in path.read_text(encoding="utf-8") for path in files):
            self.review_hooks()

    def review_hooks(self):
        before = (self.home / self.settings).read_text(encoding="utf-8")
        window = self.open("--no-daemon")
        window.wait_for(f"Hooks need review|{self.ready}")
        window.wait_idle()
        if "Hooks need review" in window.screen:
            window.press("2", "Enter")
            window.wait_until(lambda: (self.home / self.settings).read_text(encoding="utf-8") != before)
            window.wait_idle(quiet=1)
        window.close()

    def headless(self, text, resume):
        return ["exec", *(["resume", "--last"] if resume else []), text]

    def start(self, *flags, daemon=False):
        """Open Codex. Its daemon, which users have by default, keeps a session for a minute after the window closes."""
        return super().start(*flags, *([] if daemon else ["--no-daemon"]))


class Gemini(Client):
    name, program, settings = "gemini", "gemini", ".gemini/settings.json"
    ready = "Type your message"
    free_shell, compact = ("--yolo",), "/compress"

    def sign_in(self):
        self.environment |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_FORCE_FILE_STORAGE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        merge_into(self.home / self.settings, settings)

    def trust(self):
        merge_into(self.home / ".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})

    def headless(self, text, resume):
        return ["--prompt", text, *(["--resume", "latest"] if resume else [])]


DRIVERS = {driver.name: driver for driver in (ClaudeCode, Codex, Gemini)}
