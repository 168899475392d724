"""Finding a text's statements. `certainty` picks the plain ones, which a dream applies. The rest are ranked as offers.

Measure any change to this module with tests/bench/dream_quality.py.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from itertools import groupby

from bot.core import dates, markdown, secrets
from bot.core.markdown import CODE_OR_URL
from bot.core.text import fold
from bot.dream.language import certainty, cues, statements
from bot.dream.language.certainty import Voice
from bot.dream.language.statements import Block, Source

JUNK, UNSURE, SURE = range(3)  # SURE is plain: it is applied unasked
SHORTEST, LONGEST = 10, 900  # in UTF-8 bytes, which weighs a Chinese character as about a short word
LONGEST_WHOLE, SHORT_ITEM = 600, 130  # bytes: of a block that is kept whole, and of an item too short to stand alone
QUALIFIER = re.compile(r"\(.*|\b(?:from|for|by|made|today)\b.*|[\W\d]+$")
QUOTED = re.compile(r"「[^「」]*」|『[^『』]*』|“[^“”]*”|\"[^\"]*\"")
WORD_SIGNS = {
    "remember": (cues.REMEMBER, 6),
    "preference": (cues.PREFERENCE, 3),
    "decision": (cues.DECISION, 3),
    "lesson": (cues.LESSON, 3),
    "rule": (cues.RULE, 3),
    "standing": (cues.STANDING, 3),
    "correction": (cues.CORRECTION, 2),
    "obligation": (cues.OBLIGATION, 2),
    "reason": (cues.REASON, 2),
    "past": (cues.PAST, -1),
    "moment": (cues.MOMENT, -1),
    "hedge": (cues.HEDGE, -2),
    "ongoing": (cues.ONGOING, -2),
    "trivial choice": (cues.TRIVIAL_CHOICE, -6),
}
WEIGHTS = {name: weight for name, (_cue, weight) in WORD_SIGNS.items()} | {
    "labelled": 3,
    "human": 3,
    "in a lasting section": 2,
    "address": 1,
    "timed": -1,
    "in a log": -2,
    "terse": -2,
    "check box": -4,
}
LEAST_SCORE, LEAST_SCORE_IN_TALK = 0, 3  # for an offer
NO_SCORE = -99  # of noise, questions and secrets
OWNERS_REMINDER = 3  # The owner's "remember to" may be a task or a rule, so it is offered and not applied.
FORM_FIELD = -2  # for a label that a note uses again and again
# The first sign that holds gives the kind.
KINDS = {
    "lesson": "lesson",
    "preference": "user",
    "correction": "feedback",
    "decision": "project",
    "rule": "feedback",
    "standing": "feedback",
    "address": "reference",
}


@dataclass(frozen=True)
class Statement:
    """A quote from a source that may be worth keeping. A quote of several list items has one line for each item."""

    quote: str
    kind: str  # one of the four types, or "lesson"
    heading: str
    source: Source
    day: date
    corrects: bool = False
    pinned: bool = False  # it belongs in the index at once: the owner's rule, who they are, or "remember"
    standing: bool = False  # a preference or rule, which can earn a place in the index
    is_plain: bool = True
    score: int = 0


@dataclass(frozen=True)
class Verdict:
    sureness: int
    kind: str = ""
    score: int = NO_SCORE
    pinned: bool = False


@lru_cache(maxsize=100)
def _plain(text: str) -> str:
    """Return the text folded, and without emphasis or the names that it is addressed to."""
    return markdown.ADDRESSEES.sub("", fold(text).replace("’", "'").replace("**", ""))


def is_noise(text: str) -> bool:
    """Return whether the text is noise, which no dreamer may keep.

    Noise is commands, heartbeats, test counts and commit hashes. A rule or a lesson may mention the last three.
    """
    return _is_noise(fold(text).lstrip("-* "))


def _is_bare_command(folded: str) -> bool:
    """Return whether a text is only a command line. It goes by the shape, since no list could hold every program."""
    line = folded.removeprefix("`").removesuffix("`") if folded.count("`") == 2 else folded
    words = cues.SHELL_STRING.sub("x", line).split()
    if not words or not all(map(cues.SHELL_WORD.fullmatch, words)) or cues.PROSE_WORDS.intersection(words):
        return False
    is_in_backticks = len(line) == len(folded) - 2
    is_sentence = line[-1] in "!?" or (line[-1] == "." and words[-1] != ".") or words[0].endswith(":")
    # A subcommand or two may come before the first option or path. More bare words than that are prose.
    return is_in_backticks or (not is_sentence and any(map(cues.SHELL_SYNTAX.match, words[:4])))


def _is_noise(folded: str) -> bool:
    if cues.MACHINE.match(folded) or _is_bare_command(folded):
        return True
    if not (cues.NOISE.search(folded) or cues.HASH.search(folded)):
        return False
    return not (cues.STANDING.search(folded) or cues.LESSON.search(folded)) or bool(cues.NOISE.match(folded))


@lru_cache(maxsize=1000)
def _section_kind(title: str) -> str | None:
    return next((kind for kind, cue in cues.SECTIONS.items() if cue.search(title)), None)


@lru_cache(maxsize=1000)
def _label_kind(label: str) -> str | None:
    """Return the kind that a label or a heading declares, or None.

    "Key decisions" and "Rule from Tim" declare a kind. "Rule engine" does not.
    """
    head = QUALIFIER.sub("", label).strip()
    if len(head.encode()) > 32 or re.search(r"[a-z][-_./][a-z]", head):
        return None
    endings = ((kind, list(cue.finditer(head))) for kind, cue in cues.SECTIONS.items() if kind != "reference")
    return next((kind for kind, found in endings if found and found[-1].end() == len(head)), None)


def _is_of_human(folded: str, owner: str) -> bool:
    """Return whether the human is the subject of the statement, or of what follows its label."""
    return any(certainty.after_human(each, owner) is not None for each in (folded, folded.partition(":")[2].lstrip()))


def signs(folded: str, block: Block, owner: str = "") -> dict[str, bool]:
    """Return which of the signs in WEIGHTS hold for a sentence."""
    words, label = CODE_OR_URL.sub("x", folded), cues.LABEL.match(folded)
    is_of_human = _is_of_human(folded, owner)
    words = words if is_of_human else QUOTED.sub("x", words)  # Cues in quotes count only if they are the human's.
    titles = [_plain(each) for each in (block.lead_in, block.heading) if each]
    return {name: bool(cue.search(words)) for name, (cue, _weight) in WORD_SIGNS.items()} | {
        "address": bool(cues.ADDRESS.search(folded)),
        "labelled": bool(label and _label_kind(label[1])),
        "human": is_of_human,
        "in a lasting section": any(map(_section_kind, titles)),
        "timed": block.timed,
        "in a log": bool(titles and cues.LOG_SECTION.search(titles[0])),
        "check box": folded.startswith(cues.CHECK_BOXES),
        "terse": cues.prose_bytes(folded[label.end() if label else 0 :]) < 14,
    }


def _verdict(sentence: str, block: Block, owner: str, voice: Voice) -> Verdict:
    folded = _plain(sentence)
    if _is_noise(folded) or cues.QUESTION.search(folded) or len(folded.encode()) < SHORTEST:
        return Verdict(JUNK)
    found = signs(folded, block, owner)
    score = sum(WEIGHTS[name] for name, holds in found.items() if holds)
    score += OWNERS_REMINDER if voice is Voice.OWNER and cues.REMINDER.search(folded) else 0
    label, section = cues.LABEL.match(folded), _label_kind(_plain(block.lead_in or block.heading))
    kind = (
        (label and _label_kind(label[1])) or section or next((k for sign, k in KINDS.items() if found[sign]), "project")
    )
    pinned = certainty.binds(folded, owner, voice)
    if (pinned or certainty.declares(folded, owner, voice)) and certainty.stands_alone(folded):
        return Verdict(SURE, kind, score, pinned)
    return Verdict(UNSURE if score >= LEAST_SCORE else JUNK, kind, score)


def belongs_in_index(quote: str, source: Source, owner: str) -> bool:
    return _verdict(quote, Block(""), fold(owner), _voice(source, owner)).pinned


@lru_cache(maxsize=1000)
def subject(title: str) -> str:
    """Return the heading if the text under it makes no sense without it, and otherwise an empty string."""
    folded = fold(title)
    is_label = len(folded.encode()) < 32 and (_label_kind(folded) or cues.LOG_SECTION.search(folded))
    if is_label or cues.PLAIN_SECTION.search(folded) or dates.find_day(title) or statements.CLOCK.match(title):
        return ""
    return title if len(title) <= 80 and not secrets.holds_secret(title) and not is_noise(title) else ""


def _voice(source: Source, owner: str) -> Voice:
    if source.kind == "owner" or (source.author and source.author == owner):
        return Voice.OWNER
    return Voice.NOTE if source.kind in ("note", "letter") else Voice.TALK


@lru_cache(maxsize=2000)  # Most lines of real notes are repeats.
def _passages(block: Block, owner: str, voice: Voice) -> list[tuple[str, Verdict]]:
    """Split a block into passages, each with its verdict.

    A short block of a note stays whole. Otherwise each sentence is a passage, together with the next sentence if that
    one refers back to it ("Otherwise ...", "This ...").
    """
    found, passages = [], []
    for start, end in block.sentences():
        verdict = _verdict(block.text[start:end], block, owner, voice)
        before = f"{block.heading} {block.lead_in} {block.text[max(0, start - 80) : start]}"
        matters = verdict.sureness > JUNK or end - start < len(
            block.text
        )  # A block that is one junk sentence is not checked here. If it joins a quote, the guards check it.
        is_secret = matters and secrets.holds_secret(block.text[start:end], before)
        found.append((start, end, Verdict(JUNK) if is_secret else verdict))
    is_one_thought = len(found) <= (3 if block.depth else 2) and len(block.text.encode()) <= LONGEST_WHOLE
    if voice is Voice.NOTE and is_one_thought and (len(found) == 1 or all(v.sureness > JUNK for *_span, v in found)):
        return [(block.text, max((verdict for *_span, verdict in found), key=lambda each: (each.sureness, each.score)))]
    for (start, end, verdict), following in zip(found, [*found[1:], None], strict=True):
        if following and following[2].score > NO_SCORE and cues.LEANS_BACK.match(fold(block.text[following[0] :][:30])):
            end = following[1]
        if verdict.sureness > JUNK and not (start and cues.LEANS_BACK.match(fold(block.text[start:][:30]))):
            passages.append((block.text[start:end].strip(), verdict))
    return passages


def read(source: Source, owner: str = "") -> list[Statement]:
    """Return the source's statements, plain or to be offered. Talk needs a higher score than notes do."""
    voice, owner, blocks = _voice(source, owner), fold(owner), list(statements.blocks(source.text))
    labels = Counter(map(_label, (block.text for block in blocks)))
    leads = Counter(lead_in for lead_in, _run in groupby(block.lead_in for block in blocks))
    found: list[Statement] = []
    # `last` is the block of the previous statement, while the next block may still join it.
    # `title` is the timed line that heads the current entry of a log.
    last, title = None, ""
    for block in blocks:
        title = ("" if block.depth else block.text) if block.timed else title
        under = "" if voice is not Voice.NOTE else block.heading or ("" if block.timed else title)
        previous, last = last, None
        for quote, verdict in _passages(
            Block(block.text, under, block.lead_in, block.timed, None, block.depth), owner, voice
        ):
            if verdict.sureness == JUNK and not previous:
                continue
            score = verdict.score + (FORM_FIELD if (label := _label(quote)) and labels[label] > 2 else 0)
            about = block.lead_in if leads[block.lead_in] == 1 and block.lead_in else block.heading
            heading = source.author or (subject(about) if voice is Voice.NOTE else "")
            new = _statement(quote, replace(verdict, score=score), heading, source, block.day or source.day)
            if previous and quote == block.text and _goes_with(found[-1], previous, new, block):
                found[-1] = replace(found[-1], quote=f"{found[-1].quote}\n{quote}", score=max(found[-1].score, score))
                last = previous if previous.depth < block.depth else block
            elif _is_worth(new, verdict, voice):
                found.append(new)
                last = block if quote == block.text else None
    return found


