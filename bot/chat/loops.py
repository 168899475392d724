"""The loop guard, which stops agents from waking each other in an exchange that is too fast or says nothing.

Work has long messages and pauses, so the number of messages alone stops nobody.
"""

import re
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from bot.core.i18n import _, listed
from bot.core.tavern import Tx
from bot.core.text import fold
from storage import loops, people
from storage.files import textfiles
from storage.loops import Turn
from storage.people import Speaker

EMPTY_SHARE = 0.8
MESSAGES_A_SPEAKER = 4  # On average, the speaker of an exchange changes at least this often.


class Loop(NamedTuple):
    """An exchange that is a loop, newest message first."""

    turns: list[Turn]
    is_fast: bool

    @property
    def is_new(self) -> bool:
        return not any(turn.muted for turn in self.turns)

    @property
    def is_new_to_speaker(self) -> bool:
        return not any(turn.muted and turn.speaker == self.turns[0].speaker for turn in self.turns)

    async def describe(self, tx: Tx) -> str:
        speakers = dict.fromkeys(turn.speaker for turn in reversed(self.turns))
        names = listed([(await people.speaker(tx, *key)).name for key in speakers])
        if self.is_fast:
            return _(
                "{names} have sent each other {count} messages in under {minutes:g} minutes. Their mentions wake "
                "nobody until they slow down, or a person speaks.",
                names=names,
                count=len(self.turns),
                minutes=tx.settings.loop_fast_minutes,
            )
        return _(
            "{names} have sent each other {count} messages that say next to nothing. More of those wake nobody "
            "until a person speaks.",
            names=names,
            count=len(self.turns),
        )


async def note(tx: Tx, speaker: Speaker, words: str, addressed: list[tuple[int, int]]) -> Loop | None:
    """Note an agent's message to other agents, and return the loop that it is a part of, if any."""
    turn = Turn(tx.stamp, speaker.key, addressed, len(words), textfiles.fingerprint(re.sub(r"\d+", "", fold(words))))
    loop = _find(tx, _exchange(turn, await loops.newest_first(tx)))
    await loops.add(tx, turn._replace(muted=loop is not None))
    return loop


def _exchange(latest: Turn, earlier: list[Turn]) -> list[Turn]:
    """Return the turns that led to the latest one, so that others' talk neither hides a loop nor adds to it."""
    found, speakers = [latest], {latest.speaker}
    for turn in earlier:
        if any(_is_same(addressed, speaker) for addressed in turn.addressed for speaker in speakers):
            speakers.add(turn.speaker)
        if turn.speaker in speakers:
            found.append(turn)
    return found


def _is_same(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Return whether two keys may be one speaker. A bot is addressed as a persona, and answers as its actor."""
    return one[0] == other[0] and (one[1] == other[1] or not one[1] or not other[1])


def _find(tx: Tx, exchange: list[Turn]) -> Loop | None:
    settings = tx.settings
    if last := _back_and_forth(exchange, settings.loop_fast_messages):
        took = abs(tx.now - datetime.fromisoformat(last[-1].at))
        if took < timedelta(minutes=settings.loop_fast_minutes):
            return Loop(last, is_fast=True)
    if last := _back_and_forth(exchange, settings.loop_empty_messages):
        said = [turn.fingerprint for turn in last]
        empty = [turn.length <= settings.loop_empty_length or said.count(turn.fingerprint) > 1 for turn in last]
        if empty[0] and sum(empty) >= EMPTY_SHARE * len(last):
            return Loop(last, is_fast=False)
    return None


def _back_and_forth(exchange: list[Turn], count: int) -> list[Turn]:
    """Return the last `count` turns, if there are so many and they are no monologue."""
    last = exchange[:count]
    changes = sum(one.speaker != other.speaker for one, other in pairwise(last))
    return last if len(last) == count and changes * MESSAGES_A_SPEAKER >= count else []
