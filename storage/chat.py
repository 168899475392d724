"""Chat messages, their tags and attachments, whom they mention, and what each reader has been shown."""

import json
from typing import Literal, NamedTuple, NotRequired, TypedDict, Unpack

from storage.db.connection import Transaction
from storage.people import Speaker
from storage.quiet_hooks import ENDED

MessageKind = Literal["chat", "checkin", "notice"]
LIVE_ROOM = "tavern"
SELECT = """SELECT m.*, a.name AS actor, p.name AS persona, a.role, a.human FROM messages m
    LEFT JOIN actors a ON a.id = m.actor_id LEFT JOIN personas p ON p.id = m.persona_id"""
LIVE = "NOT m.imported AND NOT m.deleted"
NOT_OWN = "(m.actor_id IS NOT ? OR coalesce(m.persona_id, 0) != ?)"
NOT_ANNOUNCED = """NOT EXISTS (SELECT 1 FROM announced s
    WHERE s.actor_id = ?1 AND s.persona_id = ?2 AND s.kind = 'message' AND s.ref = m.seq)"""
NEXT_SEQ = """SELECT 1 + max(reserved_seq,
    coalesce((SELECT max(seq) FROM messages WHERE room = 'tavern'), 0)) FROM house"""
FileState = Literal["waiting", "stored", "guest", "too_large", "store_full", "failed"]


class Attachment(TypedDict):
    """A message's file. Rows of format 1 have only its name and URL."""

    name: str
    url: str | None
    id: NotRequired[int]  # Discord's
    type: NotRequired[str]
    size: NotRequired[int]
    state: NotRequired[FileState]
    file: NotRequired[str]  # its name in the store


class Excerpt(TypedDict):
    """The start of a message that another one answers."""

    author: str
    text: str
    guest: bool


class Message(NamedTuple):
    id: int
    room: str
    seq: int
    at: str
    actor_id: int | None
    persona_id: int | None
    kind: MessageKind
    reply_to: int | None
    discord_id: int | None
    channel_id: int | None
    imported: bool
    deleted: bool
    sender: str | None
    attachments: str
    text: str
    actor: str | None
    persona: str | None
    role: str | None
    human: bool | None
    edit_number: int = 0
    answers: str | None = None
    stand_in: bool = False
    tag: str | None = None
    old_discord_user: int | None = None
    until: str | None = None  # It stands in the briefs of those it names until then.

    @property
    def author(self) -> str:
        """The name that the message was written under. Several senders may share one webhook, and so one actor."""
        return self.persona or self.sender or self.actor or "tavernkeep"

    @property
    def is_by_webhook(self) -> bool:
        """Whether its author is a name that a webhook gave itself. That may be any name, the owner's too."""
        return bool(self.actor) and self.author not in (self.persona, self.actor)

    @property
    def files(self) -> list[Attachment]:
        return list(json.loads(self.attachments))


class MessageColumns(TypedDict):
    at: str
    kind: MessageKind
    text: str
    actor_id: NotRequired[int]
    persona_id: NotRequired[int | None]
    reply_to: NotRequired[int | None]
    discord_id: NotRequired[int | None]
    channel_id: NotRequired[int | None]
    attachments: NotRequired[str]
    sender: NotRequired[str | None]
    answers: NotRequired[str | None]
    stand_in: NotRequired[bool]
    tag: NotRequired[str | None]
    until: NotRequired[str | None]


class MessageChanges(TypedDict, total=False):
    text: str
    deleted: bool
    kind: MessageKind
    persona_id: int | None
    discord_id: int
    sender: str
    attachments: str
    edit_number: int


class Tags(NamedTuple):
    """Which messages a reader wants, by their tags. ASCII letters match in either case."""

    only: tuple[str, ...] = ()  # empty for every message, tagged or not
    without: tuple[str, ...] = ()

    @property
    def condition(self) -> str:
        among = "coalesce(m.tag, '') COLLATE NOCASE IN ({})"
        wanted, unwanted = (among.format(", ".join("?" * len(tags))) for tags in (self.only, self.without))
        return f"{wanted if self.only else 'TRUE'} AND {f'NOT {unwanted}' if self.without else 'TRUE'}"

    @property
    def values(self) -> tuple[str, ...]:
        return self.only + self.without


