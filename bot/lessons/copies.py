"""Finding the lesson that a new one repeats."""

from bot.recall import likeness
from bot.recall.likeness import Gist, Likeness
from storage.lessons import Lesson

COPY, SIMILAR = 0.7, 0.35  # shares of the new lesson's terms that the old one holds
FEWEST_SHARED = 3


def nearest(text: str, known: list[Lesson]) -> tuple[Lesson | None, bool]:
    """Return the known lesson that is most like a text, and whether the text is a mere copy of it.

    A text that differs in a number, a negation or one point is no copy: "main" and "release" are different lessons.
    """
    if same := next((each for each in known if each.text.casefold().split() == text.casefold().split()), None):
        return same, True
    new = likeness.gist(text, "")
    scored = [
        (_is_copy(new, old), len(new.terms & old.terms), -each.id, each)
        for each in known
        for old in [likeness.gist(each.text, "")]
    ]
    if not scored:
        return None, False
    is_copy, shared, _order, lesson = max(scored)
    return (lesson if is_copy or shared >= max(FEWEST_SHARED, SIMILAR * len(new.terms)) else None), is_copy


def _is_copy(new: Gist, old: Gist) -> bool:
    is_alike = likeness.compare(new, old) in (Likeness.SAME, Likeness.ALIKE)
    return is_alike and len(new.terms & old.terms) >= COPY * len(new.terms)
