"""Finding the files of a file-based tavern, in the whole of it or in any part."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from bot.core.errors import Refusal, explain
from bot.core.i18n import _
from storage import letter_files
from storage.errors import Unreadable
from storage.files import textfiles

LARGEST_FILE = 5 * textfiles.MEGABYTE
LARGEST_LOG = 100 * textfiles.MEGABYTE
DEEPEST_FOLDER = 12
TOPS = ("awakeninit", "chattavern", "automessage", "treasury", "workmemory")
# The parent of each known folder in the layout. It places a folder that was copied out of the tree.
ANCHORS = {
    **dict.fromkeys(TOPS, ""),
    "rooms": "ChatTavern/",
    "baton": "ChatTavern/",
    "ledger": "Treasury/",
    "letters": "ChatTavern/baton/",
    "constitution": "ChatTavern/baton/",
}
LETTERS = "chattavern/baton/letters/(?P<folder>[^/]+)"
PERSONA = "chattavern/baton/constitution/(?P<actor>[^/]+)/personas/(?P<folder>[^/]+)"
ROOM = "chattavern/rooms/(?P<room>[^/]+)"
TOPIC_SHELVES = ("fragments", "relationship", "portraits")
KINDS = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "message": r"chattavern/rooms/(?P<room>[^/]+)/messages/(?:[^/]+/)?[^/_][^/]*\.json",
        "entry": r"treasury/ledger/(?:[^/]+/)?[^/_][^/]*\.json",
        "log": r"chattavern/rooms/(?P<room>[^/]+)/messages\.jsonl",
        "registry": r"awakeninit/_registry_meta\.json",
        "persona": r"awakeninit/(?:.+/)?[^/_][^/]*\.json",
        "boxes": rf"{LETTERS}/_keys_open\.md",
        "constitution": rf"{LETTERS}/_constitution\.md",
        "derived": rf"{LETTERS}/(?:fragments/_root_index\.md|relationship/[^/]+/_target\.txt)",
        "sketch": rf"{LETTERS}/sketchbook/(?:[^/]*_)?about_(?P<about>[^/]+)\.md",
        "topic": rf"{LETTERS}/(?P<shelf>{'|'.join(TOPIC_SHELVES)})/(?P<rest>.+)\.md",
        "letter": rf"{LETTERS}/(?:(?P<shelf>wakes|rests)/)?[^/]+\.md",
        "digest": rf"{LETTERS}/longterm/(?P<shelf>forest/)?[^/]+\.md",
        "dialogue": rf"{LETTERS}/dialogues/[^/]+\.md",
        "other": rf"{LETTERS}/(?!batons/)(?P<shelf>[^/]+)/.+",
        "identity": rf"{PERSONA}/_latest\.md",
        "inbox": rf"{PERSONA}/inbox\.md",
        "baton": r"chattavern/baton/(?:letters/(?P<own>[^/]+)/batons"
        r"|(?!letters/|constitution/)(?P<actor>[^/]+)(?:/(?P<folder>[^/]+))?)/[^/]+\.md",
        "triggers": r"automessage/triggers\.json",
        "fired": r"automessage/fired/[^/]+\.json",
        "event": rf"{ROOM}/events/(?:[^/]+/)?[^/_][^/]*\.json",
        "room_note": rf"{ROOM}/notes/(?P<rest>.+)\.md",
        "waiting": rf"{ROOM}/inbox/[^/]+(?<!_archive)\.md",
        "lessons": r"lessons/lessons\.jsonl",
        "work": r"workmemory/(?P<topic>[^/]+)/(?:_topic|[^/_][^/]*)\.md",
        "work_index": r"workmemory/[^/]+/_index\.md",  # made from the others
        "manifest": r"tavernkeep\.json",
    }.items()
}

# How the report groups the files left behind. A folder that every room or persona has is named only once.
LEFT_AS = [
    (re.compile(pattern, re.IGNORECASE), name)
    for pattern, name in (
        (r"(chattavern/rooms)/[^/]+/inbox/.+_archive\.md", r"\1/*/inbox/*_archive.md"),
        (r"(chattavern/baton/letters)/[^/]+/(?:longterm|wakes|rests)/_[^/]+$", r"\1/*/*.*"),
        (r"(chattavern/rooms|chattavern/baton/(?:letters|constitution))/[^/]+/([^/]+)/", r"\1/*/\2/"),
        (r"(chattavern/rooms|chattavern/baton/(?:letters|constitution))/[^/]+/[^/]+$", r"\1/*/*.*"),
        (r"(chattavern/baton|treasury/ledger)/(?:.+/)?_[^/]+$", r"\1/**/_*"),
        (r"((?:chattavern|treasury|awakeninit|automessage)/[^/]+)/", r"\1/"),
        (r"(chattavern|treasury|awakeninit|automessage|lessons)/[^/]+$", r"\1/*.*"),
        (r"([^/]+)/", r"\1/"),
        (r"", "*.*"),
    )
]


class Skip(Exception):
    """The error for a file that cannot be imported. The message says why."""


@dataclass(frozen=True, slots=True)
class OldFile:
    path: str  # from the source folder, as the report gives it
    parts: dict[str, str]
    place: str = ""  # its path in the whole layout, even if only a part is imported

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.name.rpartition(".")[0]


@dataclass
class Tree:
    """The source folder's files by kind, with what was skipped, guessed at or left."""

    root: Path
    files: dict[str, list[OldFile]] = field(default_factory=lambda: defaultdict(list))
    skipped: list[dict[str, str]] = field(default_factory=list)
    guessed: list[dict[str, str]] = field(default_factory=list)
    left: Counter[str] = field(default_factory=Counter)  # files that are not letters, by folder
    prefix: str = ""  # the source folder's place in the layout
    unread: list[OldFile] = field(default_factory=list)  # every file that is left behind

    @cached_property
    def declared(self) -> set[str]:
        """The names that have a registry file or a folder of their own, and so are spelt as they are meant."""
        files = [*self.files.get("identity", []), *self.files.get("inbox", [])]
        return {file.stem for file in self.files.get("persona", [])} | {
            name for file in files for name in file.parts.values()
        }

    def left_behind(self) -> Counter[str]:
        """Count the files that are not imported, by folder."""
        return Counter(sorted(_left_as(file.place) for file in self.unread))

    def skip(self, path: str, reason: str) -> None:
        self.skipped.append({"path": path, "reason": reason})

    def guess(self, path: str, reason: str) -> None:
        self.guessed.append({"path": path, "reason": reason})

    def text(self, file: OldFile, limit: int = LARGEST_FILE) -> str:
        try:
            return textfiles.read_text(self.root / file.path, limit)
        except (OSError, Unreadable) as error:
            raise Skip(explain(error).message) from None

    def record(self, file: OldFile) -> dict[str, Any]:
        return lower_keys(parse_object(self.text(file)))


