import pytest

from bot.wakes import greetings


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("早安 summit", "summit"),
        ("早安summit！", "summit"),
        ("早安，小梅～", "小梅"),
        ("早上好　＠ｓｕｍｍｉｔ。", "summit"),
        ("哈囉 雲雀 ☀️", "雲雀"),
        ("小梅早安", "小梅"),
        ("summit, good morning!", "summit"),
        ("  Good Morning,\nRidge-001\n", "Ridge-001"),
        ("wake summit", "summit"),
        ("wake up summit", "summit"),
    ],
)
def test_a_greeting_and_a_name(prompt, name):
    assert name in greetings.names_in(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "summit",
        "早安",
        "晚安 summit",
        "wakesummit",
        "hi-summit",
        "wake summit and fix the test",
        "don't wake summit",
        "早安 summit 幫我看一下",
        "say `wake summit`",
    ],
)
def test_anything_else_is_no_greeting(prompt):
    assert "summit" not in greetings.names_in(prompt)
