"""`memory why`: where an entry of memory came from, and how to undo it."""

import asyncio
from datetime import UTC, datetime
from typing import TypedDict

from bot import clock, printed
from bot.dream import origins
from bot.dream.edits import document
from bot.dream.edits.document import Documents, Entry
from bot.dream.gather import material
from bot.dream.origins import Origin
from bot.errors import Refusal
from bot.i18n import _
from bot.memory import entries, terms, writes
from bot.printed import command
from bot.tavern.context import Tavern, Tx
from bot.text import fold, one_line, quote
from storage import dreams
from storage.history import Commit
from storage.memory_folder import MemoryFolder
from storage.roster import Persona

MOST_ENTRIES = 5


class Provenance(TypedDict):
    text: str
    file: str
    quote: str | None
    source: str | None
    author: str | None
    date: str | None
    dream: int | None
    commit: str | None
    undo: str


def _matching(folder: MemoryFolder, text: str) -> list[tuple[Entry, Commit | None]]:
    """Return the entries that hold the text, or else all of its words, each with the commit that brought it."""
    files = {file.path: file.body for file in writes.examine_disk(folder).files} | material.editable_files(folder, [])
    documents = Documents(files)
    every = [entry for path in files for entry in documents.entries(path) if not document.POINTER.match(entry.first)]
    wanted, words = fold(document.bare(text)), set(terms.for_query(text))
    found = [entry for entry in every if wanted and wanted in fold(entry.says)]
    found = found or [entry for entry in every if words and words <= set(terms.for_index(entry.says).split())]
    return [(entry, folder.history.first_with(document.bare(entry.first)[:500])) for entry in found[:MOST_ENTRIES]]


async def _request(tx: Tx, entry: Entry) -> Origin | None:
    """Return the message that asked to remember the entry, if one did."""
    for message in await dreams.saying(tx, document.bare(entry.first)):
        if entries.asked_to_remember(message.text):
            return Origin(message.text, f"{message.room}:{message.seq}", message.author, tx.local(message.at)[:10], 0)
    return None


async def _provenance(
    tx: Tx, persona: Persona, entry: Entry, commit: Commit | None, origin: Origin | None
) -> Provenance:
    origin = origin or await _request(tx, entry)
    if origin and origin.dream and not origin.candidate:
        undo = command("dream rollback {number}", number=origin.dream)
    else:
        undo = (
            command("memory revert {commit}", commit=commit.revision[:8])
            if commit
            else command("memory write {path} TEXT", path=entry.path)
        )
    committed = tx.local(clock.stamp(datetime.fromtimestamp(commit.at, UTC)))[:10] if commit else None
    return Provenance(
        text=entry.says,
        file=entry.path,
        quote=origin.quote if origin else None,
        source=origin.source if origin else None,
        author=origin.author if origin else None,
        date=origin.day if origin else str(entry.day) if entry.day else committed,
        dream=(origin.dream or None) if origin else None,
        commit=commit.revision if commit else None,
        undo=undo._replace(name=persona.name).line,
    )


async def of(tavern: Tavern, persona: Persona, text: str) -> list[Provenance]:
    async with writes.locked(tavern, persona) as folder:
        found = await asyncio.to_thread(_matching, folder, text)
    if not found:
        message = _(
            "No entry of memory holds “{text}”. `tavernkeep recall QUERY` searches notes and letters too.",
            text=one_line(text),
        )
        raise Refusal("not_found", message)
    async with tavern.read() as tx:
        known = await origins.by_entry(tx, persona)
        return [await _provenance(tx, persona, entry, commit, known.get(entry.says)) for entry, commit in found]


def describe(found: Provenance) -> str:
    lines = [f"{found['file']}: {one_line(found['text'], 300)}"]
    if found["quote"]:
        lines += [_("{author} said on {date}, in {source}:", **found), quote(one_line(found["quote"], 600))]
    elif found["date"]:
        lines.append(_("Written directly, on {date}.", **found))
    commit = _("Commit {revision}.", revision=found["commit"][:8]) if found["commit"] else _("It is not committed.")
    lines.append(f"{_('Dream {number}.', number=found['dream'])} {commit}" if found["dream"] else commit)
    return "\n".join(
        [*lines, _("To undo it, along with the rest of that change: {undo}", undo=printed.parsed(found["undo"]))]
    )
