"""Reading the text files that users make, and writing ours so that a crash leaves no half."""

import codecs
import hashlib
import os
import time
from pathlib import Path

from storage.errors import Unreadable

MEGABYTE = 1_000_000
# UTF-32 first: its little-endian mark begins with UTF-16's.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def encoding_of(data: bytes) -> str:
    for mark, encoding in MARKS:
        if data.startswith(mark):
            return encoding
    # Unmarked UTF-16 shows by the zero half of each ASCII character.
    even, odd = data[:4000:2].count(0), data[1:4000:2].count(0)
    if len(data) % 2 == 0 and max(even, odd) > max(4 * min(even, odd), len(data[:4000]) // 20):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def decode(data: bytes) -> str:
    """UTF-8 or UTF-16 text with plain line ends. Legacy encodings are refused, never guessed."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError:
        raise Unreadable("encoding") from None
    if text.count("\0") > 1 + len(text) // 50:  # A stray one is damage; many are another encoding.
        raise Unreadable("encoding")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit: int) -> bytes:
    if path.exists() and not path.is_file():
        raise Unreadable("kind")
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > limit:
            raise Unreadable("size", limit)
        return file.read()


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    return decode(read_bytes(path, limit))


def fingerprint(data: bytes | str) -> str:
    return hashlib.sha256(data.encode("utf-8", "replace") if isinstance(data, str) else data).hexdigest()[:32]


def write_atomic(path: Path, data: bytes | str, *, private: bool = False, durable: bool = True) -> None:
    """Replace a file in one step, keeping its permissions. `private` is for the user's eyes alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with open(os.open(temporary, flags, 0o600 if private else 0o666), "wb") as file:
            file.write(data.encode("utf-8") if isinstance(data, str) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if path.exists() and not private:
            temporary.chmod(path.stat().st_mode)
        _replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(temporary: Path, path: Path) -> None:
    # Windows refuses while a reader or a virus scanner has the file open, which passes quickly.
    for _attempt in range(10):
        try:
            temporary.replace(path)
            return
        except PermissionError:
            time.sleep(0.05)
    temporary.replace(path)
