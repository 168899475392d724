"""Lessons: short truths that every persona can recall, and a persona's recurring mistakes."""

from typing import TypedDict

from bot.core import limits
from bot.core.i18n import N_, _, in_quotes
from bot.core.limits import Limit
from bot.core.operations import Caller, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import fold, one_line
from storage import lessons

LIMIT = Limit(N_("The lesson"), 500, 30)
EXCERPT = 300


class LessonId(TypedDict):
    id: int


class LessonData(LessonId):
    at: str
    author: str
    text: str


class Lessons(TypedDict):
    lessons: list[LessonData]


class MistakeData(TypedDict):
    file: str
    text: str
    times: int


class Mistakes(TypedDict):
    mistakes: list[MistakeData]


declare_family("lesson", Group.AGENT, N_("What everybody should know:"))


@operation(
    "lesson add",
    example=N_('lesson add "Back up before a migration." --as ridge'),
    role=Role.MEMBER,
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
)
async def lesson_add(tx: Tx, caller: Caller, text: Text) -> Result[LessonId]:
    """Keep one short truth for good, for every persona to recall."""
    limits.check(tx, LIMIT, text)
    if known := next((each for each in await lessons.listed(tx) if fold(each.text) == fold(text)), None):
        return Result(_("That is lesson {id} already.", id=known.id), LessonId(id=known.id))
    lesson_id = await lessons.add(tx, at=tx.stamp, actor_id=caller.actor.id, persona_id=caller.persona_id, text=text)
    return Result(_("Lesson {id} is kept.", id=lesson_id), LessonId(id=lesson_id))


@operation("lesson list", example="lesson list")
async def lesson_list(tx: Tx, caller: Caller) -> Result[Lessons]:
    """List the shared lessons."""
    found = await lessons.listed(tx)
    lines = [f"{each.id}. {each.author}: {in_quotes(one_line(each.text, LIMIT.hard))}" for each in found]
    return Result(
        "\n".join(lines) or _("There is no lesson yet. Keep one with `tavernkeep lesson add TEXT`."),
        Lessons(lessons=[LessonData(id=each.id, at=each.at, author=each.author, text=each.text) for each in found]),
    )


@operation("lesson mistakes", example="lesson mistakes --as ridge", needs=Needs.PERSONA, private=True)
async def lesson_mistakes(tx: Tx, caller: Caller) -> Result[Mistakes]:
    """List your recurring mistakes that an import has brought, the most frequent first."""
    found = await lessons.mistakes(tx, caller.me.id)
    data = [MistakeData(text=each.text, times=each.times, file=each.path) for each in found]
    text = "\n".join(map(mistake_line, found)) or _("None were imported. Your lessons are in LEARN.md.")
    return Result(text, Mistakes(mistakes=data))


def mistake_line(mistake: lessons.Mistake) -> str:
    times = f" (×{mistake.times})" if mistake.times > 1 else ""
    whole = command("memory show {path}", path=mistake.path)
    return f"- {one_line(mistake.text, EXCERPT)}{times} · {whole}"
