"""Running the manual's commands. `python -m tests.support.manual` puts their output under them where it is outdated.

Each page has a tavern of its own. One that adds no persona itself starts with basecamp and meadow. In the output,
times, ids and paths may differ, and a line of `…` stands for any lines.
"""

import difflib
import os
import re
import shlex
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.support import in_process
from tests.support.driver import CASES, ROOT

PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```console" in page.read_text("utf-8")
]
COMMAND = re.compile(r"^\$ tavernkeep (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
VARIES = re.compile(r"(?:\d{4}-)?\d\d-\d\d(?: \d\d:\d\d)?|\d\d:\d\d|\b[0-9a-f]{6}(?:[0-9a-f]{2})?\b")
CAST = (
    "actor add claude",
    "actor add gemini",
    "persona add basecamp --actor claude",
    "persona add meadow --actor gemini",
)


def fits(shown, printed):
    parts = re.split(r"(?m)^…\n", VARIES.sub("#", shown))
    return re.fullmatch(r"(?:.*\n)*".join(map(re.escape, parts)), VARIES.sub("#", printed)) is not None


def shortened_like(shown, printed):
    """Return the output, with `…` where the page had it."""
    if "…" not in shown.splitlines():
        return printed
    lines = printed.splitlines(keepends=True)
    return "".join(
        line if line == "…\n" else difflib.get_close_matches(line, lines, 1, 0)[0]
        for line in shown.splitlines(keepends=True)
    )


def refreshed(page, folder):
    """Return the page with today's output under each command whose output no longer fits."""
    text, home = page.read_text(encoding="utf-8"), folder / "tavern"
    for project in ("garden", "kitchen"):
        (folder / project).mkdir()
    shutil.copytree(CASES / "old-tavern", folder / "AgentCommands")
    setup = ["init --owner Tim --language zh-TW"] * (".zh-TW" in page.name)
    setup += CAST * (not re.search(r"\$ tavernkeep (?:persona add|import|init .*--persona)", text))

    def run(line):
        done = in_process.run(home, *shlex.split(line), env=dict.fromkeys(("HOME", "USERPROFILE"), str(folder)))
        assert done.returncode == 0, f"{page.name}: {line}\n{done.stderr}{done.stdout}"
        return (done.stderr + done.stdout).replace(str(folder), "~").replace(os.sep, "/")

    def checked(command):
        printed = run(command[1])
        return (
            command[0]
            if fits(command[2], printed)
            else f"$ tavernkeep {command[1]}\n{shortened_like(command[2], printed)}"
        )

    with chdir(folder):
        for line in setup:
            run(line)
        return COMMAND.sub(checked, text)


if __name__ == "__main__":
    for each in PAGES:
        with tempfile.TemporaryDirectory() as scratch:
            each.write_text(refreshed(each, Path(scratch)), encoding="utf-8", newline="\n")
