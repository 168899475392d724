"""Reading the newest commits of a user's own repository. Nothing in it is changed, and none of its programs is run."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

GIT_SECONDS, MOST_ENTRIES = 5, 40
# How the reflog names a step that has made a commit of one's own. A pull, a merge and a rebase have other names.
OWN_WORK = re.compile(r"(?:commit(?: \((?:initial|amend|merge)\))?|revert):")


class Made(NamedTuple):
    """A commit that was made in a work tree."""

    hash: str
    at: int  # seconds since the epoch
    subject: str
    body: list[str]  # its lines
    amends: str  # the commit that it replaces, if any
    tree: Path
    main_tree: Path  # the same, unless the tree is a linked worktree


def _git(folder: str, *arguments: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    command = ["git", "-C", folder, "-c", "log.showSignature=false", "-c", "i18n.logOutputEncoding=UTF-8", *arguments]
    try:
        done = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, env=environment, timeout=GIT_SECONDS
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode("utf-8", "replace")


def newest_commits(folder: str) -> list[Made]:
    """Return the commits that were last made in the work tree that holds a folder, the newest first."""
    places = _git(folder, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir").splitlines()
    if len(places) != 2:
        return []
    tree, common = map(Path, places)
    log = _git(
        folder, "log", "-g", "-z", f"-{MOST_ENTRIES}", "--date=unix", "--format=%H%n%gd%n%gs%n%s%n%b", "HEAD", "--"
    )
    steps = [each.split("\n") for each in log.split("\0") if each.count("\n") >= 4]
    return [
        Made(
            revision,
            int(re.sub(r"\D", "", when) or 0),
            subject,
            body,
            steps[place + 1][0] if how.startswith("commit (amend)") and steps[place + 1 :] else "",
            tree,
            common.parent if common.name == ".git" else tree,
        )
        for place, (revision, when, how, subject, *body) in enumerate(steps)
        if OWN_WORK.match(how)
    ]
