"""Making "yesterday" and 明天 absolute, from the day on which they were written."""

import re
from datetime import date, timedelta
from itertools import pairwise

from bot.core.markdown import mask_code_and_urls
from bot.core.text import fold, simplify
from bot.dream.language import cues

OFFSETS = {
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    "today": 0,
    "tonight": 0,
    "大前天": -3,
    "大后天": 3,
    "前天": -2,
    "后天": 2,
    "昨天": -1,
    "昨日": -1,
    "昨晚": -1,
    "明天": 1,
    "明日": 1,
    "明早": 1,
    "明晚": 1,
    "今天": 0,
    "今日": 0,
    "今晚": 0,
    "今早": 0,
}
CLAUSE_END = re.compile(r"[;；。!！\n]|\. ")
HABIT = re.compile(r"\b(?:always|never|daily|(?:every|each) \w+)\b|每[天日周月晚早个]|以后")
PAST_TENSE = re.compile(r"^(?!.*\b(?:will|is|are|due|by|until)\b).*\b(?:was|were|had|did|went|broke|met|\w{3,}ed)\b")
TITLE_MARKS = ('""', "''", "“”", "「」")  # the song "Yesterday"
TITLE = re.compile(
    '《[^《》]{1,60}》|〈[^〈〉]{1,60}〉|“[^“”]{1,200}”|「[^「」]{1,200}」|"[^"]{1,200}"'
)  # or a quotation
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMBERS = {word: n for n, word in enumerate(("one", "two", "three", "four", "five", "six", "seven"), 1)}
NUMBERS |= {word: n for n, word in enumerate("一二三四五六七八九十", 1)} | {"两": 2, "a": 1}
SHIFTS = {"last": -1, "this": 0, "next": 1, "上": -1, "这": 0, "本": 0, "下": 1}
COUNT = rf"(?:\d{{1,3}}|{'|'.join(NUMBERS)})"
RELATIVE = re.compile(
    # 说明天气, 以后天天 and 目前天气 hold no date.
    rf"""(?!(?<=[a-z])[a-z])(?:(?<![说证表聪透声])(?<![以之然最目提](?=[前后]天))
        (?P<word>{"|".join(map(re.escape, OFFSETS))})(?!志)
    |(?P<shift>last|this|next)\ (?:(?P<weekday>{"|".join(WEEKDAYS)})|(?P<unit>week|month))
    |in\ (?P<ahead>{COUNT})\ (?P<ahead_unit>day|week)s?|(?P<back>{COUNT})\ (?P<back_unit>day|week)s?\ ago
    |(?<![以线一早晚马])(?P<zh_shift>[上这本下])个?
        (?:(?:周|星期|礼拜)(?P<zh_day>[一二三四五六日天])?(?![末期边报会])|(?P<zh_month>月))
    )(?!(?<=[a-z])[a-z])""",
    re.VERBOSE | re.IGNORECASE,
)


def absolute(text: str, day: date) -> str:
    """Return the text with its relative dates made absolute, counting from `day`."""
    if not RELATIVE.search(simplify(text)):
        return text
    masked = simplify(TITLE.sub(lambda title: "\0" * len(title[0]), mask_code_and_urls(text)))
    cuts = [0, *(edge for found in CLAUSE_END.finditer(text) for edge in found.span()), len(text)]
    return "".join(_absolute_clause(text[start:end], masked[start:end], day) for start, end in pairwise(cuts))


def _absolute_clause(clause: str, masked: str, day: date) -> str:
    """Make one clause's dates absolute. `masked` is the clause in Simplified Chinese, without its code and titles."""
    if not RELATIVE.search(masked):
        return clause
    folded = fold(clause)
    if cues.STANDING.search(folded) or HABIT.search(folded):  # "Always read today's note" means every day.
        return clause
    pieces, position, is_past = [], 0, bool(PAST_TENSE.search(folded))
    for found in RELATIVE.finditer(masked):
        before, after = clause[max(found.start() - 4, 0) : found.start()], clause[found.end() : found.end() + 1]
        if found["shift"] and before.lower() == "the ":  # "the last Friday of a month"
            continue
        if before[-1:] + after in TITLE_MARKS:
            continue
        resolved = _resolve(found, clause[found.start() : found.end()], day, is_past=is_past)
        pieces += [clause[position : found.start()], resolved]
        position = found.end()
    return "".join([*pieces, clause[position:]])


def _resolve(found: re.Match[str], written: str, day: date, *, is_past: bool) -> str:
    """Return the replacement for one relative date.

    A word such as "yesterday" is replaced by its date. A phrase such as "next week" stays, with the date after it.
    """
    part = {name: value.lower() for name, value in found.groupdict().items() if value}
    if "word" in part:
        resolved = (day + timedelta(days=OFFSETS[part["word"]])).isoformat()
        return resolved if written.isascii() else f" {resolved} " + {"早": "早上", "晚": "晚上"}.get(written[-1], "")
    if count := part.get("ahead") or part.get("back"):
        days = (NUMBERS.get(count) or int(count)) * (7 if "week" in written.lower() else 1)
        return f"{written} ({day + timedelta(days=days if 'ahead' in part else -days)})"
    shift = SHIFTS[part.get("shift") or part["zh_shift"]]
    if part.get("unit") == "month" or "zh_month" in part:
        year, month = divmod(day.year * 12 + day.month - 1 + shift, 12)
        return f"{written} ({year}-{month + 1:02})"
    monday = day - timedelta(days=day.weekday()) + timedelta(weeks=shift)
    if "weekday" in part:
        gap = (WEEKDAYS.index(part["weekday"]) - day.weekday()) % 7
        this = gap - 7 if is_past and gap else gap
        return f"{written} ({day + timedelta(days={-1: gap - 7, 0: this, 1: gap or 7}[shift])})"
    if "zh_day" in part:
        return f"{written} ({monday + timedelta(days=NUMBERS.get(part['zh_day'], 7) - 1)})"
    return f"{written} ({monday}/{monday + timedelta(days=6)})"
