"""Which texts a window has in its context, so that a prompt brings none of them again."""

import zlib
from datetime import timedelta

from bot.core import clock
from bot.core.tavern import Tx
from bot.memory.lesson_file import key_of
from storage import holds
from storage.conversations import Window

KEPT_FOR = timedelta(days=30)  # A window may be resumed.


def checksums(text: str) -> set[str]:
    """Return a checksum of each line's words, which is the same whether the line is quoted, listed or bare."""
    return {f"{zlib.crc32(key.encode()):x}" for key in map(key_of, text.splitlines()) if key}


async def note(tx: Tx, window: Window, text: str, *, is_brief: bool) -> None:
    """Record a hook's answer. A brief begins a new context."""
    if is_brief:
        await holds.forget_shown_lines(tx, clock.stamp(tx.now - KEPT_FOR))
    earlier = set() if is_brief else await holds.shown_lines(tx, window.id)
    await holds.save_shown_lines(tx, window.id, earlier | checksums(text))
