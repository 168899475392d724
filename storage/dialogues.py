"""Dialogues. A dialogue's round and status follow from its letters. Its table is called `chains`."""

from typing import Literal, NamedTuple, TypedDict, Unpack

from storage.db.connection import Transaction

DialogueStatus = Literal["awaiting_courier", "delivered", "closed"]
SELECT = """SELECT c.*, o.name AS opener, r.name AS reader, o.actor_id, a.name AS courier FROM chains c
    JOIN personas o ON o.id = c.opener_id JOIN personas r ON r.id = c.reader_id
    JOIN actors a ON a.id = c.courier_id"""


class DialogueLetter(NamedTuple):
    writing_id: int
    position: int  # from 0: outgoing, response, outgoing_2, ...
    health_fee: int
    delivered_at: str | None
    note: str
    reward: int
    carried_by: str | None
    persona_id: int
    wake: int
    written_at: str
    path: str
    text: str
    by_model: str | None = None

    @property
    def round(self) -> int:
        return self.position // 2 + 1

    @property
    def file_name(self) -> str:
        return self.path.rsplit("/", 1)[-1]


class Dialogue(NamedTuple):
    """A dialogue, with its letters in order."""

    id: int
    opener_id: int
    reader_id: int
    courier_id: int
    rounds: int
    closed_at: str | None
    opener: str
    reader: str
    actor_id: int
    courier: str
    letters: list[DialogueLetter]

    @property
    def last(self) -> DialogueLetter:
        return self.letters[-1]

    @property
    def status(self) -> DialogueStatus:
        if self.closed_at:
            return "closed"
        return "delivered" if self.last.delivered_at else "awaiting_courier"

    @property
    def next_writer_id(self) -> int:
        """The id of the persona who writes next, and whom the last letter is for."""
        return self.reader_id if len(self.letters) % 2 else self.opener_id

    def ends(self, letter: DialogueLetter) -> tuple[str, str]:
        """Return the names of the letter's sender and recipient."""
        return (self.reader, self.opener) if letter.position % 2 else (self.opener, self.reader)


class NewChain(TypedDict):
    opener_id: int
    reader_id: int
    courier_id: int
    rounds: int


class ChainChanges(TypedDict, total=False):
    rounds: int
    closed_at: str | None


class NewChainLetter(TypedDict):
    writing_id: int
    chain_id: int
    position: int
    health_fee: int
    delivered_at: str | None


class ChainLetterChanges(TypedDict, total=False):
    delivered_at: str
    courier_id: int
    note: str
    reward: int


async def add(db: Transaction, **columns: Unpack[NewChain]) -> int:
    return await db.insert("chains", **columns)


async def add_letter(db: Transaction, **columns: Unpack[NewChainLetter]) -> None:
    await db.insert("chain_letters", **columns)


async def change_letter(db: Transaction, letter: DialogueLetter, **columns: Unpack[ChainLetterChanges]) -> None:
    await db.update("chain_letters", letter.writing_id, **columns)


async def change(db: Transaction, chain_id: int, **columns: Unpack[ChainChanges]) -> None:
    await db.update("chains", chain_id, **columns)


async def get(db: Transaction, chain_id: int) -> Dialogue | None:
    found = await _load(db, "c.id = ?", chain_id)
    return found[0] if found else None


async def listed(db: Transaction, persona_id: int | None = None, *, open_only: bool = False) -> list[Dialogue]:
    condition = "(?1 IS NULL OR ?1 IN (opener_id, reader_id)) AND (NOT ?2 OR closed_at IS NULL)"
    return await _load(db, condition, persona_id, open_only)


async def _load(db: Transaction, condition: str, *values: object) -> list[Dialogue]:
    letters = """SELECT writing_id, position, health_fee, delivered_at, note, reward, a.name AS carried_by,
            persona_id, wake, written_at, path, text, json_extract(header, '$.written_by_model') AS by_model
        FROM chain_letters l JOIN writings w ON w.id = writing_id LEFT JOIN actors a ON a.id = courier_id
        WHERE chain_id = ? ORDER BY position"""
    rows = await db.run(f"{SELECT} WHERE {condition} ORDER BY c.id", *values)
    return [Dialogue(**row, letters=await db.all(DialogueLetter, letters, row["id"])) for row in rows]
