"""Where the marks of a chart go. Places are percentages, so that a chart fits any width and its text keeps its size."""

import math
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Scale:
    """A vertical axis that includes zero, and ends on round numbers."""

    ticks: range

    @classmethod
    def covering(cls, low: int, high: int) -> "Scale":
        rough = max((high - low) / 5, 1)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        return cls(range(low // step * step, max(high, 1) + step, step))

    def y(self, value: int) -> float:
        return round(100 * (self.ticks[-1] - value) / (self.ticks[-1] - self.ticks[0]), 2)


@dataclass(frozen=True)
class Mark:
    """A point, or with a size a piece of a bar."""

    x: float
    y: float
    label: str  # its place in time
    value: int
    series: int = 0
    width: float = 0
    height: float = 0


@dataclass(frozen=True)
class Chart:
    scale: Scale
    marks: list[Mark]
    first: str
    last: str


def line(values: dict[date, int]) -> Chart:
    """Chart one value a day. There has to be at least one."""
    scale, first, last = Scale.covering(0, max(values.values())), min(values), max(values)
    marks = [
        Mark(round(100 * (day - first) / (last - first), 2) if last > first else 50, scale.y(value), str(day), value)
        for day, value in sorted(values.items())
    ]
    return Chart(scale, marks, str(first), str(last))


def stacked_bars(bars: dict[str, list[tuple[int, int]]]) -> Chart:
    """Chart each bar's pairs of a series and a value: gains upward from zero, and losses downward."""
    values = [[value for _series, value in pieces] for pieces in bars.values()]
    low = min(sum(min(value, 0) for value in bar) for bar in values)
    high = max(sum(max(value, 0) for value in bar) for bar in values)
    scale, slot, marks = Scale.covering(low, high), 100 / len(bars), []
    width = round(min(0.76 * slot, 12), 2)
    for place, (label, pieces) in enumerate(bars.items()):
        x, reached = round((place + 0.5) * slot - width / 2, 2), {True: 0, False: 0}
        for series, value in pieces:
            start = reached[value > 0]
            reached[value > 0] += value
            top, bottom = sorted((scale.y(start), scale.y(start + value)))
            marks.append(Mark(x, top, label, value, series, width, round(bottom - top, 2)))
    return Chart(scale, marks, min(bars), max(bars))
