"""File locks between processes. The system frees them when their holder dies.

filelock is slow to load and most commands take no lock, so it is imported on use.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from storage.errors import Busy

POLL_SECONDS = 0.02


@contextmanager
def held(path: Path, timeout: float) -> Iterator[None]:
    """Hold the lock, or raise Busy if it is not free in time."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout, POLL_SECONDS)
    except Timeout:
        raise Busy(str(path)) from None
    try:
        yield
    finally:
        lock.release()


@asynccontextmanager
async def holding(path: Path, timeout: float) -> AsyncIterator[None]:
    """Hold the lock as `held` does, without stopping the event loop."""
    from filelock import AsyncFileLock, Timeout

    lock = AsyncFileLock(path, run_in_executor=False)  # One try never blocks, and so needs no thread.
    try:
        await lock.acquire(timeout, POLL_SECONDS)
    except Timeout:
        raise Busy(str(path)) from None
    try:
        yield
    finally:
        await lock.release()


def is_held(path: Path) -> bool:
    try:
        with held(path, 0):
            return False
    except Busy:
        return True
