"""The report's chart: each persona's lines of memory, night by night."""

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from PIL import Image, ImageDraw, ImageFont

MOST_LINES, LONGEST_NAME = 12, 24
COLOURS = (
    *("#f0b232", "#58a6ff", "#57d68d", "#f778ba", "#b392f0", "#ff7b72"),
    *("#56d4dd", "#d2d77a", "#ffa657", "#c9d1d9", "#7ee787", "#a5b4fc"),
)
BACKGROUND, INK, GRID = "#2b2d31", "#dbdee1", "#404247"
# The chart is drawn at twice its size and then halved, since Pillow does not smooth lines.
WIDTH, HEIGHT, MARGIN, FONT_SIZE = 1760, 836, 40, 32
# Fonts with Chinese, as Windows, macOS and Linux name them. Pillow looks for them in the system's folders.
FONTS = (
    *("msjh.ttc", "msyh.ttc", "Hiragino Sans GB.ttc", "Arial Unicode.ttf"),
    *("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "wqy-zenhei.ttc", "DroidSansFallbackFull.ttf", "DejaVuSans.ttf"),
)
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


@dataclass(frozen=True)
class Axes:
    """The box that the lines are drawn in, and the nights and sizes that it spans."""

    right: float
    first: int  # days, as ordinals
    last: int
    step: int  # lines of memory between two grid lines
    steps: int
    left: int = 140
    top: int = 110
    bottom: int = HEIGHT - 90

    def point(self, day: int, size: int) -> tuple[float, float]:
        x = self.left + (self.right - self.left) * (day - self.first) / (self.last - self.first)
        return x, self.bottom - (self.bottom - self.top) * size / (self.step * self.steps)


def draw(sizes: dict[str, dict[str, int]], title: str) -> tuple[bytes, str]:
    """Return the chart as a PNG, and a key to the names that were numbered because no font could show them."""
    names = sorted(sizes, key=lambda name: -list(sizes[name].values())[-1])[:MOST_LINES]
    fonts = list(_fonts())
    labels = {name: _label(fonts, name[:LONGEST_NAME], f"({number})") for number, name in enumerate(names, 1)}
    series = [{date.fromisoformat(night).toordinal(): size for night, size in sizes[name].items()} for name in names]
    axes = _axes(series, WIDTH - 2 * MARGIN - 70 - max(font.getlength(text) for text, font in labels.values()))
    image = Image.new("RGB", (WIDTH, HEIGHT), BACKGROUND)
    pen = ImageDraw.Draw(image)
    heading, heading_font = _label(fonts, title, "Lines of memory")
    pen.text((axes.left, MARGIN), heading, INK, heading_font)
    _draw_grid(pen, axes, fonts[0])
    for row, (points, (text, font), colour) in enumerate(zip(series, labels.values(), COLOURS, strict=False)):
        _draw_line(pen, [axes.point(*each) for each in points.items()], colour)
        x, y = axes.right + MARGIN, axes.top + 52 * row
        _draw_line(pen, [(x, y), (x + 40, y)], colour)
        pen.text((x + 64, y), text, INK, font, anchor="lm")
    image.reduce(2).save(picture := io.BytesIO(), "PNG")
    numbered = [f"{text} {name}" for name, (text, _font) in labels.items() if text != name[:LONGEST_NAME]]
    return picture.getvalue(), " · ".join(numbered)


def _fonts() -> Iterator[Font]:
    """Yield Pillow's own font, which has only Latin letters, and then the installed ones."""
    yield ImageFont.load_default(FONT_SIZE)
    for name in FONTS:
        with suppress(OSError):
            yield ImageFont.truetype(name, FONT_SIZE)


def _label(fonts: list[Font], text: str, substitute: str) -> tuple[str, Font]:
    """Return the text with the first font that has all its characters, or else the substitute."""
    for font in fonts:
        missing = bytes(font.getmask("\U0010ffff"))  # the shape of a character that the font lacks
        if all(each.isascii() or bytes(font.getmask(each)) != missing for each in text):
            return text, font
    return substitute, fonts[0]


def _axes(series: list[dict[int, int]], right: float) -> Axes:
    days, largest = [day for each in series for day in each], max(1, *(max(each.values()) for each in series))
    steps = (round_number * 10**power for power in range(20) for round_number in (1, 2, 5))
    step = next(each for each in steps if 5 * each >= largest)
    return Axes(right, min(days) - 1, max(days) + 1, step, math.ceil(largest / step))


def _draw_grid(pen: ImageDraw.ImageDraw, axes: Axes, font: Font) -> None:
    for size in range(0, axes.step * axes.steps + 1, axes.step):
        x, y = axes.point(axes.first, size)
        pen.line([(x, y), (axes.right, y)], GRID, 2)
        pen.text((x - 16, y), str(size), INK, font, anchor="rm")
    for day in range(axes.first + 1, axes.last, (axes.last - axes.first) // 8 + 1):
        x, y = axes.point(day, 0)
        pen.text((x, y + 20), f"{date.fromordinal(day):%m-%d}", INK, font, anchor="ma")


def _draw_line(pen: ImageDraw.ImageDraw, points: list[tuple[float, float]], colour: str) -> None:
    pen.line(points, colour, 5, joint="curve")
    for point in points:
        pen.circle(point, 7 if len(points) < 30 else 3, colour)
