"""Reading the time that follows --at, --since or --until. Without an offset it is the tavern's local time."""

import re
from datetime import UTC, datetime, time

from bot.core import clock, spoken_times
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.text import fold, one_line

# Stricter than Python's ISO 8601 parser, which would take the "-15:00" of the span "14:00-15:00" for an offset.
ISO = (
    r"\d{4}-?\d\d-?\d\d(?:t|(?= \d\d:\d\d(?!-)) )\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)?"
    r" ?(?:z|(?:\+(?:0\d|1[0-4])|-(?:0\d|1[0-2]))(?::?(?:00|30|45))?)?|\d{8}"
)


def ahead(option: str, text: str, now: datetime, *, whole_day: bool = False) -> str:
    """Return the stamp of a time to come. `2h` is in two hours, and `09:00` the next nine o'clock."""
    return clock.stamp(_read(option, text, now, 1, time.max if whole_day else time.min))


def period(since: str | None, until: str | None, now: datetime) -> tuple[str, str]:
    """Return the first and last stamp of a past period. `2h` is two hours ago; a bare --until day counts whole."""
    first = "" if since is None else clock.stamp(_read("--since", since, now, -1, time.min))
    last = "9" if until is None else clock.stamp(_read("--until", until, now, -1, time.max))
    if first > last:
        raise Refusal("bad_time", _("--since is later than --until."))
    return first, last


def _read(option: str, text: str, now: datetime, direction: int, time_of_a_day: time) -> datetime:
    try:
        moment = _parse(spoken_times.with_digits(fold(text)), now, direction, time_of_a_day)
        if 1970 <= moment.year <= 2999:
            return moment
    except spoken_times.HalfOfDayMissing:
        message = _(
            "{option} cannot tell whether “{text}” is in the morning or later. Write 9am, 9pm or 21:00.",
            option=option,
            text=one_line(text),
        )
        raise Refusal("bad_time", message) from None
    except (ValueError, OverflowError):
        pass
    message = _(
        "{option} cannot read “{text}”. Write a time such as tomorrow 9am, 2026-03-14 09:30, 09:30, 2h or 3d.",
        option=option,
        text=one_line(text),
    )
    raise Refusal("bad_time", message)


def _parse(text: str, now: datetime, direction: int, time_of_a_day: time) -> datetime:
    if (span := spoken_times.span(text, direction)) is not None:
        return now.astimezone(UTC) + span
    if re.fullmatch(ISO, text) and not re.fullmatch(r"\S+ \d\d:\d\d", text):
        moment = datetime.fromisoformat(text.upper())
        return moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
    days, hour = spoken_times.days_and_time(text, now.date(), direction)
    hour = time_of_a_day if hour is None else hour
    # When clocks go back, an hour comes twice. Within one zone Python compares wall-clock times, so this uses UTC.
    twice = [datetime.combine(day, hour.replace(fold=second), now.tzinfo) for day in days for second in (0, 1)]
    moments = [each.astimezone(UTC) for each in twice if not each.fold or _has_come_before(each)]
    on_its_side = [each for each in moments if (each > now) == (direction > 0)]
    return min(on_its_side, key=lambda each: abs(each - now), default=moments[0])


def _has_come_before(moment: datetime) -> bool:
    """Return whether this is the second occurrence of a local time, after the clocks went back.

    `fold` alone cannot tell, since a time that the clocks skip also has two readings.
    """
    return moment.astimezone(UTC) > moment.replace(fold=0).astimezone(UTC)
