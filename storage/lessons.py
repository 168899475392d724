"""Lessons, with their cues and their repeats."""

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple, NotRequired, TypedDict, Unpack

from storage.db.connection import Transaction

CueKind = Literal["command", "file", "error"]
COUNTED = "(r.dream_id IS NULL OR (SELECT status FROM dreams WHERE id = r.dream_id) = 'dreamed')"
LESSONS = f"""SELECT l.id, l.at, coalesce(p.name, a.name) AS author, l.text, l.actor_id, l.persona_id, l.is_own, l.path,
        l.retired_at, l.search_words, a.role = 'guest' AS is_guests,
        l.first_times + (SELECT count(*) FROM lesson_repeats r WHERE r.lesson_id = l.id AND {COUNTED}) AS times,
        (SELECT count(*) FROM holds WHERE lesson_id = l.id AND outcome != 'failed') AS held,
        (SELECT count(*) FROM holds WHERE lesson_id = l.id AND outcome = 'heeded') AS heeded,
        (SELECT json_group_array(json_array(kind, pattern)) FROM
            (SELECT * FROM lesson_cues WHERE lesson_id = l.id AND a.role != 'guest' ORDER BY rowid)) AS cue_list
    FROM lessons l JOIN actors a ON a.id = l.actor_id LEFT JOIN personas p ON p.id = l.persona_id"""


class Cue(NamedTuple):
    kind: CueKind
    pattern: str


class Lesson(NamedTuple):
    id: int
    at: str
    author: str
    text: str
    actor_id: int
    persona_id: int | None
    is_own: bool  # its persona's, and not shared
    path: str  # of the memory file that holds an own lesson
    retired_at: str | None
    search_words: str | None  # None until somebody, or a dream, has given them
    is_guests: bool
    times: int
    held: int
    heeded: int
    cue_list: str

    @property
    def cues(self) -> list[Cue]:
        return [Cue(*each) for each in json.loads(self.cue_list)]


class NewLesson(TypedDict):
    at: str
    actor_id: int
    persona_id: int | None
    text: str
    is_own: NotRequired[bool]
    path: NotRequired[str]
    first_times: NotRequired[int]
    search_words: NotRequired[str | None]


class LessonChanges(TypedDict, total=False):
    text: str
    path: str
    first_times: int
    retired_at: str | None
    search_words: str


async def add(db: Transaction, **columns: Unpack[NewLesson]) -> int:
    return await db.insert("lessons", **columns)


async def change(db: Transaction, lesson: Lesson, **columns: Unpack[LessonChanges]) -> None:
    await db.update("lessons", lesson.id, **columns)


async def get(db: Transaction, lesson_id: int) -> Lesson | None:
    return await db.one(Lesson, f"{LESSONS} WHERE l.id = ?", lesson_id)


async def listed(db: Transaction, persona_id: int | None = None, *, everyones: bool = False) -> list[Lesson]:
    """Return the shared lessons that are not retired, and the persona's own, or else everyone's."""
    sql = f"{LESSONS} WHERE l.retired_at IS NULL AND (NOT l.is_own OR l.persona_id = ? OR ?) ORDER BY l.id"
    return await db.all(Lesson, sql, persona_id, everyones)


async def own(db: Transaction, persona_id: int) -> list[Lesson]:
    """Return the persona's own lessons, the retired ones too."""
    return await db.all(Lesson, f"{LESSONS} WHERE l.is_own AND l.persona_id = ? ORDER BY l.id", persona_id)


async def with_cues(db: Transaction, persona_id: int) -> list[Lesson]:
    """Return the lessons whose cues apply to the persona."""
    sql = f"""{LESSONS} WHERE l.id IN (SELECT lesson_id FROM lesson_cues) AND l.retired_at IS NULL
        AND (NOT l.is_own OR l.persona_id = ?) ORDER BY l.id"""
    return await db.all(Lesson, sql, persona_id)


async def set_cues(db: Transaction, lesson_id: int, cues: Iterable[Cue]) -> None:
    await db.run("DELETE FROM lesson_cues WHERE lesson_id = ?", lesson_id)
    await db.run_many("INSERT OR IGNORE INTO lesson_cues VALUES (?, ?, ?)", [(lesson_id, *cue) for cue in cues])


async def add_repeat(db: Transaction, lesson_id: int, persona_id: int | None, dream_id: int | None = None) -> None:
    await db.insert("lesson_repeats", lesson_id=lesson_id, persona_id=persona_id, dream_id=dream_id)


async def unreported_repeats(db: Transaction, persona_id: int | None) -> list[int]:
    """Return the lesson of each repeat that no report has told of: one persona's repeats, or everyone's."""
    sql = f"SELECT lesson_id FROM lesson_repeats r WHERE NOT reported AND {COUNTED} AND (?1 IS NULL OR persona_id = ?1)"
    return await db.column(sql, persona_id)


async def mark_reported(db: Transaction, persona_id: int | None) -> None:
    sql = f"""UPDATE lesson_repeats AS r SET reported = 1
        WHERE NOT reported AND {COUNTED} AND (?1 IS NULL OR persona_id = ?1)"""
    await db.run(sql, persona_id)
