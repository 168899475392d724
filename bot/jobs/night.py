"""The nightly jobs: the backup, and then the dreams. Each finds for itself a night that was slept through."""

import asyncio
import logging
from datetime import datetime, timedelta

from cronsim import CronSim

from bot import clock
from bot.dream import night
from bot.errors import EXPECTED, explain
from bot.i18n import _
from bot.tavern.context import Tavern
from bot.transfer import backup
from storage import backups, dreams, roster

log = logging.getLogger(__name__)


def last_fire(line: str, now: datetime) -> datetime | None:
    """Return the latest time at which the cron line was due."""
    # A timer may ring a moment early, and the search backwards leaves out its starting second.
    return next(CronSim(line, now + timedelta(seconds=2), reverse=True), None)


async def back_up(tavern: Tavern) -> None:
    """Make the latest night's backup, unless that was done."""
    fired = last_fire(tavern.settings.dream_cron, tavern.now().astimezone(tavern.settings.zone))
    if fired and (path := await backup.nightly(tavern, fired.date())):
        log.info("Backed up to %s", path)


async def run_if_due(tavern: Tavern) -> bool:
    """Run the latest night, unless that was done or the tavern is younger than it."""
    async with tavern.read() as tx:
        fired = last_fire(tx.settings.dream_cron, tx.local_now)
        if fired is None or await dreams.night_was_run(tx, fired.date().isoformat(), by_schedule=True):
            return False
        if all(clock.stamp(fired) < persona.created_at <= tx.stamp for persona in await roster.personas(tx)):
            return False
    await night.run(tavern, fired.date().isoformat(), by_hand=False, remarks=await _backup_remarks(tavern))
    return True


async def _backup_remarks(tavern: Tavern) -> list[str]:
    """Back up, and return what the night's post has to say about that. A failure is no reason not to dream."""
    try:
        await back_up(tavern)
    except EXPECTED as error:
        log.error("Tonight's backup failed: %s", explain(error).message)
        return [_("❌ Tonight's backup failed. `tavernkeep doctor --repair` tries again, and says why if it fails.")]
    # Only a count: the names of memory files are not for the channel.
    _newest, faults = await asyncio.to_thread(backups.newest_nightly, tavern.settings.home)
    return (
        [_("⚠️ Tonight's backup had to leave some things out: {count}. See `tavernkeep doctor`.", count=len(faults))]
        if faults
        else []
    )
