"""MCP on standard input and output, for one client."""

import json
import sys
from contextlib import redirect_stdout
from typing import Any

import anyio
from mcp.server.stdio import stdio_server

from bot.core.errors import Refusal, not_read
from bot.core.i18n import _
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.doors import stdin
from bot.doors.clients import agents
from bot.doors.mcp import server, tools
from bot.doors.mcp.server import Peer
from storage.errors import Unreadable


class _Output(anyio.AsyncFile[str]):
    """Standard output, which tells the peer of each reply written. The library passes one message to each `write`."""

    def __init__(self, peer: Peer) -> None:
        super().__init__(sys.stdout)
        self._peer, self._stream = peer, sys.stdout.buffer

    async def write(self, line: str) -> int:
        message = json.loads(line)
        async with self._peer.sending(message["id"] if "result" in message else None):
            await anyio.to_thread.run_sync(self._write_whole, line)
        return len(line)

    def _write_whole(self, line: str) -> None:
        self._stream.write(line.encode())
        self._stream.flush()

    async def flush(self) -> None:
        """Do nothing, since each write is flushed."""


class _Input(anyio.AsyncFile[str]):
    """Standard input, line by line. A line that is too long ends the server, since that line may have no end."""

    def __init__(self) -> None:
        super().__init__(sys.stdin)
        self._lines = stdin.piped_lines(server.LARGEST_REQUEST)
        self.was_too_long = False

    async def readline(self) -> str:
        line = await anext(self._lines, b"")
        self.was_too_long = len(line) > server.LARGEST_REQUEST
        return "" if self.was_too_long else line.decode("utf-8", "replace")


async def serve(tavern: Tavern, name: str | None, client: str | None = None) -> None:
    """Serve as the calling window's persona. `name` is who speaks if no window is known."""
    peer = Peer(tavern, Ticket(Door.MCP, pinned_to=name))

    async def ticket_for(meta: dict[str, Any]) -> Ticket:
        async with tavern.read() as tx:
            return await agents.of_tool_call(tx, peer.ticket, client, meta)

    peer.ticket_for = ticket_for
    has_hooks = client not in (None, "opencode", "antigravity") and not name
    instructions = tools.instructions_for_windows() if has_hooks else tools.instructions(None if client else name)
    mcp, output = server.build(lambda _context: peer, instructions), _Output(peer)
    lines = _Input()
    with redirect_stdout(sys.stderr):  # A library's stray print would break the protocol.
        async with stdio_server(lines, output) as (incoming, outgoing):
            await mcp.run(incoming, outgoing, mcp.create_initialization_options())
    if lines.was_too_long:
        raise Refusal("too_long", not_read(_("standard input"), Unreadable("size", server.LARGEST_REQUEST)))
