"""Writing a backup's zip file, without holding up anybody who uses the home meanwhile."""

import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bot.core.errors import not_read
from bot.core.i18n import _
from bot.memory import writes
from storage import backups
from storage.errors import Unreadable
from storage.files import file_store, locks, textfiles

LARGEST_FILE = 1000 * textfiles.MEGABYTE
DEEPEST_LETTER = 3  # as in PERSONA/longterm/forest/FILE


class Copy(NamedTuple):
    entry: zipfile.ZipInfo
    data: bytes
    version: tuple[int, int, int]  # changes whenever the file does


@dataclass
class Archive:
    """An open zip file, with a sentence for each thing that could not go into it."""

    zip: zipfile.ZipFile
    faults: list[str] = field(default_factory=list)

    def add_folder(self, folder: Path, name: str, lock_by_entry: dict[Path, Path]) -> None:
        """Add a folder of the home. Its entries may be links to elsewhere.

        An entry in `lock_by_entry` is a persona's memory or its history, and is copied under that lock.
        """
        for entry in self._entries(folder):
            inside = f"{name}/{entry.name}"
            if lock := lock_by_entry.get(entry):
                # Only what has changed since the first reading is read under the lock, so no write waits for long.
                early = {copy.entry.filename: copy for copy in _copies(entry, inside, {}, [])}
                with locks.held(lock, writes.LOCK_SECONDS):
                    copies = iter(list(_copies(entry, inside, early, self.faults)))
            else:
                copies = _copies(entry, inside, {}, self.faults)
            for copy in copies:
                method = (
                    zipfile.ZIP_STORED if name == file_store.FOLDER else zipfile.ZIP_DEFLATED
                )  # Images do not shrink.
                self.zip.writestr(copy.entry, copy.data, method, 1)

    def share_attachments(self, store: Path, shared: Path) -> None:
        """Copy each attachment that the shared folder lacks into that folder. The zip gets only a list of names."""
        kept = []
        for file in self._entries(store):
            try:
                if not (shared / file.name).exists() or (shared / file.name).stat().st_size != file.stat().st_size:
                    textfiles.write_atomic(shared / file.name, textfiles.read_bytes(file, LARGEST_FILE))
                kept.append(file.name)
            except FileNotFoundError:  # Its message has just been deleted.
                pass
            except (OSError, Unreadable) as error:
                self.faults.append(not_read(file, error))
        self.zip.writestr(backups.SHARED_FILES, "\n".join(kept))

    def _entries(self, folder: Path) -> list[Path]:
        try:
            return sorted(filter(_is_kept, folder.iterdir())) if os.path.lexists(folder) else []
        except OSError as error:
            self.faults.append(not_read(folder, error))
            return []


def _is_kept(path: Path) -> bool:
    return path.suffix not in (".lock", ".tmp")


def _copies(path: Path, inside: str, earlier: dict[str, Copy], faults: list[str], depth: int = 0) -> Iterator[Copy]:
    """Yield a copy of a file, or of everything in a folder. An `earlier` copy is reused if its file is unchanged."""
    if depth and path.is_symlink() and not _is_read_through(inside, depth):
        return
    try:
        copy = _copy(path, inside, earlier)
        entries = sorted(filter(_is_kept, path.iterdir())) if copy.entry.is_dir() else []
    except (OSError, Unreadable) as error:
        faults += [not_read(path, error)] if os.path.lexists(path) else []  # It may have gone in the meantime.
    except UnicodeEncodeError:
        faults.append(not_read(path, _("Its name is not valid Unicode. Rename it.")))
    else:
        yield copy
        for entry in entries:
            yield from _copies(entry, f"{inside}/{entry.name}", earlier, faults, depth + 1)


def _is_read_through(inside: str, depth: int) -> bool:
    """Return whether the tavern follows a link at this place. Inside a memory folder, only `.git` is followed."""
    if inside.startswith("memory/"):
        return depth == 1 and inside.endswith("/.git")
    return depth <= DEEPEST_LETTER


def _copy(path: Path, inside: str, earlier: dict[str, Copy]) -> Copy:
    facts = path.stat()
    version = facts.st_ino, facts.st_size, facts.st_mtime_ns
    if (known := earlier.get(inside)) and known.version == version:
        return known
    entry = zipfile.ZipInfo.from_file(path, inside.encode().decode(), strict_timestamps=False)
    return Copy(entry, b"" if entry.is_dir() else textfiles.read_bytes(path, LARGEST_FILE), version)
