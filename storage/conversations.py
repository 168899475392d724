"""Each conversation's compiled prompt, the windows that hooks report, and what each window has been told."""

import json
from dataclasses import dataclass
from typing import Literal, TypedDict, Unpack, overload

from storage.chat import Mark
from storage.db.connection import Transaction

# The steps of deferring an automatic compaction: it is put off, the persona is asked for a letter, and it may run.
Deferral = Literal["none", "put off", "asked", "over"]
Scope = Literal["user", "project"]  # where a client has its hooks
NewsState = Literal["told", "unconfirmed", "taken back"]


@dataclass
class Conversation:
    id: int
    persona_id: int
    name: str
    raw_prompt: str
    compiled: str
    revision: str
    compiled_at: str
    known_core: str
    greeted: bool
    warned_head: str | None
    uncommitted: str


@dataclass
class Window:
    """A harness conversation that hooks have reported, as one persona that it is or has been."""

    id: int
    persona_id: int
    name: str
    opened_at: str
    seen_at: str
    ended_at: str | None
    nudges: str
    client: str = "claude-code"
    attended: bool = True
    idle: bool = False
    prompts: int = 0
    prompted_at: str | None = None
    in_subagent: bool = False
    owes_brief: bool = False
    deferral: Deferral = "none"
    compacted_wake: int | None = None
    summary_mark: str = ""
    transcript_mark: str = ""
    left_at: str | None = None  # when the window became another persona
    absences: str = "[]"  # JSON: [from, to] for each earlier time as another persona, or as nobody
    pinned: bool = False  # launched with TAVERN_AS, so it stays with its actor
    scope: Scope = "project"
    folder: str = ""
    process: int | None = None
    briefed_at: str | None = None  # when a hook last gave it the brief

    @property
    def times_away(self) -> list[tuple[str, str]]:
        """The times in which the window was not this persona. "~" sorts after every time."""
        return [*map(tuple, json.loads(self.absences)), *([(self.left_at, "~")] if self.left_at else [])]


class Prompt(TypedDict):
    raw_prompt: str
    compiled: str
    revision: str
    compiled_at: str
    known_core: str


class NewConversation(Prompt):
    persona_id: int
    name: str


class ConversationChanges(TypedDict, total=False):
    raw_prompt: str
    compiled: str
    revision: str
    compiled_at: str
    known_core: str
    greeted: bool
    warned_head: str
    uncommitted: str


class WindowChanges(TypedDict, total=False):
    ended_at: str
    nudges: str
    client: str
    attended: bool
    idle: bool
    prompts: int
    prompted_at: str
    in_subagent: bool
    owes_brief: bool
    deferral: Deferral
    compacted_wake: int | None
    summary_mark: str
    transcript_mark: str
    left_at: str | None
    absences: str
    pinned: bool
    scope: Scope
    folder: str
    process: int | None
    briefed_at: str


async def get(db: Transaction, persona_id: int, name: str) -> Conversation | None:
    return await db.one(Conversation, "SELECT * FROM conversations WHERE persona_id = ? AND name = ?", persona_id, name)


async def add(db: Transaction, **columns: Unpack[NewConversation]) -> Conversation:
    row = await db.insert("conversations", **columns)
    return (await db.all(Conversation, "SELECT * FROM conversations WHERE id = ?", row))[0]


@overload
async def change(db: Transaction, record: Conversation, **columns: Unpack[ConversationChanges]) -> None: ...
@overload
async def change(db: Transaction, record: Window, **columns: Unpack[WindowChanges]) -> None: ...
async def change(db: Transaction, record: Conversation | Window, **columns: object) -> None:
    await db.update("windows" if isinstance(record, Window) else "conversations", record.id, **columns)
    vars(record).update(columns)


async def forget(db: Transaction, persona_id: int, name: str) -> None:
    """Reset a conversation, so that it starts afresh. A reminder that is still to be delivered is kept."""
    sql = """UPDATE conversations SET raw_prompt = '', compiled = '', greeted = 0, warned_head = NULL
        WHERE persona_id = ? AND name = ?"""
    await db.run(sql, persona_id, name)


async def touch_window(db: Transaction, persona_id: int, name: str, at: str) -> Window:
    """Record activity in a window, opening it if need be, and return it."""
    sql = """INSERT INTO windows (persona_id, name, opened_at, seen_at) VALUES (?1, ?2, ?3, ?3)
        ON CONFLICT (persona_id, name) DO UPDATE SET seen_at = ?3, ended_at = NULL,
            opened_at = iif(ended_at IS NULL, opened_at, ?3) RETURNING *"""
    return (await db.all(Window, sql, persona_id, name, at))[0]


async def open_windows(db: Transaction, persona_id: int | None = None) -> list[Window]:
    sql = "SELECT * FROM windows WHERE ended_at IS NULL AND persona_id = coalesce(?, persona_id) ORDER BY id"
    return await db.all(Window, sql, persona_id)


async def window(db: Transaction, persona_id: int, name: str) -> Window | None:
    return await db.one(Window, "SELECT * FROM windows WHERE persona_id = ? AND name = ?", persona_id, name)


