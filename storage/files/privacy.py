"""Keeping a folder or a file from the machine's other users."""

import os
import sys
from contextlib import suppress
from pathlib import Path

SYSTEM_AND_ADMINISTRATORS = ("*S-1-5-18", "*S-1-5-32-544")


def make_folder(folder: Path) -> None:
    """Make a folder if need be, and let only its user in."""
    folder.mkdir(parents=True, exist_ok=True)
    close_mode(folder)
    _close_on_windows(folder, "(OI)(CI)F")


def make_file(path: Path) -> None:
    """Make an empty file that only its user can read."""
    path.touch(0o600)
    _close_on_windows(path, "F")


def close_mode(folder: Path) -> None:
    """Take the group's and others' permissions off a folder. This is quick, and does nothing on Windows."""
    with suppress(OSError):  # The folder does not exist yet, or is another user's.
        if sys.platform != "win32" and (mode := folder.stat().st_mode) & 0o077:
            folder.chmod(mode & ~0o077)


def _close_on_windows(path: Path, access: str) -> None:
    if sys.platform == "win32" and not path.resolve().is_relative_to(Path.home()):  # A profile is private already.
        import subprocess

        user = f"{os.environ.get('USERDOMAIN', '')}\\{os.environ.get('USERNAME', '')}"
        grants = [f"{each}:{access}" for each in (user, *SYSTEM_AND_ADMINISTRATORS)]
        with suppress(OSError):  # icacls may also fail, on a file system without permissions.
            subprocess.run(["icacls", path, "/grant:r", *grants, "/inheritance:r"], capture_output=True, check=False)
