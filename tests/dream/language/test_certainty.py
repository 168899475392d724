from datetime import date

import pytest

from bot.dream.language import scoring
from bot.dream.language.statements import Source


def fate(kind, text):
    found = scoring.read(Source("one", kind, date(2026, 3, 1), text, "Tim" if kind == "owner" else ""), "Tim")
    return "applied" if any(each.is_plain for each in found) else "offered" if found else "left"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("owner", "以後報告都用表格。"),
        ("note", "記住：溫室的感測器從七號開始編。"),
        ("note", "Tim 不喜歡半夜收到通知。"),
        ("note", "用戶要求：刪除檔案之前必須先確認"),
        ("note", "Lesson: a migration needs a backup first"),
        ("note", "We decided to keep seed data in SQLite."),
        ("post", "今天的教訓：共用的資料夾裡，提交一定要指定檔案。"),
        ("post", "Tim 2026-03-01 拍板：種子清單改存在資料庫裡。"),
    ],
)
def test_what_is_certain_is_applied(kind, text):
    assert fate(kind, text) == "applied"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("post", "根因妳找對了，是我把水量講得太誇張。"),
        ("post", "心得可以很短，但是下次從哪裡接要寫清楚。"),
        ("post", "lesson 三筆已經存進去了，回頭讀過一遍。"),
        ("post", "教訓：水管接頭沒有鎖緊的時候，壓力計會"),
        ("post", "Tim 2026-03-01 拍板：兩座溫室都改用滴灌，舊的開關拔掉；"),
        ("post", "我決定不替妳簽名，那是妳自己的事。"),
        ("note", "觀影心得：第二集的溫室畫得很細緻。"),
        ("note", "The pump must be primed, as the lesson of last week showed."),
        ("note", "## Lessons\n- The blue valve sticks in cold weather."),
        ("note", "Lesson: this is why the earlier one failed."),
        ("note", "Decision: move the seedlings to the north bed, and"),
    ],
)
def test_a_cue_alone_or_half_a_sentence_is_at_most_offered(kind, text):
    assert fate(kind, text) != "applied"


def test_a_cue_is_still_a_reason_to_offer():
    assert fate("note", "The pump must be primed before the frost.") == "offered"
