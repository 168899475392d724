"""The lessons, memory and topics that clearly bear on a prompt. Measure a change with tests/bench/prompts.py.

Most prompts should bring nothing. So a text must share several terms with the prompt, and rare ones.
"""

import math
from collections import Counter, defaultdict
from functools import cache

from bot.briefs.budget import Section, fit
from bot.core.i18n import _
from bot.core.printed import command
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line, quote
from bot.lessons import lessons, shown
from bot.recall import terms
from storage import holds, memory, recall, topics
from storage import lessons as stored_lessons
from storage.conversations import Window
from storage.people import Persona, Speaker
from storage.recall import Document, Match

MOST, CHARACTERS = 3, 1500
LONGEST_PROMPT, MOST_TERMS, MOST_WEIGHED = 4000, 300, 40
# A pair with one of these characters in it is grammar, or spans two words.
GRAMMAR = frozenset("的了是我你妳他她它们这那个吗呢吧啊在就都也还要把被给和跟与或有没不很太一下些么样什怎帮请可以能会")
FEWEST_TERMS, THRESHOLD = 2, 0.9
PAIR = 0.7  # what a pair of characters counts beside a word
ENTRY = 0.65  # what a memory entry counts beside a lesson, since there are many more of them
DAMPING = 0.2  # A long text or a long prompt shares more terms by chance.


async def prepare(tavern: Tavern, persona: Persona) -> None:
    """Index the lessons and the memory that have changed."""
    async with tavern.read() as tx:
        has_new_lessons, head = await recall.has_queued_memory(tx), await memory.head_to_index(tx, persona.id)
    if not (has_new_lessons or head):
        return
    from bot.recall import search_index  # Most prompts follow no change.

    if has_new_lessons:
        await search_index.index_rows(tavern, with_chat=False)
    if head:
        await search_index.index_files(tavern, persona)  # `recall` and `doctor` name the files that cannot be read.
        async with tavern.write() as tx:
            await memory.note_indexed(tx, persona.id, head)


async def on_prompt(tx: Tx, reader: Speaker, window: Window, prompt: str, reminders: str) -> list[Section]:
    """Return what bears on a prompt, and is neither in the window yet nor in the reminders that go with the prompt."""
    totals = await recall.memory_totals(tx, window.persona_id) if prompt else {}
    asked = _terms_of(prompt) if totals else []
    if len(asked) < FEWEST_TERMS:
        return []
    scores = _scores(asked, await recall.memory_matches(tx, asked, window.persona_id), totals)
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:MOST_WEIGHED]
    found = [(scores[each.id] / _length(each) ** DAMPING, each) for each in await recall.by_ids(tx, best)]
    found.sort(key=lambda each: (each[0], each[1].at), reverse=True)
    known = await holds.shown_lines(tx, window.id) | shown.checksums(reminders)
    sections: list[Section] = []
    for score, document in found:
        is_new = not (lines := shown.checksums(document.text)) <= known
        if score >= THRESHOLD and is_new and len(sections) < MOST and (section := await _section(tx, reader, document)):
            sections.append(section)
            known |= lines
    if not sections:
        return []
    await holds.save_shown_lines(tx, window.id, known)  # A text that is cut below counts as shown too.
    lead = Section(_("From your memory, since it may bear on this prompt:"))
    return [Section("\n\n".join(fit([lead, *sections], CHARACTERS)))]


def _terms_of(prompt: str) -> list[str]:
    """Return a prompt's telling terms. Of a long prompt, the start and the end are what the person typed."""
    half = LONGEST_PROMPT // 2
    found = terms.for_query(prompt if len(prompt) <= LONGEST_PROMPT else f"{prompt[:half]}\n{prompt[-half:]}")
    telling = [term for term in found if len(term) > 1 + term.isdigit() and GRAMMAR.isdisjoint(term)]
    return telling if len(telling) <= MOST_TERMS else telling[: MOST_TERMS // 2] + telling[-MOST_TERMS // 2 :]


def _scores(asked: list[str], matches: list[Match], totals: dict[str, int]) -> dict[int, float]:
    """Return a score for each document that holds enough terms. A term is weighed by its rarity in its own source."""
    holding = Counter((each.source, each.term) for each in matches)

    @cache
    def weight(source: str, term: str) -> float:
        size = totals.get(source, 0) + 20  # Among a handful of texts, no term is known to be common.
        rarity = math.log(size / (holding[source, term] + 1)) / math.log(size / 2)
        return min(rarity, 1) * (1 if term.isascii() else PAIR)

    held = defaultdict[tuple[int, str], list[float]](list)
    for each in matches:
        held[each.document, each.source].append(weight(each.source, each.term))
    of_prompt = {source: 1 + sum(weight(source, term) for term in asked) for source in totals}
    return {
        document: sum(weights) / of_prompt[source] ** DAMPING * (1 if source == "lesson" else ENTRY)
        for (document, source), weights in held.items()
        if len(weights) >= FEWEST_TERMS
    }


def _length(document: Document) -> float:
    """Return a text's length, where a usual lesson has 1."""
    return (document.length + 20) / 100


async def _section(tx: Tx, reader: Speaker, document: Document) -> Section | None:
    if document.origin == "topic":
        entry = await topics.entry(tx, int(document.ref))
        if not entry or entry.is_replaced or reader.actor.is_guest or (await topics.get(tx, entry.topic_id)).closed_at:
            return None
        whole = command(document.place)
        return Section(f"{whole} · {one_line(entry.author)}, {entry.at[:10]}\n{quote(document.text)}", whole)
    if document.origin == "lesson":
        lesson = await stored_lessons.get(tx, int(document.ref))
        return lessons.section(lesson) if lesson and not (lesson.is_guests or lesson.retired_at) else None
    if document.text.startswith("---") or "<!-- dream:stale" in document.text:  # front matter, or what no longer holds
        return None
    return Section(f"{document.ref}\n{quote(document.text)}", command("memory show {path}", path=document.ref))