ANY_TAG = Tags()


async def add(db: Transaction, **columns: Unpack[MessageColumns]) -> int:
    """Record a live message under the next number, and return that number."""
    sql = f"INSERT INTO messages (seq, {', '.join(columns)}) VALUES (({NEXT_SEQ}){', ?' * len(columns)}) RETURNING seq"
    return await db.number(sql, *columns.values())


async def change(db: Transaction, message: Message, **columns: Unpack[MessageChanges]) -> None:
    await db.update("messages", message.id, **columns)


async def last_seq(db: Transaction) -> int:
    return await db.number(NEXT_SEQ) - 1


async def get(db: Transaction, seq: int, room: str = LIVE_ROOM) -> Message | None:
    return await db.one(Message, f"{SELECT} WHERE room = ? AND seq = ? AND NOT deleted", room, seq)


async def by_discord_id(db: Transaction, discord_id: int) -> Message | None:
    return await db.one(Message, f"{SELECT} WHERE discord_id = ? AND NOT deleted", discord_id)


async def by_people_before(db: Transaction, channel_id: int, discord_id: int, since: str) -> list[Message]:
    """Return what people themselves wrote just before a Discord message, newest first, deleted or not."""
    sql = f"""SELECT * FROM ({SELECT} WHERE discord_id < ? ORDER BY discord_id DESC LIMIT 20)
        WHERE channel_id = ? AND at >= ? AND human AND sender IS NULL"""
    return await db.all(Message, sql, discord_id, channel_id, since)


async def since(db: Transaction, seq: int, limit: int, room: str = LIVE_ROOM, tags: Tags = ANY_TAG) -> list[Message]:
    """Return the messages after a number, imported history included."""
    sql = f"{SELECT} WHERE room = ? AND seq > ? AND NOT deleted AND {tags.condition} ORDER BY seq LIMIT ?"
    return await db.all(Message, sql, room, seq, *tags.values, limit)


async def count_since(db: Transaction, seq: int, room: str = LIVE_ROOM, tags: Tags = ANY_TAG) -> int:
    sql = f"SELECT count(*) FROM messages m WHERE room = ? AND seq > ? AND NOT deleted AND {tags.condition}"
    return await db.number(sql, room, seq, *tags.values)


async def unread(db: Transaction, reader: Speaker, after: int, limit: int, tags: Tags = ANY_TAG) -> list[Message]:
    sql = f"{SELECT} WHERE {LIVE} AND seq > ? AND {NOT_OWN} AND {tags.condition} ORDER BY seq LIMIT ?"
    return await db.all(Message, sql, after, *reader.key, *tags.values, limit)


async def count_unread(db: Transaction, reader: Speaker, after: int, tags: Tags = ANY_TAG) -> int:
    sql = f"SELECT count(*) FROM messages m WHERE {LIVE} AND seq > ? AND {NOT_OWN} AND {tags.condition}"
    return await db.number(sql, after, *reader.key, *tags.values)


async def count_unread_mentions(db: Transaction, reader: Speaker) -> int:
    sql = """SELECT count(*) FROM mentions t JOIN messages m ON m.room = 'tavern' AND m.seq = t.seq
        WHERE t.actor_id = ? AND t.persona_id = ? AND t.seq > ? AND direct AND NOT deleted"""
    return await db.number(sql, *reader.key, cursor(reader))


async def unread_orders(db: Transaction, reader: Speaker) -> list[tuple[Message, bool]]:
    """Return the owner's messages that the reader has not read, newest first, each with whether it mentions the reader.

    Messages that mention only others are left out, and so are those with an end, and those that it has replied to.
    """
    mine = "SELECT seq FROM mentions WHERE actor_id = ?1 AND persona_id = ?2 AND seq > ?3"
    sql = f"""{SELECT} WHERE {LIVE} AND m.seq > ?3 AND a.role = 'owner' AND m.persona_id IS NULL
        AND m.until IS NULL AND (m.seq IN ({mine}) OR m.seq NOT IN (SELECT seq FROM mentions WHERE seq > ?3))
        AND m.seq NOT IN (SELECT reply_to FROM messages
            WHERE room = 'tavern' AND seq > ?3 AND persona_id = ?2 AND reply_to IS NOT NULL AND NOT stand_in)
        ORDER BY m.seq DESC"""
    values = (*reader.key, cursor(reader))
    found, mentioning = await db.all(Message, sql, *values), set(await db.column(mine, *values))
    return [(each, each.seq in mentioning) for each in found]


