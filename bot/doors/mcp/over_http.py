"""MCP over HTTP, for every actor that has a key."""

import asyncio
import json
import re
import socket
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.doors.mcp import server
from bot.doors.mcp.server import Peer
from bot.doors.mcp.waits import Waits
from storage import people
from storage.files import textfiles
from storage.people import Actor

LOCAL_ORIGIN = re.compile(rb"https?://(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?")


class Application:
    """The ASGI application. Each request stands alone and shows its key, so a revoked key stops working at once."""

    def __init__(self, tavern: Tavern) -> None:
        self._tavern = tavern
        self._marking: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)  # by actor
        self._waits: defaultdict[int, Waits] = defaultdict(Waits)
        self._mcp = server.build(lambda context: context.request.scope["tavern_peer"]).streamable_http_app(
            stateless_http=True,
            max_request_body_size=server.LARGEST_REQUEST,
            # A proxy passes on its own Host, so only the Origin is checked, and by us.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._mcp(scope, receive, send)
        elif _is_foreign(scope):
            error = {
                "error": {"code": "foreign_origin", "message": _("A web page of another site may not call the tavern.")}
            }
            await JSONResponse(error, 403)(scope, receive, send)
        elif actor := await self._key_holder(scope):
            peer = Peer(
                self._tavern,
                Ticket(Door.MCP, account_id=actor.id),
                self._marking[actor.id],
                waits=self._waits[actor.id],
                client=self._waits[actor.id].client_names.get(
                    agent := dict(scope["headers"]).get(b"user-agent", b""), ""
                ),
            )
            await self._mcp({**scope, "tavern_peer": peer}, _listening_in(peer, agent, receive), _telling(peer, send))
        else:
            message = _("Send an actor's key as a bearer token. The owner makes one with `tavernkeep actor key NAME`.")
            error = {"error": {"code": "unauthorized", "message": message}}
            await JSONResponse(error, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    async def _key_holder(self, scope: Scope) -> Actor | None:
        scheme, _space, key = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            return None
        async with self._tavern.read() as tx:
            return await people.by_key_hash(tx, textfiles.fingerprint(key.strip()))


def _is_foreign(scope: Scope) -> bool:
    """Return whether a page of another site sends the request. Only browsers name an origin."""
    return any(name == b"origin" and not LOCAL_ORIGIN.fullmatch(value) for name, value in scope["headers"])


def _listening_in(peer: Peer, user_agent: bytes, receive: Receive) -> Receive:
    """Wrap `receive` to note cancellations and the client's name.

    Both matter to other requests, but the MCP library treats each request alone. Clients on older versions of MCP give
    their name only in their first request.
    """

    async def receive_and_note() -> Message:
        message = await receive()
        if b"cancelled" in (body := message.get("body", b"")) or b"clientInfo" in body:
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                if (sent := json.loads(body))["method"] == "notifications/cancelled":
                    peer.waits.cancel(sent["params"]["requestId"])
                elif sent["method"] == "initialize":
                    peer.waits.note_client(user_agent, str(sent["params"]["clientInfo"]["name"]))
        return message

    return receive_and_note


def _telling(peer: Peer, send: Send) -> Send:
    """Wrap `send` to tell the peer when the reply is written. A request has one reply, but pings may come first."""

    async def send_and_tell(message: Message) -> None:
        is_reply = b'"result"' in message.get("body", b"")
        async with peer.sending(next(iter(peer.unsent), None) if is_reply else None):
            await send(message)

    return send_and_tell


async def serve(tavern: Tavern, host: str, port: int, announce: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        message = _(
            "Cannot listen on {host}:{port}: {error}. Choose another --port.", host=host, port=port, error=error
        )
        raise Refusal("port", message) from None
    announce(f"http://{host}:{listener.getsockname()[1]}/mcp")
    config = uvicorn.Config(
        Application(tavern), interface="asgi3", ws="none", log_level="warning", timeout_graceful_shutdown=2
    )
    await uvicorn.Server(config).serve([listener])
