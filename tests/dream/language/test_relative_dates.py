from datetime import date

import pytest

from bot.dream.language import relative_dates


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Yesterday it broke", "2026-03-04 it broke"),
        ("due next Monday", "due next Monday (2026-03-09)"),
        ('the song "Yesterday"', 'the song "Yesterday"'),
        ("this Monday was wet", "this Monday (2026-03-02) was wet"),
        (
            "Always read today's note. Today it broke; due tomorrow",
            "Always read today's note. 2026-03-05 it broke; due 2026-03-06",
        ),
        ("每天先讀昨天的筆記", "每天先讀昨天的筆記"),
        ("他說「今天先不管」", "他說「今天先不管」"),
        ("決定後天上線", "決定 2026-03-07 上線"),
        ("下週三交", "下週三 (2026-03-11)交"),
        ("聽《明天會更好》", "聽《明天會更好》"),
        ("以後天天說明天氣", "以後天天說明天氣"),
        ("the last Friday of `today`", "the last Friday of `today`"),
    ],
)
def test_a_relative_date_becomes_absolute_unless_it_is_a_title_or_no_date(text, wanted):
    assert relative_dates.absolute(text, date(2026, 3, 5)) == wanted
