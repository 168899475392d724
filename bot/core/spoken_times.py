"""Days, hours and spans as people say them, in English and in Chinese. Every text here is folded first.

The patterns are compiled at their first use, since hooks load this module and read no time.
"""

import re
from datetime import date, time, timedelta

UNITS = {
    "seconds": "s|secs?|seconds?|秒钟?",
    "minutes": "m|mins?|minutes?|分钟?",
    "hours": "h|hrs?|hours?|小时|钟头",
    "days": "d|days?|天",
    "weeks": "w|weeks?|周|星期|礼拜",
}
SPAN = (
    r"(?P<ahead>in |\+)?(?:(?P<count>\d{1,6}|an?(?= )) ?个?)?(?P<half>半个?|half an? )?(?:"
    + "|".join(f"(?P<{unit}>{forms})" for unit, forms in UNITS.items())
    + r")(?:(?P<back> ago|[以之]?前)|(?P<later>[以之]?后| later| from now))?"
)
NAMED_DAYS = {
    "yesterday": -1,
    "today": 0,
    "tomorrow": 1,
    "day after tomorrow": 2,
    "前天": -2,
    "昨天": -1,
    "昨日": -1,
    "今天": 0,
    "今日": 0,
    "明天": 1,
    "明日": 1,
    "后天": 2,
    "大后天": 3,
}
WEEKDAYS = (
    *("mon(?:day)?|一", "tue(?:s|sday)?|二", "wed(?:nesday)?|三", "thu(?:rs|rsday)?|四"),
    *("fri(?:day)?|五", "sat(?:urday)?|六", "sun(?:day)?|日|天"),
)
WEEKS = {"上": -1, "这": 0, "本": 0, "下": 1}
# The hours that each part of the day can hold. 24 is the midnight that ends the day.
PARTS = {
    r"a\.?m\.?": range(12),
    r"p\.?m\.?": range(12, 24),
    "凌晨": range(7),
    "早上|早晨|清晨|上午|morning": range(1, 12),
    "中午": range(11, 15),
    "下午|afternoon": range(12, 20),
    "傍晚": range(16, 21),
    "晚上|evening|night": range(17, 25),
}
CONTRACTIONS = {
    r"\btonight\b": "today night",
    r"\blast night\b": "yesterday night",
    r"\bthis (?=morning|afternoon|evening)": "today ",
    r"\bnoon\b": "12pm",
    "(?<=[今明昨])晚(?!上)": "天晚上",
    "(?<=[今明])早(?![上晨])": "天早上",
    "中午$": "中午12点",
    r"\b(?:at|on|in the|the)\b|,": " ",
}
DAY = (
    rf"(?P<named>{'|'.join(NAMED_DAYS)})|(?P<y>\d{{4}})[-/年](?P<m>\d\d?)[-/月](?P<d>\d\d?)[日号]?"
    r"|(?P<month>\d\d?)月(?P<day>\d\d?)[日号]"
    r"|(?:(?P<week>[上这本下])个?)?(?:周|星期|礼拜)(?P<zh>[一二三四五六日天])|\b(?P<en>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)"
)
CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)|(?P<oclock> ?o'clock|[点时]"
    r"(?:钟|整|(?P<half>半)|(?P<quarters>[13])刻|(?P<minutes>\d\d|\d(?=分))分?)?))?"
)
DIGITS = {**{each: value for value, each in enumerate("零一二三四五六七八九")}, "两": 2, "〇": 0}


class HalfOfDayMissing(ValueError):
    """An hour that may be in the morning or in the evening."""


def with_digits(text: str) -> str:
    """Write Chinese numbers below 100 in digits. The 一 of 周一 is a name, and 两三 is no one number."""

    def number(found: re.Match[str]) -> str:
        if re.fullmatch("[零〇]?[^十]", found[0]):
            return "".join(str(DIGITS[each]) for each in found[0])
        if tens := re.fullmatch("([二三四五六七八九])?十([一二三四五六七八九])?", found[0]):
            return str(10 * DIGITS.get(tens[1], 1) + DIGITS.get(tens[2], 0))
        raise ValueError(found[0])

    return re.sub("(?<![周期拜])[零〇一二两三四五六七八九十]+", number, text)


def span(text: str, direction: int) -> timedelta | None:
    """Return the span that a text names, if it names one. It points in `direction` unless it says otherwise."""
    if not (found := re.fullmatch(SPAN, text)) or not (found["count"] or found["half"]):
        return None
    count = (found["count"] or "0").replace("an", "1").replace("a", "1")
    sign = -1 if found["back"] else 1 if found["ahead"] or found["later"] else direction
    unit = next(unit for unit in UNITS if found[unit])
    return sign * timedelta(**{unit: int(count) + (0.5 if found["half"] else 0)})


def days_and_time(text: str, today: date, direction: int) -> tuple[list[date], time | None]:
    """Return the days that a text may mean, the nearest first, and its time of day if it has one."""
    for short, long in CONTRACTIONS.items():
        text = re.sub(short, long, text)
    day = re.search(DAY, text)
    days = _days(day, today, direction) if day else [today, today + timedelta(days=direction)]
    rest = (f"{text[: day.start()]} {text[day.end() :]}" if day else text).strip()
    if day and not rest:
        return days, None
    hour, minute = _hour_and_minute(rest)
    return [each + timedelta(days=hour == 24) for each in days], time(0 if hour == 24 else hour, minute)


def _days(found: re.Match[str], today: date, direction: int) -> list[date]:
    if found["named"]:
        return [today + timedelta(days=NAMED_DAYS[found["named"]])]
    if found["y"]:
        return [date(int(found["y"]), int(found["m"]), int(found["d"]))]
    if found["month"]:
        month_and_day = int(found["month"]), int(found["day"])
        is_this_year = sorted([(today.month, today.day), month_and_day])[::direction][1] == month_and_day
        return [date(today.year + (0 if is_this_year else direction), *month_and_day)]
    [weekday] = (number for number, names in enumerate(WEEKDAYS) if re.fullmatch(names, found["zh"] or found["en"]))
    this_week = today + timedelta(days=weekday - today.weekday())
    weeks = [WEEKS[found["week"]]] if found["week"] else [0, direction]
    return [this_week + timedelta(weeks=each) for each in weeks]


def _hour_and_minute(text: str) -> tuple[int, int]:
    parts = [hours for words, hours in PARTS.items() if re.search(words, text)]
    if not (clock := re.fullmatch(CLOCK, re.sub("|".join(PARTS), " ", text).strip())):
        raise ValueError(text)
    hour = int(clock["hour"])
    minute = 30 if clock["half"] else 15 * int(clock["quarters"] or 0) + int(clock["minute"] or clock["minutes"] or 0)
    if parts:
        readings = {hour, hour + 12, 0} if hour == 12 else {hour, hour + 12} if hour else {0}
        [hour] = (each for each in readings if all(each in part for part in parts))
    elif not clock["minute"] and 1 <= hour <= 12 and not clock["hour"].startswith("0"):
        raise HalfOfDayMissing(text) if clock["oclock"] else ValueError(text)
    elif not (clock["minute"] or clock["oclock"]) or hour > 23:
        raise ValueError(text)
    return hour, minute
