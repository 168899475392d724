"""A real tavern in a temporary home, driven by command lines, with a clock that tests move."""

import ctypes
import json
import os
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from bot import calls
from bot.chat.messages import Origin
from bot.core import runner
from bot.core.errors import Refusal
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.core.settings import Settings
from bot.core.tavern import Tavern
from bot.doors.grammar.commands import Menu
from bot.posts import from_discord

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
COMMAND = [sys.executable, "-P", "-m", "bot.main"]


def case(name):
    return json.loads((CASES / name).read_text(encoding="utf-8"))


class Driver:
    def __init__(self, home, **settings):
        self.home = home
        self.now = datetime(2026, 3, 10, 12, tzinfo=UTC)
        self.tavern = Tavern(
            Settings(home=home, **{"timezone": "UTC", "writes_per_minute": 0, **settings}),
            lambda: self.now,
            may_create=True,
        )

    def set(self, **settings):
        self.tavern.settings = Settings(**self.tavern.settings.model_dump(exclude_unset=True) | settings)

    def later(self, **delta):
        self.now += timedelta(**delta)

    async def __call__(self, line, *texts, pinned=None, deliver=True):
        """The result's JSON fields, with its warnings, and its text as `said`."""
        parsed = Menu(Door.CLI).parse([*shlex.split(line), *(["--", *map(str, texts)] if texts else [])])
        parsed.require_all()
        ticket = Ticket(Door.CLI, parsed.name, pinned, request_id=parsed.request_id)
        result = await calls.call(self.tavern, ticket, parsed.command.name, **parsed.arguments)
        if deliver:
            await runner.delivered(self.tavern, result)
        return json.loads(json.dumps(result.data)) | {"warnings": result.warnings, "said": result.text}

    async def refused(self, code, line, *texts, **options):
        """The refusal's message. Nothing may have changed."""
        before = self.dump()
        with pytest.raises(Refusal) as caught:
            await self(line, *texts, **options)
        assert caught.value.code == code, caught.value.message
        assert self.dump() == before
        return caught.value.message

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.home / "tavern.db", timeout=30)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def holds(self, text):
        """Whether any row has this text. Opening the file itself would drop this process's SQLite locks."""
        with closing(sqlite3.connect(self.home / "tavern.db")) as connection:
            return any(text in line for line in connection.iterdump())

    def dump(self):
        if not (self.home / "tavern.db").exists():
            return None
        tables = (
            "messages",
            "ledger",
            "triggers",
            "spent_keys",
            "writings",
            "dings",
            "chain_letters",
            "names",
            "outbox",
            "dreams",
        )
        return [self.sql(f"SELECT * FROM {table}") for table in tables]

    def memory(self, persona="ridge"):
        return self.home / "memory" / persona

    def memory_text(self, persona="ridge", folder=None):
        """All that a dream may write to: the index, the lessons and the topic files."""
        folder = folder or self.memory(persona)
        files = [folder / "MEMORY.md", folder / "LEARN.md", *sorted(folder.glob("memory/*/*.md"))]
        return "\n".join(file.read_text(encoding="utf-8") for file in files if file.exists())

    async def populate(self):
        for line in (
            "actor add claude",
            "actor add gemini",
            "persona add ridge --actor claude",
            "persona add ridge-001 --fork-of ridge",
            "persona add meadow --actor gemini",
        ):
            await self(line)


# The settings of whoever runs the tests, and the marks and folders of a coding agent that runs them.
OF_THE_USER = (
    "TAVERN_",
    "DISCORD_",
    "CLAUDE",
    "CODEX_",
    "GEMINI_",
    "CURSOR_",
    "ANTIGRAVITY_",
    "OPENCODE",
    "XDG_CONFIG_HOME",
)


def environment(home, **settings):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(OF_THE_USER)}
    kept = {name: value for name, value in kept.items() if not name.lower().endswith("_proxy")}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # With it, each of hundreds of children compiles all that it imports.
    ours = {"home": home, "timezone": "UTC", "writes_per_minute": 0, **settings}
    return kept | {f"TAVERN_{name.upper()}": str(value) for name, value in ours.items()}


def command(home, *words, feed=None, env=None, cwd=None, **options):
    """The real program in a child process."""
    feed = feed.encode() if isinstance(feed, str) else feed
    done = subprocess.run(
        [*COMMAND, *map(str, words)],
        input=feed or b"",
        capture_output=True,
        env=environment(home) | (env or {}),
        cwd=cwd or home.parent,
        timeout=120,
        **options,
    )
    done.stdout, done.stderr = done.stdout.decode().replace("\r\n", "\n"), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def git(folder, *words, check=True):
    """Plain git, with no configuration of the user's."""
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(["git", *words], cwd=folder, env=env, capture_output=True, encoding="utf-8", check=check)


async def hear(driver, text, *, edits=False):
    """A message from the bot account 300, as the channel reports it. With `edits`, the last one's new text."""
    last = driver.sql("SELECT count(*) FROM handled")[0][0]
    heard = from_discord.Heard(
        from_discord.Author(300, "bot", human=False), Origin(last + (not edits), 20), driver.now, text
    )
    await (from_discord.edit if edits else from_discord.chat_message)(driver.tavern, heard)


def without_root():
    """For `preexec_fn`: a child to which a file's mode applies, even if the tests run as root."""
    if os.geteuid() == 0:
        for capability in (1, 2):  # CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH
            assert ctypes.CDLL(None).prctl(24, capability) == 0  # PR_CAPBSET_DROP


def die(home, when, target, *words):
    """Run a command that is killed before or after a function."""
    line = [sys.executable, ROOT / "tests/support/dying.py", when, target, *map(str, words)]
    assert subprocess.run(line, env=environment(home)).returncode not in (0, 1, 2, 3)


needs_file_modes = pytest.mark.skipif(sys.platform != "linux", reason="needs file modes that bind the child")
