"""Which statements in a text are worth keeping, and as what."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from bot import dates
from bot.dream import cues, secrets, statements
from bot.dream.sources import Source
from bot.dream.statements import Block
from bot.text import CODE_OR_URL, fold

JUNK, UNSURE, LIKELY, SURE = range(4)
SHORTEST, LONGEST = 10, 900  # in UTF-8 bytes, which weighs a Chinese character as about a short word
KINDS = (
    ("lesson", cues.LESSON),
    ("feedback", cues.CORRECTION),
    ("user", cues.PREFERENCE),
    ("project", cues.DECISION),
    ("feedback", cues.RULE),
    ("feedback", cues.CONFIRMATION),
    ("reference", cues.KEPT_AT),
    ("project", cues.REMEMBER),
)


@dataclass(frozen=True)
class Statement:
    quote: str
    kind: str  # one of the four types, or "lesson"
    heading: str
    source: Source
    day: date
    corrects: bool = False
    pinned: bool = False  # someone said to remember it
    standing: bool = False  # a preference or rule, which can earn a place in the index


def is_noise(text: str) -> bool:
    """What no dreamer may keep: heartbeats, test counts, commit hashes, open to-dos."""
    folded = fold(text).lstrip("-* ")
    if cues.STANDING.search(folded) and not folded.startswith("[") and "as always" not in folded:
        return bool(cues.NOISE.match(folded))
    return bool(cues.NOISE.search(folded) or (cues.HASH.search(folded) and not cues.LESSON.search(folded)))


def _kind_by_cue(folded: str) -> str | None:
    kind = next((kind for kind, cue in KINDS if cue.search(folded)), None)
    return kind or ("reference" if cues.ADDRESS.search(folded) and cues.POINTER.search(folded) else None)


def _section_kind(title: str) -> str | None:
    return next((kind for kind, cue in cues.SECTIONS if cue.search(title)), None)


def judge(sentence: str, block: Block) -> tuple[int, str]:
    """How sure it is that the sentence lasts, and its kind."""
    folded = fold(sentence).replace("’", "'").replace("**", "")
    if is_noise(sentence) or cues.QUESTION.search(folded) or cues.TRIVIAL_CHOICE.search(folded):
        return JUNK, ""
    title = fold(block.lead_in or block.heading)
    label = cues.LABEL.match(folded)
    declared = _section_kind(label[1]) if label else None
    kind = declared or _kind_by_cue(folded)
    section = _section_kind(title)
    words = CODE_OR_URL.sub("x", folded)
    passing, activity = bool(cues.PASSING.search(words)), bool(cues.ACTIVITY.search(words))
    if declared or cues.REMEMBER.search(folded):
        return SURE, kind or "project"
    if kind:
        return _weigh_cue(words, kind, passing=passing, activity=activity), "lesson" if section == "lesson" else kind
    if section and not passing and (not activity or section == "lesson"):
        return SURE, section
    if passing or activity:
        return JUNK, ""
    in_a_log = block.timed or block.is_row or cues.LOG_SECTION.search(title)
    if cues.ADDRESS.search(folded) and not in_a_log:
        return LIKELY, "reference"
    return LIKELY if cues.FACT.search(words) and not in_a_log else UNSURE, "project"


def _weigh_cue(words: str, kind: str, *, passing: bool, activity: bool) -> int:
    """A cue word in a report of the day's work is usually just a word."""
    if not passing and not activity:
        return SURE
    firm = cues.STANDING.search(words) or cues.DECISION.search(words) or kind == "lesson"
    if firm or (kind == "user" and not passing):
        return SURE
    found = [cue.search(words) for _kind, cue in KINDS]
    doubt = cues.PASSING.search(words) or cues.ACTIVITY.search(words)
    opens_with_doubt = doubt and doubt.start() == 0 and not any(each and each.start() == 0 for each in found)
    return JUNK if opens_with_doubt or kind == "reference" or (passing and activity) else LIKELY


def _context(block: Block) -> str:
    """The heading, if the statement needs it to make sense."""
    title = block.lead_in or block.heading
    folded = fold(title)
    is_label = len(folded.encode()) < 20 and (_section_kind(folded) or cues.LOG_SECTION.search(folded))
    if is_label or cues.PLAIN_SECTION.search(folded) or dates.find_day(title) or statements.CLOCK.match(title):
        return ""
    return title if len(title) <= 80 and not secrets.holds_secret(title) and not is_noise(title) else ""


def _lasting_spans(block: Block, least: int) -> Iterator[tuple[int, int, str]]:
    """Each lasting sentence, together with a neighbour that leans on it or that it leans on."""
    kept: tuple[int, int, str] | None = None
    previous: tuple[int, int] | None = None
    for start, end in block.sentences():
        sentence = block.text[start:end]
        if secrets.holds_secret(sentence, f"{block.heading} {block.lead_in} {block.text[max(0, start - 80) : start]}"):
            previous = None
            continue
        sureness, kind = judge(sentence, block)
        leans = bool(previous and cues.LEANS_BACK.search(fold(sentence)))
        if (
            kept
            and previous
            and sureness > JUNK
            and (leans or sureness == UNSURE)
            and len(block.text[kept[0] : end].encode()) < LONGEST
        ):
            kept = kept[0], end, kept[2]
        elif sureness >= least:
            yield from [kept] if kept else []
            kept = previous[0] if leans and previous and not kept else start, end, kind
        elif kept:
            yield kept
            kept = None
        previous = None if sureness == JUNK else (start, end)
    yield from [kept] if kept else []


def lasting(source: Source) -> Iterator[Statement]:
    """Talk is held to more than notes are: there, only a clear cue counts."""
    least = LIKELY if source.kind in ("note", "letter") else SURE
    for block in statements.blocks(source.text):
        if source.kind not in ("note", "letter"):
            block = replace(block, heading="")
        for start, end, kind in _lasting_spans(block, least):
            quote = block.text[start:end].strip()
            folded = fold(quote)
            # In a session log the agent thinks aloud, and only its lessons outlast the task.
            thinks_aloud = source.kind == "log" and not source.author and kind != "lesson"
            if thinks_aloud or not SHORTEST <= len(quote.encode()) <= LONGEST:
                continue
            yield Statement(
                quote,
                kind,
                source.author or _context(block),
                source,
                block.day or source.day,
                corrects=bool(cues.CORRECTION.search(folded)),
                pinned=bool(cues.REMEMBER.search(folded)),
                standing=kind == "user" or bool(cues.PREFERENCE.search(folded) or cues.RULE.search(folded)),
            )


def feelings(source: Source, owner: str) -> Iterator[tuple[bool, str]]:
    """The owner's praise (True) and disappointment, in their own words or as a note tells of them."""
    for block in statements.blocks(source.text):
        folded = fold(block.text)
        if source.author == owner or (
            not source.author and any(name in folded for name in (fold(owner), "user", "用户", "使用者"))
        ):
            unhappy = cues.DISAPPOINTMENT.search(folded)
            if (unhappy or cues.PRAISE.search(folded)) and not secrets.holds_secret(block.text):
                yield not unhappy, block.text