def _left_as(place: str) -> str:
    return next(found.expand(name) for pattern, name in LEFT_AS if (found := pattern.match(place)))


def parse_object(text: str) -> dict[str, Any]:
    if not text.strip():
        raise Skip(_("It is empty."))
    try:
        found = json.loads(text, strict=False)
    except RecursionError:
        raise Skip(_("It is nested too deeply.")) from None
    except ValueError as error:
        raise Skip(_("It is not valid JSON, and may be cut off: {error}", error=error)) from None
    if not isinstance(found, dict):
        raise Skip(_("It is not a JSON object."))
    return found


def lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    """Return the record with its keys in snake case, so that `SenderId`, `Sender_ID` and `sender_id` are one key."""
    return {
        key if key.islower() else re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower(): value
        for key, value in record.items()
    }


def text_of(record: dict[str, Any], key: str) -> str:
    """Return a record's field as text, or an empty string.

    Half of a surrogate pair, left by a cut emoji, becomes a question mark.
    """
    value = record.get(key)
    return str(value).encode("utf-8", "replace").decode() if isinstance(value, str | int) else ""


def _prefix(root: Path) -> str:
    """Return this folder's place in the layout, judged by its contents or by the names of its parent folders."""
    children = {child.name.lower(): child for child in root.iterdir()}
    if children.keys() & {*TOPS, "agentcommands"} or (root / "Lessons/lessons.jsonl").is_file():
        return ""
    if "lessons.jsonl" in children:
        return "Lessons/"
    if any(root.glob("*/_topic.md")):
        return "WorkMemory/"
    lineage = root.parts[-6:]
    for wanted in (TOPS, ANCHORS):
        for index in range(len(lineage) - 1, -1, -1):
            if lineage[index].lower() in wanted:
                return ANCHORS[lineage[index].lower()] + "/".join(lineage[index:]) + "/"
    if known := next((name for name in ANCHORS if name in children), None):
        return ANCHORS[known]
    if children.keys() & {"messages", "messages.jsonl"}:
        return f"ChatTavern/rooms/{root.name}/"
    if "triggers.json" in children:
        return "AutoMessage/"
    is_one_persona = children.keys() & {
        "wakes",
        "longterm",
        "dialogues",
        "_keys_open.md",
        "_constitution.md",
        "sketchbook",
        *TOPIC_SHELVES,
    } or any(map(letter_files.is_letter_name, children))
    return f"ChatTavern/baton/letters/{root.name}/" if is_one_persona else "ChatTavern/baton/letters/"


