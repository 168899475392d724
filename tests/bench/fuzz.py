"""Fuzzing the three parsers: uv run --with atheris python -m tests.bench.fuzz NAME -max_total_time=60.

NAME is splitter, text_command or front_matter_round_trip.
"""

import sys

import atheris

with atheris.instrument_imports(include=["bot", "storage"]):
    from tests.support import properties

TOKENS = [
    "```",
    "---\n",
    "\n",
    ": ",
    '"',
    "'",
    "!ding send ",
    "!trigger ",
    "--as ",
    "-- ",
    "[persona: x]",
    "\u200d",
    "👨",
    "字",
]
check = getattr(properties, sys.argv.pop(1))


def one(data):
    """The lowest bytes stand for whole tokens, which a fuzzer would be slow to spell."""
    check(data.decode("utf-8", "replace").translate(dict(enumerate(TOKENS, 14))))


atheris.Setup(sys.argv, one)
atheris.Fuzz()
