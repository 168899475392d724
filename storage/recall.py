"""The full-text index, and the rows that it is derived from."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from storage.db.connection import Transaction

EVERYBODY = 0
SEARCH_WORDS_FOLLOW = " | "  # in a lesson's terms. The index takes it for a space.
FOUND = "SELECT d.*, t.terms FROM search_documents d CROSS JOIN search_terms t ON t.rowid = d.id"
IN_ORDER = """SELECT d.*, t.terms FROM best b CROSS JOIN search_documents d ON d.id = b.id
    CROSS JOIN search_terms t ON t.rowid = d.id ORDER BY b.rank"""
QUOTED = """'"' || replace(j.key, '"', '""') || '"'"""  # a key of the JSON object j, as a query for that term
# What each queued row becomes. A dialogue letter is found by its reader only once it is delivered.
# A persona's own lesson is found in its memory file.
DOCUMENTS = """WITH q AS (SELECT * FROM search_queue WHERE id <= ?)
    SELECT q.origin, q.ref, 0 AS reader, 'chat' AS source, m.at,
        coalesce(p.name, m.sender, a.name, 'tavernkeep') AS author,
        'read --since ' || (m.seq - 1) || ' --limit 1' || iif(m.room = 'tavern', '', ' --room ' || m.room) AS place,
        m.room, m.seq, m.text
    FROM q JOIN messages m ON m.id = q.ref LEFT JOIN personas p ON p.id = m.persona_id
        LEFT JOIN actors a ON a.id = m.actor_id WHERE q.origin = 'message' AND NOT m.deleted
    UNION ALL
    SELECT q.origin, q.ref, coalesce(w.persona_id, -(SELECT id FROM actors WHERE role = 'owner')),
        iif(w.kind = 'forest', 'digest', w.kind), w.written_at, coalesce(p.name, ''),
        iif(w.kind = 'forest', 'digest', w.kind) || ' read ' || w.id, NULL, NULL, w.text
    FROM q JOIN writings w ON w.id = q.ref LEFT JOIN personas p ON p.id = w.persona_id
    WHERE q.origin = 'writing' AND w.kind NOT IN ('dialogue', 'closing')
    UNION ALL
    SELECT q.origin, q.ref, r.id, 'dialogue', w.written_at, p.name, 'dialogue show ' || c.id, NULL, NULL, w.text
    FROM q JOIN writings w ON w.id = q.ref JOIN chain_letters l ON l.writing_id = w.id
        JOIN chains c ON c.id = l.chain_id JOIN personas p ON p.id = w.persona_id
        JOIN personas r ON r.id IN (c.opener_id, c.reader_id)
    WHERE q.origin = 'writing'
        AND (l.delivered_at IS NOT NULL OR (r.id = w.persona_id AND c.opener_id != c.reader_id))
    UNION ALL
    SELECT q.origin, q.ref, iif(side.sent, coalesce(d.persona_id, -d.actor_id), coalesce(d.to_id, -d.to_person_id)),
        'ding', d.at, coalesce(p.name, a.name), iif(side.sent, 'ding list --sent', 'ding list'), NULL, NULL,
        d.text || coalesce(char(10) || d.reply, '')
    FROM q JOIN dings d ON d.id = q.ref JOIN actors a ON a.id = d.actor_id
        LEFT JOIN personas p ON p.id = d.persona_id, (SELECT 0 AS sent UNION SELECT 1) side
    WHERE q.origin = 'ding'
    UNION ALL
    SELECT DISTINCT q.origin, q.ref, iif(t.owner_actor_id IS NULL, 0, iif(side.gave AND t.shared,
            coalesce(t.from_persona_id, -t.from_actor_id), coalesce(t.owner_persona_id, -t.owner_actor_id))),
        'todo', t.at, coalesce(p.name, a.name), 'todo show ' || t.id, NULL, NULL,
        rtrim(t.text || char(10) || t.note, char(10))
    FROM q JOIN todos t ON t.id = q.ref JOIN actors a ON a.id = t.from_actor_id
        LEFT JOIN personas p ON p.id = t.from_persona_id, (SELECT 0 AS gave UNION SELECT 1) side
    WHERE q.origin = 'todo'
    UNION ALL
    SELECT q.origin, q.ref, 0, 'lesson', l.at, coalesce(p.name, a.name),
        'lesson list ' || l.id, NULL, NULL, l.text
    FROM q JOIN lessons l ON l.id = q.ref JOIN actors a ON a.id = l.actor_id
        LEFT JOIN personas p ON p.id = l.persona_id
    WHERE q.origin = 'lesson' AND NOT l.is_own AND l.retired_at IS NULL
    UNION ALL
    SELECT q.origin, q.ref, 0, 'topic', e.at, coalesce(p.name, a.name),
        'topic show ' || t.name, NULL, NULL, '# ' || t.name || char(10, 10) || e.text
    FROM q JOIN topic_entries e ON e.id = q.ref JOIN topics t ON t.id = e.topic_id JOIN actors a ON a.id = e.actor_id
        LEFT JOIN personas p ON p.id = e.persona_id WHERE q.origin = 'topic' AND NOT e.is_replaced"""


@dataclass
class Document:
    """A message, or one entry of a longer text, with who may read it and where it came from."""

    origin: str
    ref: str
    reader: int
    source: str
    at: str
    author: str
    place: str  # the command that shows the whole text
    room: str | None
    seq: int | None
    text: str
    signature: str | None = None
    terms: str = ""
    id: int = 0
    search_words: str | None = None  # of a lesson that waits to be indexed

    @property
    def length(self) -> int:
        """How many terms its text has."""
        return self.own_terms.count(" ") + 1

    @property
    def own_terms(self) -> str:
        """Its terms, without a lesson's search words."""
        return self.terms.partition(SEARCH_WORDS_FOLLOW)[0]

    def counts(self, terms: Iterable[str]) -> dict[str, int]:
        """Return how often it has each of these terms. Searching a long text is far quicker than splitting it."""
        spaced = f" {self.terms} "
        return {term: count for term in terms if (count := spaced.count(f" {term} "))}

    @property
    def whole(self) -> tuple[str, str]:
        """The message, file or letter that it is, or is an entry of."""
        return self.origin, str(self.ref)

    @property
    def position(self) -> tuple[str, int]:
        """Its room and number in chat. An entry's neighbours have the ids next to its own."""
        return (self.room, self.seq) if self.room and self.seq is not None else (f"{self.origin} {self.ref}", self.id)


