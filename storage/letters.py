"""Letters, batons, digests and dialogue letters: the rows that have a file. Their table is called `writings`."""

import json
from itertools import count
from typing import Literal, NamedTuple, NotRequired, TypedDict, Unpack

from storage.db.connection import Transaction

LetterKind = Literal["letter", "baton", "digest", "forest", "dialogue", "closing"]
PLACE = "coalesce(sort_at, written_at)"


class Letter(NamedTuple):
    id: int
    persona_id: int | None
    kind: LetterKind
    wake: int
    first_wake: int | None
    written_at: str
    path: str
    file_hash: str | None
    header: str
    text: str
    sort_at: str | None = None

    @property
    def sorts_at(self) -> str:
        """The time by which the text sorts. This is `written_at`, unless a fast clock dated an older text later."""
        return self.sort_at or self.written_at

    @property
    def fields(self) -> dict[str, str]:
        return dict(json.loads(self.header))

    @property
    def file_name(self) -> str:
        return self.path.rsplit("/", 1)[-1]


class NewLetter(TypedDict):
    persona_id: int | None
    kind: LetterKind
    wake: int
    written_at: str
    text: str
    first_wake: NotRequired[int | None]
    file_hash: NotRequired[str]
    sort_at: NotRequired[str | None]


class LetterChanges(TypedDict, total=False):
    path: str
    file_hash: str | None
    header: str
    text: str


async def add(db: Transaction, path: str, header: dict[str, str], **columns: Unpack[NewLetter]) -> Letter:
    """Add a row under `path`, or under a numbered form of it if that is taken."""
    path = await free_path(db, path)
    row = await db.insert("writings", path=path, header=json.dumps(header, ensure_ascii=False), **columns)
    return (await db.all(Letter, "SELECT * FROM writings WHERE id = ?", row))[0]


async def free_path(db: Transaction, wanted: str) -> str:
    path, numbers = wanted, count(2)
    while await db.value("SELECT 1 FROM writings WHERE path = ?", path):
        path = f"{wanted.removesuffix('.md')}~{next(numbers)}.md"
    return path


async def place_after(db: Transaction, persona_id: int, now: str) -> str | None:
    """Return the `sort_at` that makes a text written now the persona's newest, or None if `now` is late enough."""
    last = await db.value(f"SELECT max({PLACE}) FROM writings WHERE persona_id = ?", persona_id)
    return str(last) if last and last > now else None


async def change(db: Transaction, letter_id: int, **columns: Unpack[LetterChanges]) -> None:
    await db.update("writings", letter_id, **columns)


async def get(db: Transaction, letter_id: int) -> Letter | None:
    return await db.one(Letter, "SELECT * FROM writings WHERE id = ?", letter_id)


async def newest(db: Transaction, persona_id: int | None, kind: LetterKind) -> Letter | None:
    found = await listed(db, persona_id, kind, limit=1)
    return found[0] if found else None


async def newest_own(db: Transaction, persona_id: int, kind: LetterKind) -> Letter | None:
    """Return the newest text that the persona wrote itself. Texts that its client wrote automatically do not count."""
    sql = f"""SELECT * FROM writings WHERE persona_id = ? AND kind = ? AND json_extract(header, '$.automatic') IS NULL
        ORDER BY {PLACE} DESC, id DESC LIMIT 1"""
    return await db.one(Letter, sql, persona_id, kind)


async def exists_in_wake(db: Transaction, persona_id: int, kind: LetterKind, wake: int) -> bool:
    return bool(
        await db.value("SELECT 1 FROM writings WHERE persona_id = ? AND kind = ? AND wake = ?", persona_id, kind, wake)
    )


async def listed(db: Transaction, persona_id: int | None, kind: LetterKind, limit: int = -1) -> list[Letter]:
    """Return the persona's texts of this kind, newest first."""
    sql = f"SELECT * FROM writings WHERE persona_id IS ? AND kind = ? ORDER BY {PLACE} DESC, id DESC LIMIT ?"
    return await db.all(Letter, sql, persona_id, kind, limit)


async def after_wake(db: Transaction, persona_id: int, kind: LetterKind, wake: int) -> list[Letter]:
    sql = f"SELECT * FROM writings WHERE persona_id = ? AND kind = ? AND wake > ? ORDER BY {PLACE}, id"
    return await db.all(Letter, sql, persona_id, kind, wake)


async def covered(db: Transaction, persona_id: int, kind: LetterKind) -> int:
    """Return the last wake that a digest of this kind covers; -1 if there is none."""
    sql = "SELECT coalesce(max(wake), -1) FROM writings WHERE persona_id = ? AND kind = ?"
    return await db.number(sql, persona_id, kind)


async def under(db: Transaction, folder: str = "") -> list[Letter]:
    """Return the rows whose path starts with `folder`."""
    sql = "SELECT * FROM writings WHERE path >= ?1 AND path < ?1 || char(1114111) ORDER BY id"
    return await db.all(Letter, sql, folder)


async def unfiled(db: Transaction) -> list[Letter]:
    """Return the rows whose file is still to be written."""
    return await db.all(Letter, "SELECT * FROM writings WHERE file_hash IS NULL ORDER BY id")


async def paths(db: Transaction) -> set[str]:
    return set(await db.column("SELECT path FROM writings"))
