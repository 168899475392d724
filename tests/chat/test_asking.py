import pytest

from bot.chat import asking

REPORT = "量了三輪，數字都一樣。\n" * 30


def asked(text, *, is_addressed=False):
    span = asking.last_ask(text, ["Tim", "店主"], is_addressed=is_addressed)
    return span and text[span.start : span.end].strip()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("@Tim I will delete the database. Is that OK?", "Is that OK?"),
        ("@Tim the key has expired. Please renew it.", "Please renew it."),
        ("The patch is ready. I am waiting for Tim's approval.", "I am waiting for Tim's approval."),
        (f"@Tim 報告。\n{REPORT}明天可以上線嗎", "明天可以上線嗎"),
        (f"{REPORT}這條要 **@Tim** 拍板。\n{REPORT}", "這條要 **@Tim** 拍板。"),
        ("水泵还没换，等店主点头。", "水泵还没换，等店主点头。"),
        ("要不要拆掉舊的，由 Tim 決定。", "要不要拆掉舊的，由 Tim 決定。"),
        ("@Tim 兩個方案都寫好了，等你點頭再動。", "@Tim 兩個方案都寫好了，等你點頭再動。"),
        ("Hi Tim, could you check this?", "Hi Tim, could you check this?"),
        ("Tim，A 方案还是 B 方案？", "Tim，A 方案还是 B 方案？"),
        ("Shall I go on, Tim?", "Shall I go on, Tim?"),
        ("@Tim 這個要不要刪掉", "@Tim 這個要不要刪掉"),
        ("@Tim 為什麼要換水泵？", "@Tim 為什麼要換水泵？"),
        ("@ridge @Tim 今天還要測嗎？", "@ridge @Tim 今天還要測嗎？"),
    ],
)
def test_what_asks_the_reader(text, words):
    assert asked(text) == words


@pytest.mark.parametrize(
    "text",
    [
        "@Tim 機器人回了：\n> 要再來一杯嗎？",
        "@Tim 它只回了「你確定嗎？」就結束了。",
        "@Tim 結果如下\n| 項目 | 通過了嗎 |\n|---|---|\n| 水泵 | 是 |",
        "@Tim 我跑了 `ls file?` 沒事。",
        f"@Tim 報告。\n{REPORT}為什麼會這樣？因為快取。\n{REPORT}",
        "@Tim 做完了。\n@ridge 你那邊好了嗎？",
        "這是 Tim 拍板的規則。",
        "這次不用等 Tim 確認。",
        "我已經請 Tim 確認過。",
        "等 Timothy 拍板。",
        "@Tim Why did it fail? The cache was stale.",
        "Tim, the pump is in.",
        "I am no longer waiting for Tim's approval.",
        "I no longer need it, and am not waiting for Tim's approval.",
    ],
)
def test_what_does_not(text):
    assert asked(text) is None


def test_a_reply_asks_its_reader_without_naming_him():
    assert (asked("Which bed?", is_addressed=True), asked("Which bed?")) == ("Which bed?", None)
