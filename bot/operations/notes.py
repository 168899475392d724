"""Notes, things to remember, shared lessons, and recall."""

from collections.abc import Sequence
from typing import TypedDict

from bot import refusals, when
from bot.continuity import anticipation, brief
from bot.errors import UsageError
from bot.i18n import _, in_quotes, listed, sentences
from bot.memory import entries, layout, recall, search_index
from bot.operations.registry import Caller, Needs, Role, Text, operation
from bot.operations.result import Result
from bot.tavern import limits, names
from bot.tavern.context import Tavern, Tx
from bot.text import did_you_mean, fold, nearest, one_line
from storage import memory, mistakes, roster, wakes
from storage import search as stored_search
from storage.search import Within

MOST_HITS = 100_000
MOST_BOUNDED_HITS = 50  # for a model or the channel


class Written(TypedDict):
    file: str


class LessonId(TypedDict):
    id: int


class LessonData(LessonId):
    at: str
    author: str
    text: str


class Lessons(TypedDict):
    lessons: list[LessonData]


class MistakeData(Written):
    text: str
    times: int


class Mistakes(TypedDict):
    mistakes: list[MistakeData]


class Hits(TypedDict):
    hits: list[recall.HitData]


@operation("note", needs=Needs.PERSONA, writes=True, private=True)
async def note(tx: Tx, caller: Caller, text: Text) -> Result[Written]:
    """Add to today's notes. The next dream keeps what lasts."""
    path = await entries.note(tx, caller.me, text)
    return Result(_("Noted in {path}.", path=path), Written(file=path))


@operation("remember", needs=Needs.PERSONA, writes=True, private=True)
async def remember(tx: Tx, caller: Caller, text: Text) -> Result[Written]:
    """Write something into MEMORY.md at once."""
    from bot.dream.language import secrets  # Its patterns are slow to compile, and `note` and `recall` need none.

    other = caller.account if caller.account and caller.account.id != caller.actor.id else None
    await entries.remember(tx, caller.me, text, speaker=other.name if other else "")
    if secrets.holds_secret(text):
        tx.warn(_("This may hold a secret. Memory goes into every prompt and backup, and its history keeps it."))
    return Result(_("Remembered in MEMORY.md."), Written(file=layout.INDEX))


@operation("lesson add", role=Role.MEMBER, needs=Needs.NAME, writes=True, only_rows=True)
async def lesson_add(tx: Tx, caller: Caller, text: Text) -> Result[LessonId]:
    """Keep one short truth for good, for every persona to recall."""
    limits.check(tx, limits.LESSON, text)
    if known := next((each for each in await memory.lessons(tx) if fold(each.text) == fold(text)), None):
        return Result(_("That is lesson {id} already.", id=known.id), LessonId(id=known.id))
    lesson_id = await memory.add_lesson(
        tx, at=tx.stamp, actor_id=caller.actor.id, persona_id=caller.key[1] or None, text=text
    )
    return Result(_("Lesson {id} is kept.", id=lesson_id), LessonId(id=lesson_id))


@operation("lesson list")
async def lesson_list(tx: Tx, caller: Caller) -> Result[Lessons]:
    """List the shared lessons."""
    found = await memory.lessons(tx)
    lines = [f"{each.id}. {each.author}: {in_quotes(one_line(each.text, limits.LESSON.hard))}" for each in found]
    return Result(
        "\n".join(lines) or _("There is no lesson yet. Keep one with `tavernkeep lesson add TEXT`."),
        Lessons(lessons=[LessonData(id=each.id, at=each.at, author=each.author, text=each.text) for each in found]),
    )


@operation("lesson mistakes", needs=Needs.PERSONA, private=True)
async def lesson_mistakes(tx: Tx, caller: Caller) -> Result[Mistakes]:
    """List your recurring mistakes that an import has brought, the most frequent first."""
    found = await mistakes.listed(tx, caller.me.id)
    data = [MistakeData(text=each.text, times=each.times, file=each.path) for each in found]
    text = "\n".join(map(brief.mistake_line, found)) or _("None were imported. Your lessons are in LEARN.md.")
    return Result(text, Mistakes(mistakes=data))


async def _update_index(tavern: Tavern, caller: Caller) -> list[str]:
    await search_index.index_rows(tavern)
    return await search_index.index_files(tavern, caller.persona) if caller.persona else []


@operation("recall", needs=Needs.NAME, private=True, prepare=_update_index)
async def search(
    tx: Tx,
    caller: Caller,
    query: Text,
    *,
    limit: int = 10,
    source: Sequence[str] = (),
    from_: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Result[Hits]:
    """Search your memory, notes, letters, to-dos, dings and dialogues, and all lessons and chat.

    --source keeps to one of memory, note, letter, digest, baton, todo, ding, dialogue, dream, lesson and chat, and
    --from to one writer. --since and --until take a day such as 2026-03-14, or a span such as 7d.
    """
    refusals.check_limit(limit)
    limits.check_hard(limits.QUERY, query if query.strip() else "-")
    most = MOST_BOUNDED_HITS if caller.bounded else MOST_HITS
    if unknown := [each for each in source if each not in recall.SOURCES]:
        message = _("{name} is one of: {choices}.", name="--source", choices=listed(recall.SOURCES))
        raise UsageError(sentences(message, did_you_mean(nearest(unknown[0], recall.SOURCES))))
    authors = () if from_ is None else await _names_of(tx, from_)
    within = Within(tuple(source), authors, *when.period(since, until, tx.local_now))
    hits = await recall.recall(tx, caller, query, min(limit, most), within)
    if len(hits) == most < limit:
        tx.warn(_("These are the best {count}, and more may remain. Try other words.", count=most))
    if not hits and not caller.persona and caller.actor.is_owner and await roster.personas(tx):
        tx.warn(_("A persona's memory, notes and letters are searched only with --as PERSONA."))
    parts = [hit.describe(tx) for hit in hits]
    result = Result("\n\n".join(parts) or _("Nothing found. Try other words."), Hits(hits=[hit.data() for hit in hits]))
    if caller.persona and query.strip() and (wake := await anticipation.is_just_awake(tx, caller.me)):
        result.receipt = lambda later: wakes.add_early_search(later, wake, one_line(query, 200))
    return result


async def _names_of(tx: Tx, name: str) -> tuple[str, ...]:
    """Return the names that a writer's texts are under. An actor's include its personas'."""
    if not await names.lookup(tx, name) and await stored_search.has_author(tx, name):
        return (name,)  # An imported or a webhook's name, which is no actor's.
    writer = await names.find(tx, name)
    own = [] if writer.persona else await roster.personas(tx, writer.actor.id)
    return writer.name, *(persona.name for persona in own)
