"""Finding the lesson that a new one repeats."""

import re

from bot.recall import likeness
from storage.lessons import Lesson

COPY = 0.8  # the share of the old lesson's terms that a copy has
SIMILAR, FEWEST_SHARED = 0.35, 3  # the share of its own terms that a similar lesson has from the old one
# Flags, paths and numbers count letter for letter, and so do the words of order that a gist leaves out.
LITERAL = re.compile(r"(?<!\w)-[\w-]+|[\w:.~-]*[/\\][!-~]*|\d+|\b(?:before|after|from|to|on|off|only)\b", re.ASCII)


def nearest(text: str, known: list[Lesson]) -> tuple[Lesson | None, bool]:
    """Return the known lesson that is most like a text, and whether the text is a mere copy of it.

    A copy is not kept, so it must say nothing new: "main" and "release" make different lessons.
    """
    new, scored = likeness.gist(text, ""), []
    for lesson in known:
        old = likeness.gist(lesson.text, "")
        rest = iter(old.sequence)
        is_within = all(term in rest for term in new.sequence) and len(new.sequence) >= COPY * len(old.sequence)
        says_the_same = new.denied == old.denied and LITERAL.findall(text) == LITERAL.findall(lesson.text)
        is_copy = (bool(new.terms) and is_within and says_the_same) or text.split() == lesson.text.split()
        scored.append((is_copy, lesson.is_own and is_copy, len(new.terms & old.terms), -lesson.id, lesson))
    if not scored:
        return None, False
    is_copy, _is_own, shared, _order, lesson = max(scored)
    return (lesson if is_copy or shared >= max(FEWEST_SHARED, SIMILAR * len(new.terms)) else None), is_copy
