"""What the features add to every call of an operation. The runner itself knows none of them."""

from pathlib import Path
from typing import Any

from bot import commands
from bot.core.errors import EXPECTED, explain
from bot.core.i18n import _
from bot.core.operations import Caller, Operation, Result
from bot.core.runner import Features, Run, Ticket
from bot.core.tavern import Tavern, Tx
from bot.people import accounts, identity
from bot.triggers import firing
from bot.wakes import checkin
from storage import people, personas, rights


async def ensure_owner(tavern: Tavern, *, rename_owner: bool = False) -> list[str]:
    """Create the database and its owner on first use. Only the owner's own `run` and `init` may rename.

    It also finishes a persona's rename that was interrupted, and returns a warning if that fails.
    """
    if tavern.is_open:
        return []
    async with tavern.read() as tx:
        before, has_moves = await people.owner(tx), await personas.pending_moves(tx)
    warnings = await _finish_moves(tavern) if has_moves else []
    if rename_owner or not before or not (tavern.settings.home / rights.FILE).exists():
        async with tavern.write() as tx:
            tx.rights_changed = True
            await accounts.settle_owner(tx, rename=rename_owner)
            if before and (name := (await accounts.owner(tx)).name) != before.name:
                from bot.memory import entries  # Hardly any command needs it.

                await entries.rename_human(tx, before.name, name)
    tavern.is_open = True
    return warnings


async def _finish_moves(tavern: Tavern) -> list[str]:
    from bot.personas import renaming  # Hardly any command needs it.

    try:
        await renaming.finish_moves(tavern)
    except EXPECTED as error:
        return [_("A renamed persona's files have not all moved yet. {cause}", cause=explain(error).message)]
    return []


async def _check_file(tx: Tx, caller: Caller, file: Path) -> None:
    from bot.posts import own_files  # Few calls have a file.

    await own_files.check_may_use(tx, caller, file)


async def _note_write(tx: Tx, caller: Caller, operation: Operation) -> None:
    await firing.note_activity(tx, caller, counted=operation.counted)


async def _remind(tx: Tx, caller: Caller) -> None:
    if caller.persona and await checkin.is_overdue(tx, caller.me):
        tx.warn(checkin.reminder(caller.me))


async def _finish_files(tavern: Tavern, at: str | None) -> None:
    """Write the memory and letter files that the transaction with the stamp `at` has left unwritten."""
    from bot.letters import letter_folder  # Only a retry needs these.
    from bot.memory import writes
    from storage import letters, memory

    async with tavern.read() as tx:
        pending = [write for write in await memory.unfinished(tx) if write.at == at]
        writers = [await people.persona(tx, write.persona_id) for write in pending]
        has_letters = any(letter.written_at == at for letter in await letters.unfiled(tx))
    for write, persona in zip(pending, writers, strict=True):
        await writes.finish(tavern, persona, write.id)
    if has_letters:
        await letter_folder.write_pending(tavern)


FEATURES = Features(ensure_owner, identity.identify, _check_file, _note_write, _remind, _finish_files)


async def call(tavern: Tavern, ticket: Ticket, name: str, /, **arguments: Any) -> Result[Any]:
    """Run one operation by its name. Doors come here through `bot.doors.dispatch`."""
    return await Run(FEATURES, tavern, ticket, commands.get(name), arguments).result()
