import asyncio
import shutil
import zipfile
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from bot.core.errors import Refusal
from bot.jobs import supervisor, timetable
from bot.jobs.supervisor import Job
from bot.memory import writes
from storage import memory
from storage.files import locks
from tests.support.loopback import until

MOMENT = timedelta(milliseconds=10)


@asynccontextmanager
async def supervising(t, *jobs):
    task = asyncio.create_task(supervisor.supervise(t.tavern, jobs))
    try:
        yield
        assert not task.done()
    finally:
        task.cancel()
        await asyncio.wait([task])


def counting(runs):
    async def run(_tavern):
        runs.append(1)

    return run


async def never_ending(_tavern):
    await asyncio.Event().wait()


async def broken(_tavern):
    raise KeyError("a slip")


async def test_a_job_that_never_ends_or_keeps_failing_holds_up_no_other(t):
    runs = []
    async with supervising(
        t, Job("night", never_ending), Job("broken", broken, MOMENT), Job("chore", counting(runs), MOMENT)
    ):
        assert await until(lambda: len(runs) > 3 and t.sql("SELECT 1 FROM timers WHERE failures > 3"))


async def test_doctor_names_a_job_from_its_third_failure_until_it_works(t):
    verdicts = []
    for run in (broken, broken, broken, counting([])):
        await supervisor.run_once(t.tavern, Job("backup", run))
        verdicts.append((await t("doctor"))["problems"])
    assert [len(each) for each in verdicts] == [0, 0, 1, 0]
    assert "backup has failed 3 times" in verdicts[2][0]
    assert "a slip" in verdicts[2][0]


async def test_a_timer_backs_off_to_the_jobs_usual_pause(t):
    due = []
    for _failure in range(7):
        await supervisor.run_once(t.tavern, Job("backup", broken))
        due += [at[14:19] for (at,) in t.sql("SELECT due_at FROM timers")]
    assert due == ["00:02", "00:04", "00:08", "00:16", "00:32", "01:00", "01:00"]


async def test_a_timer_does_not_move_for_a_run_that_was_stopped(t):
    await supervisor.run_once(t.tavern, Job("night", counting([])))
    before = t.sql("SELECT * FROM timers")
    t.later(hours=1)
    async with supervising(t, Job("night", never_ending)):
        await asyncio.sleep(0)
    assert t.sql("SELECT * FROM timers") == before


async def test_cron_rings_a_job_before_its_timer(t):
    runs = []
    async with supervising(t, Job("night", counting(runs), timedelta(days=1), cron="* * * * * *")):
        assert await until(lambda: len(runs) > 1)


async def test_a_job_goes_on_while_its_timer_cannot_be_written(t):
    runs = []
    t.sql("DROP TABLE timers")
    async with supervising(t, Job("chore", counting(runs), MOMENT)):
        assert await until(lambda: len(runs) > 2)


async def leave_pending_notes(t):
    async with t.tavern.write() as tx:
        for persona_id in (1, 2, 3):
            await memory.add_write(tx, persona_id, tx.stamp, "put", "Left", {"files": {"LEARN.md": "- left over\n"}})


async def test_a_missing_memory_folder_stops_no_other_personas_writes(t):
    await leave_pending_notes(t)
    shutil.rmtree(t.memory("ridge"))
    with pytest.raises(Refusal, match="ridge: The memory of ridge"):
        await timetable.finish_memory_writes(t.tavern)
    assert ["left over" in t.memory_text(each) for each in ("ridge-001", "meadow")] == [True, True]


async def test_a_locked_memory_folder_stops_no_other_personas_writes(t, monkeypatch):
    monkeypatch.setattr(writes, "LOCK_SECONDS", 3600)
    await leave_pending_notes(t)
    with locks.held(t.home / "locks/memory-ridge.lock", 0):
        async with supervising(t, Job("memory-writes", timetable.finish_memory_writes)):
            assert await until(lambda: t.sql("SELECT persona_id FROM memory_writes") == [(1,)])


async def test_the_nights_backup_ends_up_with_its_dreams(t):
    await t("note 'Tim prefers tea.' --as ridge")
    t.later(days=1)
    async with supervising(t, *reversed(timetable.jobs(t.tavern.settings))):
        await until(lambda: len(t.sql("SELECT * FROM timers WHERE job IN ('backup', 'night') AND NOT failures")) == 2)
    [backup] = (t.home / "backups").glob("nightly-*.zip")
    with zipfile.ZipFile(backup) as archive:
        assert any("dreams/" in name for name in archive.namelist())
    assert "tea" in t.memory_text()
