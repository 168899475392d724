import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import fault_run
from tests.support.driver import COMMAND, command, die, environment, git

MEMORY_POINTS = [
    ("before", "storage.files.history:History.ensure"),
    ("before", "storage.files.memory_folder:MemoryFolder.write"),
    ("after", "storage.files.memory_folder:MemoryFolder.write"),
    ("after", "storage.files.history:History.commit"),
]
PAYER = """
import sys
from bot import main
count = int(sys.argv[1])
sys.stdin.readline()
for _payment in range(count):
    sys.argv[1:] = ["pay", "gemini", "1", "--as", "ridge", "--json"]
    main.main()
"""


@pytest.fixture(autouse=True)
def _local(t):
    t.set(channel_id=None)


@pytest.mark.parametrize("when", ["before", "after"])
async def test_a_kill_between_a_letters_row_and_its_file(t, when):
    die(t.home, when, "storage.letter_files:write_all", "letter", "write", "kept", "--as", "ridge")
    assert "kept" in (await t("wake --as ridge"))["brief"]
    assert len(list((t.home / "letters/ridge").glob("*.md"))) == 2
    assert len((await t("letter list --as ridge"))["letters"]) == 1


@pytest.mark.parametrize(("when", "target"), MEMORY_POINTS)
async def test_a_kill_between_a_row_a_memory_file_and_its_commit(t, when, target):
    die(t.home, when, target, "note", "ONCE", "--as", "ridge")
    assert "unfinished" in (await t("doctor"))["problems"][0]
    if when == "before":
        (t.memory() / ".git/index.lock").touch()
    await t("note next --as ridge")
    [note] = (t.memory() / "memory").iterdir()
    assert note.read_text().endswith("\n\n- ONCE\n- next\n")
    assert git(t.memory(), "log", "--format=%s").stdout.splitlines() == ["Note: next", "Note: ONCE", "Start memory"]
    assert git(t.memory(), "status", "--porcelain").stdout == ""


@pytest.mark.parametrize(
    ("target", "is_recorded"),
    [
        ("bot.dream.output.journal:record", False),
        ("bot.memory.writes:_apply", True),
        ("storage.files.history:History.commit", True),
    ],
)
async def test_a_killed_dream_is_all_or_nothing(t, target, is_recorded):
    await t("note --as ridge", "- Tim prefers tea.\n- Remember this: the gate opens inward.")
    head, before = git(t.memory(), "rev-parse", "HEAD").stdout, t.memory_text()
    die(t.home, "before", target, "dream", "run", "--as", "ridge")
    assert git(t.memory(), "rev-parse", "HEAD").stdout == head
    await t("doctor --repair")
    assert (t.memory_text() != before) == is_recorded
    await t("dream run")
    assert t.memory_text().count("tea") == t.memory_text().count("inward") == 1
    assert "dream 1" in t.sql("SELECT text FROM messages")[0][0]


async def test_fifty_payments_from_eight_processes_and_a_balance_of_twenty(t):
    await t("pay Tim 80 --as ridge")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment(t.home)}
    payers = [
        subprocess.Popen([sys.executable, "-c", PAYER, str(count)], **pipes) for count in (7, 7, 6, 6, 6, 6, 6, 6)
    ]
    with ThreadPoolExecutor(8) as pool:
        results = [
            json.loads(line)
            for output in pool.map(lambda payer: payer.communicate(b"go\n")[0], payers)
            for line in output.splitlines()
        ]
    assert sorted(each["balance"] for each in results if "balance" in each) == list(range(20))
    assert [each["error"]["code"] for each in results if "error" in each] == ["insufficient_tokens"] * 30
    assert (await t("balance gemini"))["balance"] == 120


async def test_twelve_processes_remember_at_once(t):
    processes = [
        subprocess.Popen([*COMMAND, "remember", f"thing {n}.", "--as", "ridge"], env=environment(t.home))
        for n in range(12)
    ]
    assert [process.wait() for process in processes] == [0] * 12
    committed = git(t.memory(), "show", "HEAD:MEMORY.md").stdout
    assert [committed.count(f"thing {n}.") for n in range(12)] == [1] * 12


def test_many_processes_create_one_home(tmp_path):
    processes = [
        subprocess.Popen([*COMMAND, "actor", "add", f"agent{count}"], env=environment(tmp_path / "new"))
        for count in range(6)
    ]
    assert [process.wait() for process in processes] == [0] * 6


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_FSIZE")
async def test_a_disk_that_takes_no_more_loses_nothing_acknowledged(t):
    """A limit on file size stands in for a full disk, which needs rights to mount one."""
    import resource

    await t.tavern.database.close()
    limit = (t.home / "tavern.db").stat().st_size + 100_000
    acknowledged = 0
    for _post in range(60):
        done = command(
            t.home,
            "post",
            "字" * 30_000,
            "--as",
            "ridge",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )
        if done.returncode:
            break
        acknowledged += 1
    assert "disk" in done.stderr
    assert "full" in done.stderr
    assert t.sql("SELECT count(*) FROM messages") == [(acknowledged,)] != [(0,)]
    assert (await t("doctor"))["ok"]


def test_killed_commands_are_finished_by_their_retries(tmp_path):
    assert fault_run.kill_commands(tmp_path, seed=3, kills=8)["faults"] == []
