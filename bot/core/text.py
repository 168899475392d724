"""Folding text for comparison, and making other people's text safe to show."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, takewhile
from pathlib import Path

from bot.core.i18n import _

# Scripts that put no spaces between words: Han, kana, bopomofo, Thai, Lao, Myanmar and Khmer.
HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
UNSPACED = HAN + "\u3040-\u30ff\u3100-\u312f\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
IS_UNSPACED = re.compile(f"[{UNSPACED}]")
# Korean writes a particle straight after its noun. Compiled on use, since a wide range is slow to compile.
PARTICLES = (
    "(?:[은는이가을를의에와과도만로님씨들께야아요]|에서|에게|한테|께서|으로|부터|까지|보다|처럼|이?랑|이?나|하고|이다|입니다|[이]?에요|예요)"
    "{1,3}(?![\uac00-\ud7a3])"
)
VISIBLE = re.compile(r"[^\s\u00ad\u200b-\u200f\u2060\ufeff]")
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
GAP = r"[\s\u00ad\u200b-\u200f\u2060\ufeff]{0,20}"
OUR_TAG = re.compile(
    rf"[<＜﹤](?={GAP}/?{GAP}(?:system.?reminder|memory.?update|core.?memory|deferred.?memory|memory.?file))",
    re.IGNORECASE,
)


@cache
def _simplified() -> dict[int, int]:
    """Return the Simplified form of each Traditional character. `make generated` writes the table, from OpenCC.

    It goes character by character, since a key must fold the same alone and inside a sentence.
    """
    traditional, simplified = Path(__file__).with_name("simplified.txt").read_text(encoding="utf-8").splitlines()[-2:]
    return str.maketrans(traditional, simplified)


class _Folded(dict[int, str]):
    """A translation table that fills itself with each character's form without case, width or script."""

    def __missing__(self, code: int) -> str:
        self[code] = simplify(unicodedata.normalize("NFKC", chr(code)).casefold())
        return self[code]


_FOLDED = _Folded()


def fold_name(name: str) -> str:
    """Return the name without case or width, for comparing."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def fold(text: str) -> str:
    """Return the text without case, width, runs of white space, or Traditional against Simplified Chinese."""
    folded = text.lower() if text.isascii() else unicodedata.normalize("NFC", text.translate(_FOLDED))
    return " ".join(folded.split())


def simplify(text: str) -> str:
    """Return the text in one form for both Chinese scripts, for comparing only. The length does not change."""
    return text if text.isascii() else text.translate(_simplified())


def is_word_character(character: str) -> bool:
    """Return whether the character continues a word in a script that uses spaces."""
    if character.isascii():
        return character.isalnum() or character == "_"
    if IS_UNSPACED.match(character) or "\ufe00" <= character <= "\ufe0f":
        return False
    return unicodedata.category(character)[0] in "LNM"


def goes_on(text: str, end: int) -> bool:
    """Return whether a word continues past the position `end`. A Korean particle does not count as part of the word."""
    if end >= len(text) or not (is_word_character(text[end - 1]) and is_word_character(text[end])):
        return False
    return not _is_hangul(text[end]) or (_is_hangul(text[end - 1]) and not re.compile(PARTICLES).match(text, end))


def _is_hangul(character: str) -> bool:
    return "\uac00" <= character <= "\ud7a3"


def printable(text: str) -> str:
    """Return the text with its escape codes made visible, so that they do nothing to a terminal."""
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def neutralise(text: str) -> str:
    """Escape the tags that a model trusts, since only the tavern may open or close them."""
    return OUR_TAG.sub("&lt;", text)


def quote(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines() or [""])


def width(text: str) -> int:
    """Return the text's length in UTF-16 units, as Claude Code counts, and never less than Discord does."""
    return len(text.encode("utf-16-le", "replace")) // 2


def one_line(text: str, width: int = 80) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def columns_of(text: str) -> int:
    """Return the columns that a text takes in a terminal, where a Chinese character takes two."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def count_fitting(sizes: Iterable[int], most: int) -> int:
    """Return how many of the first sizes add up to at most `most`."""
    return sum(1 for _total in takewhile(lambda total: total <= most, accumulate(sizes)))


def to_columns(line: str, columns: int) -> str:
    """Cut a line to so many columns of a terminal."""
    fitting = count_fitting(map(columns_of, line), columns - 1)
    return line if fitting == len(line) else line[:fitting] + "…"


def did_you_mean(suggestion: str | None) -> str | None:
    return _("Did you mean {name}?", name=suggestion) if suggestion else None


def nearest(wanted: str, choices: Iterable[str], *, close: bool = False) -> str | None:
    """Return the choice that is most like `wanted`, if any is near enough.

    With `close`, only a typo counts as near. Having a part in common is not enough.
    """
    from rapidfuzz import fuzz, process  # Loaded only when something is misspelt.

    scorer, least = (fuzz.ratio, 65) if close else (fuzz.WRatio, 55)
    best = process.extractOne(wanted[:200], list(choices), scorer=scorer, processor=fold, score_cutoff=least)
    return best[0] if best else None
