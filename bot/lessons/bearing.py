"""Bringing the lessons, memory and topics that clearly bear on a prompt."""

from bot.briefs.budget import Section, fit
from bot.core.i18n import _
from bot.core.printed import command
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line, quote
from bot.lessons import lessons, relevance, shown
from storage import holds, memory, recall, topics
from storage import lessons as stored_lessons
from storage.conversations import Window
from storage.people import Persona, Speaker
from storage.recall import Document

MOST, CHARACTERS = 3, 1500
THRESHOLD = 1.25
ENTRY = 0.6  # what a memory entry counts beside a lesson, since there are many more of them
RECENT = 30_000  # texts, among which a term's rarity is counted
MOST_SCORED = 30  # lessons, and as many entries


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
    if not (found := await _best(tx, prompt, window.persona_id)):
        return []
    known = await holds.shown_lines(tx, window.id) | shown.checksums(reminders)
    sections: list[Section] = []
    for document in found:
        is_new = not (lines := shown.checksums(document.text)) <= known
        if is_new and len(sections) < MOST and (section := await _section(tx, reader, document)):
            sections.append(section)
            known |= lines
    if not sections:
        return []
    await holds.save_shown_lines(tx, window.id, known)  # A text that is cut below counts as shown too.
    lead = Section(_("From your memory, since it may bear on this prompt:"))
    return [Section("\n\n".join(fit([lead, *sections], CHARACTERS)))]


async def _best(tx: Tx, prompt: str, persona_id: int) -> list[Document]:
    """Return the texts whose score reaches the threshold, the best first."""
    if len(asked := relevance.terms_of(prompt)) < 2:  # such as "ok" or 繼續
        return []
    total, holding = await recall.recent_frequencies(tx, asked, persona_id, RECENT)
    weights = {term: relevance.weight(term, holding[term], total) for term in asked}
    found = await recall.best_of_memory(tx, weights, persona_id, MOST_SCORED)
    scores = {each.id: relevance.score(weights, each) * (1 if each.source == "lesson" else ENTRY) for each in found}
    good = [each for each in found if scores[each.id] >= THRESHOLD]
    return sorted(good, key=lambda each: (scores[each.id], each.at), reverse=True)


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
