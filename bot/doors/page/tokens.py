"""The ledger, summed by cause and over time."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

from bot import tokens
from bot.core.i18n import _
from bot.core.tavern import Tx
from bot.doors.page import charts
from storage import page, people
from storage.people import Actor

Period = Literal["day", "week", "month"]
COLOURED = 7  # causes; all the others share the last colour
MOST_BARS = 60


@dataclass
class Cause:
    name: str
    credits: int = 0
    debits: int = 0
    series: int = COLOURED


@dataclass
class Tokens:
    balances: list[Actor]
    causes: list[Cause] = field(default_factory=list)  # the largest first
    period: Period = "day"
    chart: charts.Chart | None = None

    @property
    def legend(self) -> list[str]:
        """The name of each series."""
        return [cause.name for cause in self.causes[:COLOURED]] + [_("other causes")] * (len(self.causes) > COLOURED)


async def read(tx: Tx) -> Tokens:
    found = Tokens(sorted((each for each in await people.actors(tx) if each.balance), key=lambda each: -each.balance))
    movements = await page.movements(tx)
    if not movements:
        return found
    by_kind = _by_kind(movements)
    days = [date.fromisoformat(tx.local(each.minute)[:10]) for each in movements]
    span = (max(days) - min(days)).days
    period: Period = "day" if span < MOST_BARS else "week" if span < 7 * MOST_BARS else "month"
    sums: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)  # by the series and the sign
    for day, each in zip(days, movements, strict=True):
        series = by_kind[each.kind].series
        sums[_label(day, period)].update({(series, 1): each.credits, (series, -1): each.debits})
    labels = dict.fromkeys(_label(min(days) + timedelta(days=step), period) for step in range(span + 1))
    bars = {
        label: [(series, sign * total) for (series, sign), total in sorted(sums[label].items()) if total]
        for label in labels
    }
    return Tokens(found.balances, list(by_kind.values()), period, charts.stacked_bars(bars))


def _by_kind(movements: list[page.Movement]) -> dict[str, Cause]:
    """Return each kind's totals, the largest first."""
    found = {kind: Cause(tokens.describe_kind(kind)) for kind in {each.kind for each in movements}}
    for each in movements:
        found[each.kind].credits += each.credits
        found[each.kind].debits += each.debits
    ranked = dict(sorted(found.items(), key=lambda item: (-item[1].credits - item[1].debits, item[0])))
    for rank, cause in enumerate(ranked.values()):
        cause.series = min(rank, COLOURED)
    return ranked


def _label(day: date, period: Period) -> str:
    if period == "month":
        return day.isoformat()[:7]
    return (day - timedelta(days=day.weekday() if period == "week" else 0)).isoformat()
