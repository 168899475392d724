"""Doing a write once, however often it is sent with the same request id."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any, NamedTuple, Self

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.operations import Caller, Operation, Result
from bot.core.steps import Steps
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from storage.db import requests
from storage.files import locks, textfiles

REQUESTS_ARE_KEPT = timedelta(days=7)
LONGEST_OPERATION_SECONDS = 3600


class Replay(NamedTuple):
    """The result that a request had before, and the time of its transaction."""

    result: Result[Any]
    at: str | None


class RequestId(NamedTuple):
    """A request's id, with the actor that sent it and a fingerprint of what it asked for."""

    actor_id: int
    id: str
    fingerprint: str

    @classmethod
    def of(cls, request_id: str, caller: Caller, operation: Operation, arguments: dict[str, Any]) -> Self:
        asked = [operation.name, caller.key.persona_id if caller.named else None, arguments]
        return cls(caller.actor.id, request_id, textfiles.fingerprint(json.dumps(asked, sort_keys=True, default=str)))

    async def replay(self, tx: Tx) -> Replay | None:
        kept = await requests.get(tx, self.actor_id, self.id, clock.stamp(tx.now - REQUESTS_ARE_KEPT))
        if kept is None:
            return None
        if kept[0] != self.fingerprint:
            message = _("The request id {id} was used with other arguments. Use a new one.", id=one_line(self.id))
            raise Refusal("request_reused", message)
        text, data, warnings, *at = json.loads(kept[1])  # Rows of format 1 have no time.
        return Replay(Result(text, data, warnings), at[0] if at else None)

    async def keep(self, tx: Tx, result: Result[Any]) -> None:
        """Store a result for the retries. A failure is not kept, so that a retry does what is left."""
        if result.ok:
            kept = json.dumps([result.text, result.data, result.warnings + tx.warnings, tx.stamp], ensure_ascii=False)
            await requests.add(tx, self.actor_id, self.id, tx.stamp, self.fingerprint, kept)


async def steps_of(tx: Tx, request: RequestId | None) -> Steps:
    """Return a request's steps.

    A request without an id has steps too, since they tell whether a failed request has changed anything.
    """
    await requests.forget_steps(tx, clock.stamp(tx.now - REQUESTS_ARE_KEPT))
    return Steps(textfiles.fingerprint(repr(request) if request else os.urandom(16)))


async def has_begun(tavern: Tavern, steps: Steps) -> bool:
    async with tavern.read() as tx:
        return await requests.has_steps(tx, steps.request)


@asynccontextmanager
async def one_at_a_time(tavern: Tavern, request_id: str) -> AsyncIterator[None]:
    """Hold a request id's lock.

    An operation with several transactions stores its request id last. A retry that arrives before then waits here for
    the result.
    """
    lock = tavern.settings.home / "locks" / f"request-{textfiles.fingerprint(request_id)}.lock"
    async with locks.holding(lock, LONGEST_OPERATION_SECONDS):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release.
                lock.unlink()