async def window_by_id(db: Transaction, window_id: int) -> Window:
    return (await db.all(Window, "SELECT * FROM windows WHERE id = ?", window_id))[0]


async def present(db: Transaction, names: list[str]) -> list[Window]:
    """Return the windows with these names as the personas that they are now, the one opened last first."""
    sql = "SELECT * FROM windows WHERE left_at IS NULL AND name IN (SELECT value FROM json_each(?))"
    return await db.all(Window, f"{sql} ORDER BY opened_at DESC, id DESC", json.dumps(names))


async def of_processes(db: Transaction, pids: list[int]) -> list[Window]:
    """Return the windows that processes with these ids have shown, the one seen last first."""
    sql = "SELECT * FROM windows WHERE left_at IS NULL AND process IN (SELECT value FROM json_each(?))"
    return await db.all(Window, f"{sql} ORDER BY seen_at DESC, id DESC", json.dumps(pids))


async def add_transcript(db: Transaction, persona_id: int, path: str, window_id: int | None = None) -> None:
    sql = "INSERT INTO transcripts VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET window_id = coalesce(?3, window_id)"
    await db.run(sql, persona_id, path, window_id)


async def times_away(db: Transaction, persona_id: int) -> dict[str, list[tuple[str, str]]]:
    """Return, for each transcript of a window, the times in which that window was not this persona."""
    rows = await db.run("SELECT path, window_id FROM transcripts WHERE persona_id = ? AND window_id", persona_id)
    return {path: (await window_by_id(db, window_id)).times_away for path, window_id in rows}


async def transcripts(db: Transaction, persona_id: int) -> list[str]:
    return await db.column("SELECT path FROM transcripts WHERE persona_id = ? ORDER BY path", persona_id)


async def any_uncommitted(db: Transaction, persona_id: int) -> bool:
    return bool(await db.value("SELECT 1 FROM conversations WHERE persona_id = ? AND uncommitted != '[]'", persona_id))


async def clear_uncommitted(db: Transaction, persona_id: int) -> None:
    await db.run("UPDATE conversations SET uncommitted = '[]' WHERE persona_id = ?", persona_id)


async def add_news(db: Transaction, window_id: int, marks: list[Mark], state: NewsState) -> None:
    """Record items of news for a window, in this state. An item that the window already has keeps its state."""
    await db.run_many(
        "INSERT OR IGNORE INTO window_news VALUES (?, ?, ?, ?)", [(window_id, *each, state) for each in marks]
    )


async def told_news(db: Transaction, window_id: int) -> set[Mark]:
    rows = await db.run("SELECT kind, ref FROM window_news WHERE window_id = ? AND state = 'told'", window_id)
    return {Mark(kind, ref) for kind, ref in rows}


async def confirm_news(db: Transaction, window_id: int) -> None:
    await db.run("DELETE FROM window_news WHERE window_id = ? AND state = 'unconfirmed'", window_id)


async def take_back_news(db: Transaction, persona_id: int) -> None:
    """Make the persona's unconfirmed news new again. Each item can be taken back only once."""
    unconfirmed = "state = 'unconfirmed' AND window_id IN (SELECT id FROM windows WHERE persona_id = ?1)"
    marks = f"SELECT kind, ref FROM window_news WHERE {unconfirmed}"
    await db.run(f"DELETE FROM announced WHERE persona_id = ?1 AND (kind, ref) IN ({marks})", persona_id)
    await db.run(f"UPDATE window_news SET state = 'taken back' WHERE {unconfirmed}", persona_id)


async def give_back_news(db: Transaction, window: Window) -> None:
    """Make the news that a window was told new again."""
    marks = "SELECT kind, ref FROM window_news WHERE window_id = ?2 AND state = 'told'"
    await db.run(
        f"DELETE FROM announced WHERE persona_id = ?1 AND (kind, ref) IN ({marks})", window.persona_id, window.id
    )
    await db.run("DELETE FROM window_news WHERE window_id = ? AND state = 'told'", window.id)


async def has_unconfirmed_news(db: Transaction, persona_id: int) -> bool:
    sql = "SELECT 1 FROM window_news JOIN windows w ON w.id = window_id WHERE persona_id = ? AND state = 'unconfirmed'"
    return bool(await db.value(sql, persona_id))


async def was_nudged(db: Transaction, persona_id: int, mark: Mark) -> bool:
    return bool(await db.value("SELECT 1 FROM nudges WHERE persona_id = ? AND kind = ? AND ref = ?", persona_id, *mark))


async def add_nudge(db: Transaction, persona_id: int, marks: list[Mark], at: str) -> None:
    await db.run_many("INSERT OR IGNORE INTO nudges VALUES (?, ?, ?, ?)", [(persona_id, *each, at) for each in marks])


async def count_nudges(db: Transaction, persona_id: int, since: str, until: str) -> int:
    sql = "SELECT count(DISTINCT at) FROM nudges WHERE persona_id = ? AND at > ? AND at <= ?"
    return await db.number(sql, persona_id, since, until)
