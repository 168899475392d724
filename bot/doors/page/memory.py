"""A persona's memory files, and where each of their entries came from."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot import provenance
from bot.briefs.memory_chapters import TYPE_MARK
from bot.core import audience
from bot.core.errors import EXPECTED, explain, not_read
from bot.core.i18n import N_, _
from bot.core.tavern import Tx
from bot.dream import origins
from bot.dream.edits import document
from bot.dream.edits.document import Entry
from bot.memory import layout, writes
from bot.provenance import Provenance
from storage.files import front_matter, textfiles
from storage.files.history import Commit
from storage.files.memory_folder import MemoryFolder
from storage.people import Persona

LARGEST_FILE = 500_000
# A dream names the files and folders that it makes in English, whatever the tavern's language.
MADE_BY_DREAMS = (
    *(N_("preferences"), N_("rules"), N_("lessons"), N_("decisions"), N_("pointers")),
    *(N_("people"), N_("feedback"), N_("projects"), N_("reference")),
)
OUR_NAME = re.compile(rf"(?m)(^[-+ ]?# |\[)({'|'.join(MADE_BY_DREAMS)})(?=\r?$|\]\()")


@dataclass
class Source:
    """One entry, with where it came from."""

    entry: Entry
    commit: Commit | None
    found: Provenance | None = None  # `trace` adds it

    @property
    def is_private(self) -> bool:
        return bool(audience.ANY_MARK.search(self.entry.text))

    @property
    def is_stale(self) -> bool:
        return bool(document.STALE.search(self.entry.text))


@dataclass
class MemoryFile:
    path: str
    description: str
    text: str
    sources: dict[int, Source]  # by the number of each entry's first line

    @property
    def is_of_one_piece(self) -> bool:
        """Whether one commit wrote several entries and all of the file. It is then named once, and not at each."""
        sources = self.sources.values()
        is_quoted = any(each.found and each.found["source"] for each in sources)
        return len(sources) > 1 and len({each.commit for each in sources}) == 1 and not is_quoted


@dataclass
class Memory:
    identity: list[MemoryFile] = field(default_factory=list)
    core: list[MemoryFile] = field(default_factory=list)
    topics: list[MemoryFile] = field(default_factory=list)
    notes: list[MemoryFile] = field(default_factory=list)  # newest first
    sealed: int = 0
    problems: list[str] = field(default_factory=list)

    def add(self, file: MemoryFile) -> None:
        if file.path in layout.IDENTITY_FIRST:
            self.identity.append(file)
            self.identity.sort(key=lambda each: layout.IDENTITY_FIRST.index(each.path))
        elif layout.is_note(file.path):
            self.notes.insert(0, file)
        elif layout.is_topic(file.path):
            self.topics.append(file)
        else:
            self.core.insert(0 if file.path == layout.INDEX else len(self.core), file)

    @property
    def files(self) -> list[MemoryFile]:
        return self.identity + self.core + self.topics + self.notes

    def anchors(self, prefix: str, seen_from: str = "") -> dict[str, str]:
        """Return each file's anchor in the page, by the path that a link in the file `seen_from` would give."""
        up = "../" * seen_from.count("/")
        folder = posixpath.join(posixpath.dirname(seen_from), "")
        return {
            path: f"{prefix}-file-{number}"
            for number, file in enumerate(self.files)
            for path in (file.path, up + file.path, file.path.removeprefix(folder))
        }


def for_a_reader(text: str) -> str:
    """Return a text of memory without the tavern's marks, and with its names in the reader's language."""
    unmarked = audience.ANY_MARK.sub("", TYPE_MARK.sub("", document.STALE.sub("", text)))
    return OUR_NAME.sub(lambda found: found[1] + _(found[2]), unmarked)


def read(folder: MemoryFolder) -> Memory:
    """Read the folder as it is on disk. A file that cannot be read is named, and holds up no other."""
    memory = Memory(problems=writes.passed_over(folder))
    commits: dict[tuple[str, str], Commit] = {}
    try:
        if folder.history.git_dir.is_dir():  # An adopted workspace has none before its first use.
            commits = origins.commits_by_line(folder.history)
    except EXPECTED as error:
        memory.problems.append(not_read(folder.history.git_dir, error))
    for path in folder.paths():
        if not layout.is_open(path):
            memory.sealed += 1
        elif not layout.is_dream_output(path):
            try:
                text = textfiles.read_text(folder.root / path, LARGEST_FILE)
            except EXPECTED as error:
                memory.problems.append(not_read(path, explain(error)))
                continue
            if "/" in path or not folder.adopted or not layout.examine({path: text.encode()}, adopted=True).ignored:
                memory.add(_file(path, text, commits))
    return memory


def _file(path: str, text: str, commits: Mapping[tuple[str, str], Commit]) -> MemoryFile:
    header, body = front_matter.split(text) or ({}, text)
    documents = document.Documents({path: body})
    sources = {
        documents.position(path, entry.lines[0]): Source(entry, commits.get((path, document.bare(entry.first))))
        for entry in provenance.entries_of(documents)
    }
    return MemoryFile(path, header.get("description") or header.get("title", ""), for_a_reader(body), sources)


async def trace(tx: Tx, persona: Persona, memory: Memory) -> None:
    """Give each entry the origin that `memory why` would give."""
    sources = [source for file in memory.files for source in file.sources.values()]
    traced = await provenance.traced(tx, persona, [(each.entry, each.commit) for each in sources])
    for source, found in zip(sources, traced, strict=True):
        source.found = found
