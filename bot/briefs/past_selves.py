"""A persona as it was at the end of an earlier wake: its memory, its letters, and what it could recall."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from bot.briefs import composing
from bot.briefs.budget import Chapter, Section
from bot.briefs.letter_chapters import Letterbox
from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.tavern import Tavern, Tx
from bot.memory import audit, layout, writes
from bot.memory.layout import CoreFile
from bot.recall import ranking, search_index
from storage import letters as stored_letters
from storage import people, wakes
from storage.files import textfiles
from storage.files.memory_folder import MemoryFolder
from storage.letters import Letter
from storage.people import Persona
from storage.recall import Document, Within

# Dings and dialogues are left out, since they could reveal what came later. A ding is indexed along with its answer,
# and a dialogue's letter by when it was written, not by when it was delivered.
SOURCES = ("chat", "letter", "digest", "baton", "lesson")
PREMISE = N_(
    "You are {name}, as you were at the end of your wake {wake}, on {at}. You know nothing of what came after, and "
    "you can change nothing. Answer in the first person, from your memory and letters. If you do not know, say so."
)


@dataclass(frozen=True)
class PastSelf:
    persona: Persona
    wake: int
    until: str
    files: dict[str, str]  # its memory
    prompt: str


async def _end_of(tx: Tx, persona: Persona, number: int, own: list[Letter]) -> tuple[str, str | None]:
    """Return when a wake ended, and memory's revision at that time if it was recorded.

    An imported wake ends when the next wake starts, or with its last letter if the next wake is imported too.
    """
    last, wake = await wakes.number(tx, persona.id), await wakes.get(tx, persona.id, number)
    if wake and not wake.carried_over:
        return wake.ended_at or tx.stamp, wake.revision if wake.ended_at else "HEAD"
    if number == last:
        return tx.stamp, "HEAD"
    if 0 <= number < last and (first := await wakes.get(tx, persona.id, number + 1)) and not first.carried_over:
        return first.started_at, None
    if 0 <= number < last and own:
        return max(letter.written_at for letter in own), None
    message = _(
        "Nothing is kept of wake {wake} of {name}, whose last is {last}.", wake=number, name=persona.name, last=last
    )
    raise Refusal("unknown_wake", message)


async def load(tavern: Tavern, persona: Persona, wake: int) -> PastSelf:
    async with tavern.read() as tx:
        own = [each for each in await stored_letters.listed(tx, persona.id, "letter") if each.wake <= wake]
        until, revision = await _end_of(tx, persona, wake, own)
    async with writes.locked(tavern, persona) as folder:
        core, files = await asyncio.to_thread(_memory_at, folder, revision, until)
    async with tavern.read() as tx:
        return PastSelf(persona, wake, until, files, await _brief(tx, persona, wake, until, core))


async def _brief(tx: Tx, persona: Persona, wake: int, until: str, files: list[CoreFile]) -> str:
    """Return the brief of a past self, which has only what existed then."""
    core, letterbox = await composing.core_chapters(tx, files), Letterbox(tx, persona, (wake, until))
    chapters = [
        Chapter("title", [Section(_(PREMISE, name=persona.name, wake=wake, at=tx.local(until)))]),
        *core.binding,
        await letterbox.letter(),
        *await letterbox.batons(summary=False),
        *core.rest,
        *await letterbox.digests(),
        await letterbox.earlier_letters(),
    ]
    return composing.fitted(chapters, composing.budget_for_a_mind(tx)).text


def _memory_at(folder: MemoryFolder, revision: str | None, until: str) -> tuple[list[CoreFile], dict[str, str]]:
    revision = (revision and folder.history.resolve(revision)) or folder.history.revision_at(until)
    core, _rendered = audit.read_core(folder, revision)
    blobs = {
        path: blob
        for path, blob in folder.history.tree(revision).items()
        if path.endswith(".md") and layout.is_open(path) and not blob.is_link and path not in core.ignored
    }
    contents = folder.history.contents(blobs).items()
    return core.files, {path: textfiles.read_encoded(data, "replace")[0] for path, data in contents}


async def search(tavern: Tavern, past: PastSelf, query: str, limit: int) -> str:
    """Return what `recall` could have found then."""

    def documents() -> list[Document]:
        then = datetime.fromisoformat(past.until)
        found = [
            entry
            for file in past.files.items()
            for entry in search_index.file_documents(past.persona, "", *file, then, "past")
        ]
        for number, document in enumerate(found, 1):
            document.id = -number
        return found

    await search_index.index_rows(tavern)
    files = await asyncio.to_thread(documents)
    async with tavern.read() as tx:
        reader = await people.speaker(tx, past.persona.actor_id, past.persona.id)
        hits = await ranking.recall(tx, reader, query, limit, Within(SOURCES, until=past.until, files=False), files)
        return "\n\n".join(hit.describe(tx) for hit in hits) or _("Nothing found. Try other words.")
