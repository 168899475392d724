"""What the benchmarks share."""

import os
import platform
import random
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from tests.support.driver import COMMAND, Driver, environment
from tests.support.old_tree import mixed_text

UV = os.environ.get("UV", "uv")  # `uv run` sets it
chance = random.Random(1)
TEXTS = [mixed_text(chance) for _count in range(2000)]
QUESTION = "when did meadow review the lantern deploy w77"


def machine():
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    return f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, {versions}"


def row(measure, found, target, holds):
    verdict = f"{target} | {'met' if holds else 'MISSED'}" if target else "|"
    print(f"| {measure} | {found} | {verdict} |", flush=True)


def live_driver(home, **settings):
    driver = Driver(home, **settings)
    driver.tavern.now = lambda: datetime.now(UTC)
    return driver


async def side_by_side(actions, rounds):
    """The median seconds of each action. They take turns, so that noise hits all alike."""
    times = [[] for _action in actions]
    for number in range(rounds):
        for action, own in zip(actions, times, strict=True):
            start = time.perf_counter()
            await action(number)
            own.append(time.perf_counter() - start)
    return [median(own) for own in times]


def run_measured(home, *words):
    """Seconds, peak megabytes and output of one command."""
    # The kernel would count our own size too, so a small parent starts it.
    parent = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    done = subprocess.run(
        [COMMAND[0], "-c", parent, *COMMAND, *map(str, words)],
        env=environment(home),
        capture_output=True,
        check=True,
        encoding="utf-8",
    )
    output, _newline, kilobytes = done.stdout.rstrip().rpartition("\n")
    return time.perf_counter() - start, int(kilobytes) / 1000, output


def resident_megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def fill(driver, count):
    """Chat and ledger rows written in bulk. Everybody has read all but the last 30."""
    at = "2026-01-01T00:00:00.000Z"
    with closing(sqlite3.connect(driver.home / "tavern.db")) as connection, connection:
        connection.executemany(
            "INSERT INTO messages (seq, at, actor_id, persona_id, kind, text) VALUES (?, ?, 3, 3, 'chat', ?)",
            ((seq, at, TEXTS[seq % len(TEXTS)]) for seq in range(1, count + 1)),
        )
        connection.executemany(
            "INSERT INTO ledger (at, actor_id, kind, amount, cause) VALUES (?, 2, 'grant', 1, '')", [(at,)] * count
        )
        connection.execute("UPDATE personas SET read_seq = ?", (count - 30,))
