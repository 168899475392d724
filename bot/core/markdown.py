"""Finding the code and the quotes in Markdown, where nobody is mentioned and no rule is remembered."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

CODE_OR_URL = re.compile(
    # Every message is searched. Each form below has one of these signs within a word of its start.
    r"(?-i:(?=[A-Za-z0-9-]{0,63}+[`<.:/]))(?:"
    r"``[^`].{0,2000}?``|`[^`\n]+`"
    # Prose may follow a URL with no space, so Chinese belongs to it only right after /, = or #.
    r"|(?:(?:https?|s?ftp|file|ssh|git|wss?)://|www\.)(?:[!-~]|(?<=[/=#])\w+)+"
    # Without its scheme a URL is known by a path, or by an ending that no file's name has.
    r"|(?<![a-z0-9.@_-])(?=[a-z0-9-]{1,63}[.:/])"
    r"(?:(?:(?:[a-z0-9-]{1,63}\.){1,8}(?:[a-z]{2,24}|\d{1,3}(?=:))|localhost)(?::\d{1,5})?/[!-~]*"
    r"|(?:[a-z0-9-]{1,63}\.){1,8}(?:com|org|net|edu|gov|io|dev|app|ai|gg|co|tw|cn|hk|jp|kr|uk|de)(?![a-z0-9-]))"
    # Discord's markup for an emoji, a channel, an account or role, a command and a time.
    r"|<(?:a?:\w{1,32}:\d{1,20}|(?:#|@[!&]?)\d{1,20}|/[\w -]{1,100}:\d{1,20}|t:-?\d{1,20}(?::[a-z])?|id:[\w:-]{1,50})>"
    r")",
    re.DOTALL | re.IGNORECASE,
)
# In Discord, `>>> ` quotes all the rest of a message.
QUOTED_LINES = re.compile(r"^[ \t]*>(?:>> (?s:.*)|.*)", re.MULTILINE)
QUOTED_WORDS = re.compile(
    r'(?<![A-Za-z0-9])"(?=\S)[^"\n]{1,500}"|“[^“”\n]{1,500}”|「[^「」\n]{1,500}」|『[^『』\n]{1,500}』'
)
QUOTE_SIGN = re.compile('[>"“「『]')
UNDERSCORED = re.compile(r"(?<![A-Za-z0-9_])(_{1,3})([^\s_](?:[^_\n]|(?<=[^\W_])_(?=[^\W_])){0,500})\1(?![A-Za-z0-9_])")
BULLET_BEFORE_FENCE = re.compile(r"^(?:[-*+]|\d{1,9}[.)]) +(?=(?:```|~~~)\S*$)")
# In chat, backticks open and close a block anywhere in a line. Tildes do only on a line of their own.
CHAT_FENCES = re.compile(r"`{3,}"), re.compile(r"^~{3,}\w*(?=[ \r]*$)", re.MULTILINE)
ADDRESSEES = re.compile(r"^(?:@[^\s,，:：]+[\s,，:：]+)+(?=\S)")


class Fence(NamedTuple):
    """A fenced code block, by the numbers of its lines."""

    lines: range
    mark: str  # the backticks or tildes that close the block
    is_closed: bool


@cache
def _parser() -> Any:
    """Make a parser that knows only fences. Notes indent fences loosely, so a list must not end or start a block."""
    from markdown_it import MarkdownIt  # Slow to load, and most texts have no fence.

    return MarkdownIt("zero").enable("fence").disable("inline")


def fences(lines: Sequence[str]) -> list[Fence]:
    """Find the fenced code blocks, which may hold samples with shorter or other fences."""
    text = "".join(BULLET_BEFORE_FENCE.sub("", line.strip("\ufeff \t\r\n")).replace("\r", " ") + "\n" for line in lines)
    if "```" not in text and "~~~" not in text:
        return []
    found = [(range(*token.map), token) for token in _parser().parse(text) if token.type == "fence"]
    return [Fence(span, token.markup, token.content.count("\n") < len(span) - 1) for span, token in found]


def code_lines(lines: Sequence[str]) -> set[int]:
    """Return the numbers of the lines that are code, fences included."""
    return {number for fence in fences(lines) for number in fence.lines}


def prose_lines(text: str) -> Iterator[str]:
    """Yield the text's lines, with blank ones in the place of code."""
    lines = text.splitlines()
    code = code_lines(lines)
    return ("" if number in code else line.rstrip() for number, line in enumerate(lines))


