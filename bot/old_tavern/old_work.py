"""Reading the old tavern's work: each persona's to-do list, the rooms' tasks and inboxes, and the shared lessons."""

import json
import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from bot.core import clock, dates
from bot.core.i18n import _
from bot.core.text import fold_name
from bot.old_tavern.old_records import lines_of, room_of, skipping, time_of
from bot.old_tavern.old_tree import OldFile, Skip, Tree, lower_keys, text_of
from storage.files import front_matter
from storage.files.textfiles import fingerprint
from storage.todos import TodoStatus

BOX = re.compile(
    r"^[^\S\n]*(?:[-*+]|\d+[.)])[^\S\n]*\[(?P<mark>[^\]\n]?)\](?!\()(?P<text>.*)"
    r"(?P<more>(?:\n+[^\S\n]+(?!(?:[-*+]|\d+[.)])[^\S\n]*\[.?\])\S.*)*)",
    re.MULTILINE,
)
STAMP = re.compile(r" {0,4}<!--\s?(\d{4}[^<>]{0,60})-->")
MARKS: dict[str, TodoStatus] = {"x": "done", "✓": "done", "✔": "done", "✅": "done", "-": "dropped", "~": "dropped"}
ENDINGS: dict[str, TodoStatus] = {"task_done": "done", "task_cancel": "dropped"}
MAIN_FIELDS = ("title", "body", "lesson", "text", "summary")
ABOUT_FIELDS = ("ts", "actor", "persona")
HEADING = re.compile(r"^#{1,3} *\[seq *= *(\d{1,12})\]", re.MULTILINE | re.IGNORECASE)
ABOUT_A_TASK = re.compile(r"^(?:spec|suggested_action):", re.MULTILINE)  # Such an entry's seq is an event's.


@dataclass
class OldTodo:
    key: str
    text: str
    at: str
    giver: str  # empty if nothing says who
    owner: str = ""  # empty for anyone
    shared: bool = True
    status: TodoStatus = "open"
    note: str = ""
    ended_at: str | None = None
    is_box: bool = False  # A checkbox's giver and owner are a persona. A task's are usually accounts.


def boxes(tree: Tree, folders: dict[str, str]) -> list[OldTodo]:
    """Return the checkboxes of every persona's to-do list.

    If a box is in two of a persona's folders, the copy in the folder with the persona's own name wins.
    """
    found: dict[str, OldTodo] = {}
    for file in sorted(tree.files["boxes"], key=lambda file: file.parts["folder"] not in folders):
        with skipping(tree, file.path):
            persona = folders.get(file.parts["folder"], file.parts["folder"])
            found |= {each.key: each for each in _boxes(tree, file, persona)}
    return list(found.values())


def _boxes(tree: Tree, file: OldFile, persona: str) -> list[OldTodo]:
    header, body = front_matter.parse(tree.text(file))
    modified = datetime.fromtimestamp((tree.root / file.path).stat().st_mtime, UTC)
    opened = dates.best_moment(header.get("opened_at", "")) or modified
    read = []
    for box in BOX.finditer(body):
        text = box["text"].strip() + textwrap.dedent(box["more"])
        stamp = STAMP.search(text)
        moment = dates.find_moment(stamp[1]) if stamp else None
        if text := (STAMP.sub("", text, count=1) if moment else text).strip():
            read.append((text, moment, MARKS.get(box["mark"].lower(), "open")))
    moments, repeats, found = Counter(moment for _text, moment, _status in read), Counter[str](), []
    for text, moment, status in read:
        # People add to a box's text when they tick it. So its time identifies it, unless another box has that time.
        identity = str(moment) if moment and moments[moment] == 1 else text
        repeats[identity] += 1
        key = "box " + fingerprint(f"{fold_name(persona)}\0{identity}\0{repeats[identity]}")
        at = clock.stamp(moment or opened)
        ended_at = None if status == "open" else at
        found.append(OldTodo(key, text, at, persona, persona, False, status, ended_at=ended_at, is_box=True))
    return found


