"""Recall: FTS5 finds the candidates, which are then ranked. What is found as it is written comes first."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, takewhile, zip_longest
from typing import TypedDict

from bot.chat import reading
from bot.core import audience, dates
from bot.core.audience import Audience, Viewer
from bot.core.i18n import N_, _
from bot.core.printed import Command, command
from bot.core.tavern import Tx
from bot.core.text import one_line, quote
from bot.recall import candidates, scoring, terms
from bot.recall import query as queries
from bot.recall.candidates import Frequencies
from bot.recall.exact import SHORT_HASH, Exact
from bot.recall.query import Query
from storage import people
from storage import recall as stored_recall
from storage.people import Speaker
from storage.recall import ANYWHERE, Document, Within

CANDIDATES = 150
OWN_CANDIDATES = 1000  # entries
LEADING = 40  # candidates of each kind whose neighbours are ranked too
SNIPPET = 300
OWN_SHARE = 0.4  # An own text gets a reserved place if it holds this share of what the best match holds.
DURABILITY = {
    "lesson": 0,
    "memory": 0,
    "topic": 0,
    "letter": 1,
    "todo": 1,
    "digest": 1,
    "dialogue": 1,
    "note": 2,
    "baton": 2,
    "ding": 3,
    "dream": 3,
    "chat": 4,
}
SOURCES = {
    "lesson": N_("lesson"),
    "memory": N_("memory"),
    "topic": N_("topic"),
    "letter": N_("letter"),
    "digest": N_("digest"),
    "dialogue": N_("dialogue"),
    "note": N_("note"),
    "baton": N_("baton"),
    "ding": N_("ding"),
    "dream": N_("dream"),
    "chat": N_("chat"),
    "todo": N_("to-do"),
}


class HitData(TypedDict):
    source: str
    seq: int | None
    at: str
    text: str
    author: str
    room: str | None
    where: str


@dataclass(frozen=True)
class Hit:
    """A document that recall found, with the snippet to show."""

    document: Document
    snippet: str

    @property
    def place(self) -> Command:
        """The command that shows the whole document."""
        found = self.document
        if found.signature:
            return command("memory show {path}", path=found.ref)
        return reading.showing(found.seq, found.room) if found.room and found.seq is not None else command(found.place)

    def describe(self, tx: Tx) -> str:
        found = self.document
        when = tx.local(found.at)
        if found.signature:  # A file has only its day. A day in its path is in no time zone.
            when = (found.at if dates.best_moment(found.ref) else when)[:10]
        heading = " · ".join(
            filter(None, [_(SOURCES[found.source]), when, one_line(found.author, 200), str(self.place)])
        )
        return f"{heading}\n{quote(self.snippet)}"

    def data(self) -> HitData:
        found = self.document
        return {
            "source": found.source,
            "seq": found.seq,
            "at": found.at,
            "text": self.snippet,
            "author": found.author,
            "room": found.room,
            "where": self.place.line,
        }


async def recall(
    tx: Tx, reader: Speaker, text: str, limit: int, within: Within = ANYWHERE, more: Sequence[Document] = ()
) -> list[Hit]:
    """Return the best matches that the reader may see. `more` are documents from outside the index."""
    query = await asyncio.to_thread(queries.parse, text, [name.name for name in await people.names(tx)])
    if not query.terms:
        return []
    own, most = reader.key.persona_id or -reader.actor.id, max(CANDIDATES, limit)
    frequencies = Frequencies(*await stored_recall.frequencies(tx, query.all_terms))
    if within == ANYWHERE:
        pool = await candidates.public(tx, query.terms, frequencies, most)
    else:
        pool = await stored_recall.best(tx, query.terms, [stored_recall.EVERYBODY, own], most, within)
    private = await stored_recall.best_private(tx, query.all_terms, own, max(OWN_CANDIDATES, limit))
    leading, pool = pool[:LEADING] + private[:LEADING], pool + private
    if query.days:
        start, end = query.days[0] - timedelta(days=1), query.days[1] + timedelta(days=7)
        pool += await stored_recall.between(
            tx, start.isoformat(), end.isoformat(), [stored_recall.EVERYBODY, own], CANDIDATES
        )
    pool += await _neighbours(tx, leading, pool) if query.is_question else []
    exact = [each for part in query.exact for each in await _holding(tx, part, [stored_recall.EVERYBODY, own], most)]
    pool, exact = (
        [each for each in (*filter(within.holds, some), *more) if _may_be_found(each, reader)] for some in (pool, exact)
    )
    return await asyncio.to_thread(_best, query, pool, exact, frequencies, limit)


async def _holding(tx: Tx, part: Exact, readers: list[int], limit: int) -> list[Document]:
    if part.is_hash:
        return await stored_recall.holding_start(tx, part.text, SHORT_HASH, readers, limit)
    return await stored_recall.holding(tx, terms.phrases(part.text), readers, limit)


def _may_be_found(document: Document, reader: Speaker) -> bool:
    """Return whether the reader may see a document. The index queries filter too, but this check is the final one."""
    if document.source == "topic":
        return not reader.actor.is_guest
    viewer = Viewer.OWN if document.reader == (reader.key.persona_id or -reader.actor.id) else Viewer.PUBLIC
    if document.signature:
        return viewer.may_see(audience.of_path(document.ref))
    return viewer.may_see(Audience.EVERYBODY if document.reader == stored_recall.EVERYBODY else Audience.PERSONA)


async def _neighbours(tx: Tx, leading: list[Document], pool: list[Document]) -> list[Document]:
    around = {(each.room, each.position[1] + step) for each in leading for step in (-2, -1, 1, 2)}
    around -= {(each.room, each.position[1]) for each in pool}
    in_chat = await stored_recall.in_chat(tx, [(room, seq) for room, seq in around if room])
    texts = {each.whole for each in pool}
    entries = await stored_recall.by_ids(tx, [number for room, number in around if not room])
    return in_chat + [each for each in entries if each.whole in texts]


def _best(
    query: Query, found: list[Document], exact: list[Document], frequencies: Frequencies, limit: int
) -> list[Hit]:
    documents = list({each.id: each for each in found + exact}.values())
    scorer = scoring.Scorer(query, documents, frequencies.rarity(query.terms))
    written = {
        each.id: sum(part.place_in(plain) is not None for part in query.exact)
        for each in exact
        for plain in [terms.plain(each.text)]
    }
    scores = {each.id: (written.get(each.id, 0), round(scorer.score(each), 6)) for each in documents}
    ranked = sorted((each for each in documents if any(scores[each.id])), key=lambda each: each.at, reverse=True)
    ranked.sort(key=lambda each: (*scores[each.id], -DURABILITY[each.source]), reverse=True)
    as_written = [each for each in ranked if written.get(each.id)]
    return _hits(
        as_written + _with_own_texts(ranked[len(as_written) :], frequencies.rarity(query.all_terms)), query, limit
    )


def _with_own_texts(ranked: list[Document], rarity: dict[str, float]) -> list[Document]:
    """Interleave the reader's own texts with the chat in the results.

    Chat outnumbers the reader's texts a hundred to one, and would bury them. So the texts that hold much of the query
    take every second place from the first chat message on, the newer first among equals. These texts are about people
    and not by them, so a name in the query counts as an ordinary word.
    """
    above_chat = list(takewhile(lambda each: each.source != "chat", ranked))
    rest = ranked[len(above_chat) :]
    if not any(each.reader for each in rest):
        return ranked
    weighed = ranked[:CANDIDATES] + [each for each in rest if each.reader] + rest[:1]
    held = {each.id: math.fsum(map(rarity.__getitem__, each.counts(rarity))) for each in weighed}
    least = OWN_SHARE * max(held.values())
    own = [each for each in rest if each.reader and each.source != "dream" and held[each.id] >= least]
    own.sort(key=lambda each: (held[each.id], each.at, -DURABILITY[each.source]), reverse=True)
    leads = own and held[own[0].id] >= held[rest[0].id]
    turns = chain.from_iterable(zip_longest(own, rest) if leads else zip_longest(rest, own))
    return list({each.id: each for each in chain(above_chat, turns) if each}.values())


def _hits(ranked: list[Document], query: Query, limit: int) -> list[Hit]:
    """Return one hit for each message or file. A file shows its best entry, and any other that is among the best."""
    shown: dict[tuple[str, str], list[Document]] = {}
    for place, each in enumerate(ranked):
        if each.whole not in shown and len(shown) < limit:
            shown[each.whole] = [each]
        elif place < limit and each.counts(query.terms):
            shown[each.whole].append(each)
    return [Hit(entries[0], "\n…\n".join(snippet(each.text, query) for each in entries)) for entries in shown.values()]


def snippet(text: str, query: Query) -> str:
    """Return the whole of a short text, or the stretch of a long one that holds the most of the query."""
    if len(text) <= SNIPPET:
        return text
    step = SNIPPET // 2

    def held(start: int) -> tuple[int, int]:
        stretch = terms.plain(text[start : start + SNIPPET])
        found = sum((term[:-1] if term.isascii() and len(term) > 4 else term) in stretch for term in query.all_terms)
        return sum(part.place_in(stretch) is not None for part in query.exact), found

    start = max(range(0, len(text) - step, step), key=held)
    return ("…" if start else "") + text[start : start + SNIPPET].strip() + ("…" if start + SNIPPET < len(text) else "")
