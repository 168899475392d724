"""Holding a tool call once, so that the agent reads a lesson before it makes the mistake."""

from datetime import datetime, timedelta
from typing import NamedTuple

from bot.briefs.budget import Section
from bot.core import clock
from bot.core.i18n import _
from bot.core.tavern import Tx
from bot.lessons import cues, lessons
from bot.lessons.actions import Action
from storage import clients, holds
from storage import lessons as stored
from storage.conversations import Window
from storage.holds import Hold
from storage.lessons import Lesson

IN_MIND = timedelta(minutes=30)
TOGETHER = timedelta(seconds=5)  # where the client does not show which of the model's answers has made a call
MOST_SHOWN = 10


class Call(NamedTuple):
    """A tool call that is about to run, or has failed."""

    actions: list[Action]
    fingerprint: str
    subagent: str = ""
    answer: str = ""  # the id of the model's answer that has made it, if the client shows that

    @property
    def has_failed(self) -> bool:
        return any(kind == "error" for kind, _text in self.actions)


async def lessons_for(tx: Tx, window: Window, call: Call, folder: str) -> list[Section]:
    """Return the lessons that hold a call or follow its failure, below a line that says so. Usually there are none."""
    if not (cued := await _cued(tx, window, call, folder)):
        return []
    await holds.forget_outside(tx, clock.stamp(tx.now - IN_MIND), clock.stamp(tx.now + TOGETHER))
    in_mind = await holds.in_mind(tx, window.id, call.subagent)
    earlier = {lesson: [hold for hold in in_mind if hold.lesson_id == lesson.id] for lesson in cued}
    due = [lesson for lesson in cued if _is_unread(tx, call, earlier[lesson])]
    for lesson in due:
        await holds.add(
            tx,
            lesson_id=lesson.id,
            window_id=window.id,
            subagent=call.subagent,
            at=tx.stamp,
            call=call.fingerprint,
            answer=call.answer,
            outcome="failed" if call.has_failed else "open",
        )
    if not due:
        await _note_sent_again(tx, call, [hold for some in earlier.values() for hold in some])
        return []
    due.sort(key=lambda lesson: lesson.times, reverse=True)
    return [Section(_lead(call)), *map(lessons.section, due[:MOST_SHOWN])]


async def _cued(tx: Tx, window: Window, call: Call, folder: str) -> list[Lesson]:
    known = await stored.with_cues(tx, window.persona_id) if call.actions else []
    projects = [each.folder for each in await clients.listed(tx)] if known else []
    actions, roots = cues.prepared(call.actions, folder), cues.roots_of(window.folder or folder, call.actions, projects)
    return [lesson for lesson in known if any(cues.applies(*cue, actions, roots) for cue in lesson.cues)]


def _is_unread(tx: Tx, call: Call, earlier: list[Hold]) -> bool:
    """Return whether the model made the call without having read the lesson.

    That is so if nothing was held before, or only calls of the same answer. No call is held more than twice, whatever a
    client's log says.
    """
    if not call.has_failed:  # A lesson that has followed a failure has yet to stop anything.
        earlier = [hold for hold in earlier if hold.outcome != "failed"]
    if not earlier or call.has_failed:
        return not any(hold.outcome == "failed" for hold in earlier)
    same = sum(hold.call == call.fingerprint for hold in earlier)
    if call.answer and earlier[0].answer:
        return call.answer == earlier[0].answer and same < 2
    is_soon = tx.now - datetime.fromisoformat(earlier[-1].at) < TOGETHER
    return is_soon and not same and all(hold.outcome == "open" for hold in earlier)


async def _note_sent_again(tx: Tx, call: Call, earlier: list[Hold]) -> None:
    for hold in earlier:
        if hold.call == call.fingerprint and hold.outcome != "failed":
            await holds.pass_over(tx, hold)


def _lead(call: Call) -> str:
    if call.has_failed:
        return _("This error has come up before:")
    return _(
        "This call has not run. A lesson applies to it, so read that first. Then change course, or send the same call "
        "again, and it goes through."
    )
