"""What must hold for any text. Hypothesis tries these in the tests, and atheris in tests/bench/fuzz.py."""

import re
from contextlib import suppress

from bot.channel.outbound import splitting
from bot.core.errors import Refusal
from bot.core.text import width
from bot.doors.grammar import text_commands
from storage.files import front_matter


def text_command(text):
    for message in (text, f"!{text}"):
        with suppress(Refusal):
            text_commands.parse(message)
    if text.strip():
        assert text_commands.parse(f"!ding send -- ridge {text}").line.arguments["text"] == text.strip()


def splitter(text, limit=60):
    parts = splitting.split(text, limit)
    assert all(part.strip() and width(part) <= limit for part in parts)
    assert all(part.count("```") % 2 == 0 for part in parts)
    letters = re.sub(r"[\s`]", "", text)
    joined = re.sub(r"[\s`]", "", "".join(parts))
    rest = iter(joined)
    assert all(letter in rest for letter in letters) if "```" in text else joined == letters


def front_matter_round_trip(text):
    header, body = front_matter.parse(text)
    assert all(isinstance(value, str) for value in header.values())
    value = " ".join(text.split())
    again = front_matter.parse(front_matter.render({"content": value, "type": "x"}, body))
    assert again == ({"content": value, "type": "x"}, body)
