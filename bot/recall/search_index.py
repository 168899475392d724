"""Bringing the search index up to date. Posting never waits for indexing: `recall` and the bot catch up later."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime

from bot.core import clock, dates
from bot.core.errors import not_read
from bot.core.tavern import Tavern
from bot.memory import file_entries, layout, writes
from bot.recall import glossary, terms
from storage import recall
from storage.errors import Unreadable
from storage.files import textfiles
from storage.files.memory_folder import MemoryFolder, OutsideFolder
from storage.people import Persona
from storage.recall import Document

BATCH = 500


async def index_rows(tavern: Tavern, *, with_chat: bool = True) -> None:
    """Index the rows that have changed. The terms are made between transactions, so that others can write meanwhile."""
    while await _is_behind(tavern, with_chat=with_chat):
        if with_chat:
            async with tavern.write() as tx:
                await recall.queue_new_messages(tx, BATCH)
        async with tavern.read() as tx:
            ids, documents = await recall.queued(tx, BATCH)
        if ids:
            documents = await asyncio.to_thread(_with_terms, documents)
            async with tavern.write() as tx:
                await recall.dequeue(tx, ids, documents)


async def _is_behind(tavern: Tavern, *, with_chat: bool) -> bool:
    async with tavern.read() as tx:
        return await (recall.is_behind if with_chat else recall.has_queued_memory)(tx)


def _with_terms(documents: list[Document]) -> list[Document]:
    """Return the documents as they are indexed: a letter or a topic entry by entry, and the others whole."""
    return [
        entry
        for each in documents
        for entry in (_entries(each) if each.origin in ("writing", "topic") else [_whole(each)])
    ]


def _whole(document: Document) -> Document:
    """Return a text as one document. A lesson is also found by its search words, and by its English in Chinese."""
    texts = [document.text]
    if document.origin == "lesson":
        texts.append(" ".join([document.search_words or "", *glossary.chinese_for(document.text)]))
    return replace(document, terms=recall.SEARCH_WORDS_FOLLOW.join(map(terms.for_index, texts)))


def _entries(whole: Document) -> list[Document]:
    """Return a long text's entries, each of which is also found by its heading. An empty text is one entry."""
    found = [
        replace(
            whole,
            text=each.text.rstrip(),
            terms=terms.for_index("\n".join([*(text for _place, text in each.headings[-1:]), each.text])),
        )
        for each in file_entries.entries_of(whole.text)
    ]
    return found or [replace(whole, terms=terms.for_index(whole.text))]


async def index_files(tavern: Tavern, persona: Persona) -> list[str]:
    """Index the memory files that have changed, and return warnings about those that cannot be read."""
    origin = f"files of {persona.id}"
    async with tavern.read() as tx:
        known = await recall.signatures(tx, origin)
    folder = writes.folder_of(tavern.settings, persona)
    now = await asyncio.to_thread(_signatures, folder)
    stale = [path for path in known.keys() | now.keys() if known.get(path) != now.get(path)]
    documents, warnings = list[Document](), await asyncio.to_thread(writes.passed_over, folder)
    for path in sorted(now.keys() & stale):
        try:
            documents += await asyncio.to_thread(_documents, folder, persona, origin, path, now[path])
        except (OSError, Unreadable, OutsideFolder) as error:
            warnings.append(not_read(path, error))
    if stale:
        async with tavern.write() as tx:
            await recall.replace(tx, [(origin, path) for path in stale], documents)
    return warnings


def _signatures(folder: MemoryFolder) -> dict[str, str]:
    ignored = writes.examine_disk(folder).ignored if folder.adopted else []
    facts = {
        path: (folder.root / path).stat() for path in filter(layout.is_open, folder.paths()) if path not in ignored
    }
    return {path: f"{each.st_mtime_ns} {each.st_size} {each.st_ino}" for path, each in facts.items()}


def _documents(folder: MemoryFolder, persona: Persona, origin: str, path: str, signature: str) -> list[Document]:
    text = textfiles.decode(folder.data(path) or b"")
    modified = datetime.fromtimestamp(int(signature.split()[0]) / 1e9, UTC)
    return file_documents(persona, origin, path, text, modified, signature)


def file_documents(
    persona: Persona, origin: str, path: str, text: str, modified: datetime, signature: str
) -> list[Document]:
    source = "note" if layout.is_note(path) else "dream" if layout.is_dream_output(path) else "memory"
    source = "lesson" if path in (layout.LESSONS, layout.MORE_LESSONS) else source
    at = dates.best_moment(path) or modified
    place = f"memory show {path}"
    return _entries(
        Document(origin, path, persona.id, source, clock.stamp(at), persona.name, place, None, None, text, signature)
    )
