"""The doorbell, which tells waiting processes that a commit has happened, so that they need not poll.

A writer touches one file, and the operating system notifies the processes that watch the file's folder.
"""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

# A ring can be lost, when a writer is killed right after its commit.
PATIENCE_SECONDS = 2
POLL_SECONDS = 0.06  # where the system will not watch a folder


class Doorbell:
    """A file that writers touch after a commit, and that waiters watch."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "rung"
        self._rung: asyncio.Event | None = None
        self._observer: Any = None

    def ring(self) -> None:
        with suppress(OSError):  # A listener creates the file. If it is missing, there is nobody to tell.
            os.utime(self._file)

    def next_ring(self) -> asyncio.Event:
        """Return the event that the next ring sets.

        Call this before looking at the database, or a commit between the two steps would be missed.
        """
        if self._rung is None:
            self._rung = asyncio.Event()
            with suppress(OSError):
                self._listen()
        return self._rung

    async def wait(self, ring: asyncio.Event, timeout: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(timeout, PATIENCE_SECONDS if self._observer else POLL_SECONDS)):
                await ring.wait()

    def _listen(self) -> None:
        from watchdog.events import FileSystemEventHandler  # Only waiters need it.
        from watchdog.observers import Observer

        loop, heard = asyncio.get_running_loop(), self._heard

        class Handler(FileSystemEventHandler):
            def on_any_event(self, event: object) -> None:
                loop.call_soon_threadsafe(heard)

        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.touch()
        observer = Observer()
        observer.schedule(Handler(), str(self._file.parent))
        observer.start()
        self._observer = observer

    def _heard(self) -> None:
        if self._rung:
            self._rung.set()
            self._rung = asyncio.Event()

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
        self._observer = self._rung = None
