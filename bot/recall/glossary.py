"""The Chinese for a text's English words. A lesson often keeps in English what a prompt then says in Chinese."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from bot.recall import terms


@cache
def _by_stem() -> dict[str, list[str]]:
    _heading, *lines = Path(__file__).with_name("glossary.txt").read_text(encoding="utf-8").splitlines()
    found = defaultdict[str, list[str]](list)
    for english, *chinese in map(str.split, lines):
        found[terms.stem(english)] += chinese
    return dict(found)


def chinese_for(text: str) -> list[str]:
    return [word for term in terms.for_query(text) for word in _by_stem().get(term, ())]
