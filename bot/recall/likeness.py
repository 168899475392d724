"""The comparison of two statements: whether they say the same, nearly the same, or the opposite."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import Enum
from typing import Generic, TypeVar

from bot.core.text import IS_UNSPACED, UNSPACED, fold, simplify
from bot.recall import terms

T = TypeVar("T")
MOST_PROBED = 60  # entries looked at for each term, so that a dream's time stays linear in its size
PIECE = re.compile(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+(?:\+\+|#(?!\w))?|[{terms.EMOJI}]")
NEGATOR = re.compile(
    simplify(
        r"\b(?:no longer|not|never|no|over|than|instead of|avoids?|dislikes?|hates?|cannot|stop)\b|n't\b"
        r"|而不是|而非|不再|不要|不是|不|別|勿|禁止|討厭|勝過"
    )
)
CLAUSE_END = re.compile(r"[,;:。!?()]|\.(?:\s|$)|\bbut\b|而是")
SCOPE_END = re.compile(r"(?<=\w) (?=(?:in|for|when|on|at|because) )")
# These frame a statement, and are no part of what it says.
FRAME = re.compile(
    simplify(
        r"\b(?:prefer\w*|likes?|loves?|wants?|rather|said|says|told|asked|mentioned|remind\w*|repeated|use[sd]?|always|must|please|really"
        r"|remember|correction|actually|now|lesson|decided|rule|user|(?:second|third|fourth|\d\w\w) time|from now on)\b"
        r"|第[二三四五]次|再一?次|喜歡|偏好|偏愛|希望|習慣|強調|提到|提醒|表示|記住|這個|更正|其實|現在|決定|以後|一律|必須|用戶|使用者|比較|還是|改[成為用到在]|[又說的了是要都很也請用在把我他她更]"
    )
)


class Likeness(Enum):
    """The ways in which a new statement can relate to an old one."""

    SAME = "says nothing more"
    ALIKE = "says much the same"
    CONFLICT = "says the same but for one point"
    OTHER = "is about something else"


@dataclass(frozen=True)
class Gist:
    """A statement reduced to its terms. `denied` holds the terms that it negates."""

    sequence: tuple[str, ...]
    terms: frozenset[str]
    denied: frozenset[str]


def _terms(text: str, owner: str) -> list[str]:
    found: list[str] = []
    for piece in PIECE.findall(FRAME.sub(" ", text)):
        if IS_UNSPACED.match(piece):
            found += terms.pairs(piece) or [piece]
        elif piece not in terms.STOP_WORDS and piece != owner:
            found.append(terms.stem(piece))
    return found


def gist(text: str, owner: str) -> Gist:
    """Reduce a text to its terms, without the owner's name or the words that only frame it."""
    owner = fold(owner)
    sequence: list[str] = []
    affirmed: set[str] = set()
    for clause in CLAUSE_END.split(fold(text).replace("’", "'")):
        plain, *negated = NEGATOR.split(clause)
        sequence += (own := _terms(plain, owner))
        affirmed.update(own)
        for part in negated:
            scope, *rest = SCOPE_END.split(part, maxsplit=1)
            after = _terms(" ".join(rest), owner)
            sequence += _terms(scope, owner) + after
            affirmed.update(after)
    return Gist(tuple(sequence), frozenset(sequence), frozenset(sequence) - affirmed)


def compare(new: Gist, old: Gist) -> Likeness:
    shared = new.terms & old.terms
    flipped = bool((new.denied ^ old.denied) & shared)
    if shared and not flipped and shared == new.terms and (len(shared) > 2 or 2 * len(shared) > len(old.terms)):
        return Likeness.SAME
    longer, shorter = max(len(new.terms), len(old.terms)), min(len(new.terms), len(old.terms))
    if len(shared) < 2:
        return Likeness.OTHER
    if flipped or _differ_in_one_place(new, old):
        return Likeness.CONFLICT if len(shared) >= 0.6 * longer else Likeness.OTHER
    new_number = any(char.isdigit() for term in new.terms - shared for char in term)
    return Likeness.ALIKE if len(shared) >= 0.7 * shorter and not new_number else Likeness.OTHER


def _differ_in_one_place(new: Gist, old: Gist) -> bool:
    """Return whether the two differ in one place, like "dark mode in the editor" and "light mode in the editor"."""
    places = [
        [i for i, term in enumerate(one.sequence) if term not in other.terms] for one, other in ((new, old), (old, new))
    ]
    return all(places) and places[0][0] == places[1][0] and all(own[-1] - own[0] < len(own) for own in places)


def bears_on(evidence: Gist, entry: Gist) -> bool:
    """Return whether a statement is about the same thing as an entry, and does more than repeat it."""
    shared = evidence.terms & entry.terms
    is_repeat = evidence.terms == entry.terms and evidence.denied == entry.denied
    return bool(shared) and (len(shared) >= 3 or 3 * len(shared) >= len(entry.terms)) and not is_repeat


def contradicts(new: Gist, old: Gist, *, both_prefer: bool) -> bool:
    """Return whether two statements conflict: one denies the other, or they prefer different things for one purpose."""
    if (new.denied ^ old.denied) & new.terms & old.terms:
        return new.terms == old.terms
    return both_prefer and len(new.sequence) > 2 and new.sequence[1:] == old.sequence[1:] and new != old


def overrules(correction: Gist, old: Gist) -> bool:
    """Return whether a correction is about the old entry, and makes part of that entry untrue."""
    shared = correction.terms & old.terms
    if len(shared) < 2 or len(shared) < 0.6 * len(old.terms):
        return False
    return bool((correction.denied ^ old.denied) & shared or (old.terms - shared and correction.terms - shared))


class Index(Generic[T]):
    """An index that finds the few known statements that are worth comparing with a new one."""

    def __init__(self) -> None:
        self._items: list[tuple[Gist, T]] = []
        self._by_term: dict[str, list[int]] = defaultdict(list)
        self._exact: dict[frozenset[str], int] = {}

    def add(self, key: Gist, item: T) -> None:
        for term in key.terms:
            self._by_term[term].append(len(self._items))
        self._exact[key.terms] = len(self._items)
        self._items.append((key, item))

    def near(self, key: Gist) -> list[tuple[Gist, T]]:
        votes = Counter(
            position for term in sorted(key.terms) for position in self._by_term.get(term, ())[-MOST_PROBED:]
        )
        if key.terms in self._exact:
            votes[self._exact[key.terms]] = len(key.terms) + 1
        return [self._items[position] for position, _count in votes.most_common(8)]
