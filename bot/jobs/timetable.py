"""The jobs of the running bot."""

import asyncio
from datetime import timedelta

from bot.chat import attachments
from bot.core.errors import Refusal, explain
from bot.core.settings import Settings
from bot.core.tavern import Tavern
from bot.dings import timed
from bot.jobs import night, stand_ins, supervisor
from bot.jobs.supervisor import Job
from bot.letters import letter_folder
from bot.memory import writes
from bot.personas import renaming
from bot.recall import search_index
from bot.wakes import blocked, windows
from storage import memory, people


def jobs(settings: Settings) -> list[Job]:
    """List the jobs. Their names are stored with their timers, and shown by `doctor`."""
    return [
        Job("idle-windows", close_idle_windows),
        Job("blocked-windows", blocked.alert, timedelta(seconds=10)),
        Job("renamed-folders", renaming.finish_moves),
        Job("letter-files", letter_folder.write_pending),
        Job("memory-writes", finish_memory_writes),
        Job("deleted-files", attachments.remove_dropped),
        Job("backup", night.back_up, cron=settings.dream_cron),
        Job("night", night.run_if_due, cron=settings.dream_cron),
        Job("search-index", search_index.index_rows),
        Job("timed-dings", timed.deliver_due, cron="* * * * *"),
        Job("stand-ins", stand_ins.answer_all, stand_ins.interval(settings)),
    ]


async def keep(tavern: Tavern) -> None:
    """Run the bot's jobs until cancelled."""
    await supervisor.supervise(tavern, jobs(tavern.settings))


async def close_idle_windows(tavern: Tavern) -> None:
    async with tavern.write() as tx:
        await windows.close_idle(tx)


async def finish_memory_writes(tavern: Tavern) -> None:
    """Try every persona's unfinished writes side by side, so that a missing or locked folder holds up no other."""
    async with tavern.read() as tx:
        waiting = [
            await people.persona(tx, each) for each in {write.persona_id for write in await memory.unfinished(tx)}
        ]
    outcomes = await asyncio.gather(*(writes.flush(tavern, persona) for persona in waiting), return_exceptions=True)
    failures = [
        f"{persona.name}: {explain(error).message}" for persona, error in zip(waiting, outcomes, strict=True) if error
    ]
    if failures:
        raise Refusal("memory_writes", "\n".join(failures))
