"""Running each job in a task of its own, and again after a fault. `doctor` reads the timers for what keeps failing."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import aiocron

from bot.core import clock
from bot.core.errors import EXPECTED, explain
from bot.core.tavern import Tavern
from storage import jobs
from storage.jobs import Timer

log = logging.getLogger(__name__)
FIRST_RETRY = timedelta(seconds=2)


@dataclass(frozen=True)
class Job:
    """Work that reads from the database what is left to do, so that an extra run does no harm.

    A job runs at the start, and then at intervals of `every`. With `cron` it also runs at those exact times. `cron`
    alone is not enough, since a cron timer stands still while a desktop sleeps.
    """

    name: str
    run: Callable[[Tavern], Awaitable[object]]
    every: timedelta = timedelta(minutes=1)
    cron: str | None = None


async def supervise(tavern: Tavern, jobs: Sequence[Job]) -> None:
    """Keep the jobs running until this is cancelled."""
    async with asyncio.TaskGroup() as tasks:
        for job in jobs:
            tasks.create_task(_keep_running(tavern, job), name=job.name)


async def _keep_running(tavern: Tavern, job: Job) -> None:
    bell = asyncio.Event()
    loop, zone = asyncio.get_running_loop(), tavern.settings.zone
    cron = aiocron.Cron(job.cron, func=bell.set, start=True, loop=loop, tz=zone) if job.cron else None
    try:
        while True:
            bell.clear()
            try:
                await run_once(tavern, job)
                await _wait_until_due(tavern, job, bell)
            except Exception as error:  # The timer itself cannot be read or written, as on a full disk.
                log.error("The timer of %s failed: %s", job.name, error, exc_info=not isinstance(error, EXPECTED))
                await asyncio.sleep(job.every.total_seconds())
    finally:
        if cron:
            cron.stop()


async def run_once(tavern: Tavern, job: Job) -> None:
    """Run a job, and set its timer. After a fault the pause is short, and it doubles with each further fault."""
    problem = None
    try:
        await job.run(tavern)
    except Exception as error:
        problem = explain(error).message
        log.error("The job %s failed: %s", job.name, error, exc_info=not isinstance(error, EXPECTED))
    async with tavern.write() as tx:
        before = await jobs.timer(tx, job.name)
        failures = 0 if problem is None else 1 + (before.failures if before else 0)
        # The failure count is in the database, so the back-off survives a restart. A retry library's count would not.
        pause = min(FIRST_RETRY * 2 ** min(failures - 1, 20), job.every) if failures else job.every
        await jobs.save_timer(tx, Timer(job.name, clock.stamp(tx.now + pause), failures, problem))


async def _wait_until_due(tavern: Tavern, job: Job, bell: asyncio.Event) -> None:
    """Wait for the timer or the bell, and never longer than `every`, whatever has happened to the clock."""
    async with tavern.read() as tx:
        timer = await jobs.timer(tx, job.name)
    left = datetime.fromisoformat(timer.due_at) - tavern.now() if timer else timedelta(0)
    with suppress(TimeoutError):
        async with asyncio.timeout(min(left, job.every).total_seconds()):
            await bell.wait()