def tasks(tree: Tree) -> list[OldTodo]:
    """Return each task as its events have left it."""
    events = []
    for file in tree.files["event"]:
        with skipping(tree, file.path):
            record = tree.record(file)
            if text_of(record, "type").lower().startswith("task_"):
                if not text_of(record, "task_id"):
                    raise Skip(_("It has no {field}.", field="task_id"))
                events.append((time_of(tree, file, record.get("ts")), file, record))
    found: dict[tuple[str, str], list[OldTodo]] = {}
    for at, file, record in sorted(events, key=lambda event: (event[0], not _creates(event[2]), event[1].path)):
        room, name = room_of(file), text_of(record, "task_id")
        same_name = found.setdefault((room, name), [])
        if not same_name or (_creates(record) and same_name[-1].status != "open"):
            key = "task " + fingerprint(f"{room}\0{name}\0{at}")
            same_name.append(OldTodo(key, f"{room}/{name}", at, text_of(record, "actor").strip()))
        _apply(same_name[-1], at, record, f"{room}/{name}")
    return sorted((task for same_name in found.values() for task in same_name), key=lambda task: task.at)


def _creates(record: dict[str, Any]) -> bool:
    return text_of(record, "type").lower() == "task_create"


def _apply(task: OldTodo, at: str, record: dict[str, Any], name: str) -> None:
    kind, actor = text_of(record, "type").lower(), text_of(record, "actor").strip()
    data = lower_keys(record["data"]) if isinstance(record.get("data"), dict) else {}
    if kind == "task_create":
        title = text_of(data, "title").strip()
        task.text = text_of(data, "text") or (f"{title} ({name})" if title else name)  # An export gives the text.
        task.shared = data.get("private") is not True
    elif kind in ("task_claim", "task_force_reclaim"):
        task.owner = actor
    elif kind == "task_release":
        task.owner = ""
    elif kind in ("task_reopen", "task_reject"):
        task.status, task.ended_at, task.note = "open", None, text_of(data, "reason")
    elif kind in ENDINGS:
        task.status, task.ended_at, task.owner = ENDINGS[kind], at, task.owner or actor
        task.note = text_of(data, "summary") or text_of(data, "reason")
    elif kind == "task_progress":
        task.note = text_of(data, "summary")


@dataclass(frozen=True)
class OldLesson:
    key: str
    at: str | None
    author: str
    text: str


def lessons(tree: Tree) -> list[OldLesson]:
    found: dict[str, OldLesson] = {}
    for file in tree.files["lessons"]:
        for where, record in lines_of(tree, file):
            text, moment = _text(record), dates.best_moment(text_of(record, "ts"))
            if not text:
                tree.skip(file.path, where + _("It is empty."))
                continue
            if not moment:
                tree.guess(file.path, where + _("It has no time that can be read."))
            at = clock.stamp(moment) if moment else None
            # Some are signed `agent/persona` or `agent:persona`.
            author = text_of(record, "persona") or re.split("[/:]", text_of(record, "actor"))[-1]
            key = "lesson " + fingerprint(f"{at}\0{text}")
            found[key] = OldLesson(key, at, author.strip(), text)
    return list(found.values())


def _text(record: dict[str, Any]) -> str:
    """Return a lesson's whole text: its main fields, and then each other field as a `name: value` line."""
    values = {name: _plain(value) for name, value in record.items() if name not in ABOUT_FIELDS}
    lines = [values.pop(name, "") for name in MAIN_FIELDS]
    lines += [f"{name}: {value}" for name, value in values.items() if value]
    return text_of({"": "\n".join(filter(None, lines))}, "")


def _plain(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    return value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class OldInbox:
    path: str
    name: str
    room: str
    seqs: set[int]


def inboxes(tree: Tree) -> list[OldInbox]:
    found = []
    for file in tree.files["waiting"]:
        with skipping(tree, file.path):
            _intro, *entries = HEADING.split(tree.text(file))
            seqs = {
                int(seq) for seq, text in zip(entries[::2], entries[1::2], strict=True) if not ABOUT_A_TASK.search(text)
            }
            found.append(OldInbox(file.path, file.stem, room_of(file), seqs - {0}))
    return found
