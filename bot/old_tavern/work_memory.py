"""The old tavern's WorkMemory folder, which has a folder for each topic and a file for each entry."""

from dataclasses import dataclass, field

from bot import topics
from bot.core import clock, dates
from bot.core.i18n import _
from bot.old_tavern.old_records import skipping
from bot.old_tavern.old_tree import OldFile, Skip, Tree
from storage.files import front_matter
from storage.files.textfiles import fingerprint
from storage.topics import EntryKind

KINDS: dict[str, EntryKind] = {"state": "state", "decision": "decision", "pitfall": "pitfall"}  # Others are pointers.
HEADER = "_topic.md"


@dataclass(frozen=True)
class OldEntry:
    key: str
    kind: EntryKind
    text: str
    at: str
    author: str
    is_replaced: bool


@dataclass
class OldWork:
    """One topic."""

    about: str = ""
    is_closed: bool = False
    entries: list[OldEntry] = field(default_factory=list)  # the oldest first


def read(tree: Tree) -> dict[str, OldWork]:
    found: dict[str, OldWork] = {}
    for file in tree.files["work"]:
        with skipping(tree, file.path):
            if not (name := topics.legal_name(file.parts["topic"])):
                raise Skip(_("A topic's name has up to 64 letters, digits, dots and hyphens."))
            header, body = front_matter.parse(tree.text(file))
            work, is_active = found.setdefault(name, OldWork()), header.get("status", "active").lower() == "active"
            if file.name == HEADER:
                work.about, work.is_closed = _text(header, body), not is_active
            else:
                work.entries.append(_entry(tree, file, name, header, body, is_replaced=not is_active))
    for work in found.values():
        work.entries.sort(key=lambda each: (each.at, not each.is_replaced))
    return found


def _text(header: dict[str, str], body: str) -> str:
    """Return a file's whole text: its title, its body, and the documents that it points to."""
    pointers = [
        f"{key}: {value}" for key in ("related_docs", "key_docs") if (value := header.get(key, "").strip("[] "))
    ]
    return "\n\n".join(filter(None, [header.get("title"), body, *pointers]))


def _entry(tree: Tree, file: OldFile, topic: str, header: dict[str, str], body: str, *, is_replaced: bool) -> OldEntry:
    if not (text := _text(header, body)):
        raise Skip(_("It is empty."))
    moment = dates.find_moment(header.get("created_at", "")) or dates.best_moment(
        f"{header.get('created_at')} {file.name}"
    )
    at = clock.stamp(moment or dates.from_epoch((tree.root / file.path).stat().st_mtime))
    kind = KINDS.get(header.get("type", file.stem.partition("_")[0]).lower(), "pointer")
    author = header.get("created_by", "").rpartition("@")[2]  # An agent may sign as agent@persona.
    return OldEntry("topic " + fingerprint(f"{topic}\0{file.name}\0{text}"), kind, text, at, author, is_replaced)
