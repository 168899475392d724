"""Actors, personas, their names and their Discord accounts."""

from dataclasses import dataclass
from typing import NamedTuple, NotRequired, TypedDict, Unpack, overload

from storage.db.connection import Transaction

# These are keyed by an actor, and a persona or 0.
READERS_TABLES = ("mentions", "announced", "old_inbox", "last_looks", "questions")
# The tables whose rows name two speakers, each with the prefix of one speaker's `actor_id` and `persona_id` columns.
SPEAKER_COLUMNS = (("todos", "from_"), ("todos", "owner_"), ("timed_dings", ""), ("timed_dings", "to_"))
EVERYDAY_COLUMNS = {"active_at", "recent_writes", "told_broke", "seen_at", "listening_until"}


@dataclass
class Actor:
    id: int
    name: str
    role: str
    human: bool
    free_use: bool
    courier: bool
    balance: int
    read_seq: int
    active_at: str | None
    recent_writes: str
    told_broke: bool
    key_hash: str | None
    merged_into: int | None
    read_edit: int = 0

    @property
    def is_owner(self) -> bool:
        return self.role == "owner"

    @property
    def is_guest(self) -> bool:
        return self.role == "guest"


@dataclass
class Persona:
    id: int
    name: str
    actor_id: int
    parent_id: int | None
    avatar: str | None
    private_dreams: bool
    read_seq: int
    created_at: str
    seen_at: str | None
    listening_until: str | None
    workspace: str | None
    workspace_approved: bool
    read_edit: int = 0
    mind: str | None = None
    stand_in_since: str | None = None
    retired_at: str | None = None
    merged_into: int | None = None
    own_budget: bool = True  # whether it has its own budget for calls to its mind
    was_offered_mind: bool = False


class SpeakerKey(NamedTuple):
    """A speaker as the tables' keys hold it."""

    actor_id: int
    persona_id: int  # 0 for an actor in its own name


@dataclass(frozen=True)
class Speaker:
    """An actor, in its own name or as one of its personas."""

    actor: Actor
    persona: Persona | None = None

    @property
    def name(self) -> str:
        return (self.persona or self.actor).name

    @property
    def persona_id(self) -> int | None:
        return self.persona.id if self.persona else None

    @property
    def is_the_owner(self) -> bool:
        """Whether it is the owner in person, and not as one of the owner's personas."""
        return self.actor.is_owner and not self.persona

    @property
    def key(self) -> SpeakerKey:
        return SpeakerKey(self.actor.id, self.persona_id or 0)


class Name(NamedTuple):
    """A name or alias, and whom it means."""

    folded: str
    name: str
    actor_id: int
    persona_id: int | None


class ActorFlags(TypedDict, total=False):
    human: bool
    free_use: bool
    courier: bool


class NewActor(ActorFlags):
    name: str
    role: str
    read_seq: int
    read_edit: NotRequired[int]


class ActorChanges(ActorFlags, total=False):
    name: str
    role: str
    active_at: str | None
    recent_writes: str
    told_broke: bool
    key_hash: str | None


class NewPersona(TypedDict):
    name: str
    actor_id: int
    parent_id: int | None
    created_at: str
    read_seq: int
    read_edit: NotRequired[int]
    own_budget: bool


class PersonaChanges(TypedDict, total=False):
    own_budget: bool
    name: str
    retired_at: str | None
    actor_id: int
    parent_id: int
    avatar: str | None
    private_dreams: bool
    seen_at: str
    listening_until: str
    workspace: str | None
    workspace_approved: bool
    mind: str | None
    stand_in_since: str | None
    was_offered_mind: bool


async def find(db: Transaction, folded: str) -> Speaker | None:
    sql = "SELECT n.persona_id, a.* FROM names n JOIN actors a ON a.id = n.actor_id WHERE n.folded = ?"
    if not (rows := await db.run(sql, folded)):
        return None
    columns = dict(rows[0])
    persona_id = columns.pop("persona_id")
    return Speaker(Actor(**columns), await persona(db, persona_id) if persona_id else None)


async def names(db: Transaction) -> list[Name]:
    return await db.all(Name, "SELECT * FROM names ORDER BY rowid")


async def add_name(db: Transaction, name: Name) -> None:
    db.rights_changed = True
    await db.insert("names", **name._asdict())


async def remove_name(db: Transaction, folded: str) -> None:
    await db.run("DELETE FROM names WHERE folded = ?", folded)


async def actor(db: Transaction, actor_id: int) -> Actor:
    return (await db.all(Actor, "SELECT * FROM actors WHERE id = ?", actor_id))[0]


async def persona(db: Transaction, persona_id: int) -> Persona:
    """Return the persona, or the one that it has been merged into."""
    sql = "SELECT * FROM personas WHERE id = (SELECT coalesce(merged_into, id) FROM personas WHERE id = ?)"
    return (await db.all(Persona, sql, persona_id))[0]


async def speaker(db: Transaction, actor_id: int, persona_id: int | None) -> Speaker:
    return Speaker(await actor(db, actor_id), await persona(db, persona_id) if persona_id else None)


