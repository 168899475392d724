"""The parts of a query to find as they are written: identifiers, phrases in quotes, and the whole query."""

import re
from typing import NamedTuple

from bot.core.text import is_word_character
from bot.recall import terms

MOST, LONGEST = 6, 400
QUOTED = re.compile(r'"([^"]+)"|“([^“”]+)”|「([^「」]+)」|『([^『』]+)』|`([^`]+)`')
WORD = re.compile(r"[a-z0-9_]+(?:[-./:#][a-z0-9_]+)*")
# bug-30, e1234, run_cmd or setup.py, but not well-known, 3rd, 10am or e.g
IDENTIFIER = re.compile(r"[a-z][a-z0-9./:]*[-#]?\d\w*|0x[0-9a-f]+|.*_.*|[\w/-]{2,}\.[a-z]{1,4}")
HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{7,64}")
SHORT_HASH = 7


class Exact(NamedTuple):
    """A text to find as it is written, but for case, width, spacing and script."""

    text: str
    is_hash: bool = False  # It may be written longer or shorter.

    def place_in(self, plain: str) -> int | None:
        """Return where a folded text holds it, other than as part of a longer word or number."""
        if self.is_hash:
            written = re.finditer(rf"(?<![0-9a-z]){self.text[:SHORT_HASH]}[0-9a-f]*", plain)
            return next((each.start() for each in written if _is_same_hash(each[0], self.text)), None)
        places = (each.start() for each in re.finditer(re.escape(self.text), plain))
        return next((at for at in places if not (_joins(plain, at) or _joins(plain, at + len(self.text)))), None)


def _is_same_hash(first: str, second: str) -> bool:
    return first.startswith(second) or second.startswith(first)


def _joins(text: str, place: int) -> bool:
    return 0 < place < len(text) and is_word_character(text[place - 1]) and is_word_character(text[place])


def parts_of(query: str) -> list[Exact]:
    plain = terms.plain(query)
    words = WORD.findall(plain[: 10 * LONGEST])
    hashes = [Exact(word, is_hash=True) for word in words if HASH.fullmatch(word) and not word.isdigit()]
    texts = ["".join(each) for each in QUOTED.findall(plain)]
    texts += [
        word for word in words if len(word) <= LONGEST and IDENTIFIER.fullmatch(word) and not HASH.fullmatch(word)
    ]
    whole = plain.strip(" ?!.,。")
    texts += [whole] if not QUOTED.fullmatch(whole) and sum(map(len, terms.phrases(whole[:LONGEST]))) > 1 else []
    found = hashes + [Exact(text.strip()) for text in texts if len(text) <= LONGEST and terms.phrases(text)]
    return list(dict.fromkeys(found))[:MOST]
