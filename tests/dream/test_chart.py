import io

import pytest
from PIL import Image, ImageColor

from bot.dream.output import chart


@pytest.mark.parametrize("last", [0, 7, 123_456])
def test_each_persona_gets_a_line_in_its_own_colour(last):
    sizes = {"ridge": {"2026-03-01": 0, "2026-09-09": last}, "meadow": {"2026-03-02": 0}}
    picture, key = chart.draw(sizes, "Lines of memory")
    plot = Image.open(io.BytesIO(picture)).crop((0, 0, 700, 418))
    colours = {colour for _count, colour in plot.getcolors(1_000_000)}
    assert [ImageColor.getrgb(each) in colours for each in chart.COLOURS[:3]] == [True, True, False]
    assert key == ""


def test_a_name_that_no_font_can_show_is_numbered_and_in_the_key(monkeypatch):
    monkeypatch.setattr(chart, "FONTS", ())
    assert chart.draw({"ridge": {"2026-03-01": 9}, "小梅": {"2026-03-02": 3}}, "記憶行數")[1] == "(2) 小梅"
