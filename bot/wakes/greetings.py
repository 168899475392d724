"""A prompt that is only a greeting and a name, with which the person at the keyboard wakes a persona."""

import re
import unicodedata

from bot.core.text import simplify

LONGEST = 120  # characters: a greeting, and the longest name
GREETING = (
    r"good (?:morning|afternoon|evening)|morning|hello|hi|hey|wake up|wake"
    r"|早安|早上好|早晨|早|午安|下午好|晚上好|你好|哈啰|哈罗|嗨|醒醒|醒来|起床|唤醒"
)
# Next to a Latin letter, an English greeting would be a part of a longer word. A Chinese one needs no space.
BEFORE = re.compile(rf"(?:{GREETING})(?:(?<![a-z])|(?![a-z0-9_-]))[啊呀啦了]?[ ,、:!~]*@?(.+)", re.IGNORECASE)
PAUSE = re.compile(r"[\s,，.。!！]+")
AFTER = re.compile(rf"@?(.+?)[ ,、:!~]*(?:(?<![a-z0-9_-])|(?![a-z]))(?:{GREETING})[啊呀啦了]?", re.IGNORECASE)


def names_in(prompt: str) -> list[str]:
    """Return the ways to read a prompt as a greeting, each as the name that it greets."""
    if len(prompt) > LONGEST:
        return []
    text = " ".join(unicodedata.normalize("NFKC", prompt).split())
    text = text[: len(text) - _ornaments(text[::-1])]
    matches = filter(None, (pattern.fullmatch(simplify(text)) for pattern in (BEFORE, AFTER)))
    return [name for match in matches if " " not in (name := text[match.start(1) : match.end(1)])]


def names_at_start(prompt: str) -> list[str]:
    """Return the names that a longer prompt greets in its first words."""
    opening = prompt[:LONGEST]
    return [name for pause in PAUSE.finditer(opening) for name in names_in(opening[: pause.start()])]


def _ornaments(text: str) -> int:
    """Return how many spaces, marks and emoji the text starts with."""
    return next((place for place, character in enumerate(text) if character.isalnum()), len(text))
