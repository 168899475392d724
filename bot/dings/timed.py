"""Timed dings. Each is delivered exactly once, since one transaction leaves the ding and moves its timer on.

The bot delivers them on the minute. If no bot is running, the next call that looks for news delivers them.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile
from typing import TypedDict

from bot.core import clock, limits, when
from bot.core.errors import Refusal, UsageError
from bot.core.i18n import _
from bot.core.operations import Caller
from bot.core.tavern import Tavern, Tx
from bot.core.text import fold_name, one_line, quote
from bot.dings import dings
from storage import dings as stored_dings
from storage import people
from storage.dings import TimedDing
from storage.people import Speaker

MOST_TIMERS = 100  # for each actor
CLOCK_SLACK = timedelta(days=1)  # Setting the clock back by less than this repeats no ding.

TimedData = TypedDict(
    "TimedData",
    {"id": str, "from": str, "to": str, "text": str, "due_at": str, "cron": str | None, "expects_reply": bool},
)


def _times(line: str, start: datetime, *, reverse: bool = False) -> Iterator[str]:
    from cronsim import CronSim  # Few commands need it.

    return map(clock.stamp, CronSim(line, start, reverse))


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
    limits.check(tx, dings.LIMIT, text)
    if sum(each.actor_id == sender.actor.id for each in await stored_dings.timed(tx)) >= MOST_TIMERS:
        message = _(
            "You have {count} timed dings, which is the limit. See `tavernkeep ding list --timed`.", count=MOST_TIMERS
        )
        raise Refusal("too_many", message)
    return await stored_dings.add_timed(
        tx,
        code=await dings.unused_code(tx),
        actor_id=sender.actor.id,
        persona_id=sender.persona_id,
        to_actor_id=to.actor.id,
        to_persona_id=to.persona_id,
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
    return [each for each in await stored_dings.timed(tx) if _may_manage(reader, each)]


async def cancel(tx: Tx, speaker: Speaker, code: str) -> TimedDing:
    timed = await stored_dings.timed_by_code(tx, fold_name(code))
    if timed is None or not _may_manage(speaker, timed):
        message = _(
            "No ding {id} of yours is still to come. `tavernkeep ding list --timed` shows those.", id=one_line(code)
        )
        raise Refusal("unknown_ding", message)
    await stored_dings.remove_timed(tx, timed)
    return timed


async def deliver_due(tavern: Tavern) -> float:
    """Deliver the dings that are due, and return the seconds until the next one is due."""
    while True:
        async with tavern.read() as tx:
            running = await stored_dings.running_timed(tx)
        if all(tx.stamp < timed.due_at == _due_at(tx, timed) for timed in running):
            return (datetime.fromisoformat(running[0].due_at) - tx.now).total_seconds() if running else float("inf")
        async with tavern.write() as tx:
            for timed in await stored_dings.running_timed(tx):
                if (due_at := _due_at(tx, timed)) <= tx.stamp:
                    await _deliver(tx, timed._replace(due_at=due_at))
                elif due_at != timed.due_at:
                    await stored_dings.postpone_timed(tx, timed, due_at)


def _due_at(tx: Tx, timed: TimedDing) -> str:
    """Return when a timer is next due.

    A cron timer's stored time is checked, since it may come from a wrong clock or from another time zone.
    """
    if not timed.cron:
        return timed.due_at
    if timed.due_at > next(_times(timed.cron, tx.local_now + CLOCK_SLACK), timed.due_at):
        return next(_times(timed.cron, tx.local_now))
    stored = datetime.fromisoformat(timed.due_at)
    just_before = (stored - timedelta(seconds=1)).astimezone(tx.settings.zone)
    if (following := next(_times(timed.cron, just_before), timed.due_at)) == timed.due_at:
        return following
    # The zone has changed. The cron time nearest to the stored time is taken to be the same day's.
    preceding = next(_times(timed.cron, just_before, reverse=True), following)
    return min(preceding, following, key=lambda each: abs(datetime.fromisoformat(each) - stored))


async def _deliver(tx: Tx, timed: TimedDing) -> None:
    """Leave one ding, however often it was due, and move the timer on. It replaces the timer's open ding."""
    first = datetime.fromisoformat(timed.due_at).astimezone(tx.settings.zone)
    later = takewhile(lambda each: each <= tx.stamp, _times(timed.cron, first)) if timed.cron else iter(())
    times = [timed.due_at, *later]
    remark = _("(This was due {count} times, first at {at}.)", count=len(times), at=tx.local(times[0]))
    await stored_dings.close_earlier(tx, timed, tx.stamp)
    await dings.leave(
        tx,
        await people.speaker(tx, timed.actor_id, timed.persona_id),
        await people.speaker(tx, timed.to_actor_id, timed.to_persona_id),
        f"{timed.text}\n{remark}" if times[1:] else timed.text,
        expects_reply=timed.expects_reply,
        private=timed.private,
        code=None if timed.cron else timed.code,
        due_at=times[-1],
        timer=timed.code if timed.cron else None,
    )
    following = timed.cron and next((each for each in _times(timed.cron, tx.local_now) if each > tx.stamp), None)
    await (stored_dings.postpone_timed(tx, timed, following) if following else stored_dings.remove_timed(tx, timed))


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


async def deliver_first(tavern: Tavern, _caller: Caller) -> list[str]:
    """Prepare an operation that shows news, so that timed dings come with no bot running."""
    await deliver_due(tavern)
    return []
