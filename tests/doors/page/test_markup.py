import pytest
from markupsafe import Markup

from bot.doors.page import markup


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<b onclick=x>hi</b>", "&lt;b onclick=x&gt;hi&lt;/b&gt;"),
        ("![cat](https://a.example/c.png)", "Image, not loaded: cat https://a.example/c.png"),
        ("[a](https://a.example)", 'href="https://a.example" title="https://a.example" target="_blank" rel="noopener'),
        ("[a](//host/share)", '<a title="//host/share">a</a>'),
        ("[a](javascript:alert(1))", "<p>[a](javascript:alert(1))</p>"),
        ("他說**「好」**就走了", "他說<strong>「好」</strong>就走了"),
        ("**甲 *乙* 丙。**丁**戊**", "<strong>甲 <em>乙</em> 丙。</strong>丁<strong>戊</strong>"),
        ("`**「好」**`", "<code>**「好」**</code>"),
        ("# Title", "<h3>Title</h3>"),
        ("| a |\n|--:|\n| 1 |", '<td class="right">1</td>'),
        ("- [x] done", "☑ done"),
        ("pay \u202e001", "pay \\u202e001"),
    ],
)
def test_markdown_is_rendered_and_stays_harmless(text, html):
    assert html in markup.render(text)


def test_a_table_that_is_mostly_padding_stays_text():
    assert markup.render("|a" * 60 + "\n" + "|-" * 60 + "\n" + "x\n" * 200).startswith("<pre>")


def test_a_note_follows_its_entry():
    html = markup.render("- one\n  more\n- two", {0: Markup("<i>1</i>"), 2: Markup("<i>2</i>")})
    assert "more<i>1</i></li>" in html
    assert "two<i>2</i></li>" in html


def test_only_backticks_count_in_our_own_sentences():
    assert markup.with_code("*<x>* `a<b`") == "*&lt;x&gt;* <code>a&lt;b</code>"


def test_each_line_of_a_paragraph_keeps_its_own_note():
    assert "one<i>1</i><br>\ntwo<i>2</i>" in markup.render("one\ntwo", {0: Markup("<i>1</i>"), 1: Markup("<i>2</i>")})
