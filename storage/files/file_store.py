"""The files that came with messages, kept in the home under the hash of their content."""

import hashlib
import mimetypes
import re
from functools import cache
from pathlib import Path

from storage.files import textfiles

FOLDER = "attachments"


@cache
def _types() -> dict[str, str]:
    """Return Python's own table of media types, since a Windows registry may map any suffix to anything.

    The table is cached, because building it is slow on Windows.
    """
    more = {".webp": "image/webp", ".md": "text/markdown", ".ogg": "audio/ogg"}
    return mimetypes.MimeTypes().types_map[True] | more


def suffix_of(name: str) -> str:
    """Return a name's suffix if it is a known one. Nothing else of a name ever reaches a path."""
    found = re.search(r"\.[a-z0-9]{1,8}\Z", name.lower())
    return found[0] if found and found[0] in _types() else ""


def type_of(name: str) -> str:
    return _types().get(suffix_of(name), "application/octet-stream")


def file_name(data: bytes, name: str) -> str:
    """Return the store's name for this content. The suffix is kept, since tools recognise an image by its suffix."""
    return hashlib.sha256(data).hexdigest() + suffix_of(name)


def path_of(home: Path, file: str) -> Path:
    return home / FOLDER / file


def size(home: Path) -> int:
    return sum(path.stat().st_size for path in (home / FOLDER).glob("[!.]*"))


def add(home: Path, data: bytes, name: str, most: int) -> str | None:
    """Keep a file and return its name in the store, or None if the store would then pass `most` bytes."""
    path = path_of(home, file_name(data, name))
    if not path.exists():
        if size(home) + len(data) > most:
            return None
        textfiles.write_atomic(path, data)
    return path.name
