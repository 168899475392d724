"""Reading the text files that users make, and writing ours so that a crash leaves no half-written file."""

import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import webencodings

from storage.errors import Unreadable
from storage.files import privacy

MEGABYTE = 1_000_000


def read_encoded(data: bytes, errors: str = "strict") -> tuple[str, str]:
    """Return the text and its codec: UTF-8, or the UTF-16 that a byte-order mark names. Nothing is guessed."""
    try:
        text, encoding = webencodings.decode(data, "utf-8", errors)
    except UnicodeDecodeError:
        raise Unreadable("encoding") from None
    if "\0" in text and errors == "strict":  # Valid UTF-8, but not text: it may be UTF-16 without a mark.
        raise Unreadable("encoding")
    return text, encoding.codec_info.name


def decode(data: bytes) -> str:
    """Return the text, with plain line ends."""
    return read_encoded(data)[0].lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, limit: int) -> bytes:
    facts = path.stat()
    if not stat.S_ISREG(facts.st_mode):
        raise Unreadable("kind")
    if facts.st_size > limit:
        raise Unreadable("size", limit)
    with path.open("rb", buffering=0) as file:
        return file.readall()


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    return decode(read_bytes(path, limit))


def read_start(path: Path, characters: int) -> tuple[str, bool]:
    """Return the first characters of a text file of any size, and whether that is all of it."""
    text = ""
    with path.open("rb") as file:
        decoder = webencodings.IncrementalDecoder("utf-8", "strict")
        try:
            while len(text) <= characters and (data := file.read(characters)):
                text += decoder.decode(data)
            text += decoder.decode(b"", final=len(text) <= characters)
        except UnicodeDecodeError:
            raise Unreadable("encoding") from None
    if "\0" in text:
        raise Unreadable("encoding")
    return text[:characters], len(text) <= characters


def fingerprint(data: bytes | str) -> str:
    return hashlib.sha256(data.encode("utf-8", "replace") if isinstance(data, str) else data).hexdigest()[:32]


def write_atomic(path: Path, data: bytes | str, *, private: bool = False, durable: bool = True) -> None:
    """Replace a file in one step, keeping its permissions. With `private`, only the user can read the new file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        if private:
            privacy.make_file(temporary)
        with temporary.open("wb") as file:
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
    """Move the file into place. Windows refuses while a reader or a virus scanner has it open, which passes quickly."""
    from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed  # Most commands write no file.

    retrying = Retrying(
        retry=retry_if_exception_type(PermissionError), wait=wait_fixed(0.05), stop=stop_after_delay(0.5), reraise=True
    )
    retrying(temporary.replace, path)


def short_lines(stream: BinaryIO, longest: int = 2 * MEGABYTE) -> Iterator[bytes]:
    """Yield a log's lines, with an empty one in place of each that is too long: those are pictures and tool output."""
    while line := stream.readline(longest):
        if len(line) == longest:
            while line and not line.endswith(b"\n"):
                line = stream.readline(longest)
            line = b"\n"
        yield line
