"""One persona's git history. Git runs with hooks, user configuration and line-end conversion off."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from storage.errors import StorageError, TooOld
from storage.files import textfiles

GIT_SECONDS = 120
LEAST_GIT = (2, 32)  # for GIT_CONFIG_GLOBAL, which keeps the user's own settings out
SETTINGS = (
    f"core.hooksPath={os.devnull}",
    *(
        "core.autocrlf=false",
        "core.quotepath=false",
        "core.fsmonitor=false",
        "core.longpaths=true",
        "core.fsync=committed",
    ),
    *("commit.gpgSign=false", "log.showSignature=false", "gc.autoDetach=false"),
)
ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n"
EXCLUDED = "MEMORY.md.pre-dream\nMEMORY.md.proposed\n.*.tmp\n"
# So that plain git works in the folder with no set-up, whatever the user's own settings are.
CONFIG = """[user]
\tname = tavernkeep
\temail = tavernkeep@localhost
[core]
\tautocrlf = false
\tquotepath = false
\thooksPath = .git/hooks
"""
TRAILER = "Tavern-Write"


class Blob(NamedTuple):
    id: str
    is_link: bool


class Commit(NamedTuple):
    revision: str
    at: int  # seconds since the epoch
    subject: str
    write: str = ""  # the name of the tavern's write that made the commit; only `changed_lines` fills it in


class ChangedLine(NamedTuple):
    commit: Commit
    path: str
    text: str
    is_added: bool


def blob_id(path: Path, like: str = "") -> str:
    """Return git's id for a file, by the same hash as the id `like`. Newer gits make repositories with SHA-256."""
    algorithm = "sha256" if len(like) == 64 else "sha1"
    with path.open("rb") as file:
        prefix = b"blob %d\0" % os.fstat(file.fileno()).st_size
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, prefix, usedforsecurity=False)).hexdigest()


def check_git() -> None:
    """Refuse a git that is missing or too old."""
    needed = "git {}.{}".format(*LEAST_GIT)
    try:
        said = subprocess.run(["git", "--version"], capture_output=True, timeout=GIT_SECONDS).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise StorageError(f"git could not be run (is it installed?): {error}") from error
    if tuple(map(int, re.findall(rb"\d+", said)[:2])) < LEAST_GIT:
        raise TooOld(said.decode("utf-8", "replace").strip(), needed)


