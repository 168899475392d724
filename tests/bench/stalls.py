"""The longest stall of the event loop under the bot's heaviest work: python -m tests.bench.stalls [OLD_TAVERN].

A task asks to be woken every 5 ms, and a stall is how late that is. With the folder of a file-based tavern,
its import is searched and dreamed on too.
"""

import asyncio
import gc
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot import commands
from bot.jobs import timetable
from tests.bench.measuring import QUESTION, TEXTS, fill, live_driver, machine, row
from tests.bench.scale import write_notes
from tests.support.driver import command

TICK, LIMIT = 0.005, 0.1
QUESTIONS = (QUESTION, "燈籠", "我們今天完成了什麼測試", "w731")


async def longest_stall(work):
    """Return the longest stall while `work` runs, and how long it ran."""
    task, longest, began = asyncio.create_task(work), 0, time.perf_counter()
    while not task.done():
        start = time.perf_counter()
        await asyncio.sleep(TICK)
        longest = max(longest, time.perf_counter() - start - TICK)
    task.result()
    return longest, time.perf_counter() - began


async def measure(what, driver, *lines):
    async def work():
        for line in lines:
            await driver(*line)

    return await report(what, work())


async def nights(driver, count):
    """Every job of the bot, once a day. From the eighth night on, a backup is dropped as well."""
    for day in range(1, count + 1):
        driver.tavern.now = lambda day=day: datetime.now(UTC) + timedelta(days=day)
        for job in timetable.jobs(driver.tavern.settings):
            await job.run(driver.tavern)


async def report(what, work):
    longest, seconds = await longest_stall(work)
    row(f"{what} ({seconds:.1f} s)", f"{longest * 1000:.0f} ms", "under 100 ms", longest < LIMIT)
    return longest < LIMIT


async def generated(folder):
    driver = live_driver(folder / "home", channel_id=20)
    write_notes(folder / "notes", 365)
    async with driver.tavern:
        await driver.populate()
        fill(driver, 16_000)
        await driver("memory adopt --approve --as ridge", folder / "notes")
        return [
            await measure("1,000 posts", driver, *(("post --as meadow", text) for text in TEXTS[:1000])),
            await measure("Indexing 17,000 messages and a year of notes", driver, ("recall lantern --as ridge",)),
            await measure("Ranking", driver, *(("recall --as ridge", each) for each in QUESTIONS * 3)),
            await measure("A dream over a year of notes", driver, ("dream run --force --as ridge",)),
            await measure("Rolling it back", driver, ("dream rollback --as ridge",)),
        ]


async def imported(folder, source):
    driver = live_driver(folder / "imported", channel_id=20)
    assert command(driver.home, "import", source.resolve()).returncode == 0
    async with driver.tavern:
        return [
            await measure("Ranking in the imported tavern", driver, *(("recall --as Tim", each) for each in QUESTIONS)),
            await measure("The night after the import", driver, ("dream run --force",)),
            await report("Eight more nights, with their backups", nights(driver, 8)),
            await measure("`doctor`, `today` and `who`", driver, ("doctor",), ("today",), ("who",)),
        ]


def main(arguments):
    print(machine())
    commands.everything()  # The bot loads these with its cogs, before it connects.
    gc.freeze()  # As the program does.
    with tempfile.TemporaryDirectory() as scratch:
        met = asyncio.run(generated(Path(scratch)))
        for source in arguments:
            met += asyncio.run(imported(Path(scratch), Path(source)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
