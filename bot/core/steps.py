"""The recorded steps of a request that takes several transactions. A retry uses them to go on where it stopped."""

import json
from typing import Any, NamedTuple

from bot.core.tavern import Tx
from storage.db import requests


class Steps(NamedTuple):
    """One request's steps.

    Each step is recorded in the same transaction as its effect, so a kill cannot separate the two.
    """

    request: str

    async def taken(self, tx: Tx, name: str) -> Any:
        """Return what an earlier try stored with this step, or None if it did not get so far."""
        value = await requests.step(tx, self.request, name)
        return json.loads(value) if value else None

    async def take(self, tx: Tx, name: str, value: object = True, *, write_id: int | None = None) -> None:
        """Record a step. With `write_id` it is forgotten again if that write to memory is given up."""
        if self.request:
            await requests.add_step(tx, self.request, name, tx.stamp, json.dumps(value), write_id)

    async def is_first(self, tx: Tx, name: str) -> bool:
        """Record a step, and return True unless an earlier try has recorded it."""
        is_new = not await self.taken(tx, name)
        await self.take(tx, name)
        return is_new


NO_STEPS = Steps("")  # for work that nobody asked for, such as the schedule's
