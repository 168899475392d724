"""File locks between processes. The system frees them when their holder dies."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from storage.errors import Busy

RETRY_SECONDS = 0.02


def _take(path: Path) -> Callable[[], None] | None:
    """Take the lock if it is free, and return what releases it."""
    import filelock  # Slow to load, and most commands take no lock.

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return None
    return lock.release


@contextmanager
def held(path: Path, timeout: float) -> Iterator[None]:
    deadline = time.monotonic() + timeout
    while not (release := _take(path)):
        if time.monotonic() >= deadline:
            raise Busy(str(path))
        time.sleep(RETRY_SECONDS)
    try:
        yield
    finally:
        release()


@asynccontextmanager
async def holding(path: Path, timeout: float) -> AsyncIterator[None]:
    """As `held`, without stopping the event loop."""
    deadline = time.monotonic() + timeout
    while not (release := _take(path)):
        if time.monotonic() >= deadline:
            raise Busy(str(path))
        await asyncio.sleep(RETRY_SECONDS)
    try:
        yield
    finally:
        release()


def is_held(path: Path) -> bool:
    release = _take(path)
    if release:
        release()
    return release is None
