"""A small Discord on 127.0.0.1: gateway and REST. It enforces Discord's limits, and fails on request."""

import asyncio
import json
import mimetypes
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime

from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.doors.invite import PERMISSIONS

TOKEN = "MTAw.loopback.not-a-real-token"
GUILD, CHANNEL = 10, 20
DISCORD_EPOCH = 1_420_070_400_000
ABSENT = object()  # as a message's field: Discord leaves it out


def user(number, name, *, bot=False):
    return {"id": str(number), "username": name, "discriminator": "0", "avatar": None, "bot": bot}


KEEPER, TIM = user(100, "keeper", bot=True), user(200, "tim")
AGENT, OTHER = user(300, "claude", bot=True), user(400, "gemini", bot=True)


def reply(data, status=200, **headers):
    # discord.py wants exactly this content type, without a charset.
    return web.Response(
        body=json.dumps(data).encode(), status=status, headers={"Content-Type": "application/json", **headers}
    )


def error(status, code=0):
    return reply({"code": code, "message": f"loopback {status}"}, status)


class Discord:
    def __init__(self):
        self.messages = defaultdict(dict)  # by channel, then id
        self.threads, self.members = {}, defaultdict(set)
        self.webhooks, self.files, self.nonces = {}, {}, {}
        self.reactions, self.violations, self.commands = [], [], []
        self.denied = set()
        self.fault = lambda request: None  # returns None, 400, 429, 503, "stored, then 502" or a response
        self.refuses_uploads = False
        self.is_announcement_channel = False
        self.roles = []
        self.slow_files = asyncio.Event()  # Downloads wait while this is clear.
        self.slow_files.set()
        self.close_code = None
        self.deaf = False  # events are dropped
        self.identifies = 0
        self._sockets, self._sequence, self._last_id = set(), 0, 0
        self._server = TestServer(self._application(), host="127.0.0.1")

    async def __aenter__(self):
        await self._server.start_server()
        self.address = f"127.0.0.1:{self._server.port}"
        return self

    async def __aexit__(self, *_error):
        self.slow_files.set()
        await self.disconnect()
        await self._server.close()

    # What a test does.

    async def say(
        self, author, content, *, channel=CHANNEL, reply_to=None, paste=None, files=None, twice=False, **more
    ):
        message = self._store(channel, author, {"content": content}, **more)
        if reply_to:
            message |= {"type": 19, "message_reference": {"message_id": reply_to["id"], "channel_id": str(channel)}}
            message |= {"referenced_message": dict(reply_to)} | more
        for name, data in (files or {}).items():
            self._attach(message, name, data)
        if paste is not None:
            self._attach(message, "message.txt", paste)
        for _copy in range(1 + twice):
            await self.dispatch("MESSAGE_CREATE", message)
        return message

    def upload(self, name, data):
        """Return the address of a file that only an embed or a component shows."""
        self.files[file_id := str(self._id())] = data
        return f"http://{self.address}/files/attachments/{CHANNEL}/{file_id}/{name}?ex=1"

    async def edit(self, message, content, **more):
        message |= {"content": content, "edited_timestamp": datetime.now(UTC).isoformat(), **more}
        await self.dispatch("MESSAGE_UPDATE", message)

    async def delete(self, message):
        del self.messages[int(message["channel_id"])][int(message["id"])]
        await self.dispatch("MESSAGE_DELETE", {key: message[key] for key in ("id", "channel_id", "guild_id")})

    async def open_thread(self, *, private=False, archived=False):
        thread_id = self._id()
        metadata = {
            "archived": archived,
            "auto_archive_duration": 60,
            "archive_timestamp": datetime.now(UTC).isoformat(),
        }
        self.threads[thread_id] = {
            "id": str(thread_id),
            "guild_id": str(GUILD),
            "parent_id": str(CHANNEL),
            "owner_id": TIM["id"],
            "name": "thread",
            "type": 12 if private else 11,
            "message_count": 0,
            "member_count": 0,
            "thread_metadata": metadata,
        }
        await self.dispatch("THREAD_CREATE", self.threads[thread_id])
        return thread_id

    async def deny(self, *permissions):
        self.denied = set(permissions)
        await self.dispatch("GUILD_ROLE_UPDATE", {"guild_id": str(GUILD), "role": self._role()})

    async def disconnect(self):
        for socket in list(self._sockets):
            await socket.close(code=4000)

    def ours(self, channel=CHANNEL):
        return [
            each for each in self.messages[channel].values() if each["author"] == KEEPER or each.get("application_id")
        ]

    def said(self, text, channel=CHANNEL):
        return [
            each
            for each in self.ours(channel)
            if text in json.dumps([each["content"], each["embeds"]], ensure_ascii=False)
        ]

    # The gateway.

    async def dispatch(self, event, data, sockets=None):
        for socket in sockets or ([] if self.deaf else list(self._sockets)):
            self._sequence += 1
            with suppress(ConnectionError):
                await socket.send_json({"op": 0, "t": event, "s": self._sequence, "d": data})

    def _role(self):
        bits = sum(1 << bit for name, bit in PERMISSIONS.items() if name not in self.denied)
        return {"id": str(GUILD), "name": "@everyone", "permissions": str(bits), "position": 0}

    def _place(self, place):
        return place | {"last_message_id": str(max(self.messages[int(place["id"])], default="")) or None}

    def _guild(self):
        channel = {"id": str(CHANNEL), "name": "tavern", "position": 0, "permission_overwrites": []}
        channel["type"] = 5 if self.is_announcement_channel else 0
        return {
            "id": str(GUILD),
            "name": "Guild",
            "owner_id": TIM["id"],
            "roles": [self._role(), *self.roles],
            "member_count": 4,
            "channels": [self._place(channel)],
            "threads": [self._place(each) for each in self.threads.values() if not each["thread_metadata"]["archived"]],
            "members": [{"user": KEEPER, "roles": [], "flags": 0, "joined_at": None}],
        }

    async def _gateway(self, request):
        socket = web.WebSocketResponse(timeout=0.1)
        await socket.prepare(request)
        with suppress(ConnectionError):
            await socket.send_json({"op": 10, "d": {"heartbeat_interval": 40_000}})
            async for frame in socket:
                await self._answer(socket, json.loads(frame.data)["op"] if isinstance(frame.data, str) else None)
        self._sockets.discard(socket)
        return socket

    async def _answer(self, socket, operation):
        if operation == 1:
            await socket.send_json({"op": 11})
        elif operation == 6:
            await socket.send_json({"op": 9, "d": False})  # No session can be resumed, so there is a gap.
        elif operation == 2 and self.close_code:
            await socket.close(code=self.close_code)
        elif operation == 2:
            self.identifies += 1
            ready = {"user": KEEPER, "guilds": [{"id": str(GUILD), "unavailable": True}], "session_id": "s"}
            ready |= {
                "resume_gateway_url": f"ws://{self.address}/gateway",
                "application": {"id": KEEPER["id"], "flags": 0},
            }
            await self.dispatch("READY", ready, [socket])
            self._sockets.add(socket)
            await self.dispatch("GUILD_CREATE", self._guild(), [socket])

    # REST.

    def _application(self):
        application = web.Application(middlewares=[self._failing], client_max_size=11 * 2**20)
        application.router.add_get("/gateway", self._gateway)
        application.router.add_get("/gateway/", self._gateway)
        application.router.add_get("/files/{id}", self._file)
        application.router.add_get("/files/attachments/{channel}/{id}/{name}", self._file)
        for route, handler in {
            "GET /users/@me": self._me,
            "GET /oauth2/applications/@me": self._application_info,
            "PUT /applications/{application}/guilds/{guild}/commands": self._sync,
            "GET /channels/{channel}": self._get_thread,
            "GET /channels/{channel}/messages": self._history,
            "GET /channels/{channel}/messages/{message}": self._get_message,
            "POST /channels/{channel}/messages": self._post,
            "DELETE /channels/{channel}/messages/{message}": self._delete,
            "PUT /channels/{channel}/messages/{message}/reactions/{emoji}/@me": self._react,
            "POST /channels/{channel}/threads": self._create_thread,
            "PUT /channels/{channel}/thread-members/{user}": self._add_member,
            "GET /channels/{channel}/threads/archived/public": self._archived,
            "GET /channels/{channel}/users/@me/threads/archived/private": self._archived,
            "GET /channels/{channel}/webhooks": self._webhooks,
            "POST /channels/{channel}/webhooks": self._webhooks,
            "POST /webhooks/{webhook}/{token}": self._execute,
            "DELETE /webhooks/{webhook}/{token}/messages/{message}": self._delete,
        }.items():
            method, path = route.split()
            application.router.add_route(method, f"/api/v10{path}", handler)
        return application

    @web.middleware
    async def _failing(self, request, handler):
        if (
            request.path.startswith("/api")
            and "/webhooks/" not in request.path
            and request.headers.get("Authorization") != f"Bot {TOKEN}"
        ):
            return error(401)
        fault = self.fault(request) if request.path.startswith("/api") else None
        if isinstance(fault, web.Response):
            return fault
        if fault == 429:
            return reply({"retry_after": 0.05, "global": False, "message": "slow down"}, 429, Via="1.1 loopback")
        if fault in (400, 503):
            return error(fault)
        with suppress(ConnectionError):
            response = await handler(request)
            return error(502) if fault else response
        return error(400)

    def _id(self):
        self._last_id = max(self._last_id + 1, (int(time.time() * 1000) - DISCORD_EPOCH) << 22)
        return self._last_id

    def _store(self, channel, author, body, **more):
        message = {
            "id": str(self._id()),
            "channel_id": str(channel),
            "guild_id": str(GUILD),
            "author": author,
            "type": 0,
            "content": (body.get("content") or "").strip(),
            "embeds": body.get("embeds") or [],
            "attachments": [],
            "components": body.get("components") or [],
            "flags": body.get("flags", 0),
            "edited_timestamp": None,
            "mentions": [],
            "mention_roles": [],
            "mention_everyone": False,
            "pinned": False,
            "tts": False,
            "sent": body,
            **more,
        }
        message = {key: value for key, value in message.items() if value is not ABSENT}
        self.messages[channel][int(message["id"])] = message
        return message

    def _attach(self, message, name, data):
        file_id = str(self._id())
        self.files[file_id] = data
        url = f"http://{self.address}/files/{file_id}"
        message["attachments"].append(
            {"id": file_id, "filename": name, "size": len(data), "url": url, "proxy_url": url}
            | ({"content_type": kind} if (kind := mimetypes.guess_type(name)[0]) else {})
        )

    async def _file(self, request):
        await self.slow_files.wait()
        if request.query.get("ex") == "past":
            return error(404)
        data = self.files.get(request.match_info["id"])
        return error(500) if data is None else web.Response(body=data)

    async def _me(self, request):
        return reply(KEEPER)

    async def _application_info(self, request):
        info = {"id": KEEPER["id"], "name": "keeper", "description": "", "icon": None, "owner": TIM, "verify_key": ""}
        return reply(info | {"bot_public": False, "bot_require_code_grant": False})

    async def _sync(self, request):
        self.commands = await request.json()
        return reply([])

    async def _get_thread(self, request):
        thread = self.threads.get(int(request.match_info["channel"]))
        return reply(self._place(thread)) if thread else error(404, 10003)

    async def _history(self, request):
        after, limit = int(request.query.get("after", 0)), min(int(request.query.get("limit", 50)), 100)
        before, place = int(request.query.get("before", 2**63)), int(request.match_info["channel"])
        found = [each for key, each in self.messages[place].items() if after < key < before]
        return reply(
            []
            if "read_message_history" in self.denied
            else (found[:limit] if "after" in request.query else found[-limit:])[::-1]
        )

    async def _body(self, request):
        if not request.content_type.startswith("multipart"):
            return await request.json(), {}
        form = await request.post()
        return json.loads(form["payload_json"]), {
            each.filename: each.file.read() for each in form.values() if isinstance(each, web.FileField)
        }

    def _breaks_a_limit(self, body):
        embeds, name = body.get("embeds") or [], body.get("username", "ok").lower()
        size = sum(
            len(each.get("title", "") + each.get("description", "") + each.get("footer", {}).get("text", ""))
            for each in embeds
        )
        broken = [
            len(body.get("content") or "") > 2000,
            len(embeds) > 10 or size > 6000 or any(len(each.get("description", "")) > 4096 for each in embeds),
            len(str(body.get("nonce", ""))) > 25 or len(body.get("components") or []) > 5,
            "discord" in name or "clyde" in name or not 0 < len(name) <= 80,
            body.get("allowed_mentions", {"parse": ["everyone"]}).get("parse"),
        ]
        self.violations += [body] if any(broken) else []
        return any(broken)

    async def _create(self, request, channel, author, **more):
        body, files = await self._body(request)
        if files and (self.refuses_uploads or "attach_files" in self.denied):
            return error(403, 400001 if self.refuses_uploads else 50013)
        if self._breaks_a_limit(body):
            return error(400, 50035)
        if body.get("enforce_nonce") and body["nonce"] in self.nonces:
            return reply(self.nonces[body["nonce"]])
        message = self._store(channel, author | {"username": body.get("username", author["username"])}, body, **more)
        for name, data in files.items():
            self._attach(message, name, data)
        self.nonces[body.get("nonce")] = message
        await self.dispatch("MESSAGE_CREATE", message)
        return reply(message)

    async def _post(self, request):
        if "send_messages" in self.denied:
            return error(403, 50013)
        return await self._create(request, int(request.match_info["channel"]), KEEPER)

    async def _execute(self, request):
        hook = request.match_info["webhook"]
        if hook not in self.webhooks:
            return error(404, 10015)
        place = int(request.query.get("thread_id", self.webhooks[hook]["channel_id"]))
        return await self._create(
            request, place, user(hook, "hook", bot=True), webhook_id=hook, application_id=KEEPER["id"]
        )

    async def _get_message(self, request):
        message = self.messages[int(request.match_info["channel"])].get(int(request.match_info["message"]))
        return reply(message) if message else error(404, 10008)

    async def _delete(self, request):
        hook = self.webhooks.get(request.match_info.get("webhook"), {})
        place = request.match_info.get("channel") or request.query.get("thread_id") or hook.get("channel_id", CHANNEL)
        message = self.messages[int(place)].get(int(request.match_info["message"]))
        if message is None:
            return error(404, 10008)
        await self.delete(message)
        return web.Response(status=204)

    async def _react(self, request):
        self.reactions.append((request.match_info["message"], request.match_info["emoji"]))
        return web.Response(status=204)

    async def _create_thread(self, request):
        if "create_private_threads" in self.denied:
            return error(403, 50013)
        if self.is_announcement_channel:
            return error(400, 50024)
        return reply(self.threads[await self.open_thread(private=(await request.json())["type"] == 12)])

    async def _add_member(self, request):
        self.members[int(request.match_info["channel"])].add(request.match_info["user"])
        return web.Response(status=204)

    async def _archived(self, request):
        kind = 12 if request.path.endswith("private") else 11
        found = [
            self._place(each)
            for each in self.threads.values()
            if each["thread_metadata"]["archived"] and each["type"] == kind
        ]
        return reply({"threads": found, "members": [], "has_more": False})

    async def _webhooks(self, request):
        if "manage_webhooks" in self.denied:
            return error(403, 50013)
        if request.method == "GET":
            return reply([each for each in self.webhooks.values() if each["channel_id"] == str(CHANNEL)])
        hook = str(self._id())
        self.webhooks[hook] = {
            "id": hook,
            "type": 1,
            "token": "hook-secret",
            "channel_id": str(CHANNEL),
            "guild_id": str(GUILD),
            "user": KEEPER,
        }
        return reply(self.webhooks[hook])


async def until(condition, timeout=60):
    """Wait for something to become true, and return it."""
    async with asyncio.timeout(timeout):
        while not (found := condition()):
            await asyncio.sleep(0.03)
    return found
