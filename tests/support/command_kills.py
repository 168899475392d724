"""Kill dreams, nights, hooks, writes, backups and restores at random moments, retry each, and check what is left.

`python -m tests.support.command_kills FOLDER SEED KILLS` prints the outcome as JSON. It is a process of its own,
since it forks: a command then starts at once, and the kills fall in its work and not in its imports.
"""

import asyncio
import json
import os
import random
import shutil
import signal
import sqlite3
import sys
import time
import traceback
from collections import Counter
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from bot import commands, main
from bot.core import clock, settings
from bot.jobs import missed_night
from tests.support.driver import environment, git

KILLS_A_HOME = 60  # Then a new one is made, so that the commands stay quick.
NIGHT = "(the night that a door starts when no bot runs)"


def run(home, words, kill_after=None):
    """Return the command's exit status, or None if it was killed first. Its input is the file `event.json`, if any."""
    if not (child := os.fork()):
        status = 70
        try:
            os.setpgid(0, 0)
            os.environ.update(environment(home))
            os.dup2(log := os.open(home.parent / "last.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
            os.dup2(log, 2)
            if (event := home.parent / "event.json").exists():
                os.dup2(os.open(event, os.O_RDONLY), 0)
            sys.argv[1:] = map(str, words)
            status = (asyncio.run(missed_night.run(settings.load())) or 0) if words[0] == NIGHT else main.main()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    if kill_after is not None:
        time.sleep(kill_after)
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)  # with any git that it has started
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return None if status == -signal.SIGKILL else status


class Trial:
    """One home. Each `kill_…` method kills one kind of command, and asserts that it took effect exactly once."""

    def __init__(self, folder, chance, kills, seconds):
        self.home, self.chance, self.kills, self.seconds = folder / "home", chance, kills, seconds
        self.folder, self.memory, self.number = folder, folder / "home/memory/ridge", 0
        folder.mkdir(parents=True)
        for line in ("actor add claude", "persona add ridge --actor claude", "persona add meadow --actor claude"):
            self.do(*line.split())

    def do(self, *words, home=None):
        status = run(home or self.home, words)
        assert status == 0, f"{words} gave {status}: {(self.folder / 'last.log').read_text()}"

    def killed(self, kind, *words, home=None, after_kill=lambda: None):
        """Run a command until it ends by itself. The first of its kind is timed, and the others are killed."""
        words += () if words[0] == "hook" else ("--request-id", f"request {self.number}")
        for _try in range(3 if kind in self.seconds else 0):
            if run(home or self.home, words, self.chance.uniform(0.15, 1) * self.seconds[kind]) is not None:
                break
            self.kills[kind] += 1
            after_kill()
        start = time.perf_counter()
        self.do(*words, home=home)
        self.seconds.setdefault(kind, time.perf_counter() - start)

    def count(self, rows, home=None):
        with closing(sqlite3.connect((home or self.home) / "tavern.db")) as database:
            return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]

    def committed(self, word, paths=".", memory=None):
        return len(git(memory or self.memory, "grep", "-o", word, "HEAD", "--", paths, check=False).stdout.splitlines())

    def commits(self, subject):
        return git(self.memory, "log", "--format=%s").stdout.count(subject)

    def word(self):
        self.number += 1
        return "".join(self.chance.choices("bcdfghklmnprstvz", k=10))

    def worth_a_dream(self):
        self.do("note", "--as", "ridge", f"Tim prefers {(word := self.word())} over {self.word()}.")
        return word

    def kill_note(self):
        self.killed("note", self.chance.choice(["note", "remember"]), "--as", "ridge", word := self.word())
        assert self.committed(word) == 1

    def kill_write(self):
        self.killed("memory write", "memory", "write", "--as", "ridge", "memory/own/page.md", word := self.word())
        assert self.committed(word) == 1

    def kill_commit(self):
        (self.memory / "LEARN.md").write_text(f"- {(word := self.word())}\n")
        self.killed("memory commit", "memory", "commit", "--as", "ridge")
        assert self.committed(word) == 1

    def kill_revert(self):
        self.do("remember", "--as", "ridge", word := self.word())
        before = self.commits("Revert ")
        self.killed("memory revert", "memory", "revert", "--as", "ridge")
        assert (self.committed(word), self.commits("Revert ")) == (0, before + 1)

    def kill_letter(self):
        self.killed("sleep", "sleep", "--as", "ridge", word := self.word())
        files = [file for file in (self.home / "letters/ridge").glob("2*.md") if word in file.read_text()]
        assert len(files) == self.count(f"writings WHERE text = '{word}'") == 1

    def kill_dream(self, kind="dream run", who=("--as", "ridge")):
        word, rows = self.worth_a_dream(), ("dreams WHERE persona_id = 1", "messages")
        before = [self.count(each) for each in rows]
        self.killed(kind, "dream", "run", "--force", *who)
        assert [self.count(each) - 1 for each in rows] == before
        assert self.committed(word, "MEMORY.md") == 1

    def kill_night(self):
        self.kill_dream("a night", ())

    def kill_missed_night(self):
        word, rows = self.worth_a_dream(), ("dreams WHERE persona_id = 1", "nights WHERE report_seq")
        self.do("sleep", "--as", "ridge", self.word())
        then = clock.stamp(datetime.now(UTC) - timedelta(days=2))
        with closing(sqlite3.connect(self.home / "tavern.db")) as database, database:  # Two days pass.
            database.execute("DELETE FROM nights")
            database.execute("UPDATE personas SET created_at = ?", [then])
            database.execute("UPDATE dreams SET night = ?, at = ?", [then[:10], then])
        shutil.rmtree(self.home / "backups", ignore_errors=True)
        before = [self.count(each) for each in rows]
        self.killed("a night with no bot", NIGHT)
        assert [self.count(each) - 1 for each in rows] == before
        assert (self.committed(word, "MEMORY.md"), len(list(self.home.glob("backups/nightly-*.zip")))) == (1, 1)

    def kill_lesson(self):
        word = self.word()
        self.killed("lesson add", "lesson", "add", "--mine", "--as", "ridge", word, "--on-command", f"rm {word}")
        assert (
            self.committed(word) == self.count(f"lessons JOIN lesson_cues ON lesson_id = id WHERE text = '{word}'") == 1
        )

    def kill_topic(self):
        self.killed("topic write", "topic", "write", "pump", word := self.word(), "--as", "ridge")
        assert (
            self.count(f"topic_entries WHERE text = '{word}'") == self.count("topic_entries WHERE NOT is_replaced") == 1
        )

    def kill_hook_after_a_commit(self):
        self.do("todo", "add", "--as", "ridge", word := self.word())
        git(self.folder, "init", "--quiet", project := self.folder / word)
        words = ("commit", "--allow-empty", "-m", word, "-m", f"Tavern-Todo: {self.count('todos')}")
        printed = git(project, "-c", "user.name=t", "-c", "user.email=t@example.com", *words).stdout
        event = {"session_id": word, "cwd": str(project), "source": "startup", "tool_name": "Bash"}
        event |= {"tool_input": {"command": f"git commit -m {word}"}, "tool_response": {"stdout": printed}}
        for name, send in (("SessionStart", self.do), ("PostToolUse", partial(self.killed, "a commit's hook"))):
            (self.folder / "event.json").write_text(json.dumps(event | {"hook_event_name": name}))
            send("hook", "--client", "claude-code", "--as", "ridge")
        assert (
            self.count(f"commits WHERE subject = '{word}'")
            == self.count(f"todos WHERE text = '{word}' AND status = 'done'")
            == 1
        )

    def kill_rollback(self):
        word, rows = self.worth_a_dream(), ("dreams WHERE status = 'rolled_back'", "messages")
        self.do("dream", "run", "--force", "--as", "ridge")
        before = [self.count(each) for each in rows]
        self.killed("dream rollback", "dream", "rollback", "--as", "ridge")
        assert [self.count(each) - 1 for each in rows] == before
        assert self.committed(word, "MEMORY.md") == 0

    def kill_backup(self):
        file = self.folder / self.word() / "copy.zip"
        file.parent.mkdir()

        def nothing_else_is_there():
            assert list(file.parent.iterdir()) in ([], [file])

        self.killed("backup", "backup", file, after_kill=nothing_else_is_there)
        self.do("restore", file, home=(new := self.folder / self.word()))
        self.do("doctor", home=new)

    def kill_restore(self):
        self.do("remember", "--as", "ridge", word := self.word())
        self.do("backup", file := self.folder / f"{word}.zip")
        new = self.folder / word

        def half_a_home_fails_doctor():
            if any(new.glob("[lm]e*/*")) and not (new / "tavern.db").exists():
                assert run(new, ["doctor"]) == 1

        self.killed("restore", "restore", file, home=new, after_kill=half_a_home_fails_doctor)
        self.do("doctor", home=new)
        assert self.committed(word, memory=new / "memory/ridge") == 1
        assert self.count("writings", new) == self.count("writings")

    def kill_restore_in_place(self):
        self.do("backup", file := self.folder / f"{self.word()}.zip")
        self.do("sleep", "--as", "ridge", word := self.word())
        self.do("remember", "--as", "ridge", word)
        (self.home / "tavern.db").write_bytes(b"")
        self.killed("restore --in-place", "restore", "--in-place", file)
        assert self.committed(word) == self.count(f"writings WHERE text = '{word}'") == 1

    def check(self):
        assert not self.count("memory_writes") + self.count("writings WHERE file_hash IS NULL")
        assert git(self.memory, "status", "--porcelain").stdout == ""
        self.do("doctor")


def kill_many(folder, seed, wanted):
    chance, kills, seconds, faults = random.Random(seed), Counter(), {}, []
    kinds = [name for name in vars(Trial) if name.startswith("kill_")]
    while kills.total() < wanted and len(faults) < 5:
        shutil.rmtree(folder / "trial", ignore_errors=True)
        trial, enough = Trial(folder / "trial", chance, kills, seconds), min(wanted, kills.total() + KILLS_A_HOME)
        while kills.total() < enough:
            try:
                getattr(trial, kind := chance.choice(kinds))()
                trial.check()
            except AssertionError:
                faults.append(f"{kind}: {traceback.format_exc(limit=-2)}")
                break
    return {"faults": faults, "kills": dict(kills)}


if __name__ == "__main__":
    commands.everything()
    for module in (
        "bot.program",
        "filelock",
        "tenacity",
        "frontmatter",
        "bot.upkeep.restore",
    ):
        __import__(module)
    sys.stdout.write(json.dumps(kill_many(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))))
