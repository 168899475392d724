"""A persona's memory files, and where each of their entries came from."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.core import audience
from bot.core.errors import EXPECTED, explain, not_read
from bot.dream import origins
from bot.dream.edits import document
from bot.memory import layout, writes
from storage.files import front_matter, textfiles
from storage.files.history import Commit
from storage.files.memory_folder import MemoryFolder

LARGEST_FILE = 500_000
TYPE_MARK = re.compile(r" ?<!-- type: \w+ -->")


@dataclass(frozen=True)
class Source:
    """What is known of one entry: the dream that wrote it, or else the commit."""

    says: str
    dreamt: origins.Origin | None
    commit: Commit | None
    private: bool
    stale: bool


@dataclass
class MemoryFile:
    path: str
    description: str
    text: str
    sources: dict[int, Source]  # by the number of each entry's first line

    @property
    def only_commit(self) -> Commit | None:
        """The commit that wrote the whole file, if one did. It is then named once, and not at each entry."""
        commits = {None if source.dreamt else source.commit for source in self.sources.values()}
        return commits.pop() if len(commits) == 1 else None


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


def read(folder: MemoryFolder, dreamt: Mapping[str, origins.Origin]) -> Memory:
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
                memory.add(_traced(path, text, dreamt, commits))
    return memory


def _traced(
    path: str, text: str, dreamt: Mapping[str, origins.Origin], commits: Mapping[tuple[str, str], Commit]
) -> MemoryFile:
    header, body = front_matter.split(text) or ({}, text)
    documents = document.Documents({path: body})
    sources = {
        documents.position(path, entry.lines[0]): Source(
            entry.says,
            origins.of_entry(dreamt, entry),
            commits.get((path, document.bare(entry.first))),
            bool(audience.ANY_MARK.search(entry.text)),
            bool(document.STALE.search(entry.text)),
        )
        for entry in documents.entries(path)
    }
    unmarked = audience.ANY_MARK.sub("", TYPE_MARK.sub("", document.STALE.sub("", body)))
    return MemoryFile(path, header.get("description") or header.get("title", ""), unmarked, sources)
