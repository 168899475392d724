"""The Markdown files under letters/."""

import re
from itertools import count
from pathlib import Path

from storage.errors import Unreadable
from storage.files import front_matter, privacy, textfiles
from storage.letters import Letter, LetterKind

KINDS: dict[str, LetterKind] = {"": "letter", "batons": "baton", "longterm": "digest", "longterm/forest": "forest"}


def render(letter: Letter) -> bytes:
    return front_matter.render(letter.fields, letter.text).encode("utf-8")


def is_letter_name(name: str) -> bool:
    return name.lower().endswith(".md") and name[0] not in "_." and name.lower() != "readme.md"


def kind_of(path: str) -> LetterKind | None:
    """Return the kind of a file that was dropped in at `persona/.../name.md`."""
    return KINDS.get("/".join(path.split("/")[1:-1]))


def span_of(header: dict[str, str], name: str) -> tuple[int, int] | None:
    """Return the wakes that a digest covers."""
    span = re.search(r"(\d{1,9})\s*[-–~]\s*(\d{1,9})", header.get("span_wake", ""))
    span = span or re.search(r"wake_(\d{1,9})-(\d{1,9})", name)
    return (int(span[1]), int(span[2])) if span else None


def write_all(root: Path, pending: list[Letter], taken: set[str]) -> list[tuple[str, str]]:
    """Write each letter's file, and return its path and hash.

    If a different file is already at the path, that file stays and the letter gets a numbered name.
    """
    placed = []
    for letter in pending:
        data, path, numbers = render(letter), letter.path, count(2)
        while _differs(root / path, data) or (path != letter.path and path in taken):
            path = f"{letter.path.removesuffix('.md')}~{next(numbers)}.md"
        if not (folder := root / path.partition("/")[0]).exists():  # The letters may be outside the home.
            privacy.make_folder(folder)
        textfiles.write_atomic(root / path, data)
        taken.add(path)
        placed.append((path, textfiles.fingerprint(data)))
    return placed


def _differs(path: Path, data: bytes) -> bool:
    return path.exists() and _hash(path) != textfiles.fingerprint(data)


def _hash(path: Path) -> str:
    try:
        return textfiles.fingerprint(textfiles.read_bytes(path, textfiles.MEGABYTE))
    except (OSError, Unreadable):
        return "unreadable"


def hashes(root: Path, folder: str) -> dict[str, str]:
    places = [root / folder / part for part in (*KINDS, "dialogues")]
    files = [file for place in places if place.is_dir() for file in sorted(place.iterdir())]
    return {
        file.relative_to(root).as_posix(): _hash(file)
        for file in files
        if is_letter_name(file.name) and file.is_file() and not file.is_symlink()
    }


def write_derived(folder: Path, latest: Letter | None, digests: list[Letter]) -> None:
    """Write `_latest.md` and `_index.md`, which are always made anew."""
    if latest:
        original = folder.parent / latest.path
        intact = _hash(original) == latest.file_hash
        _refresh(folder / "_latest.md", original.read_bytes() if intact else render(latest))
    if digests:
        links = [(digest, digest.path.partition("/longterm/")[2]) for digest in digests]
        lines = [f"- [{link}]({link}): {d.first_wake or 0}-{d.wake}, {d.written_at}" for d, link in links]
        _refresh(folder / "longterm" / "_index.md", "\n".join([f"# {folder.name}", "", *lines, ""]).encode("utf-8"))


def _refresh(path: Path, data: bytes) -> None:
    if _hash(path) != textfiles.fingerprint(data):
        textfiles.write_atomic(path, data, durable=False)
