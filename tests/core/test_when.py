from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.core import when
from bot.core.errors import Refusal

NOON = datetime(2026, 3, 10, 12, tzinfo=ZoneInfo("Asia/Taipei"))


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("45m", "2026-03-10T04:45"),
        ("in 2 hours", "2026-03-10T06:00"),
        ("３小時後", "2026-03-10T07:00"),
        ("13:30", "2026-03-10T05:30"),
        ("9:00", "2026-03-11T01:00"),
        ("明天 15:00", "2026-03-11T07:00"),
        ("2026/3/14 09:30", "2026-03-14T01:30"),
        ("2026-03-14 14.30", "2026-03-14T06:30"),
        ("2026-03-14T09:30-05:00", "2026-03-14T14:30"),
        ("2026-03-14 09:30:00-05:00", "2026-03-14T14:30"),
        ("2026-03-14 09:30+09:00", "2026-03-14T00:30"),
        ("2026-03-14T09:30", "2026-03-14T01:30"),
        ("2026-03-14T09:30:00Z", "2026-03-14T09:30"),
    ],
)
def test_a_time_ahead(text, utc):
    assert when.ahead("--at", text, NOON) == f"{utc}:00.000Z"


def test_a_period_looks_back_and_holds_its_last_day_whole():
    assert when.period("3d", "2026-03-09", NOON) == ("2026-03-07T04:00:00.000Z", "2026-03-09T15:59:59.999Z")
    assert when.period("13:00", None, NOON)[0] == "2026-03-09T05:00:00.000Z"


@pytest.mark.parametrize("text", ["", "soon", "25:00", "2026-02-30", "999999w", "0001-01-01T00:00+08:00", "7", "03/04"])
def test_what_is_no_time_is_refused_by_its_option(text):
    with pytest.raises(Refusal, match="--since cannot read"):
        when.period(text, None, NOON)


@pytest.mark.parametrize(
    "text", ["2027-01-05 14:00-15:00", "2027-01-05 09:00-10:00", "2027-01-05T14.5", "2027-01-05 9-10", "2027-01-05-14"]
)
def test_a_span_or_a_fraction_is_not_read_as_another_time(text):
    with pytest.raises(Refusal, match="--at cannot read"):
        when.ahead("--at", text, NOON)


@pytest.mark.parametrize("text", ["01:30", "today 01:30", "2026-11-01 01:30"])
@pytest.mark.parametrize(("fold", "minute", "utc"), [(0, 10, "05:30"), (0, 40, "06:30"), (1, 10, "06:30")])
def test_when_clocks_go_back_a_time_is_its_next_coming(text, fold, minute, utc):
    now = datetime(2026, 11, 1, 1, minute, tzinfo=ZoneInfo("America/New_York"), fold=fold)
    assert when.ahead("--at", text, now) == f"2026-11-01T{utc}:00.000Z"


@pytest.mark.parametrize(
    ("text", "local"),
    [
        ("tomorrow 9am", "03-11 09:00"),
        ("Tomorrow at 9:30 P.M.", "03-11 21:30"),
        ("9am tomorrow", "03-11 09:00"),
        ("9am", "03-11 09:00"),
        ("3pm", "03-10 15:00"),
        ("12:30am", "03-11 00:30"),
        ("tomorrow noon", "03-11 12:00"),
        ("tonight at 8", "03-10 20:00"),
        ("tomorrow morning at 7", "03-11 07:00"),
        ("4 in the afternoon", "03-10 16:00"),
        ("friday 5pm", "03-13 17:00"),
        ("on Monday at 9am", "03-16 09:00"),
        ("tuesday 9am", "03-17 09:00"),
        ("2026-03-14 9am", "03-14 09:00"),
        ("in half an hour", "03-10 12:30"),
        ("in an hour", "03-10 13:00"),
        ("明天早上九點", "03-11 09:00"),
        ("明天早上9:30", "03-11 09:30"),
        ("下午3點半", "03-10 15:30"),
        ("下午３点一刻", "03-10 15:15"),
        ("後天 下午兩點零五分", "03-12 14:05"),
        ("今晚十一點四十五", "03-10 23:45"),
        ("今晚12點", "03-11 00:00"),
        ("明早八點", "03-11 08:00"),
        ("明天中午", "03-11 12:00"),
        ("中午一點", "03-10 13:00"),
        ("凌晨十二點半", "03-11 00:30"),
        ("二十一點", "03-10 21:00"),
        ("週五下午五點", "03-13 17:00"),
        ("下週一上午十點", "03-16 10:00"),
        ("下個星期三 09:00", "03-18 09:00"),
        ("三月十四號晚上七點", "03-14 19:00"),
        ("半小時後", "03-10 12:30"),
        ("一個半小時之後", "03-10 13:30"),
        ("兩週後", "03-24 12:00"),
    ],
)
def test_a_time_as_people_say_it(text, local):
    moment = datetime.fromisoformat(when.ahead("--at", text, NOON)).astimezone(NOON.tzinfo)
    assert f"{moment:%Y-%m-%d %H:%M}" == f"2026-{local}"


def test_a_day_with_no_year_or_week_is_the_nearest_on_its_side():
    assert when.ahead("--at", "3月1日 09:00", NOON).startswith("2027-03-01")
    assert when.period("3月14日 09:00", "friday", NOON) == ("2025-03-14T01:00:00.000Z", "2026-03-06T15:59:59.999Z")
    assert when.period("昨晚八點", None, NOON)[0] == "2026-03-09T12:00:00.000Z"


@pytest.mark.parametrize("text", ["明天九點", "3點半", "tomorrow 9 o'clock"])
def test_an_hour_that_comes_twice_a_day_is_refused(text):
    with pytest.raises(Refusal, match="in the morning or later"):
        when.ahead("--at", text, NOON)


@pytest.mark.parametrize(
    "text",
    [
        *("tomorrow at 9", "tomorrow morning", "next friday 9am", "13am", "9am pm", "tomorrow midnight", "monkey 9am"),
        *(
            "明天下午",
            "上午12點",
            "晚上一點",
            "兩三天後",
            "下午三四點",
            "明天後天 09:00",
            "下午3點70分",
            "24:00",
            "小時",
        ),
    ],
)
def test_what_is_vague_or_contradicts_itself_is_refused(text):
    with pytest.raises(Refusal, match="--at cannot read"):
        when.ahead("--at", text, NOON)
