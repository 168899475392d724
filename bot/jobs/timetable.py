"""The jobs of the running bot."""

from bot.continuity import letter_folder, reminders, renaming
from bot.jobs import night, stand_ins, supervisor, upkeep
from bot.jobs.supervisor import Job
from bot.memory import search_index
from bot.settings import Settings
from bot.tavern import attachments
from bot.tavern.context import Tavern


def jobs(settings: Settings) -> list[Job]:
    """List the jobs. Their names are stored with their timers, and shown by `doctor`."""
    return [
        Job("idle-windows", upkeep.close_idle_windows),
        Job("renamed-folders", renaming.finish_moves),
        Job("letter-files", letter_folder.write_pending),
        Job("memory-writes", upkeep.finish_memory_writes),
        Job("deleted-files", attachments.remove_dropped),
        Job("backup", night.back_up, cron=settings.dream_cron),
        Job("night", night.run_if_due, cron=settings.dream_cron),
        Job("search-index", search_index.index_rows),
        Job("timed-dings", reminders.deliver_due, cron="* * * * *"),
        Job("stand-ins", stand_ins.answer_all, stand_ins.interval(settings)),
    ]


async def keep(tavern: Tavern) -> None:
    """Run the bot's jobs until cancelled."""
    await supervisor.supervise(tavern, jobs(tavern.settings))