def _label(text: str) -> str:
    label = cues.LABEL.match(text[:40].replace("：", ":"))
    return label[1] if label else ""


def _statement(quote: str, verdict: Verdict, heading: str, source: Source, day: date) -> Statement:
    folded = _plain(quote) if verdict.sureness > JUNK else ""
    standing = verdict.kind in ("user", "feedback") or bool(cues.OBLIGATION.search(folded))
    corrects = bool(cues.CORRECTION.search(folded))
    is_plain = verdict.sureness == SURE
    return Statement(
        quote, verdict.kind, heading, source, day, corrects, verdict.pinned, standing, is_plain, verdict.score
    )


def _is_worth(statement: Statement, verdict: Verdict, voice: Voice) -> bool:
    source = statement.source
    if len(statement.quote.encode()) > LONGEST or (
        source.kind == "log" and not source.author and verdict.kind != "lesson"
    ):
        return False  # In a transcript the agent thinks aloud, and only its lessons outlast the task.
    return statement.is_plain or statement.score >= (LEAST_SCORE if voice is Voice.NOTE else LEAST_SCORE_IN_TALK)


def _goes_with(old: Statement, old_block: Block, new: Statement, block: Block) -> bool:
    """Return whether a list item joins the previous statement.

    It does if it is nested under that statement, or if both are short items under one lead-in and neither is plain.
    """
    if len(f"{old.quote}{new.quote}".encode()) > LONGEST_WHOLE or new.is_plain or new.score < LEAST_SCORE + FORM_FIELD:
        return False
    if not block.depth or (old_block.heading, old_block.lead_in) != (block.heading, block.lead_in):
        return False
    is_short = max(len(old_block.text.encode()), len(block.text.encode())) <= SHORT_ITEM
    return 0 < old_block.depth < block.depth or bool(block.lead_in and is_short and not old.is_plain)


def human_words(source: Source, owner: str) -> Iterator[str]:
    """Yield the owner's words in a source: the whole text if the owner wrote it, or in a note what follows "Name:"."""
    opening = rf"{re.escape(owner)} ?(?:said|說|说)?[:：] *"
    for block in statements.blocks(source.text) if source.author == owner or re.search(opening, source.text) else ():
        if source.author == owner:
            yield block.text
        elif not source.author and (said := re.match(f"{opening}(.+)", block.text)):
            yield said[1]


def feelings(source: Source, owner: str) -> Iterator[tuple[bool, str]]:
    """Yield the owner's praise (True) and disappointment, in their own words."""
    for text in human_words(source, owner):
        unhappy = cues.DISAPPOINTMENT.search(fold(text))
        if (unhappy or cues.PRAISE.search(fold(text))) and not secrets.holds_secret(text):
            yield not unhappy, text
