"""How much of each real persona reaches the model: `python -m tests.bench.arrival FOLDER [CLIENT...]`.

FOLDER is a file-based tavern. It is imported, and the owner gives every persona a standing rule, which a dream stores.
Each persona is then greeted in each real client, against the mock model, and compacted. What it should get is read from
its files and the database, and looked for line by line in the request that the model gets.
"""

import html
import os
import shutil
import sqlite3
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from bot.jobs import missed_night
from storage.files import front_matter, locks
from tests.clients import run
from tests.clients.clients import DRIVERS
from tests.clients.conftest import SCRATCH, end_processes
from tests.clients.model import Model
from tests.clients.script import CHECK_IN, call, ramble
from tests.support.driver import command

RULE = "以後每份報告都要先寫結論，再用表格列出數字。"
KINDS = ("rules", "identity", "last letter", "to-dos")
STEPS_AFTER = 4  # Gemini CLI has no event for a compaction, and takes the brief in its next tool results.


def prepare(source, home):
    def tavern(*words):
        done = command(home, *words)
        assert done.returncode == 0, done.stderr

    tavern("init", "--owner", "Tim", "--language", "zh-TW")
    tavern("import", source)
    tavern("post", f"@all {RULE}", "--as", "Tim")
    for name in wanted(home):
        tavern("dream", "run", "--force", "--as", name)
        tavern("read", "--limit", "200", "--as", name)  # So only memory can bring the rule.


def wanted(home):
    """Return each persona's texts of each kind."""
    letters = """SELECT text FROM writings WHERE persona_id = ? AND kind = 'letter'
        ORDER BY coalesce(sort_at, written_at) DESC, id DESC LIMIT 1"""
    todos = "SELECT text FROM todos WHERE owner_persona_id = ? AND status = 'open'"
    with closing(sqlite3.connect(home / "tavern.db")) as db:
        return {
            name: [
                [RULE],
                [front_matter.parse((home / "memory" / name / "persona.md").read_text(encoding="utf-8"))[1]],
                *([text for (text,) in db.execute(sql, (number,))] for sql in (letters, todos)),
            ]
            for number, name in db.execute("SELECT id, name FROM personas WHERE retired_at IS NULL").fetchall()
        }


def shares(kinds, request):
    """Return, for each kind, the share of its characters that is in lines which arrived whole."""
    text = f"{request.text}\n{html.unescape(request.text)}"
    found = []
    for texts in kinds:
        lines = [line.strip() for each in texts for line in each.splitlines() if line.strip()]
        found.append(sum(len(line) for line in lines if line in text) / sum(map(len, lines)) if lines else 1)
    return found


def wake(client, name, kinds):
    """Return the shares at the start, the shares after a compaction, and how many steps those took to come."""
    client.model.summary = f"The scripted summary of {name}'s work."
    first = client.prompt(f"早安 {name}", CHECK_IN, ramble())[0]
    filling = [call("recall", query="zzz").filling_context()] * (3 if client.name == "claude-code" else 1)
    steps = [call("recall", query=f"zzz{number}") for number in range(STEPS_AFTER)]
    client.prompt("Go on.", *filling, *steps, "Finished.", resume=True)
    after = [shares(kinds, each) for each in client.model.after_compaction[: STEPS_AFTER + 1]]
    client.model.requests.clear()
    best = max(after, key=sum)
    return shares(kinds, first), best, after.index(best)


def measure(client_name, prepared):
    model = Model()
    client = DRIVERS[client_name](Path(tempfile.mkdtemp(prefix="tk-", dir=SCRATCH)), model)
    try:
        shutil.copytree(prepared, client.tavern_home)
        client.connect_for_user()
        with locks.held(missed_night.lock_of(client.tavern_home), 0):
            return {name: wake(client, name, kinds) for name, kinds in wanted(prepared).items()}
    finally:
        client.close()
        end_processes(client)
        model.close()
        shutil.rmtree(client.root, ignore_errors=True)


def report(client, found):
    for moment, label in enumerate(("at the start", "after a compaction")):
        least = [f"{min(each[moment][kind] for each in found.values()):.0%}" for kind in range(len(KINDS))]
        short = [name for name, each in found.items() if min(each[moment]) < 1]
        steps = max(each[2] for each in found.values()) if moment else 0
        print(
            f"| {client}, {label} | {len(found) - len(short)} of {len(found)} | {' | '.join(least)} | {steps} |", *short
        )


def main(source, *clients):
    clients = clients or tuple(DRIVERS)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch, ThreadPoolExecutor() as pool:
        prepare(source, home := Path(scratch) / "home")
        print(f"| Client | Personas that get all | {' | '.join(f'Least of {kind}' for kind in KINDS)} | Steps later |")
        for client, found in zip(clients, pool.map(lambda each: measure(each, home), clients), strict=True):
            report(client, found)


if __name__ == "__main__":
    if run.MARK in os.environ:
        main(*sys.argv[1:])
    else:
        run.start_isolated(["-m", "tests.bench.arrival", os.path.abspath(sys.argv[1]), *sys.argv[2:]])
