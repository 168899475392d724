"""How well a message or an entry answers a query: BM25, in which the texts around it count a little too."""

import math
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import geometric_mean

from bot.core.text import fold
from bot.recall.query import Query
from storage.recall import Document

SITTING = timedelta(hours=6)  # a longer silence starts a new talk


@dataclass(frozen=True)
class Weights:
    """Each of these helps on more than one set of tests/bench/recall.py. Measure any change there."""

    saturation: float = 0.7  # BM25's k1
    neighbour: float = 0.4  # a word in the text before or after. Two places away it counts half as much.
    sitting: float = 0.3  # a word anywhere in the same day's chat. One anywhere in the same file counts in full.
    speaker: float = 2.0  # written by someone whom the query names
    day: float = 4.0  # written on a day that the query names


WEIGHTS = Weights()


class Scorer:
    def __init__(self, query: Query, documents: list[Document], rarity: dict[str, float]) -> None:
        figures = [term for term in rarity if query.days and term.isdigit()]  # A date counts as one word.
        self._query, self._rarity = query, rarity | {term: rarity[term] / len(figures) for term in figures}
        self._by_place = {each.position: each for each in documents}
        # A few long replies would raise a plain mean so far that no text counted as long.
        usual = geometric_mean([each.length for each in documents] or [1])
        self._counts = {
            each.id: {term: count * usual / each.length for term, count in each.counts(rarity).items()}
            for each in documents
        }
        self._sittings: dict[tuple[str, str], set[str]] = {}
        for each in documents:
            self._sittings.setdefault(_sitting(each), set()).update(self._counts[each.id])

    def score(self, document: Document) -> float:
        counts, total = self._counts[document.id], 0.0
        if self._query.is_question:
            counts = self._with_neighbours(document)
            around = sum(map(self._rarity.__getitem__, self._sittings[_sitting(document)])) * bool(counts)
            total = around * (WEIGHTS.sitting if document.room else 1)
        most = WEIGHTS.saturation + 1
        total += sum(self._rarity[term] * count * most / (count + WEIGHTS.saturation) for term, count in counts.items())
        return self._favoured(document, total)

    def _with_neighbours(self, document: Document) -> dict[str, float]:
        counts, (where, place) = dict(self._counts[document.id]), document.position
        for step in (-2, -1, 1, 2):
            near = self._by_place.get((where, place + step))
            if near and self._counts[near.id] and _is_one_sitting(near, document):
                for term, count in self._counts[near.id].items():
                    counts[term] = counts.get(term, 0) + min(count, 1) * WEIGHTS.neighbour / abs(step)
        return counts

    def _favoured(self, document: Document, total: float) -> float:
        query, day = self._query, date.fromisoformat(document.at[:10])
        # People talk about an event in the days after it, so the following week counts too.
        if query.days and query.days[0] - timedelta(days=1) <= day < query.days[1] + timedelta(days=7):
            total = (total + 1) * (WEIGHTS.day if query.days[0] <= day < query.days[1] else math.sqrt(WEIGHTS.day))
        elif query.month == day.month:
            total *= math.sqrt(WEIGHTS.day)
        return total * (WEIGHTS.speaker if query.speakers and fold(document.author) in query.speakers else 1)


def _sitting(document: Document) -> tuple[str, str]:
    return document.position[0], document.at[:10]


def _is_one_sitting(first: Document, second: Document) -> bool:
    return first.at == second.at or abs(datetime.fromisoformat(first.at) - datetime.fromisoformat(second.at)) <= SITTING
