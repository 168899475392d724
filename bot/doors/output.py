"""A result as text or as JSON, safe for a terminal and for a model."""

import errno
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from bot.core.errors import Refusal
from bot.core.operations import Result
from bot.core.text import CONTROL, OUR_TAG, neutralise, printable


def use_utf8() -> None:
    """Switch standard output and standard error to UTF-8.

    On Windows a pipe defaults to the console's code page, which has no emoji and often no Chinese.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def dumps(data: dict[str, Any]) -> str:
    """Return JSON that parses back to the exact text, but shows neither control codes nor the tavern's tags."""
    text = json.dumps(data, ensure_ascii=False)
    for pattern in (CONTROL, OUR_TAG):
        text = pattern.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text


def as_json(result: Result[Any]) -> str:
    return dumps(result.data | {"warnings": result.warnings})


def as_text(result: Result[Any]) -> str:
    """Return the warnings and the result as one text, for doors that have only one stream."""
    return "\n".join([*(f"⚠️ {warning}" for warning in result.warnings), result.text])


def refusal_data(refusal: Refusal) -> dict[str, dict[str, str]]:
    return {"error": {"code": refusal.code, "message": refusal.message}}


def refusal_json(refusal: Refusal) -> str:
    return as_json(Result("", refusal_data(refusal)))


@contextmanager
def writing() -> Iterator[None]:
    """Surround a write to standard output, so that a closed pipe is the same error on every system."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EINVAL:  # How Windows reports it.
            raise BrokenPipeError("standard output is closed") from error
        raise


def say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if stream is None:
        raise BrokenPipeError("standard output is closed")
    with writing():
        stream.write(printable(text) + "\n")
        stream.flush()


def abandon_stdout() -> None:
    """Point standard output at the null device.

    Otherwise Python would try again at exit to write what is left, and print a traceback.
    """
    if sys.stdout:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show(result: Result[Any], *, json_wanted: bool) -> None:
    if json_wanted:
        say(as_json(result))
        return
    for warning in result.warnings:
        say(f"⚠️ {warning}", sys.stderr)
    say(result.text)


def show_refusal(refusal: Refusal, *, json_wanted: bool) -> None:
    if json_wanted:
        say(refusal_json(refusal))
    else:
        say(neutralise(refusal.message), sys.stderr)
