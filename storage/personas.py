"""Renaming and merging personas: their rows, and the files that have to follow.

Each move of a file or folder is recorded as a row until it is done, so that a killed move can be finished.
"""

import filecmp
import os
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from storage.db.connection import Transaction

# The persona columns that a merge simply changes from the source to the target, once PREPARE has run.
# A row that would duplicate one of the target's is not needed, and is skipped.
COLUMNS = {
    "names": ("persona_id",),
    "messages": ("persona_id",),
    "mentions": ("persona_id",),
    "announced": ("persona_id",),
    "turns": ("persona_id",),
    "old_inbox": ("persona_id",),
    "last_looks": ("persona_id",),
    "questions": ("persona_id",),
    "writings": ("persona_id",),
    "dings": ("persona_id", "to_id"),
    "timed_dings": ("persona_id", "to_persona_id"),
    "todos": ("from_persona_id", "owner_persona_id"),
    "chains": ("opener_id", "reader_id"),
    "lessons": ("persona_id",),
    "lesson_repeats": ("persona_id",),
    "topic_entries": ("persona_id",),
    "commits": ("persona_id",),
    "memory_writes": ("persona_id",),
    "windows": ("persona_id",),
    "transcripts": ("persona_id",),
    "nudges": ("persona_id",),
    "projects": ("persona_id",),
    "mind_calls": ("persona_id",),
    "utterances": ("persona_id",),
    "stand_in_turns": ("persona_id",),
    "early_searches": ("persona_id",),
    "dreams": ("persona_id",),
    "dream_candidates": ("persona_id",),
}
# The tables derived from the source's own memory folder. Their rows mean nothing for the target, and are deleted.
DERIVED = ("memory_audits", "conversations", "dream_offers", "brief_parts")
PREPARE = (
    # In these statements, ?1 is the source persona and ?2 the target.
    # The source's dreams stay readable, but must not be applied to the target's memory or count as its progress.
    """UPDATE dreams SET reported = 1, status = iif(status = 'failed', status, 'expired'), write_id = NULL,
        number = number + (SELECT coalesce(max(number), 0) FROM dreams WHERE persona_id = ?2) WHERE persona_id = ?1""",
    # The source's digests must not pass for digests of the target's letters.
    """UPDATE writings SET wake = min(wake, (SELECT coalesce(max(t.wake), 0) FROM writings t
            WHERE t.persona_id = ?2 AND t.kind = writings.kind))
        WHERE persona_id = ?1 AND kind IN ('digest', 'forest')
            AND EXISTS (SELECT 1 FROM writings WHERE persona_id = ?2)""",
    # The target gets the higher wake count, except that no wake may be numbered after its open wake.
    # Where both personas have a wake of the same number, the target's is kept.
    """UPDATE OR IGNORE wakes SET persona_id = ?2, revision = NULL WHERE persona_id = ?1
        AND NOT EXISTS (SELECT 1 FROM wakes t
            WHERE t.persona_id = ?2 AND t.ended_at IS NULL AND t.number < wakes.number)""",
    """UPDATE writings SET wake = min(wake, (SELECT coalesce(max(number), 0) FROM wakes WHERE persona_id = ?2))
        WHERE persona_id = ?1""",
    """UPDATE utterances SET conversation = conversation || '-' || (SELECT name FROM personas WHERE id = ?1)
        WHERE persona_id = ?1 AND conversation IN (SELECT conversation FROM utterances WHERE persona_id = ?2)""",
    "UPDATE personas SET parent_id = nullif(?2, id) WHERE parent_id = ?1",
    """UPDATE personas SET seen_at = (SELECT max(seen_at) FROM personas WHERE id IN (?1, ?2)),
        avatar = coalesce(avatar, (SELECT avatar FROM personas WHERE id = ?1)),
        private_dreams = (SELECT max(private_dreams) FROM personas WHERE id IN (?1, ?2)),
        read_seq = min(read_seq, coalesce((SELECT min(seq) - 1 FROM mentions WHERE persona_id = ?1 AND direct
            AND seq > (SELECT read_seq FROM personas WHERE id = ?1)), read_seq))
        WHERE id = ?2""",
    "UPDATE personas SET merged_into = ?2, stand_in_since = NULL, workspace = NULL WHERE ?1 IN (id, merged_into)",
)
Root = Literal["home", "letters"]
MADE_ANEW = ("_latest.md", "_index.md")


async def merge_rows(db: Transaction, source: int, target: int, memory_folder: str) -> None:
    """Hand the source persona's rows over to the target.

    `memory_folder` is the folder in the target's memory that receives the source's memory files.
    """
    db.rights_changed = True
    for sql in PREPARE:
        await db.run(sql, source, target)
    await db.run("UPDATE writings SET first_wake = wake WHERE persona_id = ? AND first_wake > wake", source)
    await db.run("DELETE FROM dream_candidates WHERE persona_id = ? AND state = 'open'", source)
    await db.run("UPDATE lessons SET path = ? || path WHERE persona_id = ? AND path != ''", memory_folder, source)
    for table, columns in COLUMNS.items():
        for column in columns:
            await db.run(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?", target, source)
    for table in DERIVED:
        await db.run(f"DELETE FROM {table} WHERE persona_id = ?", source)
    await db.run("DELETE FROM search_documents WHERE origin = ?", f"files of {source}")
    await db.run("UPDATE search_documents SET reader = ? WHERE reader = ?", target, source)


async def rename_author(db: Transaction, old: str, new: str) -> None:
    await db.run("UPDATE search_documents SET author = ? WHERE author = ?", new, old)


class Move(NamedTuple):
    id: int
    root: Root
    source: str
    target: str


async def add_move(db: Transaction, root: Root, source: str, target: str) -> None:
    await db.insert("moves", root=root, source=source, target=target)


async def pending_moves(db: Transaction) -> list[Move]:
    return await db.all(Move, "SELECT * FROM moves ORDER BY id")


async def finish_move(db: Transaction, move: Move) -> None:
    await db.run("DELETE FROM moves WHERE id = ?", move.id)


def carry_move(source: Path, target: Path) -> None:
    """Move a file or a folder, overwriting nothing. Doing it again, or going on after a kill, does no harm."""
    if not os.path.lexists(source):
        return
    if not os.path.lexists(target) or source.samefile(target):  # Same file: on Windows, a change of case.
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
    elif (source / ".git").is_dir() and (target / ".git").is_dir():  # A blank memory was started in the meantime.
        target.rename(_free_name(target))
        source.rename(target)
    elif source.is_dir() and target.is_dir() and not source.is_symlink():
        for entry in list(source.iterdir()):
            carry_move(entry, target / entry.name)
        source.rmdir()
    elif source.is_file() and (source.name in MADE_ANEW or filecmp.cmp(source, target, shallow=False)):
        source.unlink()
    else:
        source.rename(_free_name(target))


def _free_name(taken: Path) -> Path:
    names = (taken.with_stem(f"{taken.stem}~{number}") for number in count(2))
    return next(name for name in names if not os.path.lexists(name))