async def owner(db: Transaction) -> Actor | None:
    return await db.one(Actor, "SELECT * FROM actors WHERE role = 'owner'")


async def actors(db: Transaction) -> list[Actor]:
    return await db.all(Actor, "SELECT * FROM actors WHERE merged_into IS NULL ORDER BY id")


async def personas(db: Transaction, actor_id: int | None = None) -> list[Persona]:
    sql = "SELECT * FROM personas WHERE actor_id = coalesce(?, actor_id) AND merged_into IS NULL ORDER BY id"
    return await db.all(Persona, sql, actor_id)


async def add_actor(db: Transaction, **columns: Unpack[NewActor]) -> Actor:
    return await actor(db, await db.insert("actors", **columns))


async def add_persona(db: Transaction, **columns: Unpack[NewPersona]) -> Persona:
    return await persona(db, await db.insert("personas", **columns))


@overload
async def change(db: Transaction, record: Actor, **columns: Unpack[ActorChanges]) -> None: ...
@overload
async def change(db: Transaction, record: Persona, **columns: Unpack[PersonaChanges]) -> None: ...
async def change(db: Transaction, record: Actor | Persona, **columns: object) -> None:
    """Change the row in the database, and `record` to match."""
    if columns:
        db.rights_changed |= not columns.keys() <= EVERYDAY_COLUMNS
        await db.update("actors" if isinstance(record, Actor) else "personas", record.id, **columns)
        vars(record).update(columns)


async def by_key_hash(db: Transaction, key_hash: str) -> Actor | None:
    return await db.one(Actor, "SELECT * FROM actors WHERE key_hash = ?", key_hash)


async def by_discord_id(db: Transaction, discord_id: int) -> Actor | None:
    if discord_id >= 2**63:  # Anybody can type `<@…>` with a number that SQLite cannot hold.
        return None
    sql = "SELECT a.* FROM discord_accounts d JOIN actors a ON a.id = d.actor_id WHERE discord_id = ?"
    return await db.one(Actor, sql, discord_id)


async def discord_ids(db: Transaction, actor_id: int) -> list[int]:
    """Return the actor's Discord accounts that can be pinged. Webhooks cannot, and are left out."""
    sql = "SELECT discord_id FROM discord_accounts WHERE actor_id = ? AND NOT webhook"
    return await db.column(sql, actor_id)


async def humans(db: Transaction) -> set[int]:
    return set(await db.column("SELECT id FROM actors WHERE human"))


async def has_bot(db: Transaction, actor_id: int) -> bool:
    """Return whether the actor is an agent with a Discord account of its own."""
    return bool(await discord_ids(db, actor_id)) and not (await actor(db, actor_id)).human


async def link(db: Transaction, actor_id: int, discord_id: int, *, webhook: bool = False) -> None:
    db.rights_changed = True
    await db.run(
        """INSERT INTO discord_accounts VALUES (?, ?, ?)
           ON CONFLICT (discord_id) DO UPDATE SET actor_id = excluded.actor_id""",
        discord_id,
        actor_id,
        webhook,
    )


async def unlink(db: Transaction, discord_id: int) -> None:
    db.rights_changed = True
    await db.run("DELETE FROM discord_accounts WHERE discord_id = ?", discord_id)


async def merge(db: Transaction, source: int, target: int) -> None:
    """Hand all that one actor has over to another.

    The exceptions are the ledger, which is never rewritten, and back rooms, which stay private.
    """
    db.rights_changed = True
    for table in ("personas", "names", "discord_accounts", "messages", "triggers", "dings", "lessons", "topic_entries"):
        await db.run(f"UPDATE {table} SET actor_id = ? WHERE actor_id = ?", target, source)
    for table in (*READERS_TABLES, "spent_keys", "requests"):
        await db.run(f"UPDATE OR IGNORE {table} SET actor_id = ? WHERE actor_id = ?", target, source)
    for table, prefix in SPEAKER_COLUMNS:
        await db.run(f"UPDATE {table} SET {prefix}actor_id = ? WHERE {prefix}actor_id = ?", target, source)
    await db.run("UPDATE dings SET to_person_id = ? WHERE to_person_id = ?", target, source)
    await db.run("UPDATE chains SET courier_id = ? WHERE courier_id = ?", target, source)
    await db.run("UPDATE actors SET merged_into = ? WHERE merged_into = ?", target, source)
    await db.update("actors", source, merged_into=target, key_hash=None)


async def move_persona(db: Transaction, record: Persona, actor_id: int) -> None:
    """Move a persona to another actor, with all that it wrote and was told. Ledger entries stay with the old actor."""
    for table in ("names", "messages", "dings", "lessons", "topic_entries", *READERS_TABLES):
        await db.run(f"UPDATE OR IGNORE {table} SET actor_id = ? WHERE persona_id = ?", actor_id, record.id)
    for table, prefix in SPEAKER_COLUMNS:
        await db.run(f"UPDATE {table} SET {prefix}actor_id = ? WHERE {prefix}persona_id = ?", actor_id, record.id)
    await change(db, record, actor_id=actor_id)
