"""What a recall query asks for: its terms, what it quotes, the speakers that it names, and the days that it names."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from bot.core import dates
from bot.core.text import fold
from bot.recall import exact, terms
from bot.recall.exact import Exact

MOST_TERMS = 48
MONTH_OF_YEAR = re.compile(rf"\b({dates.MONTH})\.?,? (?:of )?(\d{{4}})\b|(\d{{4}}) ?[-/年] ?(\d\d?)(?!\d)")
DAY_OR_MONTH = re.compile(rf"\b(?:in|on|of|during|since) (?:\d\d?\w* )?({'|'.join(dates.MONTHS)})\b|(\d\d?) ?月")


@dataclass(frozen=True)
class Query:
    terms: list[str]
    speakers: list[str]  # folded, in the order of the query
    days: tuple[date, date] | None  # from, and up to but not including
    month: int | None  # named without a year
    exact: list[Exact]
    names: tuple[str, ...] = ()  # the terms of the speakers' names

    @property
    def all_terms(self) -> list[str]:
        return [*self.terms, *self.names]

    @property
    def is_question(self) -> bool:
        """Whether the query is long enough to be a question, whose answer may not contain the query's words.

        A shorter query is a keyword search, which finds only the texts that contain a keyword.
        """
        return len(self.terms) + len(self.speakers) >= 3


def parse(text: str, names: list[str]) -> Query:
    folded = fold(text)
    found = terms.for_query(text)[:MOST_TERMS]
    by_name = {fold(name): set(terms.for_query(name)) for name in names}
    speakers = sorted(
        (name for name, own in by_name.items() if own and own <= set(found) and name in folded), key=folded.index
    )
    of_names = {term for name in speakers for term in by_name[name]}
    rest = [term for term in found if term not in of_names]
    if len(rest) + len(speakers) < 3 or not rest:
        rest = found
    days, bare_month = _days(folded), DAY_OR_MONTH.search(folded)
    month = dates.month_number(bare_month[1] or bare_month[2]) if bare_month and not days else None
    left_out = tuple(term for term in found if term not in rest)
    return Query(rest, speakers if left_out else [], days, month, exact.parts_of(text), left_out)


def _days(folded: str) -> tuple[date, date] | None:
    if day := dates.find_day(folded):
        return day, day + timedelta(days=1)
    if found := MONTH_OF_YEAR.search(folded):
        with suppress(ValueError, OverflowError):
            first = date(int(found[2] or found[3]), dates.month_number(found[1] or found[4]), 1)
            if 1970 <= first.year <= 2999:
                return first, (first + timedelta(days=31)).replace(day=1)
    return None
