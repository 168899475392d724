"""`memory why` and `memory revert`: where an entry of memory came from, and taking it back."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import TypedDict

from bot.core import clock, limits, printed
from bot.core.errors import EXPECTED, Refusal
from bot.core.i18n import _, listed
from bot.core.operations import Caller, Needs, Result, Text, operation
from bot.core.printed import Command, command
from bot.core.tavern import Tavern, Tx
from bot.core.text import fold, one_line, quote
from bot.dream import origins
from bot.dream.edits import document
from bot.dream.edits.document import Documents, Entry
from bot.dream.gather import material
from bot.dream.origins import Origin
from bot.memory import entries, layout, revert, writes
from bot.memory.operations import Changed
from bot.recall import terms
from storage import dreams
from storage.chat import Message
from storage.files import textfiles
from storage.files.history import Commit
from storage.files.memory_folder import MemoryFolder
from storage.people import Persona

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
    remove: str  # the command that removes only this entry; `undo` may take back a whole dream


def _documents(folder: MemoryFolder, *, notes: bool = False) -> Documents:
    paths = [file.path for file in writes.examine_disk(folder).files]
    files = {path: folder.read(path) or "" for path in paths} | material.editable_files(folder, [])
    for path in filter(layout.is_note, folder.paths()) if notes else ():
        with suppress(*EXPECTED):  # An unreadable note holds up no other file's entry.
            files[path] = folder.read(path) or ""
    return Documents(files)


def entries_of(documents: Documents) -> list[Entry]:
    return [
        each for path in documents.pages for each in documents.entries(path) if not document.POINTER.match(each.first)
    ]


def _id_of(entry: Entry) -> str:
    return textfiles.fingerprint(f"{entry.path} {entry.section} {entry.says}")[:6]


def without_entry(folder: MemoryFolder, revision: str, entry_id: str) -> tuple[str, writes.Changes]:
    """Return the commit's id, and the change that removes one of its entries and leaves the others."""
    documents, commits = _documents(folder, notes=True), origins.commits_by_line(folder.history)
    commit = folder.history.resolve(revision) if revision.isprintable() else None
    for entry in (each for each in entries_of(documents) if _id_of(each) == entry_id):
        if commit and (found := commits.get((entry.path, document.bare(entry.first)))) and found.revision == commit:
            documents.remove(entry)
            return commit, documents.changes()
    raise Refusal("not_found", _("That commit has no such entry in memory now. See `tavernkeep memory why TEXT`."))


def _matching(folder: MemoryFolder, text: str) -> list[tuple[Entry, Commit | None]]:
    """Return the entries that hold the text, or else all of its words, each with the commit that brought it."""
    every = entries_of(_documents(folder))
    wanted, words = fold(document.bare(text)), set(terms.for_query(text))
    found = [entry for entry in every if wanted and wanted in fold(entry.says)]
    found = found or [entry for entry in every if words and words <= set(terms.for_index(entry.says).split())]
    commits = origins.commits_by_line(folder.history) if found else {}
    return [(entry, commits.get((entry.path, document.bare(entry.first)))) for entry in found[:MOST_ENTRIES]]


def _time_of_write(commit: Commit) -> str:
    return commit.write.partition(" ")[2]


def _request(tx: Tx, entry: Entry, said: list[Message]) -> Origin | None:
    """Return the message that asked to remember an entry, among those that were said when it was written."""
    for message in said:
        asked = entries.asked_to_remember(message.text)
        if asked and entry.says.endswith(document.bare_lines(asked[1].splitlines())):
            return Origin(message.text, f"{message.room}:{message.seq}", message.author, tx.local(message.at)[:10], 0)
    return None


def _undo(entry: Entry, commit: Commit | None, origin: Origin | None) -> Command:
    if origin and origin.dream and not origin.candidate:
        return command("dream rollback {number}", number=origin.dream)
    return _removal(entry, commit)


def _removal(entry: Entry, commit: Commit | None) -> Command:
    if commit:
        return command("memory revert {commit} --entry {id}", commit=commit.revision[:8], id=_id_of(entry))
    return command("memory write {path} TEXT", path=entry.path)


def _provenance(tx: Tx, persona: Persona, entry: Entry, commit: Commit | None, origin: Origin | None) -> Provenance:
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
        undo=_undo(entry, commit, origin)._replace(name=persona.name).line,
        remove=_removal(entry, commit)._replace(name=persona.name).line,
    )


async def traced(tx: Tx, persona: Persona, found: Sequence[tuple[Entry, Commit | None]]) -> list[Provenance]:
    """Return where each of these entries came from: a dream, a message that asked to remember it, or just a commit."""
    dreamt, said = await origins.by_entry(tx, persona), defaultdict[str, list[Message]](list)
    for message in await dreams.said_at(tx, {_time_of_write(commit) for _entry, commit in found if commit}):
        said[message.at].append(message)

    def origin(entry: Entry, commit: Commit | None) -> Origin | None:
        return origins.of_entry(dreamt, entry) or _request(tx, entry, said[_time_of_write(commit)] if commit else [])

    return [_provenance(tx, persona, entry, commit, origin(entry, commit)) for entry, commit in found]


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
        return await traced(tx, persona, found)


def describe(found: Provenance) -> str:
    lines = [f"{found['file']}: {one_line(found['text'], 300)}"]
    if found["quote"]:
        lines += [_("{author} said on {date}, in {source}:", **found), quote(one_line(found["quote"], 600))]
    elif found["date"]:
        lines.append(_("Written directly, on {date}.", **found))
    commit = _("Commit {revision}.", revision=found["commit"][:8]) if found["commit"] else _("It is not committed.")
    lines.append(f"{_('Dream {number}.', number=found['dream'])} {commit}" if found["dream"] else commit)
    lines.append(_("To remove it: {undo}", undo=printed.parsed(found["remove"])))
    if found["undo"] != found["remove"]:
        lines.append(_("To undo it, along with the rest of that change: {undo}", undo=printed.parsed(found["undo"])))
    return "\n".join(lines)


class Reasons(TypedDict):
    entries: list[Provenance]


@operation("memory why", example="memory why SQLite --as ridge", needs=Needs.PERSONA, private=True)
async def memory_why(tavern: Tavern, caller: Caller, text: Text) -> Result[Reasons]:
    """Show where an entry came from: the quote, who said it and when, its dream and commit, and how to undo it."""
    limits.check_hard(limits.QUERY, text)
    found = await of(tavern, caller.me, text)
    return Result("\n\n".join(map(describe, found)), Reasons(entries=found))


@operation("memory revert", example="memory revert --as ridge", needs=Needs.PERSONA, writes=True, private=True)
async def memory_revert(
    tavern: Tavern, caller: Caller, revision: str = "HEAD", *, entry: str | None = None
) -> Result[Changed]:
    """Undo one commit, the last by default, as a new commit.

    With --entry, only that one of its entries is removed. `memory why` gives the whole command.
    """
    async with writes.locked(tavern, caller.me) as folder:
        async with tavern.read() as tx:
            done = await caller.steps.taken(tx, "revert")
        if not done:
            plan = partial(without_entry, entry_id=entry) if entry else revert.inverse
            done = await revert.apply(
                tavern, caller.me, folder, *await asyncio.to_thread(plan, folder, revision), caller.steps
            )
    commit, paths = done
    undid = _("Undid {revision}: {paths}", revision=commit[:8], paths=listed(paths))
    return Result(
        undid + "\n" + _("Another `tavernkeep memory revert` brings it back."),
        Changed(path=str(folder.root), files=paths),
    )