async def standing(db: Transaction, now: str, reader: Speaker | None = None) -> list[Message]:
    """Return the messages whose end is still to come, the newest first: all, or those that name a reader."""
    sql = f"""{SELECT} WHERE m.until > ?3 AND NOT m.deleted AND a.role != 'guest' AND (?1 IS NULL OR EXISTS (
        SELECT 1 FROM mentions WHERE actor_id = ?1 AND persona_id = ?2 AND seq = m.seq)) ORDER BY +m.seq DESC"""
    return await db.all(Message, sql, *(reader.key if reader else (None, None)), now)


async def ended_for(db: Transaction, reader: Speaker, now: str) -> list[Message]:
    """Return the messages whose end is news to the reader."""
    ended = ENDED.format(actor="?1", persona="?2", read="?3", now="?4")
    return await db.all(Message, f"{SELECT} WHERE m.id IN ({ended})", *reader.key, cursor(reader), now)


async def dealings(db: Transaction, reader: Speaker, count: int) -> list[Message]:
    """Return the persona's last messages, the messages that they reply to, and its last mentions, the newest first."""
    sql = f"""WITH own AS (SELECT seq, reply_to FROM messages WHERE room = 'tavern' AND persona_id = ?2
            ORDER BY seq DESC LIMIT ?3),
        named AS (SELECT seq FROM mentions WHERE actor_id = ?1 AND persona_id = ?2 AND direct
            ORDER BY seq DESC LIMIT ?3)
        {SELECT} WHERE m.room = 'tavern' AND NOT m.deleted
            AND m.seq IN (SELECT seq FROM own UNION SELECT reply_to FROM own UNION SELECT seq FROM named)
        ORDER BY m.seq DESC"""
    return await db.all(Message, sql, *reader.key, count)


async def seq_before_last(db: Transaction, count: int, reader: Speaker | None = None) -> int:
    """Return the cursor that leaves the last `count` live messages unread."""
    sql = f"SELECT seq FROM messages m WHERE {LIVE} AND {NOT_OWN} ORDER BY seq DESC LIMIT 1 OFFSET ?"
    return await db.number(sql, *(reader.key if reader else (0, 0)), count)


async def important(db: Transaction, reader: Speaker, after: int, until: int) -> list[Message]:
    """Return the direct mentions of the reader, and the owner's messages, in a range."""
    sql = f"""{SELECT} WHERE {LIVE} AND seq > ? AND seq <= ? AND {NOT_OWN} AND (a.role = 'owner' OR EXISTS (
        SELECT 1 FROM mentions t WHERE t.actor_id = ? AND t.persona_id = ? AND t.seq = m.seq AND direct))
        ORDER BY seq"""
    return await db.all(Message, sql, after, until, *reader.key, *reader.key)


async def advance(db: Transaction, reader: Speaker, seq: int, edit_number: int = 0) -> None:
    """Move the reader's cursors forward to this message and this edit."""
    table, record = ("personas", reader.persona) if reader.persona else ("actors", reader.actor)
    sql = f"UPDATE {table} SET read_seq = max(read_seq, ?), read_edit = max(read_edit, ?) WHERE id = ?"
    await db.run(sql, seq, edit_number, record.id)


async def add_mentions(db: Transaction, rows: list[tuple[int, int, int, bool, bool]], edit_number: int = 0) -> None:
    """Record mentions. Each row is actor, persona or 0, seq, whether it is direct, and whether it ends a `wait`.

    If the message already mentions the reader, the row changes only when an indirect mention becomes direct.
    """
    sql = """INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET direct = 1, wakes = excluded.wakes, edit_number = excluded.edit_number WHERE excluded.direct > direct"""
    await db.run_many(sql, [(*row, edit_number) for row in rows])


async def names_directly(db: Transaction, seq: int, reader: tuple[int, int]) -> bool:
    sql = "SELECT direct FROM mentions WHERE actor_id = ? AND persona_id = ? AND seq = ?"
    return bool(await db.value(sql, *reader, seq))


