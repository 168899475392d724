"""With no bot, whoever comes first after a missed night starts its backup and its dreams in the background."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from mcp import Client, StdioServerParameters

from bot.jobs import missed_night
from storage.files import locks
from tests.support import model_server
from tests.support.driver import COMMAND, Driver, command, environment
from tests.support.loopback import until

HOOK = [sys.executable, "-P", "-m", "bot.hook", "--client", "claude-code", "--as", "ridge"]


@pytest.fixture
async def t(tmp_path):
    """A tavern that was used two days ago, and never had a bot."""
    driver = Driver(tmp_path / "home")
    driver.now = datetime.now(UTC) - timedelta(days=2)
    async with driver.tavern:
        for line in ("actor add claude", "persona add ridge --actor claude", "wake --as ridge"):
            await driver(line)
        await driver("post --as Tim", "@ridge from now on, put reports in tables.")
        driver.now = datetime.now(UTC)
        yield driver
        await until(lambda: not nights_under_way(driver), 120)


def nights_under_way(t):
    return [
        each
        for each in psutil.process_iter(["cmdline"])
        if (each.info["cmdline"] or [])[-2:] == [missed_night.MODULE, str(t.home)]
    ]


def open_window(t, name="a", env=None, **options):
    process = subprocess.Popen(
        HOOK, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment(t.home) | (env or {}), **options
    )
    process.stdin.write(json.dumps({"hook_event_name": "SessionStart", "session_id": name}).encode())
    process.stdin.close()
    return process


def brief_of(window):
    """Read to the end, as a client does. A child that had inherited the pipe would hold that up."""
    with window:
        return window.stdout.read().decode()


async def night_is_over(t):
    await until(lambda: t.sql("SELECT * FROM nights") and not nights_under_way(t), 120)
    assert "put reports in tables" in t.memory_text()
    assert len(list(t.home.glob("backups/nightly-*.zip"))) == 1
    assert len(t.sql("SELECT * FROM dreams")) == len(t.sql("SELECT * FROM messages WHERE kind = 'notice'")) == 1


async def test_of_several_windows_one_does_the_night_and_none_waits_for_it(t):
    with locks.held(t.home / "locks/night.lock", 0):  # The dreams cannot even begin.
        briefs = [brief_of(window) for window in [open_window(t, name) for name in "abc"]]
        assert all("You are ridge" in brief for brief in briefs)
        await until(lambda: len(nights_under_way(t)) == 1, 60)
    await night_is_over(t)
    brief_of(open_window(t))
    assert nights_under_way(t) == []


async def test_a_night_that_is_killed_is_finished_by_the_next(t):
    with locks.held(t.home / "locks/night.lock", 0):
        brief_of(open_window(t))
        await until(lambda: list(t.home.glob("backups/*.zip")), 60)
        nights_under_way(t)[0].kill()
        await until(lambda: not locks.is_held(missed_night.lock_of(t.home)))
    brief_of(open_window(t))
    await night_is_over(t)


async def test_today_starts_it_and_then_shows_its_report_once(t):
    assert "backup and dreams have started" in command(t.home, "today").stdout
    await night_is_over(t)
    [report] = json.loads(command(t.home, "today", "--json").stdout)["waiting"]
    assert "put reports in tables" in report["text"]
    assert "Dream report" in command(t.home, *report["next"].split()).stdout
    assert "Nothing waits for you" in command(t.home, "today").stdout


async def test_an_mcp_server_starts_it(t):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", "--as", "ridge"], env=environment(t.home)
    )
    async with Client(server):
        pass
    await night_is_over(t)


async def test_a_running_bot_and_a_new_tavern_need_none(t, tmp_path):
    with locks.held(t.tavern.bot_lock, 0):
        assert not await missed_night.start_if_due(t.tavern)
    command(tmp_path / "new", "persona", "add", "ridge")
    assert "have started" not in command(tmp_path / "new", "today").stdout


async def test_it_takes_the_homes_settings_and_nothing_of_the_windows(t, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / ".env").write_text("TAVERN_LANGUAGE=zh-CN\nTAVERN_DREAM_MIN_SESSIONS=99\n")
    (t.home / ".env").write_text("TAVERN_LANGUAGE=zh-TW\nTAVERN_TIMEZONE=UTC\nOPENAI_API_KEY=the-homes-own\n")
    theirs = {"TAVERN_AS": "ridge", "ANTHROPIC_API_KEY": "the-windows", "CLAUDECODE": "1", "GIT_DIR": "x"}
    async with model_server.mind(t, lambda _request: "Hello.") as asked:
        theirs |= {"TAVERN_MIND": "openai:small", "TAVERN_MIND_BASE_URL": t.tavern.settings.mind_base_url}
        with locks.held(t.home / "locks/night.lock", 0):
            path = f"{project / 'bin'}:bin:{environment(t.home)['PATH']}"
            brief_of(open_window(t, env=theirs | {"PATH": path}, cwd=project))
            [night] = nights_under_way(t)
            variables = night.environ()
            assert (night.cwd(), variables["OPENAI_API_KEY"]) == (str(t.home), "the-homes-own")
            assert (theirs.keys() & variables.keys(), str(project) in str(variables)) == (set(), False)
        await night_is_over(t)
    assert (asked, "夢境報告" in t.sql("SELECT text FROM messages WHERE kind = 'notice'")[0][0]) == ([], True)


async def test_a_backup_that_keeps_failing_is_not_tried_at_every_prompt(t):
    (t.home / "backups").write_text("in the way")
    assert await missed_night.start_if_due(t.tavern)
    await until(lambda: t.sql("SELECT * FROM nights") and not nights_under_way(t), 120)
    assert "backup failed" in t.sql("SELECT text FROM messages WHERE kind = 'notice'")[0][0]
    assert not await missed_night.start_if_due(t.tavern)


async def test_doctor_fails_after_three_days_of_use_without_a_backup(t, tmp_path):
    assert (await t("doctor"))["ok"]
    t.later(days=2)
    assert "no backup since" in (await t("doctor"))["problems"][0]
    assert (await t("doctor --repair"))["ok"]
    t.later(days=30)
    assert (await t("doctor"))["ok"]  # Nothing has happened that a backup lacks.
    await t("note more --as ridge")
    assert not (await t("doctor"))["ok"]
    await t("backup", tmp_path / "elsewhere.zip")
    assert (await t("doctor"))["ok"]


async def test_a_window_that_has_no_git_leaves_the_night_to_the_next(t, monkeypatch, tmp_path):
    t.tavern.now = lambda: datetime.now(UTC)
    with monkeypatch.context() as patched:
        patched.setenv("PATH", str(tmp_path / "bin"))
        assert not await missed_night.start_if_due(t.tavern)
    assert await missed_night.start_if_due(t.tavern)
    await night_is_over(t)
