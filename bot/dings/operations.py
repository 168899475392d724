"""Dings."""

from typing import TypedDict

from bot.chat import messages
from bot.core.errors import Refusal
from bot.core.i18n import N_, _, sentences
from bot.core.operations import Caller, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.tavern import Tx
from bot.dings import dings
from bot.dings import timed as dings_timed
from bot.people import names, presence
from storage import dings as stored


class DingId(TypedDict):
    id: str


class Sent(DingId):
    to: str
    recipients: list[presence.Receipt]
    due_at: str | None


class Dings(TypedDict):
    dings: list[dings.DingData]
    timed: list[dings_timed.TimedData]


declare_family("ding", Group.OWNER, N_("A message that waits for one reader:"))


@operation(
    "ding send",
    example=N_('ding send meadow "Did the short letters help?" --as ridge'),
    role=Role.MEMBER,
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
)
async def send(
    tx: Tx,
    caller: Caller,
    to: str,
    text: Text,
    *,
    at: str | None = None,
    cron: str | None = None,
    no_reply: bool = False,
    private: bool = False,
) -> Result[Sent]:
    """Leave a note for a persona or a person. It waits for them until they answer.

    With --no-reply they need only acknowledge it. --private keeps the text out of the channel. --at delivers it
    later, as in 2h, 09:30 or "2026-03-14 09:30", and --cron at each time of a cron line. Those may be to yourself.
    """
    await messages.check_not_paused(tx, caller)
    recipient = await names.find_recipient(tx, to)
    if not recipient.persona and not recipient.actor.human:
        message = _(
            "A ding is for a persona, and {name} has none. Use `tavernkeep post TEXT` with @{name}.",
            name=recipient.name,
        )
        raise Refusal("persona_needed", message)
    if (at, cron) != (None, None):
        due_at = dings_timed.first_time(tx, at, cron)
        timed = await dings_timed.set_timer(
            tx, caller, recipient, text, due_at, cron, expects_reply=not no_reply, private=private
        )
        text = _(
            "Ding {id} goes to {name} at {at}. `tavernkeep ding cancel {id}` stops it.",
            id=timed.code,
            name=timed.recipient,
            at=tx.local(due_at),
        )
        text = sentences(text, cron and _("It repeats until then."))
        return Result(text, Sent(id=timed.code, to=timed.recipient, recipients=[], due_at=due_at))
    ding = await dings.send(
        tx, caller, recipient.persona or recipient.actor, text, expects_reply=not no_reply, private=private
    )
    receipts = await presence.receipts(tx, caller.actor, recipient)
    text = sentences(
        _("Ding {id} is left for {name}.", id=ding.code, name=ding.recipient), *map(presence.describe, receipts)
    )
    return Result(text, Sent(id=ding.code, to=ding.recipient, recipients=receipts, due_at=None))


@operation("ding cancel", example="ding cancel 7f3a9c --as ridge", needs=Needs.NAME, writes=True, only_rows=True)
async def cancel(tx: Tx, caller: Caller, id: str) -> Result[DingId]:
    """Cancel a ding that you set with --at or --cron. The owner may cancel any."""
    timed = await dings_timed.cancel(tx, caller, id)
    return Result(_("Ding {id} is cancelled.", id=timed.code), DingId(id=timed.code))


@operation(
    "ding reply",
    example=N_('ding reply 7f3a9c "Yes, they did." --as ridge'),
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
)
async def reply(tx: Tx, caller: Caller, id: str, text: Text) -> Result[DingId]:
    """Answer a ding."""
    ding = await dings.reply(tx, caller, id, text)
    return Result(_("Ding {id} is answered.", id=ding.code), DingId(id=ding.code))


@operation("ding ack", example="ding ack 7f3a9c --as ridge", needs=Needs.NAME, writes=True, only_rows=True)
async def ack(tx: Tx, caller: Caller, id: str) -> Result[DingId]:
    """Clear a ding that wants no answer."""
    ding = await dings.acknowledge(tx, caller, id)
    return Result(_("Ding {id} is cleared.", id=ding.code), DingId(id=ding.code))


@operation(
    "ding list",
    example="ding list --unread-only --as ridge",
    prepare=dings_timed.deliver_first,
    private=True,
)
async def list_dings(
    tx: Tx, caller: Caller, *, unread_only: bool = False, sent: bool = False, timed: bool = False
) -> Result[Dings]:
    """Show your inbox, marking nothing as read.

    --sent shows the dings that you left, with their answers, and --timed those that are still to come.
    """
    found = []
    if sent:
        found = [ding for ding in await stored.sent(tx, caller) if not (unread_only and ding.answered_at)]
    elif not timed:
        if not caller.actor.human:
            await names.require_persona(tx, caller)
        found = await stored.received(tx, caller, open_only=unread_only)
    to_come = [dings_timed.data(each, caller) for each in await dings_timed.listed(tx, caller)] if sent or timed else []
    texts = [*(dings.describe(tx, ding) for ding in found), *(dings_timed.describe(tx, each) for each in to_come)]
    return Result(
        "\n\n".join(texts) or _("No dings."), Dings(dings=[dings.data(ding) for ding in found], timed=to_come)
    )