async def new_mentions(db: Transaction, reader: Speaker, limit: int, now: str, *, guests: bool) -> list[Message]:
    """Return the messages that wake the reader: unread mentions, and mentions that an unread edit has added."""
    sql = f"""{SELECT} WHERE room = 'tavern' AND m.seq IN (
            SELECT seq FROM mentions WHERE actor_id = ?1 AND persona_id = ?2 AND seq > ?3 AND wakes UNION ALL
            SELECT seq FROM mentions WHERE actor_id = ?1 AND persona_id = ?2 AND edit_number > 0
                AND edit_number > ?6 AND wakes)
        AND NOT deleted AND (?4 OR a.role IS NOT 'guest') AND {NOT_ANNOUNCED} AND coalesce(m.until > ?7, 1)
        ORDER BY m.seq LIMIT ?5"""
    return await db.all(Message, sql, *reader.key, cursor(reader), guests, limit, edit_cursor(reader), now)


async def new_from(db: Transaction, reader: Speaker, author: Speaker, limit: int) -> list[Message]:
    """Return the author's messages that are new to the reader, except those with a muted mention of the reader."""
    sql = f"""{SELECT} WHERE room = 'tavern' AND seq IN (
            SELECT seq FROM messages m WHERE {LIVE} AND seq > ?3 UNION ALL
            SELECT seq FROM messages WHERE edit_number > 0 AND edit_number > ?7 AND NOT deleted)
        AND m.actor_id = ?4 AND ?5 IN (0, m.persona_id) AND (m.actor_id != ?1 OR coalesce(m.persona_id, 0) != ?2)
        AND NOT m.stand_in AND {NOT_ANNOUNCED} AND NOT EXISTS (
            SELECT 1 FROM mentions t WHERE t.actor_id = ?1 AND t.persona_id = ?2 AND t.seq = m.seq AND direct > wakes)
        ORDER BY seq LIMIT ?6"""
    return await db.all(Message, sql, *reader.key, cursor(reader), *author.key, limit, edit_cursor(reader))


def cursor(reader: Speaker) -> int:
    return (reader.persona or reader.actor).read_seq


def edit_cursor(reader: Speaker) -> int:
    return (reader.persona or reader.actor).read_edit


async def last_edit(db: Transaction) -> int:
    return await db.number("SELECT max(edit_number) FROM messages WHERE edit_number > 0")


async def edited_since_read(db: Transaction, reader: Speaker, limit: int) -> list[Message]:
    """Return the messages that the reader has read, and that have changed since, in the order of their edits."""
    sql = f"""{SELECT} WHERE edit_number > 0 AND edit_number > ? AND +seq <= ? AND NOT deleted AND {NOT_OWN}
        ORDER BY edit_number LIMIT ?"""
    return await db.all(Message, sql, edit_cursor(reader), cursor(reader), *reader.key, limit)


class Mark(NamedTuple):
    """The record that an item of news has been shown: the name of the item's kind, and the number of its row."""

    kind: str
    ref: int


async def announce(db: Transaction, reader: Speaker, items: list[Mark]) -> None:
    """Record that these items of news have been shown to the reader."""
    rows = [(*reader.key, kind, ref) for kind, ref in items]
    await db.run_many("INSERT OR IGNORE INTO announced VALUES (?, ?, ?, ?)", rows)


async def announced(db: Transaction, reader: Speaker, kind: str) -> set[int]:
    sql = "SELECT ref FROM announced WHERE actor_id = ? AND persona_id = ? AND kind = ?"
    return set(await db.column(sql, *reader.key, kind))


async def by_persona(db: Transaction, persona_id: int, since: str, limit: int) -> list[Message]:
    """Return the persona's own last posts from a time on, oldest first."""
    sql = f"""{SELECT} WHERE {LIVE} AND m.persona_id = ? AND m.at >= ? AND kind = 'chat' AND NOT stand_in
        ORDER BY seq DESC LIMIT ?"""
    return (await db.all(Message, sql, persona_id, since, limit))[::-1]


async def count_by_room(db: Transaction) -> dict[str, int]:
    """Count each room's messages, the fullest room first."""
    sql = "SELECT room, count(*) FROM messages WHERE NOT deleted GROUP BY 1 ORDER BY 2 DESC, 1"
    return {row[0]: row[1] for row in await db.run(sql)}
