"""The `lesson` commands."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import TypedDict

from bot.core import hints, limits
from bot.core.errors import EXPECTED, Refusal, UsageError, explain
from bot.core.i18n import N_, _, in_quotes, sentences
from bot.core.operations import Caller, Door, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line, quote
from bot.lessons import copies, lessons, trials
from bot.memory import audit, entries, layout, lesson_file, writes
from bot.people import names
from storage import lessons as stored
from storage import people
from storage.lessons import Cue, Lesson
from storage.people import Persona

EXCERPT = 300


class CueData(TypedDict):
    kind: str
    pattern: str


class LessonId(TypedDict):
    id: int


class Added(LessonId):
    is_new: bool
    similar: int | None


class Counted(LessonId):
    times: int


class LessonData(Counted):
    at: str
    author: str
    text: str
    mine: bool
    file: str | None
    cues: list[CueData]
    search_words: str
    held: int
    heeded: int


class Lessons(TypedDict):
    lessons: list[LessonData]


class TrialData(CueData):
    matched: int
    of: int


class Cued(LessonId):
    cues: list[CueData]
    search_words: str
    trials: list[TrialData]


declare_family("lesson", Group.AGENT, N_("Mistakes not to make again:"))


async def _personas_of(tx: Tx, caller: Caller) -> list[Persona]:
    if caller.is_the_owner:
        return [each for each in await people.personas(tx) if not each.retired_at]
    return [caller.persona] if caller.persona else []


async def follow_memory(tavern: Tavern, caller: Caller) -> list[str]:
    """Bring in what has been committed to LEARN.md, and return warnings."""
    async with tavern.read() as tx:
        personas, warnings = await _personas_of(tx, caller), []
    for persona in personas:
        try:
            await audit.refresh(tavern, persona)
        except EXPECTED as error:
            warnings.append(explain(error).message)
    return warnings


def _may_show(caller: Caller, lesson: Lesson) -> bool:
    """Return whether the answer may hold the lesson. In the channel, everybody reads it."""
    return not lesson.is_own or caller.door in Door.CLI | Door.MCP


def _cues(on_command: Sequence[str], on_file: Sequence[str], on_error: Sequence[str]) -> list[Cue]:
    return [
        *(Cue("command", each) for each in on_command),
        *(Cue("file", each) for each in on_file),
        *(Cue("error", each) for each in on_error),
    ]


def _cue_data(cues: Sequence[Cue]) -> list[CueData]:
    return [CueData(kind=cue.kind, pattern=cue.pattern) for cue in cues]


def _ask_for_cue(lesson: Lesson) -> str:
    if lesson.cues or lesson.is_guests:
        return ""
    return _(
        "Writing it down has not helped, so give it a cue that brings it before the mistake: {step}, or --on-file or "
        "--on-error.",
        step=hints.step("lesson set {id} --on-command PATTERN", id=lesson.id),
    )


def _excerpt(caller: Caller, lesson: Lesson) -> str:
    return in_quotes(one_line(lesson.text, EXCERPT)) if _may_show(caller, lesson) else "🔒"


@operation(
    "lesson add",
    example=N_('lesson add --on-command "push*--force" "Never force-push main." --as ridge'),
    role=Role.MEMBER,
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
    prepare=follow_memory,
)
async def lesson_add(
    tx: Tx,
    caller: Caller,
    text: Text,
    *,
    mine: bool = False,
    on_command: Sequence[str] = (),
    on_file: Sequence[str] = (),
    on_error: Sequence[str] = (),
    search_words: Sequence[str] = (),
) -> Result[Added]:
    """Keep a lesson for every persona, or with --mine for yourself. A cue brings it up before the mistake.

    --on-command holds a shell command that has PATTERN anywhere, where * is any run of characters. --on-file holds an
    edit of a file, by its path from the project's root. --on-error shows the lesson when a tool fails with that text.
    --search-words gives other words that a prompt on its subject may use: the task, the symptom, a translation.
    """
    limits.check(tx, lessons.LIMIT, text)
    lessons.check_cues(tx, cues := _cues(on_command, on_file, on_error))
    words = lessons.checked_words(tx, search_words, is_own=mine) if search_words else None
    persona = await names.require_persona(tx, caller) if mine else caller.persona
    known = await stored.listed(tx, persona.id if persona and mine else None)
    first, is_copy = await asyncio.to_thread(copies.nearest, text, [each for each in known if not each.is_guests])
    if first and is_copy and bool(first.is_own) == mine:  # An own lesson's cues never go to a shared one.
        return await _known_already(tx, caller, first, cues, words)
    path = await _write_down(tx, persona, text) if persona and mine else ""
    lesson_id = await stored.add(
        tx,
        at=tx.stamp,
        actor_id=caller.actor.id,
        persona_id=caller.persona_id,
        text=text,
        is_own=mine,
        path=path,
        search_words=words,
    )
    await stored.set_cues(tx, lesson_id, cues)
    lines = [_("Lesson {id} is kept.", id=lesson_id)]
    if first:
        message = _(
            "It is much like lesson {id}: {text}. If they are one, use {again} and {retire}.",
            id=first.id,
            text=_excerpt(caller, first),
            again=hints.step("lesson again {id}", id=first.id),
            retire=hints.step("lesson retire {id}", id=lesson_id),
        )
        lines += [message, "" if cues else _ask_for_cue(first)]
    return Result("\n".join(filter(None, lines)), Added(id=lesson_id, is_new=True, similar=first.id if first else None))


async def _known_already(tx: Tx, caller: Caller, first: Lesson, cues: list[Cue], words: str | None) -> Result[Added]:
    await lessons.set_cues(tx, first, [*first.cues, *cues])
    if words:
        words = lessons.checked_words(tx, [words], first.search_words)
        await stored.change(tx, first, search_words=words)
    lines = [
        _("That is lesson {id} already, so no new one is kept: {text}", id=first.id, text=_excerpt(caller, first)),
        _("If it has happened again, use {step}.", step=hints.step("lesson again {id}", id=first.id)),
        _("It now has your cues too.") if cues else _ask_for_cue(first),
        _words_line(words) if words else "",
    ]
    return Result("\n".join(filter(None, lines)), Added(id=first.id, is_new=False, similar=first.id))


async def _write_down(tx: Tx, persona: Persona, text: str) -> str:
    """Queue an own lesson for LEARN.md, or for a topic file if that is full. Return the path to keep with its row.

    The row gets the path LEARN.md only once the entry has been seen there.
    """
    folder, heading = await writes.present_folder(tx, persona), f"# {_('Lessons')}"
    entry, path = f"{entries.bullet(text)} ({tx.today})", layout.MORE_LESSONS
    now = entries.current_text(folder, layout.LESSONS)
    with suppress(Refusal):
        entries.check_change(tx, folder, layout.LESSONS, writes.appended(now, entry, heading, once=True))
        path = layout.LESSONS
    subject = _("Lesson: {text}", text=text)
    await writes.queue(tx, persona, "append", subject, path=path, text=entry, heading=heading, once=True)
    return "" if path == layout.LESSONS else path


@operation(
    "lesson set",
    example='lesson set 3 --on-file "migrations/*.sql" --as ridge',
    role=Role.MEMBER,
    writes=True,
    only_rows=True,
    prepare=follow_memory,
)
async def lesson_set(
    tavern: Tavern,
    caller: Caller,
    id: int,
    *,
    on_command: Sequence[str] = (),
    on_file: Sequence[str] = (),
    on_error: Sequence[str] = (),
    no_cues: bool = False,
    search_words: Sequence[str] = (),
    dry_run: bool = False,
) -> Result[Cued]:
    """Give a lesson cues or search words, as `lesson add` does. They replace those of the same kind.

    --no-cues drops all cues. Only its writer and the owner can take any away, so what anyone else gives is added.
    --dry-run changes nothing, and tries the cues on the registered session logs.
    """
    given, tried = _cues(on_command, on_file, on_error), list[trials.Trial]()
    if not (given or no_cues or dry_run or search_words):
        raise UsageError(_("Give --on-command, --on-file, --on-error, --no-cues or --search-words."))
    async with tavern.write() as tx:
        lesson = await lessons.find(tx, caller, id)
        if not _may_show(caller, lesson):
            raise Refusal("wrong_door", _("An own lesson's cues are set on the command line or by MCP."))
        wanted = _after_setting(caller, lesson, given, no_cues=no_cues)
        lessons.check_cues(tx, wanted)
        words = _words_after_setting(tx, caller, lesson, search_words)
        if not dry_run and await caller.steps.is_first(tx, "cues"):
            await lessons.set_cues(tx, lesson, wanted)
            if search_words:
                await stored.change(tx, lesson, search_words=words)
        personas = await _personas_of(tx, caller)
    if dry_run:
        tried = await trials.on_logs(tavern, personas, given or wanted)
        lines = [f"{lessons.option(each.cue)}: {each.describe()}" for each in tried]
    else:
        lines = _cues_changed(lesson, wanted) if given or no_cues else []
    lines += [_words_line(words)] * bool(search_words) + [_("A preview: nothing was written.")] * dry_run
    data = [TrialData(kind=e.cue.kind, pattern=e.cue.pattern, matched=e.matched, of=e.total) for e in tried]
    return Result("\n".join(lines), Cued(id=id, cues=_cue_data(wanted), search_words=words, trials=data))


def _cues_changed(lesson: Lesson, wanted: list[Cue]) -> list[str]:
    dropped = [each for each in lesson.cues if each not in wanted]
    now = _("Lesson {id} has these cues: {cues}", id=lesson.id, cues=lessons.options(wanted) or "-")
    return [now, _("It no longer has: {cues}", cues=lessons.options(dropped))] if dropped else [now]


def _words_line(words: str) -> str:
    return _("Search words: {words}", words=in_quotes(words) if words else "-")


def _after_setting(caller: Caller, lesson: Lesson, given: list[Cue], *, no_cues: bool) -> list[Cue]:
    if lessons.is_writer_or_owner(caller, lesson):
        kept = [] if no_cues else [cue for cue in lesson.cues if cue.kind not in {each.kind for each in given}]
    elif no_cues:
        raise _not_yours(lesson)
    else:
        kept = lesson.cues
    return list(dict.fromkeys(kept + given))


def _words_after_setting(tx: Tx, caller: Caller, lesson: Lesson, given: Sequence[str]) -> str:
    if not given:
        return lesson.search_words or ""
    if lessons.is_writer_or_owner(caller, lesson):
        return lessons.checked_words(tx, given, is_own=lesson.is_own)
    if not "".join(given).strip():
        raise _not_yours(lesson)
    return lessons.checked_words(tx, given, lesson.search_words)


def _not_yours(lesson: Lesson) -> Refusal:
    return Refusal(
        "not_yours", _("Only {name} or the owner can do that to lesson {id}.", name=lesson.author, id=lesson.id)
    )


@operation("lesson again", example="lesson again 3 --as ridge", role=Role.MEMBER, writes=True, only_rows=True)
async def lesson_again(tx: Tx, caller: Caller, id: int) -> Result[Counted]:
    """Count that a lesson's mistake has been made again."""
    lesson = await lessons.find(tx, caller, id)
    await stored.add_repeat(tx, id, caller.persona_id)
    text = _("Lesson {id} has now come up {count} times.", id=id, count=lesson.times + 1)
    return Result(sentences(text, _ask_for_cue(lesson)), Counted(id=id, times=lesson.times + 1))


