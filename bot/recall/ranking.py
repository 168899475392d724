"""Recall: FTS5 finds the candidates, and each is ranked together with the messages around it."""

import asyncio
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import chain, takewhile, zip_longest
from typing import TypedDict

from bot.chat import reading
from bot.core import audience
from bot.core.audience import Audience, Viewer
from bot.core.i18n import N_, _
from bot.core.printed import Command, command
from bot.core.tavern import Tx
from bot.core.text import fold, one_line, quote
from bot.recall import candidates, terms
from bot.recall import query as queries
from bot.recall.query import Query
from storage import people
from storage import recall as stored_recall
from storage.people import Speaker
from storage.recall import ANYWHERE, Document, Within

CANDIDATES = 150
OWN_CANDIDATES = 50
SNIPPET = 300
SITTING_HOURS = 6  # a longer silence starts a new talk
DURABILITY = {
    "lesson": 0,
    "memory": 0,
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
TIME_TERMS = frozenset(
    "tomorrow ago last next recent sinc week weekend month year 昨天 明天 上周 下周 去年".split()  # noqa: SIM905
)
TELLS_WHEN = re.compile(r"day\b(?<=\wday)")  # today, yesterday, Monday


class HitData(TypedDict):
    source: str
    seq: int | None
    at: str
    text: str
    author: str
    room: str | None
    where: str


@dataclass(frozen=True)
class Weights:
    """The weight of each kind of evidence. Measure any change with tests/bench/recall.py."""

    saturation: float = 0.9  # BM25's k1
    length_penalty: float = 0.15  # BM25's b
    before: tuple[float, ...] = (0.4, 0.25)  # a word in the messages before, nearest first
    after: tuple[float, ...] = (0.25, 0.15)
    answer: float = 1.5  # multiplies the weight of the previous message's words, if that message asks a question
    sitting: float = 0.2  # a word anywhere in the same day's chat
    speaker: float = 2.0  # written by someone whom the query names
    subject: float = 1.2  # on top of `speaker`, if the query names that writer first
    day: float = 4.0  # written on a day that the query names
    event: float = 1.2  # the message says when something happened
    when: float = 1.3  # on top of `event`, if the query asks when
    opening: float = 1.2  # news comes at the start of a sitting
    asks: float = 0.85  # the message ends in a question mark
    substance: float = 0.15  # the exponent on the message's relative length
    own_share: float = 0.4  # an own text gets a reserved place if it matches this share of what the best match does
    newest: float = 0.5  # the bonus for the newest own text. The nth newest gets 1/n of it.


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
        when = found.at[:10] if found.signature else tx.local(found.at)  # A file has only its day.
        heading = f"{_(SOURCES[found.source])} · {when} · {one_line(found.author, 200)} · {self.place}"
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
    frequencies = candidates.Frequencies(*await stored_recall.frequencies(tx, query.all_terms))
    if within == ANYWHERE:
        pool = await candidates.public(tx, query.terms, frequencies, most)
    else:
        pool = await stored_recall.best(tx, query.terms, [stored_recall.EVERYBODY, own], most, within)
    pool += await stored_recall.best_private(tx, query.all_terms, own, max(OWN_CANDIDATES, limit))
    if query.days:
        start, end = query.days[0] - timedelta(days=1), query.days[1] + timedelta(days=7)
        pool += await stored_recall.between(
            tx, start.isoformat(), end.isoformat(), [stored_recall.EVERYBODY, own], CANDIDATES
        )
    documents = await _with_neighbours(tx, pool) if query.is_question else pool
    documents = [each for each in (*filter(within.holds, documents), *more) if _may_be_found(each, own)]
    return await asyncio.to_thread(_best, query, documents, frequencies, limit)


def _may_be_found(document: Document, reader: int) -> bool:
    """Return whether the reader may see a document. The index queries filter too, but this check is the final one."""
    viewer = Viewer.OWN if document.reader == reader else Viewer.PUBLIC
    if document.signature:
        return viewer.may_see(audience.of_path(document.ref))
    return viewer.may_see(Audience.EVERYBODY if document.reader == stored_recall.EVERYBODY else Audience.PERSONA)


async def _with_neighbours(tx: Tx, pool: list[Document]) -> list[Document]:
    around = {(d.room, d.seq + step) for d in pool if d.room and d.seq is not None for step in (-2, -1, 1, 2)}
    return pool + await stored_recall.in_chat(tx, list(around))


def _best(query: Query, found: list[Document], frequencies: candidates.Frequencies, limit: int) -> list[Hit]:
    documents = list({document.id: document for document in found}.values())
    scorer = _Scorer(query, documents, frequencies.rarity(query.terms))
    ranked = _ranked(documents, scorer.score)
    if ranked and any(each.reader for each in documents):
        rarity = frequencies.rarity(query.all_terms)
        held = {number: sum(rarity.get(term, 0) for term in present) for number, present in scorer.present.items()}
        ranked = _with_own_texts(ranked, documents, held)
    return [Hit(each, snippet(each.text, query.all_terms)) for each in ranked[:limit]]


def _ranked(documents: list[Document], score_of: Callable[[Document], float]) -> list[Document]:
    scored = [(score, document) for document in documents if (score := score_of(document))]
    scored.sort(key=lambda pair: pair[1].at, reverse=True)
    scored.sort(key=lambda pair: (-round(pair[0], 6), DURABILITY[pair[1].source]))
    return [document for _score, document in scored]


def _with_own_texts(ranked: list[Document], documents: list[Document], held: dict[int, float]) -> list[Document]:
    """Interleave the reader's own texts with the chat in the results.

    Chat outnumbers the reader's texts a hundred to one, and would bury them. So the texts that match the query well are
    ranked among themselves, and take every second place from the first chat message on.

    These texts are about people and not by them, so a name in the query counts as an ordinary word. A later letter
    supersedes an earlier one, so newer texts are favoured. `held` is the weight of the query's terms in each document.
    """
    weights = Weights()
    least = weights.own_share * max(held.values())
    own = [each for each in documents if each.reader and each.source != "dream" and held[each.id] >= least]
    # Memory files are not ranked by date. They are kept up to date, and their date is only that of the last change.
    dated = sorted((each for each in own if each.source != "memory"), key=lambda each: each.at, reverse=True)
    favour = {each.id: weights.newest / place for place, each in enumerate(dated, 1)}
    own = _ranked(own, lambda each: held[each.id] * (1 + favour.get(each.id, weights.newest / 2)))
    above_chat = list(takewhile(lambda each: each.source != "chat", ranked))
    rest = ranked[len(above_chat) :]
    leads = own and rest and held[own[0].id] >= held[rest[0].id]
    turns = chain.from_iterable(zip_longest(own, rest) if leads else zip_longest(rest, own))
    return list({each.id: each for each in chain(above_chat, turns) if each}.values())


class _Scorer:
    """BM25 in which the words of neighbouring messages also count for a message, with less weight."""

    def __init__(self, query: Query, documents: list[Document], wanted: dict[str, float]) -> None:
        self.query, self.wanted, self.weights = query, wanted, Weights()
        self.sought = TIME_TERMS.union(query.all_terms)
        self.present: dict[int, frozenset[str]] = {}
        self.chat = {(document.room, document.seq): document for document in documents if document.room}
        self.counts: dict[int, dict[str, float]] = {}
        self.lengths: dict[int, float] = {}
        self.telling_when: set[int] = set()
        self.sittings: dict[tuple[str | None, str], set[str]] = {}
        for document in documents:
            self._count(document)
        self.usual = sorted(self.lengths.values())[len(self.lengths) // 2] if documents else 1

    def _count(self, document: Document) -> None:
        words = document.terms.split()
        present = self.present[document.id] = self.sought.intersection(words)
        found = {term: words.count(term) for term in present if term in self.wanted}
        if not present.isdisjoint(TIME_TERMS) or TELLS_WHEN.search(document.terms):
            self.telling_when.add(document.id)
        # A file holds many entries, so neither its length nor its repeats say much about one of them.
        is_file = document.signature is not None
        self.counts[document.id] = {term: 1 if is_file else count for term, count in found.items()}
        self.lengths[document.id] = 0 if is_file or document.source == "lesson" else max(len(words), 1)
        if document.room:
            self.sittings.setdefault((document.room, document.at[:10]), set()).update(found)

    def score(self, document: Document) -> float:
        weights = self.weights
        counts = dict(self.counts[document.id])
        if self.query.is_question and document.room:
            self._add_neighbours(document, counts)
        length = self.lengths[document.id] / max(self.usual, 1)
        damping = weights.saturation * (1 - weights.length_penalty + weights.length_penalty * length)
        total = sum(
            self.wanted[term] * count * (weights.saturation + 1) / (count + damping) for term, count in counts.items()
        )
        if self.query.is_question and document.room:
            total += weights.sitting * sum(self.wanted[term] for term in self.sittings[document.room, document.at[:10]])
            total *= min(length, 3) ** weights.substance * self._by_its_manner(document)
        return self._favour(document, total)

    def _add_neighbours(self, document: Document, counts: dict[str, float]) -> None:
        for direction, shares in ((-1, self.weights.before), (1, self.weights.after)):
            for distance, share in enumerate(shares, 1):
                near = self.chat.get((document.room or "", (document.seq or 0) + direction * distance))
                if near is None or _hours_apart(near, document) > SITTING_HOURS:
                    continue
                is_asked = direction * distance == -1 and ("?" in near.text or "？" in near.text)
                for term in self.counts[near.id]:
                    counts[term] = counts.get(term, 0) + share * (self.weights.answer if is_asked else 1)

    def _favour(self, document: Document, total: float) -> float:
        query, weights = self.query, self.weights
        day = date.fromisoformat(document.at[:10])
        # People talk about an event in the days after it, so the following week counts too.
        if query.days and query.days[0] - timedelta(days=1) <= day < query.days[1] + timedelta(days=7):
            total = (total + 1) * (weights.day if query.days[0] <= day < query.days[1] else math.sqrt(weights.day))
        elif query.month == day.month:
            total *= math.sqrt(weights.day)
        if (author := fold(document.author)) in query.speakers:
            total *= weights.speaker * (weights.subject if author == query.speakers[0] else 1)
        return total

    def _by_its_manner(self, document: Document) -> float:
        """Return how likely a message is to hold an answer, whatever its words."""
        weights = self.weights
        earlier = self.chat.get((document.room or "", (document.seq or 0) - 2))
        factor = weights.opening if earlier and _hours_apart(earlier, document) > SITTING_HOURS else 1
        if document.id in self.telling_when:
            factor *= weights.event * (weights.when if self.query.asks_when else 1)
        return factor * (weights.asks if document.text.rstrip().endswith(("?", "？")) else 1)


def _hours_apart(first: Document, second: Document) -> float:
    return abs((datetime.fromisoformat(first.at) - datetime.fromisoformat(second.at)).total_seconds()) / 3600


def snippet(text: str, wanted: list[str]) -> str:
    """Return the whole of a short text, or the stretch of a long one that holds the most terms."""
    if len(text) <= SNIPPET:
        return text
    step = SNIPPET // 2

    def held(start: int) -> int:
        stretch = terms.plain(text[start : start + SNIPPET])
        return sum((term[:-1] if term.isascii() and len(term) > 4 else term) in stretch for term in wanted)

    start = max(range(0, len(text) - step, step), key=held)
    return ("…" if start else "") + text[start : start + SNIPPET].strip() + ("…" if start + SNIPPET < len(text) else "")
