"""Reading the dates that people write in headers and file names."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
DAY_FORMS = tuple(
    re.compile(form, re.IGNORECASE)
    for form in (
        r"(?<!\d)(?P<y>\d{4}) ?[-/._年] ?(?P<m>\d\d?) ?[-/._月] ?(?P<d>\d\d?)(?!\d) ?[日號号]?",
        r"(?<!\d)(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?=\D|$|\d{6}(?!\d))",
        rf"\b(?P<m>{MONTH})\.?[ -](?P<d>\d\d?)(?:st|nd|rd|th)?,?[ -](?P<y>\d{{4}})",
        rf"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th)?[ -](?P<m>{MONTH})\.?,?[ -](?P<y>\d{{4}})",
    )
)
TIME = re.compile(
    r"""(?:[T_,\s-]|at)*(?P<zh>上午|下午)?\s*
    (?:(?P<h>\d\d?)[:-](?P<m>\d\d)(?:[:-](?P<s>\d\d))?|(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)?)
    (?:[.,](?P<fraction>\d+))?\s*(?P<half>[ap]m\b)?\s*
    (?:(?:UTC|GMT)?\s*(?P<sign>[+-])(?P<oh>\d\d?):?(?P<om>\d\d)?(?!\d))?""",
    re.IGNORECASE | re.VERBOSE,
)


def month_number(name: str) -> int:
    return int(name) if name.isdigit() else [month[:3] for month in MONTHS].index(name[:3].lower()) + 1


def _find_day(text: str) -> tuple[date, int] | None:
    found = [match for form in DAY_FORMS if (match := form.search(text))]
    for match in sorted(found, key=lambda match: match.start()):
        with suppress(ValueError):
            day = date(int(match["y"]), month_number(match["m"]), int(match["d"]))
            if 1970 <= day.year <= 2999:
                return day, match.end()
    return None


def find_day(text: str) -> date | None:
    """Return the first date with a year. `05/11/2026` could mean two different days, so it does not count."""
    found = _find_day(text[:200])
    return found[0] if found else None


def find_moment(text: str) -> datetime | None:
    """Return the first date that has a time of day. Without an offset it is UTC."""
    found = _find_day(text[:200])
    time = TIME.match(text[:300], found[1]) if found else None
    if not found or not time:
        return None
    hour = int(time["h"] or time["H"])
    if half := (time["half"] or time["zh"] or "").lower():
        hour = hour % 12 + (12 if half in ("pm", "下午") else 0)
    offset = timedelta(hours=int(time["oh"] or 0), minutes=int(time["om"] or 0))
    try:
        return datetime(
            *found[0].timetuple()[:3],
            hour,
            int(time["m"] or time["M"]),
            int(time["s"] or time["S"] or 0),
            int((time["fraction"] or "0")[:6].ljust(6, "0")),
            tzinfo=timezone(-offset if time["sign"] == "-" else offset),
        ).astimezone(UTC)
    except ValueError:
        return None


def from_epoch(number: float) -> datetime:
    """Return the moment for a count of seconds since 1970, or of milliseconds if it is too large for that."""
    return datetime.fromtimestamp(number / 1000 if number > 1e10 else number, UTC)


def best_moment(*texts: str) -> datetime | None:
    """Return the first full time among these, or failing that the start of the first date."""
    for text in texts:
        if moment := find_moment(text):
            return moment
    for text in texts:
        if day := find_day(text):
            return datetime(day.year, day.month, day.day, tzinfo=UTC)
    return None
