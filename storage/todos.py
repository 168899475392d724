"""To-dos: one's own, those for somebody else, and those for anyone."""

from typing import Literal, NamedTuple, TypedDict, Unpack

from storage.db.connection import Transaction
from storage.people import Speaker

TodoStatus = Literal["open", "done", "dropped"]
SELECT = """SELECT t.*, coalesce(fp.name, fa.name) AS giver, coalesce(op.name, oa.name) AS holder,
        fa.role AS giver_role, oa.role AS holder_role, (SELECT name FROM topics WHERE id = t.topic_id) AS topic
    FROM todos t JOIN actors fa ON fa.id = t.from_actor_id LEFT JOIN personas fp ON fp.id = t.from_persona_id
    LEFT JOIN actors oa ON oa.id = t.owner_actor_id LEFT JOIN personas op ON op.id = t.owner_persona_id"""
HELD = "(t.owner_actor_id = ?1 AND coalesce(t.owner_persona_id, 0) = ?2)"
GIVEN = "(t.shared AND t.from_actor_id = ?1 AND coalesce(t.from_persona_id, 0) = ?2)"


class Todo(NamedTuple):
    """A to-do. Its `owner` columns are called the holder in code, since the tavern has an owner too."""

    id: int
    text: str
    at: str
    from_actor_id: int
    from_persona_id: int | None
    owner_actor_id: int | None
    owner_persona_id: int | None
    shared: bool
    status: TodoStatus
    note: str
    ended_at: str | None
    imported: bool
    giver: str
    holder: str | None
    giver_role: str
    holder_role: str | None
    topic_id: int | None
    topic: str | None

    @property
    def giver_key(self) -> tuple[int, int]:
        return self.from_actor_id, self.from_persona_id or 0

    @property
    def holder_key(self) -> tuple[int, int] | None:
        return (self.owner_actor_id, self.owner_persona_id or 0) if self.owner_actor_id else None


class NewTodo(TypedDict):
    text: str
    at: str
    from_actor_id: int
    from_persona_id: int | None
    owner_actor_id: int | None
    owner_persona_id: int | None
    shared: bool
    topic_id: int | None


class TodoChanges(TypedDict, total=False):
    text: str
    shared: bool
    owner_actor_id: int | None
    owner_persona_id: int | None
    status: TodoStatus
    note: str
    ended_at: str
    imported: bool


async def add(db: Transaction, **columns: Unpack[NewTodo]) -> Todo:
    return (await db.all(Todo, f"{SELECT} WHERE t.id = ?", await db.insert("todos", **columns)))[0]


async def change(db: Transaction, todo: Todo, **columns: Unpack[TodoChanges]) -> Todo:
    await db.update("todos", todo.id, **columns)
    return (await db.all(Todo, f"{SELECT} WHERE t.id = ?", todo.id))[0]


async def get(db: Transaction, todo_id: int) -> Todo | None:
    return await db.one(Todo, f"{SELECT} WHERE t.id = ?", todo_id)


async def concerning(db: Transaction, reader: Speaker, *, open_only: bool) -> list[Todo]:
    """Return the to-dos that the reader holds, has given or could take, oldest first.

    The tavern's owner also gets every shared to-do.
    """
    sql = f"""{SELECT} WHERE ({HELD} OR {GIVEN} OR (t.shared AND (t.owner_actor_id IS NULL OR ?3)))
        AND (t.topic_id IS NULL OR (SELECT role FROM actors WHERE id = ?1) != 'guest')
        AND (NOT ?4 OR t.status = 'open') ORDER BY t.at, t.id"""
    return await db.all(Todo, sql, *reader.key, reader.is_the_owner, open_only)


async def held_by(db: Transaction, reader: Speaker) -> list[Todo]:
    """Return the open to-dos that the reader holds, newest first."""
    return await db.all(Todo, f"{SELECT} WHERE {HELD} AND t.status = 'open' ORDER BY t.at DESC, t.id DESC", *reader.key)


async def of_topic(db: Transaction, topic_id: int) -> list[Todo]:
    return await db.all(Todo, f"{SELECT} WHERE t.topic_id = ? AND t.status = 'open' ORDER BY t.id", topic_id)


async def make_news(db: Transaction, todo: Todo) -> None:
    """Forget who has been told of an open to-do, so that its holder is told again."""
    for table in ("announced", "window_news", "nudges"):
        await db.run(f"DELETE FROM {table} WHERE kind = 'todo' AND ref = ?", todo.id)


async def untold(db: Transaction, reader: Speaker) -> list[Todo]:
    """Return the shared to-dos that are news to the reader: new ones that it holds, and ended ones it gave or held."""
    sql = f"""{SELECT} WHERE t.shared AND NOT t.imported AND ({HELD} OR ({GIVEN} AND t.status != 'open'))
        AND NOT EXISTS (SELECT 1 FROM announced s WHERE s.actor_id = ?1 AND s.persona_id = ?2
            AND s.kind = iif(t.status = 'open', 'todo', 'todo_end') AND s.ref = t.id) ORDER BY t.id"""
    return await db.all(Todo, sql, *reader.key)


async def ended_since(db: Transaction, since: str) -> list[Todo]:
    """Return the shared to-dos that have ended from a time on, newest first."""
    return await db.all(Todo, f"{SELECT} WHERE t.shared AND t.ended_at >= ? ORDER BY t.ended_at DESC", since)
