"""The nightly jobs: the backup, and then the dreams. Each job catches up by itself on a missed night."""

import asyncio
import logging

from bot.core.errors import EXPECTED, explain
from bot.core.i18n import _
from bot.core.tavern import Tavern
from bot.dream import night
from bot.jobs import schedule
from bot.upkeep import backup
from storage import backups

log = logging.getLogger(__name__)


async def back_up(tavern: Tavern) -> None:
    """Make the latest night's backup, unless that was done."""
    fired = schedule.last_night(tavern.settings, tavern.now())
    if fired and (path := await backup.nightly(tavern, fired.date())):
        log.info("Backed up to %s", path)


async def run_if_due(tavern: Tavern) -> bool:
    """Run the latest night, unless it has run already or every persona was created after it was due."""
    async with tavern.read() as tx:
        fired = schedule.last_night(tx.settings, tx.now)
        if fired is None or not await schedule.dreams_are_due(tx, fired):
            return False
    await night.run(tavern, fired.date().isoformat(), by_hand=False, remarks=await _backup_remarks(tavern))
    try:
        await backup.renew(tavern, fired.date())
    except EXPECTED as error:  # The backup from before the dreams stays.
        log.error("Tonight's backup could not be renewed: %s", explain(error).message)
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
