"""Users' Markdown as HTML that can run nothing and fetch nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from bot.core.i18n import _
from bot.core.text import IS_UNSPACED, one_line, printable

WEB_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
BOLD = re.compile(r"\*\*(?![\s*])((?:[^*]|\*(?!\*)){1,1000}?)(?<![\s\\])\*\*(?!\*)")
BOX = re.compile(r"\[([ xX])\] ")


def render(text: str, notes: Mapping[int, Markup] | None = None, files: Mapping[str, str] | None = None) -> Markup:
    """Render Markdown. `notes` follow the entries that start on these lines. `files` gives each path's anchor."""
    text, env = printable(text), {"files": files or {}}
    tokens = _PARSER.parse(text, env)
    if len(tokens) > 3 * len(text) + 30:  # Short rows are padded, so a small table can stand for a huge one.
        return Markup("<pre>{}</pre>").format(text)
    for token in tokens:
        _adapt(token)
        if notes and token.type == "inline" and token.map and token.children is not None:
            token.children = list(_with_notes(token.children, token.map[0], notes))
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, env))


def _with_notes(children: list[Token], line: int, notes: Mapping[int, Markup]) -> Iterator[Token]:
    """Put each note at the end of its entry, which lasts until the next line that has a note."""
    note = notes.get(line)
    for child in children:
        if child.type in ("softbreak", "hardbreak") and (line := line + 1) in notes:
            yield from [_html(note)] if note else []
            note = notes[line]
        yield child
    yield from [_html(note)] if note else []


def with_code(text: str) -> Markup:
    """Render one of our own sentences, in which only backticks mean anything. A tap copies a command in them."""
    text = re.sub(r"`(tavernkeep [^`\n]+)`", r'<button class="command">\1</button>', str(escape(printable(text))))
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", text))


def gist(text: str) -> str:
    """Return a text's first line without its marks, to stand for it in a list."""
    return one_line(text.strip().partition("\n")[0].replace("**", "").lstrip("#> "), 120)


def _html(content: Markup) -> Token:
    return Token("html_inline", "", 0, content=str(content))


def _adapt(token: Token) -> None:
    """Fit a token to the page.

    Headings move two levels down, below the page's own. Styles become classes, since the page's content security policy
    allows no style attribute.
    """
    if token.type in ("heading_open", "heading_close"):
        token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    elif style := token.attrs.pop("style", None):
        token.attrs["class"] = str(style).removeprefix("text-align:")
    elif token.children and token.children[0].type == "text" and (box := BOX.match(token.children[0].content)):
        token.children[0].content = ("☐ " if box[1] == " " else "☑ ") + token.children[0].content[box.end() :]


def _chinese_bold(state: StateInline, silent: bool) -> bool:
    """Read `**「this」**` as bold, as Discord does. CommonMark wants spaces around it, and Chinese has none."""
    found = BOLD.match(state.src, state.pos, state.posMax)
    if silent or not found or not IS_UNSPACED.search(state.src, max(state.pos - 1, 0), found.end() + 1):
        return False
    end = state.posMax
    state.pos, state.posMax = found.span(1)
    state.push("strong_open", "strong", 1)
    state.md.inline.tokenize(state)
    state.push("strong_close", "strong", -1)
    state.pos, state.posMax = found.end(), end
    return True


def _link(renderer: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: dict[str, Any]) -> str:
    """Link only to the web, or within the page. Any other address would be one on the owner's own disk or network."""
    address = str(tokens[index].attrs["href"])
    if WEB_ADDRESS.match(address):
        return str(Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">').format(address))
    if anchor := env["files"].get(unquote(address)):
        return str(Markup('<a href="#{}">').format(anchor))
    return str(Markup('<a title="{}">').format(address))


def _image(renderer: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: dict[str, Any]) -> str:
    name = one_line(f"{tokens[index].content} {tokens[index].attrs['src']}", 200)
    return str(Markup('<span class="unloaded">{}</span>').format(_("Image, not loaded: {name}", name=name)))


def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": False, "breaks": True})
    parser.inline.ruler.before("emphasis", "chinese_bold", _chinese_bold)
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("image", _image)
    return parser


_PARSER = _parser()