def end_of_section(text: str, heading: str) -> int | None:
    """Return the position after the last text under this heading, or None if no other heading follows it."""
    prose, lines = list(prose_lines(text)), text.splitlines(keepends=True)
    starts = [number for number, line in enumerate(prose) if re.match("#{1,6} ", line)]
    own = [number for number in starts if prose[number] == heading]
    if not own or own[-1] == starts[-1]:
        return None
    end = starts[starts.index(own[-1]) + 1]
    while not lines[end - 1].strip():
        end -= 1
    return sum(map(len, lines[:end]))


def missing_fences(lines: Sequence[str]) -> list[str]:
    """Return the line that would close the last code block, if that is open."""
    return [fence.mark for fence in fences(lines) if not fence.is_closed]


def with_fences_closed(text: str) -> str:
    """Close the last code block if it is open, so that what is appended later does not become code."""
    return "\n".join([text, *missing_fences(text.splitlines())])


def mask_code_and_urls(text: str) -> str:
    """Put NUL in the place of each character of a chat message's code, URLs and markup, so that positions stay."""
    for pattern in CHAT_FENCES:
        text = _mask_blocks(text, list(pattern.finditer(text)))
    return CODE_OR_URL.sub(_masked, text)


def mask_quotes(text: str, masked: str) -> str:
    """Return `masked` with the quoted parts of `text` masked as well."""
    return _with_masks(masked, _quotes(text, masked))


def own_words(text: str, phrases: Sequence[str] = ()) -> str:
    """Mask what a text quotes, and leave its code. Quotation marks that belong to one of `phrases` quote nothing."""
    if not QUOTE_SIGN.search(text):
        return text
    quotes = _quotes(text, mask_code_and_urls(text))
    return _with_masks(text, (each for each in quotes if not any(each[0] in phrase for phrase in phrases)))


def _quotes(text: str, masked: str) -> list[re.Match[str]]:
    """Find the quoted lines and words. Quotation marks around a whole message only wrap it."""
    words = [each for each in QUOTED_WORDS.finditer(masked) if len(each[0]) < len(text.strip())]
    return [*QUOTED_LINES.finditer(text), *words]


def _with_masks(text: str, found: Iterable[re.Match[str]]) -> str:
    characters = list(text)
    for each in found:
        characters[each.start() : each.end()] = _masked(each)
    return "".join(characters)


def with_stars(text: str) -> str:
    """Return the text with `_this_` as `*this*`, since an underscore otherwise continues a word."""
    return UNDERSCORED.sub(lambda found: f"{'*' * len(found[1])}{found[2]}{'*' * len(found[1])}", text)


def _masked(found: re.Match[str]) -> str:
    return "\0" * len(found[0])


def _mask_blocks(text: str, marks: list[re.Match[str]]) -> str:
    pieces, position = [], 0
    for fence in fences([mark[0] for mark in marks]):
        start, end = marks[fence.lines[0]].start(), marks[fence.lines[-1]].end() if fence.is_closed else len(text)
        # An unclosed fence may be only decorative tildes, or three backticks in the middle of a sentence.
        if fence.is_closed or (fence.mark[0] == "`" and not text[:start].rpartition("\n")[2].strip()):
            pieces += [text[position:start], "\0" * (end - start)]
            position = end
    return "".join([*pieces, text[position:]])
