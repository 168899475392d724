import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import Refusal
from bot.doors.grammar import text_commands
from tests.support import properties


@pytest.mark.parametrize(
    ("message", "name", "arguments"),
    [
        (
            '!ding send --no-reply --as ridge meadow it\'s "fine"\n  -- really',
            "ridge",
            {"to": "meadow", "text": 'it\'s "fine"\n  -- really', "no_reply": True},
        ),
        ('[persona: ridge 大小姐] ！checkin --reframe "a b" --trap=「無」', "ridge", {"reframe": "a b", "trap": "無"}),
        (
            '!trigger register --alias 出貨 "ship it" - run the tests',
            None,
            {"key": "ship it", "value": "- run the tests", "alias": ("出貨",)},
        ),
        ("!trigger unregister ship --confirm", None, {"key": "ship", "confirm": True}),
        ("!POST -- --file /etc/passwd", None, {"text": "--file /etc/passwd"}),
    ],
)
def test_a_message_gives_a_speaker_and_arguments(message, name, arguments):
    line = text_commands.parse(message).line
    assert (line.name, {key: value for key, value in line.arguments.items() if value}) == (name, arguments)


@pytest.mark.parametrize("message", ["hello", "!important news", "!!", "!why", "wow! post", "!session start"])
def test_ordinary_chat_is_no_command(message):
    assert text_commands.parse(message) is None


@pytest.mark.parametrize(
    "message",
    [
        "!post --file x",
        "!prompt --system x",
        "!import x",
        "!backup x",
        "!memory adopt x",
        "!actor key Tim",
        "!mcp",
        "!dign list",
        "!ding",
    ],
)
def test_a_local_mistyped_or_unfinished_command_is_refused(message):
    with pytest.raises(Refusal):
        text_commands.parse(message)


def test_an_option_after_the_text_is_pointed_out():
    assert "--as" in text_commands.parse("!post run wake --as ridge").warnings[0]


def test_private_after_the_text_is_refused():
    with pytest.raises(Refusal, match=r"nothing was done[\s\S]*--private.* TO TEXT"):
        text_commands.parse("!ding send ridge psst --private")


def test_after_two_dashes_an_option_is_text():
    assert text_commands.parse("!ding send -- ridge try --private").line.arguments["text"] == "try --private"


PIECES = st.sampled_from(
    [
        "!",
        "ding ",
        "send ",
        "post ",
        "trigger ",
        "help ",
        "--",
        "--as ",
        "--json ",
        "-h",
        "'",
        '"',
        "=",
        " ",
        "\n",
        "字",
        "1",
    ]
)


@given(st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_is_parsed_or_refused(text):
    properties.text_command(text)