@operation("lesson retire", example="lesson retire 3 --as ridge", role=Role.MEMBER, writes=True, prepare=follow_memory)
async def lesson_retire(tavern: Tavern, caller: Caller, id: int) -> Result[LessonId]:
    """End a lesson that no longer holds. An own lesson also leaves LEARN.md."""
    done = Result(_("Lesson {id} is retired.", id=id), LessonId(id=id))
    async with tavern.write() as tx:
        if await caller.steps.taken(tx, "retire"):
            return done
        lesson = await lessons.find(tx, caller, id)
        if not lessons.is_writer_or_owner(caller, lesson):
            raise _not_yours(lesson)
        if not (lesson_file.is_list(lesson.path) and lesson.persona_id):
            await stored.change(tx, lesson, retired_at=tx.stamp)
            await caller.steps.take(tx, "retire")
            return done
        persona = await people.persona(tx, lesson.persona_id)
    await _retire_from_file(tavern, caller, persona, lesson)
    return done


async def _retire_from_file(tavern: Tavern, caller: Caller, persona: Persona, lesson: Lesson) -> None:
    async with writes.locked(tavern, persona) as folder:
        before = entries.current_text(folder, lesson.path)
        files: writes.Changes = {lesson.path: (before, before and lesson_file.without(before, lesson))}
        async with tavern.write() as tx:
            write_id = await writes.queue_swap(tx, persona, _("Retire lesson {id}", id=lesson.id), files)
            await stored.change(tx, lesson, retired_at=tx.stamp)
            await caller.steps.take(tx, "retire", write_id=write_id)
        await writes.finish_writes(tavern, persona, folder)


