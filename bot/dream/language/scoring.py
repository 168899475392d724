"""Finding a text's statements. A dream may keep the plain ones unasked. The rest are ranked, to be offered.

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
from bot.core.text import fold, goes_on
from bot.dream.language import cues, statements
from bot.dream.language.statements import Block, Source

JUNK, UNSURE, LIKELY, SURE = range(4)  # LIKELY may be offered even from talk, and SURE is plain
SHORTEST, LONGEST = 10, 900  # in UTF-8 bytes, which weighs a Chinese character as about a short word
LONGEST_WHOLE, SHORT_ITEM = 600, 130  # bytes: of a block that is kept whole, and of an item too short to stand alone
SHORTEST_UNDER_A_HEADING = 24  # bytes of prose. A shorter item is usually half of a statement.
NEAR_THE_SUBJECT = 48  # bytes
NOT_PROSE = re.compile(r"(?a:(?<![!-~])[!-~]*[/_=|\\][!-~]*|--?[a-z][\w-]*|(?<!\w)\w+\.[a-z]{1,4}\b)|[\d\W]")
QUALIFIER = re.compile(r"\(.*|\b(?:from|for|by|made|today)\b.*|[\W\d]+$")
# "I decided" counts only with "that", a reason or an alternative. Otherwise it is usually just the day's next step.
DECIDED = re.compile(
    r"we (?:have )?(?:decided|agreed) |(?:我们?)?决定|(?:i )?decided (?:that|.* (?:because|instead of|over) )"
)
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
    starts = (folded, folded.partition(":")[2].lstrip())
    return any(
        cues.HUMAN.match(each) or (owner and each.startswith(owner) and not goes_on(each, len(owner)))
        for each in starts
    )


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
        "check box": folded.startswith(("[ ]", "[x]", "✅")),
        "terse": _prose_bytes(folded[label.end() if label else 0 :]) < 14,
    }


def _prose_bytes(folded: str) -> int:
    """Return how much of a text is words, and not paths, options, numbers or marks."""
    return len(NOT_PROSE.sub("", folded).encode())


def _is_about_human(folded: str, found: dict[str, bool], *, from_owner: bool) -> bool:
    """Return whether the sentence gives the human's standing rule or preference, or says who they are."""
    if not (from_owner or found["human"]):
        return False
    is_retold_rule = (found["standing"] or found["rule"]) and not found["moment"]
    is_rule = (found["standing"] if from_owner else is_retold_rule) or (found["labelled"] and not found["decision"])
    opening = folded if from_owner else _opening(folded, NEAR_THE_SUBJECT)
    return is_rule or bool(cues.PREFERENCE.search(opening) or cues.WHO_THEY_ARE.search(opening))


def _is_explicit(folded: str, found: dict[str, bool], block: Block, *, in_talk: bool) -> bool:
    """Return whether the sentence says outright that it is a decision, a rule or a lesson."""
    if found["labelled"] or (found["human"] and cues.DECISION.search(_opening(folded, NEAR_THE_SUBJECT // 2))):
        return True
    if DECIDED.match(folded) or (found["lesson"] and cues.LESSON.match(folded.removeprefix("i "))):
        return True
    if in_talk or found["in a log"] or found["past"] or found["ongoing"] or (found["moment"] and not found["standing"]):
        return False
    is_whole = bool(block.depth) and _prose_bytes(folded) >= SHORTEST_UNDER_A_HEADING and "→" not in folded
    is_declared = is_whole and bool(_label_kind(_plain(block.lead_in or block.heading)))
    return found["standing"] or found["rule"] or is_declared


def _opening(folded: str, size: int) -> str:
    return folded.encode()[:size].decode(errors="ignore")


def _verdict(sentence: str, block: Block, owner: str, voice: str) -> Verdict:
    """Weigh one sentence.

    `voice` is "owner" for the human's own words, "note" for notes and letters, and "talk" for every other source.
    """
    folded = _plain(sentence)
    if _is_noise(folded) or cues.QUESTION.search(folded) or len(folded.encode()) < SHORTEST:
        return Verdict(JUNK)
    found = signs(folded, block, owner)
    score = sum(WEIGHTS[name] for name, holds in found.items() if holds)
    score += OWNERS_REMINDER if voice == "owner" and cues.REMINDER.search(folded) else 0
    label, section = cues.LABEL.match(folded), _label_kind(_plain(block.lead_in or block.heading))
    kind = (
        (label and _label_kind(label[1])) or section or next((k for sign, k in KINDS.items() if found[sign]), "project")
    )
    pinned = (found["remember"] and voice != "talk") or _is_about_human(folded, found, from_owner=voice == "owner")
    is_doubtful = found["hedge"] or found["trivial choice"] or found["check box"]
    stands_alone = not cues.LEANS_BACK.match(folded) and (found["remember"] or not cues.POINTS_ELSEWHERE.search(folded))
    is_explicit = not found["terse"] and _is_explicit(folded, found, block, in_talk=voice != "note")
    if stands_alone and not is_doubtful and (pinned or is_explicit):
        return Verdict(SURE, kind, score, pinned and voice != "talk")
    sureness = LIKELY if score >= LEAST_SCORE_IN_TALK else UNSURE if score >= LEAST_SCORE else JUNK
    return Verdict(sureness, kind, score)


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


def _voice(source: Source, owner: str) -> str:
    if source.kind == "owner" or (source.author and source.author == owner):
        return "owner"
    return "note" if source.kind in ("note", "letter") else "talk"


@lru_cache(maxsize=2000)  # Most lines of real notes are repeats.
def _passages(block: Block, owner: str, voice: str) -> list[tuple[str, Verdict]]:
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
    if voice == "note" and is_one_thought and (len(found) == 1 or all(v.sureness > JUNK for *_span, v in found)):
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
        under = "" if voice != "note" else block.heading or ("" if block.timed else title)
        previous, last = last, None
        for quote, verdict in _passages(
            Block(block.text, under, block.lead_in, block.timed, None, block.depth), owner, voice
        ):
            if verdict.sureness == JUNK and not previous:
                continue
            score = verdict.score + (FORM_FIELD if (label := _label(quote)) and labels[label] > 2 else 0)
            about = block.lead_in if leads[block.lead_in] == 1 and block.lead_in else block.heading
            heading = source.author or (subject(about) if voice == "note" else "")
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


def _is_worth(statement: Statement, verdict: Verdict, voice: str) -> bool:
    source = statement.source
    if len(statement.quote.encode()) > LONGEST or (
        source.kind == "log" and not source.author and verdict.kind != "lesson"
    ):
        return False  # In a transcript the agent thinks aloud, and only its lessons outlast the task.
    return statement.is_plain or statement.score >= (LEAST_SCORE if voice == "note" else LEAST_SCORE_IN_TALK)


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


def lasting(source: Source) -> Iterator[Statement]:
    """Yield the source's plain statements."""
    return (each for each in read(source) if each.is_plain)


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
