"""How clearly a text bears on a prompt. Measure a change with tests/bench/prompts.py.

A text scores by the words that it shares with the prompt. Most prompts should bring nothing, so whatever is shared by
chance counts little: everyday words, and the words of a long prompt or a long text.
"""

import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from bot.recall import terms
from storage.recall import Document

LONGEST_PROMPT, MOST_TERMS = 4000, 200
# A pair with one of these characters in it is grammar, or spans two words.
GRAMMAR = frozenset("的了是我你妳他她它们这那个吗呢吧啊在就都也还要把被给和跟与或有没不很太一下些么样什怎帮请可以能会")
RARE = 60  # A term has its full weight if at most one of so many texts in the tavern holds it.
PAIR, EVERYDAY = 0.8, 0.45  # what a pair of characters, and an everyday English word, count beside any other word
OPENING, IN_OPENING = 4, 1.4  # A text's first terms name its subject, and count more.
SEARCH_WORD = 0.7  # what a term counts that is only among a lesson's search words, or its Chinese from the glossary
SHORT_PROMPT = 16  # terms: two or three sentences. Of a longer prompt, a text must hold as great a share.
USUAL_LENGTH, DAMPING = 100, 0.2  # of a text, in terms, and how much a longer text's score is lowered


def terms_of(prompt: str) -> list[str]:
    """Return a prompt's telling terms. Of a long prompt, the start and the end are what the person typed."""
    half = LONGEST_PROMPT // 2
    found = terms.for_query(prompt if len(prompt) <= LONGEST_PROMPT else f"{prompt[:half]}\n{prompt[-half:]}")
    words = [term for term in found if len(term) > 1 + term.isdigit() and term not in terms.STOP_WORDS]
    telling = [term for term in words if GRAMMAR.isdisjoint(term)]
    return telling if len(telling) <= MOST_TERMS else telling[: MOST_TERMS // 2] + telling[-MOST_TERMS // 2 :]


@cache
def _everyday_english() -> frozenset[str]:
    _credit, stems = Path(__file__).with_name("everyday_english.txt").read_text(encoding="utf-8").split("\n", 1)
    return frozenset(stems.split())


def weight(term: str, holding: int, total: int) -> float:
    """Return what a term counts, if `holding` of the tavern's `total` texts have it.

    Rarity among the lessons alone would not do: a greeting or a name is in few lessons, but in every other prompt.
    """
    size = total + 20  # Among a handful of texts, no term is known to be common.
    rarity = min(math.log(size / (holding + 1)) / math.log(min(size / 2, RARE)), 1)
    return rarity * (PAIR if terms.is_pair(term) else EVERYDAY if term in _everyday_english() else 1)


def score(weights: dict[str, float], document: Document) -> float:
    """Return how clearly a text bears on a prompt. `weights` has the prompt's terms, in their order."""
    opening = terms_of(document.text[:100])[:OPENING]
    places = dict.fromkeys(document.own_terms.split(), 1.0) | dict.fromkeys(opening, IN_OPENING)
    total = sum(weights[term] * places.get(term, SEARCH_WORD) for term in _without_overlaps(document.counts(weights)))
    return total / math.pow((document.length + 20) / USUAL_LENGTH, DAMPING) / max(len(weights) / SHORT_PROMPT, 1)


def _without_overlaps(shared: Iterable[str]) -> list[str]:
    """Drop each pair that begins where the last one ends. 防火 and 火牆 are one word, 防火牆, which counts once."""
    kept: list[str] = []
    for term in shared:
        if not (kept and kept[-1].endswith(term[0]) and terms.is_pair(term)):
            kept.append(term)
    return kept
