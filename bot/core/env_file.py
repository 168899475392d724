"""Reading and writing .env files. A file may be another project's, so lines that are not ours are left alone."""

import io
import re
from collections.abc import Container, Mapping
from pathlib import Path

from dotenv import dotenv_values

from bot.core.errors import Refusal, explain, not_read
from bot.core.i18n import _
from storage.errors import Unreadable
from storage.files import textfiles

ASSIGNMENT = re.compile(r"\s*(?:export\s+|set\s+|\$env:)?((\w+)\s*=.*)", re.IGNORECASE)
CLOSED_QUOTES = re.compile(r"""(?:"[^"]*"|'[^']*')\s*(?:#.*)?""")
PLAIN_VALUE = re.compile(r"[\w./+-]+")


def read(path: Path, names: Container[str]) -> dict[str, str]:
    """Return these variables, by their names in upper case. Each line is read alone, so an odd one spoils no other."""
    found = {}
    for line in _lines(path):
        if (name := _name_of(line.replace("\0", ""))) in names:
            if (value := _value_of(line)) is None:
                message = _("{name} in {path} cannot be read. Close its quotes, and save the file as UTF-8.")
                raise Refusal("bad_setting", message.format(name=name, path=path))
            found[name] = value
    return found


def read_all(path: Path) -> dict[str, str]:
    """Return every variable that can be read, ours or not."""
    return {_name_of(line): value for line in _lines(path) if (value := _value_of(line))}


def _lines(path: Path) -> list[str]:
    try:
        text = textfiles.read_encoded(textfiles.read_bytes(path, textfiles.MEGABYTE), "replace")[0]
    except (OSError, Unreadable):
        return []
    return text.lstrip("\ufeff").splitlines()


def _name_of(line: str) -> str:
    return found[2].upper() if (found := ASSIGNMENT.match(line)) else ""


def _value_of(line: str) -> str | None:
    """Return the value that a line sets, or None if its quotes are open or its bytes were not text."""
    found = ASSIGNMENT.match(line)
    if not found or "\0" in line:
        return None
    quoted = re.match(r"\w+\s*=\s*[\"']", found[1])
    if quoted and not CLOSED_QUOTES.fullmatch(found[1], quoted.end() - 1):
        return None
    # Backslashes are kept as typed: "C:\new\tavern" is a path, not two escapes.
    literal = found[1].replace("\\", "\\\\") if quoted else found[1]
    parsed = dotenv_values(stream=io.StringIO(literal), interpolate=False)
    value = next(iter(parsed.values()), None)
    return None if value is None or "\ufffd" in value else value


def with_values(text: str, values: Mapping[str, str]) -> str:
    """Return a .env file's text with these variables set at its end, and every other line as it was."""
    kept = [line for line in text.splitlines() if _name_of(line) not in values]
    return "".join(f"{line}\n" for line in [*kept, *(_line(name, value) for name, value in values.items())])


def _line(name: str, value: str) -> str:
    """Write the value in the plainest way that reads back the same."""
    ways = [value] if PLAIN_VALUE.fullmatch(value) else [f'"{value}"', f"'{value}'", value]
    lines = (f"{name}={way}" for way in ways if len(way.splitlines()) == 1)
    if line := next((line for line in lines if _value_of(line) == value), None):
        return line
    raise Refusal("bad_setting", _("{name} cannot be written into a .env file. Choose a plainer value.", name=name))


def updated(path: Path, values: Mapping[str, str]) -> str:
    """Return the text that this file would have with these variables set."""
    try:
        return with_values(textfiles.read_text(path) if path.exists() else "", values)
    except Unreadable as error:
        raise Refusal(explain(error).code, not_read(path, error)) from None


def write(path: Path, values: Mapping[str, str]) -> None:
    """Set these variables in the file, which only its user may read."""
    textfiles.write_atomic(path, updated(path, values), private=True)