class Within(NamedTuple):
    """Which documents a search may find."""

    sources: tuple[str, ...] = ()  # empty for all sources
    authors: tuple[str, ...] = ()
    since: str = ""
    until: str = "9"
    files: bool = True

    def holds(self, document: Document) -> bool:
        return (
            document.source in (self.sources or [document.source])
            and document.author in (self.authors or [document.author])
            and self.since <= document.at <= self.until
            and (self.files or document.signature is None)
        )


ANYWHERE = Within()


async def is_behind(db: Transaction) -> bool:
    """Return whether anything waits to be indexed."""
    sql = """SELECT EXISTS (SELECT 1 FROM search_queue)
        OR EXISTS (SELECT 1 FROM messages WHERE id > (SELECT message_id FROM search_progress))"""
    return bool(await db.value(sql))


async def has_queued_memory(db: Transaction) -> bool:
    """Return whether a lesson or a topic's entry waits to be indexed."""
    return bool(await db.value("SELECT 1 FROM search_queue WHERE origin IN ('lesson', 'topic') LIMIT 1"))


async def queue_new_messages(db: Transaction, limit: int) -> None:
    sql = "SELECT id FROM messages WHERE id > (SELECT message_id FROM search_progress) ORDER BY id LIMIT ?"
    if ids := await db.column(sql, limit):
        await db.run_many("REPLACE INTO search_queue (origin, ref) VALUES ('message', ?)", [(each,) for each in ids])
        await db.run("UPDATE search_progress SET message_id = ?", ids[-1])


async def queued(db: Transaction, limit: int) -> tuple[list[int], list[Document]]:
    ids = await db.column("SELECT id FROM search_queue ORDER BY id LIMIT ?", limit)
    sql = f"""SELECT d.*, l.search_words FROM ({DOCUMENTS}) d
        LEFT JOIN lessons l ON d.origin = 'lesson' AND l.id = d.ref"""
    return ids, await db.all(Document, sql, ids[-1]) if ids else []


async def dequeue(db: Transaction, ids: list[int], documents: list[Document]) -> None:
    """Take these ids off the queue, and index their documents.

    A document is skipped if another process has changed or indexed its row in the meantime.
    """
    rows = await db.run("DELETE FROM search_queue WHERE id <= ? RETURNING origin, ref", ids[-1])
    still_due = {(row[0], str(row[1])) for row in rows}
    await replace(db, list(still_due), [each for each in documents if (each.origin, str(each.ref)) in still_due])


