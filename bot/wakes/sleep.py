"""The end of a wake. Memory's revision is recorded then, so that this self can be asked later."""

import asyncio
from functools import partial

from bot.core.tavern import Tavern, Tx
from storage import wakes
from storage.people import Persona
from storage.wakes import Wake


async def end_wake(tx: Tx, persona: Persona) -> None:
    """End the persona's wake, if it is awake, and record the revision of its memory."""
    if wake := await wakes.current(tx, persona.id):
        await wakes.end(tx, persona.id, tx.stamp)
        tx.after_commit(partial(_keep_revision, persona=persona, wake=wake))


async def _keep_revision(tavern: Tavern, persona: Persona, wake: Wake) -> None:
    from bot.memory import writes  # Every post loads this module, and few end a wake.

    folder = writes.folder_of(tavern.settings, persona)
    if folder.history.git_dir.is_dir() and folder.root.is_dir():
        revision = await asyncio.to_thread(folder.history.resolve)
        async with tavern.write() as tx:
            await wakes.keep_revision(tx, wake, revision)
