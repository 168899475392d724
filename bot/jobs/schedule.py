"""Which night is the latest, and whether its backup and its dreams are still to do."""

from datetime import datetime, timedelta

from cronsim import CronSim

from bot.core import clock
from bot.core.settings import Settings
from bot.core.tavern import Tx
from storage import dreams, people


def last_night(settings: Settings, now: datetime) -> datetime | None:
    """Return the latest time at which the night was due."""
    # A timer may ring a moment early, and the search backwards leaves out its starting second.
    start = now.astimezone(settings.zone) + timedelta(seconds=2)
    return next(CronSim(settings.dream_cron, start, reverse=True), None)


async def dreams_are_due(tx: Tx, night: datetime) -> bool:
    """Return whether a night's dreams are to run, or to run again. Not if every persona is younger than the night."""
    if await dreams.night_was_run(tx, night.date().isoformat(), by_schedule=True):
        return bool(await dreams.due_for_retry(tx, night.date().isoformat(), tx.stamp))
    return not all(clock.stamp(night) < persona.created_at <= tx.stamp for persona in await people.personas(tx))
