"""The calls of `wait` that are under way, and whether the client still listens to each.

Clients give up on a call in many ways, and seldom say so. A wait is "in doubt" if its client may have given up. Such a
wait still answers, but does not mark its news as read, so the news may come twice but is never lost.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bot.doors.grammar.commands import CommandLine

TOGETHER_SECONDS = 0.2  # Calls that start this close together are parallel calls from one step of the model.
# Codex stops waiting for a call after 30 s, and the TypeScript SDK, which opencode uses, gives up after 60 s.
LONGEST_WAITS = {"codex": 25, "opencode": 50}
USUAL_WAIT = 50
MOST_CLIENTS = 100
PATIENT_CLIENTS = ("claude-code", "gemini")


@dataclass
class Wait:
    request_id: object
    speaker: str | None
    began: float = field(default_factory=time.monotonic)
    is_in_doubt: bool = False


@dataclass
class Waits:
    """One client's waits, or over HTTP one actor's."""

    under_way: list[Wait] = field(default_factory=list)
    client_names: dict[bytes, str] = field(default_factory=dict)  # over HTTP, by User-Agent

    def note_client(self, user_agent: bytes, name: str) -> None:
        """Remember a client's name by its User-Agent.

        If clients with different names share a User-Agent, they cannot be told apart, and both count as unnamed.
        """
        if len(self.client_names) >= MOST_CLIENTS:
            self.client_names.clear()
        self.client_names[user_agent] = name if self.client_names.get(user_agent, name) == name else ""

    def cancel(self, request_id: object) -> None:
        for wait in self.under_way:
            wait.is_in_doubt |= wait.request_id == request_id

    @contextmanager
    def calling(self, request_id: object, line: CommandLine, client: str) -> Iterator[Wait]:
        """Wrap any tool call, and mark the speaker's earlier waits as in doubt if the client has moved on from them.

        A new `wait` always puts them in doubt. So does any other call, with two exceptions: a call made in the same
        step as the wait, and a call from Claude Code, which keeps listening to a wait in the background.
        """
        is_wait, call = line.command.name == "wait", Wait(request_id, line.name)
        for earlier in self.under_way:
            has_moved_on = client != "claude-code" and call.began - earlier.began > TOGETHER_SECONDS
            earlier.is_in_doubt |= (is_wait or has_moved_on) and earlier.speaker in (line.name, None)
        self.under_way += [call] if is_wait else []
        try:
            yield call
        finally:
            self.under_way = [each for each in self.under_way if each is not call]


def shorten(line: CommandLine, client: str) -> None:
    """End a wait before its client would give up on it."""
    if line.command.name == "wait" and not client.startswith(PATIENT_CLIENTS):
        longest = next((seconds for name, seconds in LONGEST_WAITS.items() if client.startswith(name)), None)
        longest = longest if client else min(LONGEST_WAITS.values())  # An unnamed client may be the least patient.
        wanted = line.arguments.get("timeout", USUAL_WAIT)
        line.arguments["timeout"] = min(wanted, longest) if longest else wanted