@operation("lesson list", example="lesson list --as ridge", prepare=follow_memory)
async def lesson_list(tx: Tx, caller: Caller, id: Sequence[int] = (), *, mine: bool = False) -> Result[Lessons]:
    """List the shared lessons and your own, or show some whole. --mine leaves out the shared ones.

    The owner sees every persona's. In the channel, own lessons are only counted.
    """
    every = [await lessons.find(tx, caller, each) for each in id]
    every = every or await stored.listed(tx, caller.persona_id, everyones=caller.is_the_owner)
    every = [each for each in every if each.is_own or not mine]
    found = [each for each in every if _may_show(caller, each)]
    texts = [_described(each, is_whole=bool(id)) for each in found]
    if hidden := len(every) - len(found):
        texts.append(_("🔒 Own lessons, which only the command line and MCP show: {count}.", count=hidden))
    empty = _("There is no lesson yet. Keep one with `tavernkeep lesson add TEXT`.")
    return Result("\n".join(texts) or empty, Lessons(lessons=list(map(_data, found))))


def _described(lesson: Lesson, *, is_whole: bool) -> str:
    lines = [lessons.heading(lesson), quote(lesson.text if is_whole else one_line(lesson.text, lessons.LIMIT.hard))]
    if lesson.cues or lesson.held:
        counts = _("held {held}, heeded {heeded}", held=lesson.held, heeded=lesson.heeded)
        lines.append(" · ".join(filter(None, [lessons.options(lesson.cues), counts])))
    if is_whole and lesson.search_words:
        lines.append(_words_line(lesson.search_words))
    return "\n".join(lines)


def _data(lesson: Lesson) -> LessonData:
    return LessonData(
        id=lesson.id,
        at=lesson.at,
        author=lesson.author,
        text=lesson.text,
        mine=bool(lesson.is_own),
        file=lesson.path or None,
        cues=_cue_data(lesson.cues),
        search_words=lesson.search_words or "",
        times=lesson.times,
        held=lesson.held,
        heeded=lesson.heeded,
    )
