"""Times as they are stored and shown."""

from datetime import UTC, datetime, timedelta, tzinfo

from bot.core.i18n import _


def utc_now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime) -> str:
    """Return the moment as ISO 8601 in UTC. Stamps sort as text, and `datetime.fromisoformat` reads them back."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def file_stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y%m%dT%H%M%SZ")


def local(then: str, zone: tzinfo) -> str:
    """Return a stamp as people read it: in local time, to the minute."""
    return datetime.fromisoformat(then).astimezone(zone).strftime("%Y-%m-%d %H:%M")


def ago(then: str, now: datetime) -> str:
    gone = now - datetime.fromisoformat(then)
    if gone < timedelta(minutes=1):
        return _("just now")
    if gone < timedelta(hours=1):
        return _("{count} min ago", count=gone // timedelta(minutes=1))
    if gone < timedelta(days=2):
        return _("{count} h ago", count=gone // timedelta(hours=1))
    return _("{count} days ago", count=gone.days)
