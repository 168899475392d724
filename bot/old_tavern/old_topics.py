"""Reading what becomes memory: constitutions, fragments, relationships, portraits, sketches and room notes."""

import re
from collections import defaultdict
from dataclasses import dataclass

from bot.core import dates
from bot.core.i18n import _
from bot.core.markdown import with_fences_closed
from bot.core.text import one_line
from bot.memory import entries, layout
from bot.old_tavern.old_records import room_of, skipping, whole_number
from bot.old_tavern.old_tree import OldFile, Skip, Tree
from storage.files import front_matter, memory_folder
from storage.files.textfiles import fingerprint

ROOM_NOTES = "memory/room-notes"
DATE = re.compile(r"\d{4}[-_.]?\d\d[-_.]?\d\d(?:T\d+Z?)?")


@dataclass(frozen=True)
class OldTopic:
    persona: str  # empty for a room's note, which is everybody's
    path: str  # in a memory folder
    text: str
    files: list[OldFile]
    lesson: tuple[str, int] | None = None  # an open lesson's title, and how often it has come up


def _text(tree: Tree, file: OldFile) -> str:
    if text := tree.text(file).strip():
        return text
    raise Skip(_("It is empty."))


def _by_persona(tree: Tree, kind: str, folders: dict[str, str]) -> list[tuple[str, OldFile]]:
    """Return the files of a kind, each with its persona.

    If a persona has several folders, the folder with its own name comes last, so that those files win.
    """
    files = sorted(tree.files[kind], key=lambda file: file.parts["folder"] not in folders)
    return [(folders.get(file.parts["folder"], file.parts["folder"]), file) for file in files]


def constitutions(tree: Tree, folders: dict[str, str]) -> dict[str, str]:
    """Return each persona's constitution, with its front matter."""
    found = {}
    for persona, file in _by_persona(tree, "constitution", folders):
        with skipping(tree, file.path):
            if not front_matter.parse(text := tree.text(file))[1]:
                raise Skip(_("It is empty."))
            found[persona] = text.strip()
    return found


def read(tree: Tree, folders: dict[str, str]) -> list[OldTopic]:
    """Return the topic files. A persona's many small files about one person are joined into one topic file."""
    wanted = [("", f"{ROOM_NOTES}/{_name(room_of(file))}", file) for file in tree.files["room_note"]]
    wanted += [
        (persona, f"memory/{file.parts['shelf'].lower()}", file)
        for persona, file in _by_persona(tree, "topic", folders)
    ]
    groups: dict[tuple[str, str], dict[str, tuple[OldFile, str]]] = defaultdict(dict)
    spellings: dict[tuple[str, str], str] = {}
    for persona, folder, file in wanted:
        with skipping(tree, file.path):
            path = f"{folder}/{_name(file.parts['rest'].partition('/')[0])}.md"
            path = spellings.setdefault((persona, memory_folder.caseless(path)), path)
            groups[persona, path][file.parts["rest"]] = file, _text(tree, file)
    return [_topic(persona, path, parts) for (persona, path), parts in groups.items() if parts] + _views(tree, folders)


def _views(tree: Tree, folders: dict[str, str]) -> list[OldTopic]:
    """Return each persona's view of each colleague: its sketches of that colleague, the oldest first."""
    groups: dict[tuple[str, str], dict[str, tuple[OldFile, str]]] = defaultdict(dict)
    for persona, file in _by_persona(tree, "sketch", folders):
        with skipping(tree, file.path):
            groups[persona, memory_folder.caseless(_name(file.parts["about"]))][file.name] = (
                file,
                _sketch(file, _text(tree, file)),
            )
    found = []
    for (persona, _key), sketches in groups.items():
        if files := [sketches[name][0] for name in sorted(sketches)]:
            name, text = _name(files[-1].parts["about"]), "\n\n".join(sketches[each.name][1] for each in files)
            found.append(OldTopic(persona, f"{layout.PEOPLE}/{name}.md", f"# {name}\n\n{text}\n", files))
    return found


def _sketch(file: OldFile, text: str) -> str:
    """Return a sketch as a list item, so that its own headings and its private mark stay inside it."""
    header, body = front_matter.parse(text)
    lines = body.splitlines()
    lines = lines[1:] if lines and lines[0].startswith("# ") else lines  # The title only repeats the names.
    body = with_fences_closed("\n".join(lines).strip())
    headline = " ".join(header.get("headline", "").split())
    day = dates.find_day(header.get("at", "")) or dates.find_day(file.name)
    opening = " ".join(filter(None, [f"({day})" if day else "", "" if headline in body else headline]))
    return entries.bullet(f"{opening}\n{body}")


def _name(wanted: str) -> str:
    """Return a name for a topic file. Dates are removed, since a dream would take a dated file for a new note."""
    name = re.sub(r"[^\w.+-]+", "-", DATE.sub("", wanted))[:60].strip("-_.")
    path = f"memory/topic/{name}.md"
    is_usable = name and name.upper() != "MEMORY" and memory_folder.is_memory_path(path) and layout.is_topic(path)
    return name if is_usable else "topic-" + fingerprint(wanted)[:7]


def _topic(persona: str, path: str, parts: dict[str, tuple[OldFile, str]]) -> OldTopic:
    files, texts = [file for file, _text in parts.values()], [text for _file, text in parts.values()]
    text = texts[0] if len(parts) == 1 else "\n\n".join(_section(name, parts[name][1]) for name in sorted(parts))
    lessons = (
        [_open_lesson(file, text) for file, text in parts.values()] if path.startswith("memory/fragments/") else []
    )
    return OldTopic(persona, path, text + "\n", files, next(filter(None, lessons), None))


def _section(name: str, text: str) -> str:
    header, body = front_matter.parse(text)
    facts = "; ".join(f"{key}: {' '.join(value.split())}" for key, value in header.items() if value)
    return "\n\n".join(filter(None, [f"## {name}", body, facts and f"({facts})"]))


def _open_lesson(file: OldFile, text: str) -> tuple[str, int] | None:
    header, body = front_matter.parse(text)
    kind, status, times = (
        header.get(name, "").partition("#")[0].strip().lower() for name in ("type", "status", "recurrence")
    )
    if (kind or file.stem.partition("_")[0], status) != ("lesson", "open"):
        return None
    return one_line(header.get("title") or body.partition("\n")[0].lstrip("# ") or file.stem, 300), whole_number(
        times
    ) or 1