class History:
    """The git repository of one memory folder."""

    def __init__(self, work_tree: Path, git_dir: Path, index: str | None = None) -> None:
        self.work_tree = work_tree
        self.git_dir = git_dir
        self._index = index

    def _run(self, *arguments: str, feed: bytes = b"", **variables: str) -> subprocess.CompletedProcess[bytes]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {
            "GIT_DIR": str(self.git_dir),
            "GIT_WORK_TREE": str(self.work_tree),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            "LC_ALL": "C",
            **({"GIT_INDEX_FILE": self._index} if self._index else {}),
            **variables,
        }
        command = ["git", *(part for setting in SETTINGS for part in ("-c", setting)), *arguments]
        try:
            return subprocess.run(
                command, input=feed, capture_output=True, cwd=self.work_tree, env=environment, timeout=GIT_SECONDS
            )
        except (FileNotFoundError, subprocess.TimeoutExpired) as error:
            raise StorageError(f"git could not be run in {self.work_tree} (is it installed?): {error}") from error

    def _git(self, *arguments: str, feed: bytes = b"", **variables: str) -> bytes:
        done = self._run(*arguments, feed=feed, **variables)
        if done.returncode:
            raise StorageError(
                f"git {arguments[0]} in {self.work_tree}: {done.stderr.decode('utf-8', 'replace').strip()}"
            )
        return done.stdout

    def ensure(self, *, hook: bool) -> None:
        """Create the repository if need be. The attributes file is written last, and marks the set-up as complete."""
        if not (self.git_dir / "info" / "attributes").exists():
            check_git()
            self.git_dir.mkdir(parents=True, exist_ok=True)
            for leftover in self.git_dir.glob("*.lock"):
                leftover.unlink()
            self._git("-c", "init.defaultBranch=main", "init", "--quiet", "--template=")
            with (self.git_dir / "config").open("a", encoding="utf-8") as config:
                config.write(CONFIG)
            textfiles.write_atomic(self.git_dir / "info" / "exclude", EXCLUDED)
            textfiles.write_atomic(self.git_dir / "info" / "attributes", ATTRIBUTES)
        if hook:
            script = f"#!/bin/sh\nexec {shlex.quote(Path(sys.executable).as_posix())} -E -P -m bot.memory.precommit\n"
            path = self.git_dir / "hooks" / "pre-commit"
            if not path.exists() or path.read_bytes() != script.encode():
                textfiles.write_atomic(path, script)
            path.chmod(0o755)

    def resolve(self, revision: str = "HEAD") -> str | None:
        done = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        if done.returncode > 1:
            raise StorageError(f"git in {self.work_tree}: {done.stderr.decode('utf-8', 'replace').strip()}")
        return done.stdout.decode().strip() or None

    def tree(self, revision: str | None) -> dict[str, Blob]:
        return self._blobs(self._git("ls-tree", "-r", "-z", revision), 2) if revision else {}

    def staged(self) -> dict[str, Blob]:
        return self._blobs(self._git("ls-files", "--stage", "-z"), 1)

    @staticmethod
    def _blobs(listing: bytes, id_column: int) -> dict[str, Blob]:
        rows = (row.split("\t", 1) for row in listing.decode("utf-8", "replace").split("\0") if row)
        return {path: Blob(facts.split()[id_column], not facts.startswith("100")) for facts, path in rows}

    def contents(self, blobs: dict[str, Blob]) -> dict[str, bytes]:
        output = self._git("cat-file", "--batch", feed="".join(f"{blob.id}\n" for blob in blobs.values()).encode())
        found, position = {}, 0
        for path in blobs:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if not size.isdigit():
                raise StorageError(f"git has lost {path} in {self.git_dir}")
            found[path], position = output[start : start + int(size)], start + int(size) + 1
        return found

    def commit(
        self, paths: list[str], subject: str, write_id: str | None = None, gone: frozenset[str] = frozenset()
    ) -> str | None:
        """Commit these paths as they are on disk, and nothing else that is staged.

        Return the new revision, or None if they are unchanged.
        """
        self.clear_dead_locks()
        head = self.resolve()
        with tempfile.TemporaryDirectory(dir=self.git_dir, prefix="index-") as scratch:
            index = str(Path(scratch) / "index")
            self._git("read-tree", head or "--empty", GIT_INDEX_FILE=index)
            for variables in ({"GIT_INDEX_FILE": index}, {}):
                for flags, some in ((("--add", "--remove"), set(paths) - gone), (("--force-remove",), gone)):
                    if some:
                        self._git(
                            "update-index", *flags, "-z", "--stdin", feed="\0".join(some).encode() + b"\0", **variables
                        )
            tree = self._git("write-tree", GIT_INDEX_FILE=index).decode().strip()
        if head and tree == self._git("rev-parse", f"{head}^{{tree}}").decode().strip():
            return None
        message = subject.replace("\0", "") + (f"\n\n{TRAILER}: {write_id}\n" if write_id else "\n")
        revision = (
            self._git("commit-tree", tree, *(("-p", head) if head else ()), feed=message.encode()).decode().strip()
        )
        self._git("update-ref", "HEAD", revision, head or "")
        return revision

    def clear_dead_locks(self, patience: float = 3) -> None:
        """Remove the lock files that a killed git left.

        A lock counts as dead if it is still there after `patience` seconds. A live git finishes its work on a memory
        folder in far less time.
        """
        from tenacity import RetryError, Retrying, retry_if_result, stop_after_delay, wait_fixed

        waiting = Retrying(retry=retry_if_result(bool), wait=wait_fixed(0.02), stop=stop_after_delay(patience))
        for lock in [
            each for place in ("", "refs/heads", "reftable") for each in (self.git_dir / place).glob("*.lock")
        ]:
            try:
                waiting(lock.exists)
            except RetryError:
                lock.unlink(missing_ok=True)

    def commit_of_write(self, write_id: str) -> str | None:
        if not self.resolve():
            return None
        return self._git("log", "-1", "--format=%H", f"--grep=^{TRAILER}: {write_id}$").decode().strip() or None

    def log(self, limit: int) -> list[Commit]:
        if not self.resolve():
            return []
        output = self._git("log", "--first-parent", f"-{limit}", "-z", "--format=%H %ct %s").decode("utf-8", "replace")
        rows = (row.split(" ", 2) for row in output.split("\0") if row)
        return [Commit(revision, int(at), subject) for revision, at, subject in rows]

    def changed_lines(self) -> list[ChangedLine]:
        """Return every line that was added or removed, oldest first.

        This takes one `git log` for all files, whereas `git blame` would take one call per file.
        """
        if not self.resolve():
            return []
        plain = ("--patch", "--unified=0", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")
        header = f"--format=@commit %H %ct %(trailers:key={TRAILER},valueonly,separator=)%x00%s"
        words = (
            "log",
            *plain,
            "--root",
            "--first-parent",
            "--reverse",
            "--no-prefix",
            header,
            "--",
            ".",
            ":(exclude)dreams",
        )
        found, commit, path, is_in_hunk = [], Commit("", 0, ""), "", False
        for line in self._git(*words, GIT_LITERAL_PATHSPECS="0").decode("utf-8", "replace").split("\n"):
            if line.startswith("@commit "):
                facts, _nul, subject = line.partition("\0")
                _mark, revision, at, write = facts.split(" ", 3)
                commit = Commit(revision, int(at), subject, write)
            elif line.startswith(("diff ", "@@")):
                is_in_hunk = line[0] == "@"
            elif is_in_hunk and line.startswith(("+", "-")):
                found.append(ChangedLine(commit, path, line[1:], line[0] == "+"))
            elif line.startswith(("--- ", "+++ ")) and line[4:] != "/dev/null":
                path = line[4:].rstrip("\t").strip('"')
        return found

    def revision_at(self, moment: str) -> str | None:
        """Return the last commit up to a time, or None if the history starts later."""
        found = self._git("rev-list", "--first-parent", "-1", f"--before={moment}", "HEAD") if self.resolve() else b""
        return found.decode().strip() or None

    def merge(self, ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
        """Return `ours` with the change from `base` to `theirs`, or None if they conflict."""
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch) / name for name in ("ours", "base", "theirs")]
            for file, data in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(data)
            done = self._run("merge-file", "-p", *map(str, files))
        return None if done.returncode else done.stdout

    def damage(self) -> str | None:
        """Return what `git fsck` finds wrong, or None."""
        done = self._run("fsck", "--no-dangling", "--no-progress")
        return (done.stderr + done.stdout).decode("utf-8", "replace").strip()[:300] if done.returncode else None

    def pack(self) -> None:
        self._git("gc", "--auto", "--quiet")
