"""The files of one persona's memory. Nothing here reads or writes outside the folder."""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from storage.files import textfiles
from storage.files.history import History

LARGEST_FILE = 20 * textfiles.MEGABYTE
BAD_PART = re.compile(r'^\.|^$|[<>:"|?*\\\x00-\x1f]|[ .]$|~\d|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)
SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")  # such as the one that Chinese and Japanese keyboards type
JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT, which `stat` has only on Windows
MARK = "\ufeff"
SIDE_FILES = ("MEMORY.md.pre-dream", "MEMORY.md.proposed")


class OutsideFolder(ValueError):
    """A path that memory may not use."""


def is_memory_path(path: str) -> bool:
    parts = path.split("/")
    return (
        path.endswith(".md")
        and SPACES.sub(" ", path).isprintable()
        and len(parts) <= 8
        and all(len(part.encode()) <= 200 and not BAD_PART.search(part) for part in parts)
    )


def caseless(path: str) -> str:
    """Return the path as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", path).casefold()


def storable(text: str) -> str:
    """Return the text with each NUL replaced. A file with NULs would look like UTF-16 without a byte-order mark."""
    return text.replace("\0", "\ufffd")


def exact_text(data: bytes) -> str:
    """Return the text with its own line ends and byte-order mark, so that it encodes to the same bytes."""
    text, codec = textfiles.read_encoded(data)
    return MARK + text if data.startswith(MARK.encode(codec)) else text


class MemoryFolder:
    """One persona's memory folder, its own or an adopted workspace, with its lock and its history."""

    def __init__(self, home: Path, name: str, workspace: str | None) -> None:
        self.adopted = workspace is not None
        self.root = Path(workspace) if workspace else home / "memory" / name
        self.lock = home / "locks" / f"memory-{name}.lock"
        self._name, self._histories = name, home / "histories"
        git_dir = self._histories / f"{name}.git" if workspace else self.root / ".git"
        self.history = History(self.root, git_dir)

    def ensure(self) -> None:
        if not self.adopted:
            self.root.mkdir(parents=True, exist_ok=True)
        elif not self.root.is_dir():
            raise FileNotFoundError(f"the adopted workspace is gone: {self.root}")
        self.history.ensure(hook=not self.adopted)

    @property
    def is_gone(self) -> bool:
        """Whether the folder's history is missing or, for an adopted workspace, the folder itself.

        An adopted workspace gets its history when it is first used.
        """
        return not (self.root if self.adopted else self.history.git_dir).is_dir()

    def retire_history(self, stamp: str) -> None:
        """Keep an adopted workspace's history under another name, so that the next workspace starts its own."""
        if self.adopted:
            self.set_history_aside(stamp)

    def set_history_aside(self, stamp: str) -> Path:
        """Move the history to a new name in histories/, and return the new path."""
        names = (self._histories / f"{self._name}@{stamp}-{number}.git" for number in count(1))
        place = next(name for name in names if not name.exists())
        if self.history.git_dir.exists():
            self._histories.mkdir(exist_ok=True)
            self.history.git_dir.rename(place)
        return place

    def locate(self, path: str) -> Path:
        """Return the file for a memory path, or raise `OutsideFolder`."""
        if not (is_memory_path(path) or path in SIDE_FILES):
            raise OutsideFolder(path)
        file = self.root / path
        is_linked = os.path.normcase(os.path.realpath(file)) != os.path.normcase(self.root.resolve() / path)
        if is_linked or file.is_dir() or any(parent.is_file() for parent in file.parents):
            raise OutsideFolder(path)
        return file

    def namesake(self, path: str) -> str | None:
        """Return the file or folder that this path would also name on a system that ignores case, if there is one."""
        place = self.root
        for part in path.split("/"):
            names = os.listdir(place) if place.is_dir() else []
            if part not in names and (same := [name for name in names if caseless(name) == caseless(part)]):
                return (place / same[0]).relative_to(self.root).as_posix()
            place /= part
        return None

    def data(self, path: str) -> bytes | None:
        file = self.locate(path)
        return textfiles.read_bytes(file, LARGEST_FILE) if file.exists() else None

    def read(self, path: str) -> str | None:
        """Return the file's text with its own line ends and byte-order mark, or None if there is no such file."""
        data = self.data(path)
        return None if data is None else exact_text(data)

    def write(self, path: str, text: str | None) -> None:
        """Write the file in the encoding that it has. A text of None removes it."""
        file = self.locate(path)
        if text is None:
            file.unlink(missing_ok=True)
            return
        codec = textfiles.read_encoded(self.data(path) or b"", "replace")[1] if text.startswith(MARK) else "utf-8"
        textfiles.write_atomic(file, storable(text).encode(codec))

    def paths(self) -> list[str]:
        """Return every Markdown file that could be memory. In a workspace that is the root, memory/ and dreams/."""
        return sorted(path for path, flaw in self._walk("") if not flaw)

    def passed_over(self) -> dict[str, str]:
        """Return the paths that look like memory but are not read, each with the reason: "link", "name" or "folder"."""
        return dict(sorted((path, flaw) for path, flaw in self._walk("") if flaw))

    def unreadable(self) -> dict[str, OSError]:
        """Return the files that the system will not open, each with why."""
        found = {}
        for path in self.paths():
            try:
                (self.root / path).open("rb").close()
            except OSError as error:
                found[path] = error
        return found

    def _walk(self, prefix: str) -> Iterator[tuple[str, str | None]]:
        try:
            entries = [entry for entry in os.scandir(self.root / prefix) if not entry.name.startswith(".")]
        except OSError:
            yield from [(prefix, "folder")] if prefix else []
            return
        for entry in entries:
            path = prefix + entry.name
            if os.path.isdir(entry) and (prefix or not self.adopted or path in ("memory", "dreams")):
                yield from [(f"{path}/", "link")] if _is_link(entry) else self._walk(f"{path}/")
            elif path.endswith(".md") and _is_link(entry):
                yield path, "link"
            elif path.endswith(".md") and entry.is_file():
                yield path, None if is_memory_path(path) else "name"


def _is_link(entry: os.DirEntry[str]) -> bool:
    """Return whether the entry is a symbolic link or, on Windows, a junction."""
    return entry.is_symlink() or getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == JUNCTION
