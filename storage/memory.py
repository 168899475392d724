"""Rows about memory: unfinished writes and audits."""

import json
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

from storage.db.connection import Transaction

WriteKind = Literal["append", "put", "seed", "swap"]


class Write(NamedTuple):
    """A write to a memory folder that is not finished yet."""

    id: int
    persona_id: int
    at: str
    kind: WriteKind
    subject: str
    intent: str
    changes: str | None
    problem: str | None

    @property
    def name(self) -> str:
        """The name by which the write's commit is found.

        A history can outlive a database, so the id alone might name an older write.
        """
        return f"{self.id} {self.at}"

    @property
    def paths(self) -> set[str]:
        intent = json.loads(self.intent)
        return set(intent["files"]) if "files" in intent else {intent["path"]}


class Audit(NamedTuple):
    """The result of checking a memory folder's newest revision, with the core that is in force."""

    persona_id: int
    head: str
    problems: str
    revision: str  # the revision in force: the head, or the last valid revision before it
    core: str


class WriteChanges(TypedDict, total=False):
    changes: str
    problem: str


async def add_write(
    db: Transaction, persona_id: int, at: str, kind: WriteKind, subject: str, intent: dict[str, Any]
) -> int:
    return await db.insert(
        "memory_writes",
        persona_id=persona_id,
        at=at,
        kind=kind,
        subject=subject,
        intent=json.dumps(intent, ensure_ascii=False),
    )


async def writes(db: Transaction, persona_id: int | None = None, *, failed: bool = False) -> list[Write]:
    sql = """SELECT * FROM memory_writes
        WHERE persona_id = coalesce(?, persona_id) AND (problem IS NOT NULL) = ? ORDER BY id"""
    return await db.all(Write, sql, persona_id, failed)


async def unfinished(db: Transaction, persona_id: int | None = None) -> list[Write]:
    """Return the writes that are pending or have failed, in order."""
    return await db.all(
        Write, "SELECT * FROM memory_writes WHERE persona_id = coalesce(?, persona_id) ORDER BY id", persona_id
    )


async def change_write(db: Transaction, write: Write, **columns: Unpack[WriteChanges]) -> None:
    await db.update("memory_writes", write.id, **columns)


async def finish_write(db: Transaction, write: Write) -> None:
    await db.run("DELETE FROM memory_writes WHERE id = ?", write.id)


async def audit(db: Transaction, persona_id: int) -> Audit | None:
    return await db.one(
        Audit, "SELECT persona_id, head, problems, revision, core FROM memory_audits WHERE persona_id = ?", persona_id
    )


async def save_audit(db: Transaction, found: Audit) -> None:
    await db.run("REPLACE INTO memory_audits VALUES (?, ?, ?, ?, ?, NULL)", *found)


async def head_to_index(db: Transaction, persona_id: int) -> str | None:
    """Return the audited head of the persona's memory, unless its files have been indexed at that head."""
    sql = "SELECT head FROM memory_audits WHERE persona_id = ? AND indexed_head IS NOT head"
    head: str | None = await db.value(sql, persona_id)
    return head


async def note_indexed(db: Transaction, persona_id: int, head: str) -> None:
    await db.run("UPDATE memory_audits SET indexed_head = ? WHERE persona_id = ?", head, persona_id)
