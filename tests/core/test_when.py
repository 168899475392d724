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
