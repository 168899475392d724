"""The MCP server, whichever transport carries it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server

from bot.core.errors import EXPECTED
from bot.core.operations import NoData, Result
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.core.text import printable
from bot.doors import dispatch
from bot.doors.dispatch import Answer, Request
from bot.doors.grammar.commands import Help
from bot.doors.mcp import tools, waits
from bot.doors.mcp.waits import Waits
from bot.jobs import missed_night
from storage.files import textfiles

LARGEST_REQUEST = 2 * textfiles.MEGABYTE


@dataclass
class Peer:
    """One client, with the answers that the transport has not written to it yet.

    The library sends a reply after our handler has returned, and drops it if the client has cancelled or gone.
    So the transport reports when it writes a reply, and only then is the reply's news marked as read.
    """

    tavern: Tavern
    ticket: Ticket
    marking: asyncio.Lock = field(default_factory=asyncio.Lock)
    unsent: dict[object, Answer] = field(default_factory=dict)  # by request id
    waits: Waits = field(default_factory=Waits)
    client: str = ""  # the name that the client gives itself
    last_minute: datetime | None = None  # in which it looked for a missed night, which takes as long as a post
    # Over stdio: finds the ticket of the window that makes a call, from the call's `_meta`.
    ticket_for: Callable[[dict[str, Any]], Awaitable[Ticket]] | None = None

    async def call(
        self, request_id: object, tool: str, arguments: dict[str, Any], meta: dict[str, Any] | None = None
    ) -> types.CallToolResult:
        """Run a tool, and keep an answer that holds news until the transport has sent it."""
        async with self.marking:
            pass  # A quick client's next call must not be given the same news again.
        answer = await self._answer(request_id, tool, arguments, meta or {})
        if (minute := self.tavern.now().replace(second=0, microsecond=0)) != self.last_minute:
            self.last_minute = minute
            await missed_night.start_if_due(self.tavern)  # A server may run for many days.
        if answer.result.receipt:
            self.unsent[request_id] = answer
        text = printable(answer.render(refusal_sign=""))
        content: list[types.ContentBlock] = [types.TextContent(text=text)]
        if answer.result.image:
            from bot.doors.mcp import images  # Pillow is slow to load.

            content.append(await asyncio.to_thread(images.content, answer.result.image))
        return types.CallToolResult(content=content, is_error=not answer.result.ok)

    async def _answer(self, request_id: object, tool: str, arguments: dict[str, Any], meta: dict[str, Any]) -> Answer:
        try:
            line = tools.command_line(tool, arguments)
            if isinstance(line, Help):
                return Answer(Result(line.text, NoData()))
            line.require_all()
            ticket = await self.ticket_for(meta) if self.ticket_for else self.ticket
        except EXPECTED as error:
            return Answer.of_error(error, json=isinstance(words := arguments.get("args"), list) and "--json" in words)
        waits.shorten(line, self.client)
        with self.waits.calling(request_id, line, self.client) as call:
            answer = await dispatch.prepare_answer(self.tavern, Request.from_line(line, ticket))
        if call.is_in_doubt:
            answer.result.receipt = None
        return answer

    @asynccontextmanager
    async def sending(self, request_id: object) -> AsyncIterator[None]:
        """Surround the writing of a reply, and mark its news as read if that succeeds."""
        answer = self.unsent.pop(request_id, None)
        if answer is None:
            yield
            return
        async with self.marking:
            yield
            with anyio.CancelScope(shield=True):  # A client may hang up as soon as it has its reply.
                await dispatch.mark_as_read(self.tavern, answer.result)


def build(peer_of: Callable[[Any], Peer], instructions: str | None = None) -> Server[Any]:
    """Make the server. `peer_of` finds the client from the context of a request."""
    listed = types.ListToolsResult(tools=tools.definitions())

    async def list_tools(_context: Any, _parameters: Any) -> types.ListToolsResult:
        return listed

    async def call_tool(context: Any, parameters: types.CallToolRequestParams) -> types.CallToolResult:
        peer, hello = peer_of(context), context.session.client_params
        peer.client = hello.client_info.name if hello else peer.client
        return await peer.call(
            context.request_id, parameters.name, parameters.arguments or {}, dict(context.meta or {})
        )

    return Server(
        "tavernkeep",
        version=version("tavernkeep"),
        instructions=instructions or tools.instructions(None),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