async def replace(db: Transaction, keys: list[tuple[str, str]], documents: list[Document]) -> None:
    await db.run_many("DELETE FROM search_documents WHERE origin = ? AND ref = ?", keys)
    first = await db.number("SELECT max(id) FROM search_documents") + 1
    numbered = list(enumerate(documents, first))
    await db.run_many(
        "INSERT INTO search_documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (number, d.origin, d.ref, d.reader, d.source, d.at, d.author, d.place, d.room, d.seq, d.signature, d.text)
            for number, d in numbered
        ],
    )
    await db.run_many("INSERT INTO search_terms (rowid, terms) VALUES (?, ?)", [(n, d.terms) for n, d in numbered])
    of_memory = [(n, d.terms) for n, d in numbered if d.source in ("lesson", "memory", "topic")]
    await db.run_many("INSERT INTO memory_terms (rowid, terms) VALUES (?, ?)", of_memory)


async def signatures(db: Transaction, origin: str) -> dict[str, str]:
    rows = await db.run("SELECT DISTINCT ref, signature FROM search_documents WHERE origin = ?", origin)
    return {row[0]: row[1] for row in rows}


def _any_of(terms: list[str]) -> str:
    """Return a query for any of the terms. Each is quoted, so none is read as syntax."""
    return " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)


async def best(
    db: Transaction, terms: list[str], readers: list[int], limit: int, within: Within = ANYWHERE
) -> list[Document]:
    """Return the readers' documents that best match the terms, by FTS5's own rank."""
    sql = f"""WITH best AS (
        SELECT v.id, bm25(search_terms) AS rank FROM search_terms s CROSS JOIN search_documents v ON v.id = s.rowid
        WHERE search_terms MATCH ?1 AND v.reader IN (SELECT value FROM json_each(?2))
            AND (?4 = '[]' OR v.source IN (SELECT value FROM json_each(?4)))
            AND (?5 = '[]' OR v.author IN (SELECT value FROM json_each(?5)))
            AND v.at BETWEEN ?6 AND ?7 AND (?8 OR v.signature IS NULL)
        ORDER BY bm25(search_terms), v.id DESC LIMIT ?3) {IN_ORDER}"""
    bounds = json.dumps(within.sources), json.dumps(within.authors), within.since, within.until, within.files
    return await db.all(Document, sql, _any_of(terms), json.dumps(readers), limit, *bounds)


async def best_public(db: Transaction, terms: list[str], needed: list[str], most: int, limit: int) -> list[Document]:
    """Return what best matches the terms, among the newest `most` public documents that hold one of `needed`.

    Ranking a match costs far more than finding it, so this bounds the time however common the terms are.
    """
    sql = f"""WITH best AS (
        SELECT rowid AS id, bm25(search_terms) AS rank FROM search_terms WHERE search_terms MATCH ?1 AND +rowid IN (
            SELECT rowid FROM search_terms WHERE search_terms MATCH ?2
                AND +rowid NOT IN (SELECT id FROM search_documents WHERE reader != 0) ORDER BY rowid DESC LIMIT ?3)
        ORDER BY bm25(search_terms), rowid DESC LIMIT ?4) {IN_ORDER}"""
    return await db.all(Document, sql, _any_of(terms), _any_of(needed), most, limit)


async def best_private(db: Transaction, terms: list[str], reader: int, limit: int) -> list[Document]:
    """Return the reader's private documents that best match the terms. If there are at most `limit`, return all."""
    own = "SELECT id FROM search_documents WHERE reader != 0 AND reader = ?1"
    if not await db.value(f"{own} LIMIT 1 OFFSET ?2", reader, limit):
        return await db.all(Document, f"{FOUND} WHERE d.id IN ({own})", reader)
    sql = f"""WITH best AS (
        SELECT rowid AS id, bm25(search_terms) AS rank FROM search_terms
        WHERE search_terms MATCH ?2 AND +rowid IN ({own})
        ORDER BY bm25(search_terms), rowid DESC LIMIT ?3) {IN_ORDER}"""
    return await db.all(Document, sql, reader, _any_of(terms), limit)


async def holding(db: Transaction, phrases: list[list[str]], readers: list[int], limit: int) -> list[Document]:
    """Return the readers' newest documents that have all these runs of terms."""
    return await _newest(db, " AND ".join(_any_of([" ".join(each)]) for each in phrases), readers, limit)


