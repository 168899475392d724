"""The material of one dream: all that it works from."""

import asyncio
from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePosixPath

from bot.core.errors import explain
from bot.core.tavern import Tavern
from bot.dream.gather import sources, transcripts
from bot.dream.gather.sources import Gathered
from bot.dream.language.statements import Source
from bot.memory import audit, layout, workspace, writes
from bot.people import accounts
from storage import conversations, dreams, lessons
from storage.dreams import Dream
from storage.errors import Unreadable
from storage.files import textfiles
from storage.files.memory_folder import MemoryFolder, OutsideFolder
from storage.lessons import Lesson
from storage.people import Persona


@dataclass(frozen=True)
class Mark:
    """A stale mark that a dream put on an entry."""

    file: str
    entry: str
    reason: str
    day: str
    replacement: str = ""
    repeats: bool = False


@dataclass
class Material:
    """All that one dream works from: memory, the new sources, and what earlier dreams left."""

    persona: Persona
    owner: str
    today: date
    folder: MemoryFolder
    files: dict[str, str]  # the exact text of each file that a dream may edit
    identity: str
    core_allowance: int  # characters that core memory may still grow by
    sources: list[Source]
    progress: dict[str, str]
    skipped: list[str]
    last: Dream | None
    last_marks: list[Mark]
    turned_down: set[str]
    occasions: set[tuple[str, str]]
    has_history: bool = False
    seen: set[str] = field(default_factory=set)  # the pieces already read, of sources that a model has only partly read
    dropped: list[str] = field(default_factory=list)  # candidates that were turned down
    on_offer: list[str] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)  # the shared ones, and the persona's own

    def may_create(self, path: str) -> bool:
        """Return whether a dream may create this file.

        It may not if the file, or its folder's index, exists on disk but could not be read.
        """
        index = str(PurePosixPath(path).with_name(layout.INDEX))
        try:
            is_free = all(each in self.files or not self.folder.locate(each).exists() for each in (path, index))
            return is_free and not self.folder.namesake(path)
        except (OutsideFolder, OSError):
            return False

    def fingerprints(self) -> dict[str, str]:
        return {path: textfiles.fingerprint(text) for path, text in self.files.items()}


def editable_files(folder: MemoryFolder, skipped: list[str]) -> dict[str, str]:
    files = {}
    for path in folder.paths():
        if path in (layout.INDEX, layout.LESSONS) or layout.is_topic(path):
            try:
                files[path] = folder.read(path) or ""
            except (OSError, Unreadable, OutsideFolder) as error:
                skipped.append(f"{path}: {explain(error).message}")
    return files


def allowance(core: layout.Core) -> int:
    """Return the characters by which core memory may still grow."""
    return layout.CORE_CHARACTERS - sum(len(file.body) + len(file.description) for file in core.files)


def marks_of(dream: Dream | None) -> list[Mark]:
    """Return the stale marks that the last dream left. A dream that was rolled back leaves none."""
    return [Mark(**mark) for mark in dream.facts["marks"]] if dream and dream.status == "dreamed" else []


async def collect(tavern: Tavern, persona: Persona, *, again: int = 0, history: bool = False) -> Material:
    """Gather all that the persona's dream works from.

    `again` is a dream whose material is to be gathered once more. `history` adds the imported letters.
    """
    await writes.flush(tavern, persona)
    await audit.refresh(tavern, persona)  # The list of lessons follows it.
    folder = writes.folder_of(tavern.settings, persona)
    async with tavern.read() as tx:
        gathered = Gathered(await dreams.progress(tx, persona.id, again), tx.settings.zone)
        await sources.from_rows(tx, persona, gathered)
        if history:
            await sources.from_history(tx, persona, gathered)
        owner, today = (await accounts.owner(tx)).name, tx.local_now.date()
        last = await dreams.latest(tx, persona.id, ("dreamed", "rolled_back"))
        undone = await dreams.listed(tx, persona.id, ("rejected", "rolled_back"))
        occasions = await dreams.occasions(tx, persona.id)
        dropped = [each.text for each in await dreams.candidates(tx, persona.id) if each.state == "dropped"]
        on_offer = [each.text for each in await dreams.candidates_on_offer(tx, persona.id, tx.stamp)]
        registered = await conversations.transcripts(tx, persona.id)
        known_lessons = [each for each in await lessons.listed(tx, persona.id) if not each.is_guests]
        times_away = await conversations.times_away(tx, persona.id)
    await asyncio.to_thread(sources.from_notes, folder, gathered)
    logs = await asyncio.to_thread(workspace.session_logs, folder, registered)
    await asyncio.to_thread(transcripts.gather, logs, gathered, owner, times_away)
    core = await asyncio.to_thread(writes.examine_disk, folder)
    return Material(
        persona=persona,
        owner=owner,
        today=today,
        folder=folder,
        files=await asyncio.to_thread(editable_files, folder, gathered.skipped),
        identity="\n\n".join(file.body for file in core.files if file.path in layout.IDENTITY_FIRST),
        core_allowance=allowance(core),
        sources=sorted(gathered.sources, key=lambda source: source.day),
        progress=gathered.progress,
        skipped=gathered.skipped,
        last=last,
        last_marks=marks_of(last),
        turned_down={key for dream in undone for key in dream.facts["keys"]},
        occasions=occasions,
        has_history=history,
        seen={name for name in gathered.before if name.startswith("piece:")},
        dropped=dropped,
        on_offer=on_offer,
        lessons=known_lessons,
    )
