"""Timed dings. Each time is delivered in the transaction that moves the timer on, and so exactly once.

The bot delivers them on the minute. Without it, whoever looks for news next does.
"""

from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import TypedDict

from bot import clock, when
from bot.continuity import dings
from bot.errors import Refusal, UsageError
from bot.i18n import _
from bot.tavern import limits
from bot.tavern.context import Tavern, Tx
from bot.text import fold_name, one_line, quote
from storage import roster, timed_dings
from storage.roster import Speaker
from storage.timed_dings import TimedDing

MOST_TIMERS = 100  # for each actor
MOST_LATE_TIMES = 50  # of one cron line. Any before these are counted, so that a long outage floods no inbox.

TimedData = TypedDict(
    "TimedData",
    {"id": str, "from": str, "to": str, "text": str, "due_at": str, "cron": str | None, "expects_reply": bool},
)


def _times(line: str, after: datetime) -> Iterator[str]:
    from cronsim import CronSim  # Few commands need it.

    return map(clock.stamp, CronSim(line, after))


def first_time(tx: Tx, at: str | None, cron: str | None) -> str:
    """Return when a ding with this --at or --cron is first due, or refuse."""
    if at is not None and cron is not None:
        raise UsageError(_("Give --at or --cron, not both."))
    if cron is None:
        if (due_at := when.ahead("--at", at or "", tx.local_now)) < tx.stamp:
            raise Refusal("bad_time", _("{at} is past. It is {now} now.", at=tx.local(due_at), now=tx.local(tx.stamp)))
        return due_at
    from cronsim import CronSimError

    try:
        if len(cron.split()) == 5:
            return next(_times(cron, tx.local_now))
    except (CronSimError, StopIteration):
        pass
    message = _("“{line}” is no cron line that ever rings. Give five fields, such as 0 9 * * 1-5.", line=one_line(cron))
    raise Refusal("bad_time", message)


async def set_timer(
    tx: Tx,
    sender: Speaker,
    to: Speaker,
    text: str,
    due_at: str,
    cron: str | None,
    *,
    expects_reply: bool,
    private: bool,
) -> TimedDing:
    limits.check(tx, limits.DING, text)
    if sum(each.actor_id == sender.actor.id for each in await timed_dings.listed(tx)) >= MOST_TIMERS:
        message = _(
            "You have {count} timed dings, which is the limit. See `tavernkeep ding list --timed`.", count=MOST_TIMERS
        )
        raise Refusal("too_many", message)
    return await timed_dings.add(
        tx,
        code=await dings.unused_code(tx),
        actor_id=sender.actor.id,
        persona_id=sender.key[1] or None,
        to_actor_id=to.actor.id,
        to_persona_id=to.key[1] or None,
        text=text,
        expects_reply=expects_reply,
        private=private,
        due_at=due_at,
        cron=cron and " ".join(cron.split()),
    )


def _may_manage(speaker: Speaker, timed: TimedDing) -> bool:
    if speaker.persona:
        return speaker.persona.id == timed.persona_id
    return speaker.actor.is_owner or speaker.actor.id == timed.actor_id


async def listed(tx: Tx, reader: Speaker) -> list[TimedDing]:
    """Return the timed dings that the reader has set. The owner gets everybody's."""
    return [each for each in await timed_dings.listed(tx) if _may_manage(reader, each)]


async def cancel(tx: Tx, speaker: Speaker, code: str) -> TimedDing:
    timed = await timed_dings.by_code(tx, fold_name(code))
    if timed is None or not _may_manage(speaker, timed):
        message = _(
            "No ding {id} of yours is still to come. `tavernkeep ding list --timed` shows those.", id=one_line(code)
        )
        raise Refusal("unknown_ding", message)
    await timed_dings.remove(tx, timed)
    return timed


async def deliver_due(tavern: Tavern) -> float:
    """Deliver what is due, and return the seconds until the next is."""
    while True:
        async with tavern.read() as tx:
            due_at = await timed_dings.next_due(tx)
        if due_at is None or due_at > tx.stamp:
            return (datetime.fromisoformat(due_at) - tx.now).total_seconds() if due_at else float("inf")
        async with tavern.write() as tx:
            for timed in await timed_dings.due(tx, tx.stamp):
                await _deliver(tx, timed)


async def _deliver(tx: Tx, timed: TimedDing) -> None:
    sender = await roster.speaker(tx, timed.actor_id, timed.persona_id)
    to = await roster.speaker(tx, timed.to_actor_id, timed.to_persona_id)
    times, left_out, following = _times_due(tx, timed)
    for due_at in times:
        remark = _("(This was also due {count} times before, while the tavern was down.)", count=left_out)
        await dings.leave(
            tx,
            sender,
            to,
            f"{timed.text}\n{remark}" if left_out and due_at == times[0] else timed.text,
            expects_reply=timed.expects_reply,
            private=timed.private,
            code=None if timed.cron else timed.code,
            due_at=due_at,
        )
    await (timed_dings.postpone(tx, timed, following) if following else timed_dings.remove(tx, timed))


def _times_due(tx: Tx, timed: TimedDing) -> tuple[list[str], int, str | None]:
    """Return the times to deliver now, how many earlier ones are only counted, and the next time."""
    first = datetime.fromisoformat(timed.due_at).astimezone(tx.settings.zone)
    due, count, following = deque[str](maxlen=MOST_LATE_TIMES), 0, None
    for due_at in chain([timed.due_at], _times(timed.cron, first) if timed.cron else []):
        if due_at > tx.stamp:
            following = due_at
            break
        due.append(due_at)
        count += 1
    return list(due), count - len(due), following


def data(timed: TimedDing, reader: Speaker) -> TimedData:
    is_hidden = timed.private and timed.actor_id != reader.actor.id
    return {
        "id": timed.code,
        "from": timed.sender,
        "to": timed.recipient,
        "text": "…" if is_hidden else timed.text,
        "due_at": timed.due_at,
        "cron": timed.cron,
        "expects_reply": bool(timed.expects_reply),
    }


def describe(tx: Tx, timed: TimedData) -> str:
    heading = _("⏰ Ding {id} from {from} to {to}, due {at}", **timed, at=tx.local(timed["due_at"]))
    repeats = f" · `{timed['cron']}`" if timed["cron"] else ""
    return f"{heading}{repeats}\n{quote(timed['text'])}"
