"""Finding trigger keys in a text, in one pass however many there are."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bot.core.markdown import QUOTED_WORDS, mask_code_and_urls, own_words, with_stars
from bot.core.text import fold, goes_on, is_word_character
from storage.triggers import Key

SHORTEST_FUZZY_KEY = 5
APOSTROPHES = re.compile("[’‘ʼ]")  # as phones and word processors type them


class KeyMatch(NamedTuple):
    start: int  # in the folded text
    end: int
    key: Key


class _Finder:
    """A finder of every place where any of many patterns occurs, with the keys that the pattern stands for.

    At each place it tries only the lengths of the patterns that start with that character. So its cost does not
    grow with the number of patterns.
    """

    def __init__(self, patterns: list[tuple[str, Key]]) -> None:
        self._keys: dict[str, list[Key]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for pattern, key in patterns:
            self._keys[pattern].append(key)
            self._lengths[pattern[:1]].add(len(pattern))

    def find(self, text: str) -> list[KeyMatch]:
        keys, lengths = self._keys, self._lengths
        return [
            KeyMatch(start, start + length, key)
            for start, character in enumerate(text if keys else "")
            if character in lengths
            for length in lengths[character]
            if (pattern := text[start : start + length]) in keys and len(pattern) == length
            for key in keys[pattern]
        ]


class Matcher:
    """All the trigger keys, prepared for scanning a text."""

    def __init__(self, keys: list[Key]) -> None:
        self.keys = keys
        self._words = _Finder([(_plain(key.folded), key) for key in keys if key.mode != "contains"])
        self._substrings = _Finder([(key.key, key) for key in keys if key.mode == "contains"])
        self._with_quotes = [key.key for key in keys if QUOTED_WORDS.search(key.key)]
        # One typo leaves one half of a key whole, so the halves say where to look closely.
        fuzzy = [key for key in keys if key.mode == "fuzzy" and len(key.folded) >= SHORTEST_FUZZY_KEY]
        self._halves = _Finder([(half, key) for key in fuzzy for half in _halves(_plain(key.folded))])

    def scan(self, text: str) -> list[Key]:
        """Return one key for each trigger that the text hits, in the order of the text."""
        if not self.keys:
            return []
        text = own_words(text, self._with_quotes)
        masked = mask_code_and_urls(text)
        folded = _plain(fold(masked))
        exact = [hit for hit in self._words.find(folded) if _stands_alone(folded, hit)]
        plain = self._plain_hits(text, masked)
        hits = _outermost([*exact, *self._typo_hits(folded, exact), *plain]) + plain
        first: dict[int, Key] = {}
        for hit in sorted(hits, key=lambda hit: hit.start):
            first.setdefault(hit.key.trigger_id, hit.key)
        return list(first.values())

    def _plain_hits(self, text: str, masked: str) -> list[KeyMatch]:
        first: dict[Key, KeyMatch] = {}
        for hit in self._substrings.find(text):
            if hit.key not in first:
                start = len(fold(masked[: hit.start] + ".")) - 1
                first[hit.key] = KeyMatch(start, start + len(hit.key.folded), hit.key)
        return list(first.values())

    def _typo_hits(self, folded: str, exact: list[KeyMatch]) -> Iterator[KeyMatch]:
        """Yield the matches of fuzzy keys that are one typo away.

        A word that matches one key exactly does not count as a typo of another key.
        """
        halves = self._halves.find(folded)
        if not halves:
            return
        taken, found = {(hit.start, hit.end) for hit in exact}, {hit.key.trigger_id for hit in exact}
        done: set[Key] = set()
        for half in halves:
            if half.key not in done and half.key.trigger_id not in found:
                for hit in _typos_around(folded, half):
                    if not any((hit.start + a, hit.end + b) in taken for a in (-1, 0) for b in (0, 1)):
                        done.add(half.key)
                        yield hit
                        break

    def near_misses(self, text: str) -> list[tuple[Key, str]]:
        """Return keys that are in the text in some form and do not fire, each with a code for why."""
        hit = {key.trigger_id for key in self.scan(text)}
        own = own_words(text, self._with_quotes)
        visible, whole, with_quotes = fold(mask_code_and_urls(own)), fold(own), fold(text)
        reasons = [
            (key, "quote" if key.folded in with_quotes and key.folded not in whole else _why_not(key, visible, whole))
            for key in self.keys
            if key.trigger_id not in hit
        ]
        return [(key, reason) for key, reason in reasons if reason]


def _plain(folded: str) -> str:
    """Return a folded text with one kind of apostrophe and of emphasis. It keeps its length."""
    return with_stars(APOSTROPHES.sub("'", folded))


def _why_not(key: Key, visible: str, whole: str) -> str | None:
    if key.mode == "contains":
        return "spelling" if key.folded in whole else None
    if places := _Finder([(key.folded, key)]).find(visible) if key.folded in visible else []:
        return "longer_key" if any(_stands_alone(visible, hit) for hit in places) else "inside_word"
    if key.folded in whole:
        return "code"
    if len(key.folded) >= SHORTEST_FUZZY_KEY and any(half in visible for half in _halves(key.folded)):
        halves = _Finder([(half, key) for half in _halves(key.folded)]).find(visible)
        return "typo" if any(any(_typos_around(visible, half)) for half in halves) else None
    return None


def _halves(key: str) -> set[str]:
    # The middle character is in neither half, so swapping it with a neighbour spoils only one half.
    middle = len(key) // 2
    return {key[:middle], key[middle + 1 :]}


def _typos_around(text: str, half: KeyMatch) -> Iterator[KeyMatch]:
    from rapidfuzz.distance import OSA  # Slow to load, and only fuzzy keys need it.

    key = _plain(half.key.folded)
    for length in (len(key), len(key) - 1, len(key) + 1):
        for start in (half.start, half.end - length):
            hit = KeyMatch(start, start + length, half.key)
            word = text[max(start, 0) : hit.end]
            if start < 0 or len(word) != length or word != word.strip() or "\0" in word:
                continue
            if _stands_alone(text, hit) and OSA.distance(word, key, score_cutoff=1) == 1:
                yield hit


def _stands_alone(text: str, hit: KeyMatch) -> bool:
    key = hit.key.folded
    joined_left = hit.start > 0 and is_word_character(key[0]) and is_word_character(text[hit.start - 1])
    joined_right = is_word_character(key[-1]) and goes_on(text, hit.end)
    return not (joined_left or joined_right)


def _outermost(hits: list[KeyMatch]) -> list[KeyMatch]:
    kept: list[KeyMatch] = []
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end)):
        if not kept or hit.end > kept[-1].end or (hit.start, hit.end) == (kept[-1].start, kept[-1].end):
            kept.append(hit)
    return kept
