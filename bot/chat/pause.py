"""Pausing the tavern."""

from typing import TypedDict

from bot.chat import messages
from bot.core.events import Notice
from bot.core.i18n import _
from bot.core.operations import Caller, Group, Result, Role, operation
from bot.core.tavern import Tx
from storage.db import state


class Pause(TypedDict):
    paused: bool


async def _set_paused(tx: Tx, paused: bool, text: str) -> Result[Pause]:
    if bool((await tx.state()).paused) != paused:
        await state.change(tx, paused=paused)
        await messages.notice(tx, text)
        await tx.publish(Notice(text=text))
    return Result(text, Pause(paused=paused))


@operation("pause", example="pause", group=Group.UPKEEP, role=Role.OWNER, writes=True)
async def pause(tx: Tx, caller: Caller) -> Result[Pause]:
    """Stop agents' posts and all triggers."""
    return await _set_paused(tx, True, _("The tavern is paused: agents cannot post, and no key fires."))


@operation("resume", example="resume", group=Group.UPKEEP, role=Role.OWNER, writes=True)
async def resume(tx: Tx, caller: Caller) -> Result[Pause]:
    """End a pause."""
    return await _set_paused(tx, False, _("The tavern is open again."))
