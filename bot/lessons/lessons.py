"""Lessons: what has gone wrong and how to do better. Each is shared by every persona, or is one persona's own."""

import json
from collections.abc import Sequence

from bot.briefs.budget import Section
from bot.core import limits
from bot.core.errors import Refusal, UsageError
from bot.core.i18n import N_, _, listed
from bot.core.limits import Limit
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import one_line, printable, quote
from bot.lessons import cues
from bot.memory import lesson_file
from storage import lessons
from storage.lessons import Cue, Lesson
from storage.people import Speaker

LIMIT, CUE_LIMIT, MOST_CUES = Limit(N_("The lesson"), 2000), Limit(N_("The cue"), 200), 20
WORDS_LIMIT = Limit(N_("The lesson's whole list of search words"), 300)
# A cue that applies to most of these would apply to nearly everything.
EVERYDAY = {
    "command": ("git status --short", "ls -la ./src", "cat notes/today.md", "python -m pytest -q", "npm run build"),
    "file": ("src/main.py", "docs/guide/start.md", "web/app/index.ts", "readme.md", "tests/test_main.py"),
    "error": ("Error: the command has failed with exit code 1. Exception, 錯誤 失敗 错误 失败",),
}


def is_too_broad(cue: Cue) -> bool:
    samples = [cues.prepared([(cue.kind, text)], "/project") for text in EVERYDAY[cue.kind]]
    is_one_letter = (
        len(letters := cue.pattern.replace("*", "").strip()) == 1 and letters.isascii() and letters.isalnum()
    )
    return is_one_letter or 2 * sum(cues.applies(*cue, each, ["/project"]) for each in samples) > len(samples)


def too_broad(cue: Cue) -> str:
    return _("{cue} would match nearly everything. Name what is particular to the mistake.", cue=option(cue))


def check_cues(tx: Tx, wanted: Sequence[Cue]) -> None:
    if len(wanted) > MOST_CUES:
        raise Refusal("too_many", _("A lesson may have {limit} cues.", limit=MOST_CUES))
    for cue in wanted:
        limits.check_hard(CUE_LIMIT, cue.pattern)
        limits.check_no_placeholder(cue.pattern)
        limits.check_no_key(tx.settings, cue.pattern)
        if cue.kind == "file" and "{" in cue.pattern and "," in cue.pattern:
            raise Refusal("bad_cue", _("A file's pattern has no braces. Give --on-file once for each."))
        if is_too_broad(cue):
            raise Refusal("bad_cue", too_broad(cue))


async def set_cues(tx: Tx, lesson: Lesson, wanted: Sequence[Cue]) -> None:
    if lesson.is_guests and wanted:
        raise Refusal("guest", _("Lesson {id} is a guest's, and a guest's lesson has no cues.", id=lesson.id))
    check_cues(tx, list(dict.fromkeys(wanted)))
    await lessons.set_cues(tx, lesson.id, wanted)


def checked_words(tx: Tx, given: Sequence[str], earlier: str | None = None, *, is_own: bool = False) -> str:
    """Return search words as they are stored: each once, between single spaces. Refuse them if they are unfit."""
    if is_own:
        raise UsageError(_("An own lesson takes no search words, since every brief has LEARN.md."))
    limits.check_no_placeholder(*given)
    if words := " ".join(dict.fromkeys(printable(" ".join([earlier or "", *given])).split())):
        limits.check_hard(WORDS_LIMIT, words)
        limits.check_no_key(tx.settings, words)
    return words


def is_writer_or_owner(speaker: Speaker, lesson: Lesson) -> bool:
    is_siblings = speaker.persona and lesson.persona_id not in (None, speaker.persona_id)
    return (lesson.actor_id == speaker.actor.id and not is_siblings) or speaker.is_the_owner


async def find(tx: Tx, reader: Speaker, lesson_id: int) -> Lesson:
    """Return a lesson that the reader may see, or refuse. Another persona's own lesson is as if it did not exist."""
    lesson = await lessons.get(tx, lesson_id)
    if lesson is None or (lesson.is_own and lesson.persona_id != reader.persona_id and not reader.is_the_owner):
        raise Refusal("unknown_lesson", _("There is no lesson {id}. See `tavernkeep lesson list`.", id=lesson_id))
    if lesson.retired_at:
        raise Refusal("already_ended", _("Lesson {id} is retired.", id=lesson_id))
    return lesson


def option(cue: Cue) -> str:
    return f"--on-{cue.kind} {json.dumps(cue.pattern, ensure_ascii=False)}"


def options(some: Sequence[Cue]) -> str:
    return listed(map(option, some))


def heading(lesson: Lesson) -> str:
    times = [f"×{lesson.times}"] if lesson.times > 1 else []
    is_only_a_title = lesson.path and not lesson_file.is_list(lesson.path)
    whole = (
        [str(command("memory show {path} --as {name}", path=lesson.path, name=lesson.author))]
        if is_only_a_title
        else []
    )
    writer = _("{name}'s own", name=lesson.author) if lesson.is_own else one_line(lesson.author)
    return " · ".join([_("Lesson {id}", id=lesson.id), writer, *times, *whole])


def section(lesson: Lesson) -> Section:
    """Return a lesson as a model is given it. A shared lesson is somebody else's words, so it is quoted."""
    text = lesson.text if lesson.is_own else quote(lesson.text)
    return Section(f"{heading(lesson)}\n{text}", command("lesson list {id}", id=lesson.id))
