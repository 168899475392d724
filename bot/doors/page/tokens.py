"""The ledger, summed by month, by cause and by account."""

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
class Flow:
    credits: int = 0
    debits: int = 0


@dataclass
class Month:
    causes: dict[str, Flow] = field(default_factory=lambda: defaultdict(Flow))
    accounts: dict[str, Flow] = field(default_factory=lambda: defaultdict(Flow))


@dataclass
class Tokens:
    balances: list[Actor]
    months: dict[str, Month]  # this month, and then each earlier one in which a token moved
    legend: list[str] = field(default_factory=list)  # the name of each series
    period: Period = "day"
    chart: charts.Chart | None = None


def largest_first(flows: dict[str, Flow]) -> list[tuple[str, Flow]]:
    return sorted(flows.items(), key=lambda item: (-item[1].credits - item[1].debits, item[0]))


def _cause(kind: str) -> str:
    return tokens.describe_kind(kind) if kind in tokens.KIND_NAMES else _("other imported causes")


async def read(tx: Tx) -> Tokens:
    actors = sorted(await people.actors(tx), key=lambda each: -each.balance)
    dated = [(date.fromisoformat(tx.local(each.minute)[:10]), each) for each in await page.movements(tx)]
    names, months = {each.id: each.name for each in actors}, {tx.today[:7]: Month()}
    for day, each in reversed(dated):
        month = months.setdefault(_label(day, "month"), Month())
        for flow in (month.causes[_cause(each.kind)], month.accounts[names.get(each.actor_id, "?")]):
            flow.credits += each.credits
            flow.debits += each.debits
    found = Tokens(actors, months)
    if dated:
        _add_chart(found, dated)
    return found


def _add_chart(found: Tokens, dated: list[tuple[date, page.Movement]]) -> None:
    """Chart the whole ledger. The causes of the latest months get the colours."""
    causes = list(dict.fromkeys(name for month in found.months.values() for name, _flow in largest_first(month.causes)))
    found.legend = causes[:COLOURED] + [_("other causes")] * (len(causes) > COLOURED)
    first, span = dated[0][0], (dated[-1][0] - dated[0][0]).days
    found.period = "day" if span < MOST_BARS else "week" if span < 7 * MOST_BARS else "month"
    sums: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)  # by the series and the sign
    for day, each in dated:
        series = min(causes.index(_cause(each.kind)), COLOURED)
        sums[_label(day, found.period)].update({(series, 1): each.credits, (series, -1): each.debits})
    labels = dict.fromkeys(_label(first + timedelta(days=step), found.period) for step in range(span + 1))
    found.chart = charts.stacked_bars(
        {
            label: [(series, sign * total) for (series, sign), total in sorted(sums[label].items()) if total]
            for label in labels
        }
    )


def _label(day: date, period: Period) -> str:
    if period == "month":
        return day.isoformat()[:7]
    return (day - timedelta(days=day.weekday() if period == "week" else 0)).isoformat()