async def holding_start(db: Transaction, term: str, shortest: int, readers: list[int], limit: int) -> list[Document]:
    """Return the readers' newest documents with a term that starts with this one, or that this one starts with."""
    return await _newest(db, _any_of([term[:end] for end in range(shortest, len(term) + 1)]) + "*", readers, limit)


async def _newest(db: Transaction, query: str, readers: list[int], limit: int) -> list[Document]:
    sql = f"""{FOUND} WHERE d.id IN (SELECT v.id FROM search_terms s CROSS JOIN search_documents v ON v.id = s.rowid
        WHERE search_terms MATCH ? AND v.reader IN (SELECT value FROM json_each(?)) ORDER BY s.rowid DESC LIMIT ?)"""
    return await db.all(Document, sql, query, json.dumps(readers), limit)


async def best_of_memory(db: Transaction, weights: dict[str, float], reader: int, most: int) -> list[Document]:
    """Return the reader's `most` lessons that hold the greatest weight of terms, and as many memory entries."""
    sql = f"""WITH best AS (
        SELECT d.id, row_number() OVER (PARTITION BY d.source = 'lesson' ORDER BY held.weight DESC, d.id DESC) AS rank
        FROM (SELECT t.rowid AS id, sum(j.value) AS weight FROM json_each(?) j
            CROSS JOIN memory_terms t ON memory_terms MATCH {QUOTED} GROUP BY t.rowid) held
        CROSS JOIN search_documents d ON d.id = held.id AND +d.reader IN (0, ?))
        {FOUND} WHERE d.id IN (SELECT id FROM best WHERE rank <= ?)"""
    return await db.all(Document, sql, json.dumps(weights), reader, most)


async def by_ids(db: Transaction, ids: list[int]) -> list[Document]:
    return await db.all(Document, f"{FOUND} WHERE d.id IN (SELECT value FROM json_each(?))", json.dumps(ids))


async def in_chat(db: Transaction, places: list[tuple[str, int]]) -> list[Document]:
    """Return the messages at these rooms and numbers."""
    sql = """SELECT d.*, t.terms FROM json_each(?) j
        CROSS JOIN search_documents d ON d.room = json_extract(j.value, '$[0]')
            AND d.seq = json_extract(j.value, '$[1]')
        CROSS JOIN search_terms t ON t.rowid = d.id"""
    return await db.all(Document, sql, json.dumps(places))


async def between(db: Transaction, start: str, end: str, readers: list[int], limit: int) -> list[Document]:
    sql = f"{FOUND} WHERE d.at >= ? AND d.at < ? AND d.reader IN (SELECT value FROM json_each(?)) LIMIT ?"
    return await db.all(Document, sql, start, end, json.dumps(readers), limit)


async def frequencies(db: Transaction, terms: list[str]) -> tuple[int, dict[str, int]]:
    """Return how many documents there are, and how many hold each term."""
    sql = "SELECT term, doc FROM search_vocabulary WHERE term IN (SELECT value FROM json_each(?))"
    found = {row[0]: row[1] for row in await db.run(sql, json.dumps(terms))}
    return await db.number("SELECT count(*) FROM search_documents"), found


async def recent_frequencies(db: Transaction, terms: list[str], reader: int, most: int) -> tuple[int, dict[str, int]]:
    """Return the same for a reader's documents, among the `most` indexed last. So a long history costs nothing."""
    others = "SELECT id FROM search_documents WHERE reader != 0 AND reader != ?1"
    # FTS5's own table has a short row for each document, so it is far quicker to walk than the documents.
    sql = f"""SELECT min(id), count(*) FROM (SELECT id FROM search_terms_docsize ORDER BY id DESC LIMIT ?2)
        WHERE id NOT IN ({others})"""
    [(first, total)] = await db.run(sql, reader, most)
    sql = f"""SELECT j.key, (SELECT count(*) FROM search_terms
        WHERE search_terms MATCH {QUOTED} AND rowid >= ?2 AND +rowid NOT IN ({others})) FROM json_each(?3) j"""
    return total, {row[0]: row[1] for row in await db.run(sql, reader, first, json.dumps(dict.fromkeys(terms)))}


async def has_author(db: Transaction, name: str) -> bool:
    return bool(await db.value("SELECT 1 FROM search_documents WHERE author = ? LIMIT 1", name))
