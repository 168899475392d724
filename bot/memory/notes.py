"""`note` and `remember`: the two quick ways to write to memory."""

from typing import TypedDict

from bot.core.i18n import N_, _
from bot.core.operations import Caller, Group, Needs, Result, Text, operation
from bot.core.tavern import Tx
from bot.memory import entries, layout


class Written(TypedDict):
    file: str


@operation(
    "note",
    example=N_('note "We decided to keep the seed data in SQLite." --as ridge'),
    group=Group.AGENT,
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def note(tx: Tx, caller: Caller, text: Text) -> Result[Written]:
    """Add to today's notes. The next dream keeps what lasts."""
    path = await entries.note(tx, caller.me, text)
    return Result(_("Noted in {path}.", path=path), Written(file=path))


@operation(
    "remember",
    example=N_('remember "Tim prefers tables." --as ridge'),
    group=Group.AGENT,
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def remember(tx: Tx, caller: Caller, text: Text) -> Result[Written]:
    """Write something into MEMORY.md at once."""
    from bot.core import secrets  # Its patterns are slow to compile, and `note` and `recall` need none.

    other = caller.account if caller.account and caller.account.id != caller.actor.id else None
    await entries.remember(tx, caller.me, text, speaker=other.name if other else "")
    if secrets.holds_secret(text):
        tx.warn(_("This may hold a secret. Memory goes into every prompt and backup, and its history keeps it."))
    return Result(_("Remembered in MEMORY.md."), Written(file=layout.INDEX))
