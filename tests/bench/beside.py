"""Today's speed beside an earlier commit's, in one run: python -m tests.bench.beside [COMMIT [OLD_TAVERN]].

Each has its own home and its own locked dependencies, and they take turns. Times are medians, for a whole process
but for `recall`, which a running MCP server answers.
"""

import asyncio
import io
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters

from bot.transfer.old_tavern.old_tree import scan
from tests.bench.measuring import QUESTION, TEXTS, UV, fill, machine, resident_megabytes, row, side_by_side
from tests.bench.scale import write_notes
from tests.support.bot_process import BotProcess
from tests.support.driver import COMMAND, ROOT, environment
from tests.support.loopback import Discord


class Version:
    def __init__(self, python, folder):
        self.python, self.folder, self.numbers = str(python), folder, count()
        folder.mkdir()

    def new_home(self):
        self.home = self.folder / f"home{next(self.numbers)}"
        self.options = {"env": environment(self.home), "cwd": self.folder}

    def seconds(self, *words, feed=""):
        start = time.perf_counter()
        line = [self.python, *COMMAND[1:], *map(str, words)]
        done = subprocess.run(line, input=feed.encode(), capture_output=True, check=False, **self.options)
        assert done.returncode == 0, f"{line}\n{(done.stdout + done.stderr).decode()}"
        return time.perf_counter() - start

    def with_persona(self):
        self.new_home()
        self.seconds("actor", "add", "claude")
        self.seconds("persona", "add", "ridge", "--actor", "claude")

    def with_history(self):
        """Return an MCP client of a home with 160,000 messages, all indexed."""
        self.with_persona()
        self.seconds("actor", "add", "gemini")
        for name in ("brook", "meadow"):
            self.seconds("persona", "add", name, "--actor", "gemini")
        fill(self, 160_000)
        self.seconds("recall", QUESTION, "--as", "ridge")
        words = [*COMMAND[1:], "mcp", "--as", "ridge"]
        return Client(StdioServerParameters(command=self.python, args=words, **self.options))

    async def idle_megabytes(self):
        self.with_persona()
        async with Discord() as discord:
            bot = BotProcess(self.home, discord, forked=False)
            bot.python = self.python
            try:
                await bot.start()
                await asyncio.sleep(20)
                return resident_megabytes(bot.process.pid)
            finally:
                await bot.kill()

    def post(self):
        return self.seconds("post", TEXTS[0], "--as", "ridge")

    def hook(self):
        event = {"session_id": "one", "hook_event_name": "UserPromptSubmit", "prompt": TEXTS[0]}
        return self.seconds("hook", "--as", "ridge", feed=json.dumps(event))

    def dream(self):
        self.with_persona()
        write_notes(workspace := self.home.with_suffix(".notes"), 365)
        self.seconds("memory", "adopt", workspace, "--approve", "--as", "ridge")
        return self.seconds("dream", "run", "--force", "--as", "ridge")

    def move_in(self):
        self.new_home()
        return self.seconds("import", self.folder.with_name("source"))


def copy_released_kinds(source, target):
    """Copy only the kinds of file that the first release imports, so that both do the same work."""
    newer = {"boxes", "constitution", "derived", "topic", "event", "room_note", "waiting", "lessons"}
    for kind, files in scan(source).files.items():
        for file in files if kind not in newer else ():
            (target / file.place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file.path, target / file.place)


def compare(versions, name, action, rounds, least):
    old, new = map(median, zip(*([action(each) for each in versions] for _round in range(rounds)), strict=True))
    report(name, old, new, least)


def report(name, old, new, least):
    row(name, f"{new:.2f} against {old:.2f} s: {old / new:.2f}× as fast", f"{least}×", old >= least * new)


async def compare_recall(versions):
    async def ask(client):
        assert not (await client.call_tool("recall", {"query": QUESTION})).is_error

    async with versions[0].with_history() as old, versions[1].with_history() as new:
        times = await side_by_side([lambda _number: ask(old), lambda _number: ask(new)], 11)
    report("`recall` of a whole question, at 160,000 messages", *times, 4)


def install(commit, folder):
    """Install a commit with the dependencies that it locked, and return its Python."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    options = ["--quiet", "--frozen", "--no-dev", "--python", sys.executable, "--project", folder]
    subprocess.run([UV, "sync", *options], check=True)
    return folder / ".venv" / "bin" / "python"


def main(folder):
    earlier = install(sys.argv[1] if sys.argv[1:] else "abecb38", folder / "code")
    versions = Version(earlier, folder / "old"), Version(sys.executable, folder / "new")
    for each in versions:
        each.with_persona()
    compare(versions, "`post`", Version.post, 41, 1)
    compare(versions, "A hook at a prompt", Version.hook, 41, 1)
    compare(versions, "A dream over a year of notes", Version.dream, 5, 2)
    old, new = (asyncio.run(each.idle_megabytes()) for each in versions)
    row("The idle bot's memory", f"{new:.0f} against {old:.0f} MB", "at most 110 MB", new <= 110)
    asyncio.run(compare_recall(versions))
    if sys.argv[2:]:
        copy_released_kinds(Path(sys.argv[2]), folder / "source")
        compare(versions, "Importing a file-based tavern", Version.move_in, 3, 2)


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