def _walk(tree: Tree, folder: str = "") -> Iterator[str]:
    try:
        with os.scandir(tree.root / folder) as listing:
            found = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        tree.skip(folder, explain(error).message)
        return
    for entry in found:
        path = folder + entry.name
        if entry.name.startswith("."):
            continue
        if not entry.name.isprintable():
            tree.skip(ascii(path)[1:-1], _("Its name is not valid text."))
        elif (entry.is_symlink() or entry.is_dir()) and not Path(os.path.realpath(entry.path)).is_relative_to(
            tree.root
        ):
            tree.skip(path, _("It is a link that leaves the folder."))
        elif entry.is_dir(follow_symlinks=False) and path.count("/") >= DEEPEST_FOLDER:
            tree.skip(path, _("It is nested too deeply."))
        elif entry.is_dir(follow_symlinks=False):
            yield from _walk(tree, path + "/")
        elif not (entry.is_symlink() and os.path.isdir(entry.path)):
            yield path


def _kind_of(place: str) -> tuple[str, dict[str, str]]:
    """Return the kind of the file at this place in the layout, and the parts of its path. The kind may be empty."""
    if "/_backup/" not in f"/{place.lower()}":
        for kind, pattern in KINDS.items():
            if found := pattern.fullmatch(place):
                is_text = kind in ("letter", "digest", "dialogue", "baton")
                if is_text and not letter_files.is_letter_name(place.rpartition("/")[2]):
                    break
                return kind, {name: value for name, value in found.groupdict().items() if value}
    return "", {}


def scan(source: Path) -> Tree:
    """Find the files of a file-based tavern in a folder, and sort them by kind."""
    if not source.is_dir():
        raise Refusal("bad_path", _("{path} is not a folder.", path=source))
    tree = Tree(source.resolve())
    tree.prefix = _prefix(tree.root)
    shared: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}
    for path in _walk(tree):
        place = tree.prefix + path
        place = place.partition("/")[2] if place.lower().startswith("agentcommands/") else place
        kind, parts = _kind_of(place)
        file = OldFile(path, shared.setdefault(tuple(parts.items()), parts), place)
        (tree.unread if kind in ("", "other") else tree.files[kind]).append(file)
        if kind == "other":
            tree.left[f"{parts['folder']}/{parts['shelf']}"] += 1
    if not tree.files and not tree.skipped:
        raise Refusal(
            "nothing_to_import",
            _(
                "{path} holds nothing of a file-based tavern. Give its AgentCommands folder, or a part of that.",
                path=source,
            ),
        )
    return tree
