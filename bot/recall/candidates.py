"""Choosing from the search index the documents that are worth ranking."""

import math
from dataclasses import dataclass

from bot.core.tavern import Tx
from bot.core.text import count_fitting
from storage import recall
from storage.recall import Document

MOST_RANKED = 10_000  # public matches, by the index


@dataclass(frozen=True)
class Frequencies:
    """How many documents there are, and how many hold each term."""

    total: int
    holding: dict[str, int]

    def rarity(self, terms: list[str]) -> dict[str, float]:
        counts = {term: self.holding.get(term, 1) for term in terms}
        return {
            term: math.log(1 + (max(self.total - count, 0) + 0.5) / (count + 0.5)) for term, count in counts.items()
        }

    def telling(self, terms: list[str]) -> list[str]:
        """Return the terms that are in at most half of the documents. FTS5's rank gives the others no weight."""
        return [term for term in terms if 0 < self.holding.get(term, 0) <= self.total / 2]

    def rarest(self, terms: list[str], most: int) -> list[str]:
        """Return the rarest terms that together match at most `most` documents. At least one term is returned."""
        ordered = sorted(terms, key=self.holding.__getitem__)
        return ordered[: max(1, count_fitting((self.holding[term] for term in ordered), most))]


async def public(tx: Tx, terms: list[str], frequencies: Frequencies, limit: int) -> list[Document]:
    """Return the best public matches.

    If too many documents match to rank them all, those with the rarer terms are ranked first. If that gives too few,
    the newest matches are ranked too.
    """
    most = max(MOST_RANKED, limit)
    present = [term for term in terms if term in frequencies.holding]
    if not present:
        return []
    found: list[Document] = []
    if sum(frequencies.holding[term] for term in present) > most and (telling := frequencies.telling(present)):
        found = await recall.best_public(tx, telling, frequencies.rarest(telling, most), most, limit)
    if len(found) < limit:
        found += await recall.best_public(tx, present, present, most, limit)
    return found
