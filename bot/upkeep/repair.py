"""`doctor --repair`: mending what can be derived, and retrying or discarding what has failed."""

import asyncio

from bot.core import clock
from bot.core.errors import EXPECTED, explain, without_advice
from bot.core.i18n import _
from bot.core.tavern import Tavern, Tx
from bot.letters import letter_folder
from bot.memory import entries, writes
from bot.upkeep import backup
from storage import health, jobs, letters, memory, people, tokens
from storage.db import outbox
from storage.files import locks
from storage.people import Persona


async def repair(tavern: Tavern, *, discard: bool) -> list[str]:
    """Mend what can be mended, and return warnings. Whatever is left shows in the examination that follows."""
    async with tavern.read() as tx:
        if await health.damage(tx):  # A write could only make the damage worse.
            return []
        personas = await people.personas(tx)
    async with tavern.write() as tx:
        await _mend_rows(tx, personas)
        await (_discard if discard else outbox.retry_refused)(tx)
    for persona in personas:
        try:
            tx.warnings += await letter_folder.reconcile(tavern, persona)
            tx.warnings += await _mend_history(tavern, persona)
            await writes.flush(tavern, persona)
        except EXPECTED as error:
            tx.warn(f"{persona.name}: {explain(error).message}")
    try:
        await backup.mend(tavern)
    except EXPECTED as error:
        tx.warn(explain(error).message)
    return [without_advice(warning) for warning in tx.warnings]


async def _mend_rows(tx: Tx, personas: list[Persona]) -> None:
    for actor_id, _name, _balance, total in await tokens.mismatches(tx):
        if total >= 0:
            await health.set_balance(tx, actor_id, total)
    for each in await letters.under(tx):
        if not (tx.settings.letters / each.path).exists():
            await letters.change(tx, each.id, file_hash=None)
    tx.after_commit(letter_folder.write_pending)
    for persona in personas:
        if not writes.folder_of(tx.settings, persona).root.exists() and not persona.workspace:
            await entries.seed(tx, persona)


async def _discard(tx: Tx) -> None:
    await outbox.discard_refused(tx)
    if (first := await outbox.next_waiting(tx)) and first.problem:
        await outbox.finish(tx, first)
    for write in await memory.writes(tx, failed=True):
        await memory.finish_write(tx, write)
    await jobs.clear_set_aside(tx)


async def _mend_history(tavern: Tavern, persona: Persona) -> list[str]:
    """Start a new history from the memory files if the history is missing or damaged.

    A damaged history is kept in histories/, under another name.
    """
    folder, said = writes.folder_of(tavern.settings, persona), []
    if not folder.root.is_dir():
        return []
    async with locks.holding(folder.lock, writes.LOCK_SECONDS):
        await asyncio.to_thread(folder.ensure)
        if await asyncio.to_thread(folder.history.damage):
            place = folder.set_history_aside(clock.file_stamp(tavern.now()))
            said.append(_("The damaged history of {name} is now in {path}.", name=persona.name, path=place))
            await asyncio.to_thread(folder.ensure)
        if not await asyncio.to_thread(folder.history.resolve):
            await asyncio.to_thread(writes.commit_valid, folder, _("Start the history anew"))
    return said
