"""What the personas have learned and share: the lessons with what they have held, and the topics."""

from collections import defaultdict
from dataclasses import dataclass

from bot.core.i18n import N_, _
from bot.core.tavern import Tx
from bot.doors.page.personas import share
from storage import lessons, page, topics
from storage.lessons import Lesson
from storage.topics import Entry, Topic

MOST_CHARACTERS, MOST_HOLDS = 1_000_000, 5
CUES = {"command": N_("before the command"), "file": N_("before an edit of"), "error": N_("after the error")}
OUTCOMES = {"open": N_("just held"), "heeded": N_("heeded"), "passed over": N_("sent again")}


@dataclass
class Work:
    lessons: list[Lesson]  # those that act first, and then the most repeated
    holds: dict[int, list[page.Held]]  # by lesson
    topics: list[tuple[Topic, list[Entry]]]  # the open ones first, each with the entries that stand
    left_out: list[str]


async def read(tx: Tx) -> Work:
    learned = await lessons.listed(tx, everyones=True)
    learned.sort(key=lambda each: (each.held, bool(each.cues), each.times, each.id), reverse=True)
    holds = defaultdict(list)
    for each in await page.last_holds(tx, MOST_HOLDS):
        holds[each.lesson_id].append(each)
    every = sorted(await topics.listed(tx), key=lambda each: bool(each.closed_at))
    standing = [[entry for entry in await topics.entries(tx, each.id) if not entry.is_replaced] for each in every]
    lessons_kept, *kept = share([learned, *standing], MOST_CHARACTERS)
    lost = len(learned) - lessons_kept + sum(map(len, standing)) - sum(kept)
    left_out = _(
        "Lessons and topics' entries that did not fit: {count:,}. See `tavernkeep lesson list` and `tavernkeep topic "
        "list`.",
        count=lost,
    )
    shown = [(topic, entries[:count]) for topic, entries, count in zip(every, standing, kept, strict=True)]
    return Work(learned[:lessons_kept], holds, shown, [left_out] * bool(lost))
