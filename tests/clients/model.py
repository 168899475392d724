"""A scripted model on loopback. It records every request, since what reached the model is what the checks judge."""

import json
import re
import threading
import time
from collections import deque
from contextlib import suppress
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.clients import protocols
from tests.clients.script import say

ASKS_FOR_SUMMARY = re.compile(
    r"create a detailed summary of|CONTEXT CHECKPOINT COMPACTION|(generate|evaluate) [\w ,]*<state_snapshot>", re.I
)
ASKS_ASIDE = re.compile(r"SUGGESTION MODE|single-line task title")


def texts_in(value):
    """Return every string in a JSON value, so that a check need not know where a protocol keeps its text."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for each in value for text in texts_in(each)]
    return [value] if isinstance(value, str) else []


class Request:
    """One request to the model. `"words" in request` looks through all of it, the system prompt and tools too."""

    def __init__(self, number, path, body):
        self.number, self.path, self.body, self.time = number, path, body, time.time()
        self.history = body.get("messages") or body.get("contents") or body.get("input") or []
        self.text = "\n".join(texts_in(body))

    def __contains__(self, text):
        return text in self.text

    def __repr__(self):
        return f"<{self.kind} {self.number}: {self.latest[-300:]!r}>"

    @cached_property
    def latest(self):
        """The text that came after the model's last answer: what is new to it in this request."""
        answers = [
            index
            for index, item in enumerate(self.history)
            if item.get("role") in ("assistant", "model") or item.get("type", "").endswith("_call")
        ]
        return "\n".join(texts_in(self.history[max(answers, default=-1) + 1 :]))

    @cached_property
    def tools(self):
        """The names of the tools on offer, each with its namespace or None."""
        offered = [tool for part in (self.body, *self.history) for tool in part.get("tools") or []]
        return {
            tool.get("name"): group["name"] if group.get("type") == "namespace" else None
            for group in offered
            for tool in group.get("functionDeclarations") or group.get("tools") or [group]
        }

    @cached_property
    def kind(self):
        """`turn` for the agent's own work, or else `summary`, `count` or `aside` (titles, routing, suggestions)."""
        if "count" in self.path.lower():
            return "count"
        if ASKS_FOR_SUMMARY.search(self.latest):
            return "summary"
        return "turn" if self.tools and not ASKS_ASIDE.search(self.latest) else "aside"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request, step = self.server.take(self.path, body)
        time.sleep(step.delay)
        if step.action == "overflow":
            self.send(400, "application/json", json.dumps(protocols.TOO_LONG))
        elif step.action == "rate_limit":
            self.send(429, "application/json", json.dumps(protocols.RATE_LIMITED))
        elif isinstance(answer := protocols.answer(request, step), list):
            self.send(200, "text/event-stream", "".join(map(as_event, answer)))
        else:
            self.send(200, "application/json", json.dumps(answer))

    def do_GET(self):
        self.send(404, "application/json", "{}")

    def do_HEAD(self):
        self.send(200, "text/plain", "")

    def send(self, status, content_type, text):
        with suppress(ConnectionError):  # A client that was interrupted has hung up.
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_arguments):
        pass


def as_event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


class Model(ThreadingHTTPServer):
    """Only turns take steps from the script. Once it has run out, the model says "Done."."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.summary = "The scripted summary of the work so far."
        self.aside = []  # what to say when a client is a persona's mind
        self.steps, self.requests, self.lock = deque(), [], threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def script(self, *steps):
        """Replace what is left of the script. A plain string is something to say."""
        self.steps = deque(say(step) if isinstance(step, str) else step for step in steps)

    def take(self, path, body):
        """Record a request, and return it with the step that answers it."""
        with self.lock:
            request = Request(len(self.requests), path, body)
            self.requests.append(request)
            if request.kind == "turn" and self.steps:
                return request, self.steps.popleft()
            if self.aside and '{"tool": NAME' in request:
                return request, say(self.aside.pop(0))
            return request, say(self.summary if request.kind == "summary" else "Done.")

    @property
    def turns(self):
        return [request for request in self.requests if request.kind == "turn"]

    @property
    def after_compaction(self):
        """The turns whose history holds the summary, which shows that the client really compacted."""
        return [turn for turn in self.turns if self.summary in turn]

    def saw(self, text):
        return any(text in turn for turn in self.turns)

    def times_told(self, text):
        """Count the turns in which the text was new, rather than carried along in the history."""
        return sum(text in turn.latest for turn in self.turns)
