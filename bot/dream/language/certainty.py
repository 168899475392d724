"""The few statements that a dream with no mind applies unasked. Measure a change with tests/bench/dream_quality.py.

They are the owner's standing words, "remember", and a whole sentence whose first words declare it a decision or a
lesson. A cue anywhere else in a sentence is only a reason to offer it. All texts here are folded.
"""

import re
from enum import Enum, auto

from bot.core.markdown import CODE_OR_URL
from bot.core.text import goes_on
from bot.dream.language import cues

SHORTEST_CLAIM = 10  # bytes of prose after the declaration
LONGEST_QUALIFIER = 21  # bytes before the declaring word of a label, as in "Key decision" or 今天的教訓
ORNAMENT = re.compile(r"^[^\w「『“\"`]+")
ASIDE = re.compile(r"\(.*?\)|\d{4}-\d\d-\d\d|\b(?:from|for|by|made|today)\b.*|\d+$")
FULL_STOP = re.compile(r"[.。!][」』”\")*\s]*$")
BROKEN_OFF = re.compile(r"(?:[,;:、—…→⇒+]|\.\.\.|\b(?:and|or|but|because|the|to|that))[*\s]*$")
BRACKETS = {"(": ")", "「": "」", "“": "”", "『": "』"}


class Voice(Enum):
    """Whose words a text has."""

    OWNER = auto()
    NOTE = auto()  # the persona's notes and letters
    TALK = auto()  # every other source


def after_human(folded: str, owner: str) -> str | None:
    """Return the rest of a sentence that starts with the human, or None if it starts otherwise."""
    if owner and folded.startswith(owner) and not goes_on(folded, len(owner)):
        return folded[len(owner) :].lstrip()
    return folded[human.end() :].lstrip() if (human := cues.HUMAN.match(folded)) else None


def binds(folded: str, owner: str, voice: Voice) -> bool:
    """Return whether a sentence belongs in the index: the human's standing rule, who they are, or "remember"."""
    if voice is Voice.TALK:
        return False
    folded = ORNAMENT.sub("", folded)
    words, kind = CODE_OR_URL.sub("x", folded), _declared(folded, owner)[0]
    if voice is Voice.OWNER:
        said = (cues.REMEMBER, cues.STANDING, cues.PREFERENCE, cues.WHO_THEY_ARE)
        return kind in ("rule", "preference") or any(cue.search(words) for cue in said)
    if cues.REMEMBER.match(words):
        return True
    if (rest := after_human(words, owner)) is None:
        return kind in ("rule", "preference", "correction") and owner in folded.partition(":")[0]
    told = cues.TELLS.match(rest)
    is_rule = told and any(cue.search(rest[told.end() :]) for cue in (cues.STANDING, cues.RULE))
    is_retold = bool(is_rule) and not cues.MOMENT.search(words)
    return kind in ("rule", "preference") or is_retold or bool(cues.OF_THE_HUMAN.match(rest))


def declares(folded: str, owner: str, voice: Voice) -> bool:
    """Return whether a sentence declares itself a decision or a lesson, and then states one."""
    folded = ORNAMENT.sub("", folded)
    kind, claim = _declared(folded, owner)
    if not kind or cues.prose_bytes(claim) < SHORTEST_CLAIM or cues.LEANS_BACK.match(claim):
        return False
    if voice is not Voice.TALK:
        return True
    # In chat, one's own decision is mostly a move in the talk, and only a full stop shows that a sentence is whole.
    is_shared = after_human(folded, owner) is not None or folded.startswith(("we ", "我们"))
    return (kind == "lesson" or (kind == "decision" and is_shared)) and bool(FULL_STOP.search(claim))


def _declared(folded: str, owner: str) -> tuple[str, str]:
    """Return what a sentence's first words declare it to be, and the words after them. The kind may be empty."""
    rest = after_human(folded, owner)
    if label := cues.LABEL.match(folded if rest is None else rest):
        head = ASIDE.sub("", label[1]).strip()
        for kind, cue in cues.DECLARING.items():
            word = next((each for each in cue.finditer(head) if each.end() == len(head)), None)
            if word and len(head[: word.start()].encode()) <= LONGEST_QUALIFIER:
                return kind, label.string[label.end() :].strip()
    for kind, cue in cues.OPENINGS.items():
        if opening := cue.match(folded if rest is None else rest):
            return kind, opening.string[opening.end() :].strip(" ,:")
    return "", ""


def stands_alone(folded: str) -> bool:
    """Return whether a sentence is whole, is sure of itself, and points to nothing around it."""
    words = CODE_OR_URL.sub("x", folded)
    if BROKEN_OFF.search(words) or any(words.count(left) != words.count(right) for left, right in BRACKETS.items()):
        return False
    is_doubtful = cues.HEDGE.search(words) or cues.TRIVIAL_CHOICE.search(words) or folded.startswith(cues.CHECK_BOXES)
    points = cues.LEANS_BACK.match(folded) or (cues.POINTS_ELSEWHERE.search(words) and not cues.REMEMBER.search(words))
    return not (is_doubtful or points)
