"""Standard input as text."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator, Sequence

from storage.errors import Unreadable
from storage.files import textfiles


def is_terminal() -> bool:
    """Return whether a person can type into standard input. On Windows, `isatty` also says so of NUL."""
    if sys.platform == "win32" and sys.stdin:
        return type(getattr(sys.stdin.buffer, "raw", None)).__name__ == "_WindowsConsoleIO"
    return bool(sys.stdin and sys.stdin.isatty())


def read_stdin(limit: int = textfiles.MEGABYTE) -> str:
    if sys.stdin is None:
        return ""
    if is_terminal():
        return sys.stdin.read(limit)
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        raise Unreadable("size", limit)
    return textfiles.decode(data)


async def typed_lines(prompt: str, completions: Sequence[str] = ()) -> AsyncIterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import WordCompleter

    completer = WordCompleter(list(completions), sentence=True)
    session: PromptSession[str] = PromptSession(prompt, completer=completer, complete_while_typing=False)
    try:
        while True:
            yield await session.prompt_async()
    except (EOFError, KeyboardInterrupt):
        return


async def piped_lines(limit: int = textfiles.MEGABYTE) -> AsyncIterator[bytes]:
    """Yield the lines of a piped standard input. A line over the limit is cut to `limit` + 1 bytes.

    A daemon thread reads them, since a read that is blocked must not hold up a shutdown.
    """
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()
    wanted = threading.Semaphore(0)

    def read() -> None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            line = b"\n"
            while line and wanted.acquire():
                while line and not line.endswith(b"\n"):  # Skip the rest of a line that was cut.
                    line = stream.readline(limit)
                line = stream.readline(limit + 1)
                loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    while True:
        wanted.release()
        if not (line := await lines.get()):
            return
        yield line
