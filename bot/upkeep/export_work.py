"""To-dos, lessons, topics, waiting messages and topic files, as files of the old layout."""

import json
from collections import Counter, defaultdict
from typing import Any

from bot.core.errors import not_read
from bot.core.tavern import Tx
from bot.memory import layout, writes
from bot.old_tavern.old_topics import ROOM_NOTES
from bot.old_tavern.old_tree import TOPIC_SHELVES
from storage import lessons as stored_lessons
from storage import old_tavern, people
from storage import topics as stored_topics
from storage.errors import Unreadable
from storage.files import front_matter, textfiles
from storage.old_tavern import TodoRow

Files = dict[str, str | dict[str, Any]]
MARKS = {"open": " ", "done": "x", "dropped": "-"}
ENDINGS = {"done": "task_done", "dropped": "task_cancel"}


async def todos(tx: Tx, counts: Counter[str]) -> Files:
    """Return the files for the to-dos. A persona's private to-dos become checkboxes in its list.

    All other to-dos become task events. So does a private to-do that a box cannot hold: one with a note, a line break
    or another unprintable character.
    """
    files: Files = {}
    lists = defaultdict(list)
    for number, todo in enumerate(await old_tavern.todos(tx), 1):
        giver = (await people.speaker(tx, todo.from_actor_id, todo.from_persona_id)).name
        owner = (
            (await people.speaker(tx, todo.owner_actor_id, todo.owner_persona_id)).name if todo.owner_actor_id else ""
        )
        if todo.owner_persona_id and not todo.shared and not todo.note and todo.text.isprintable():
            lists[owner].append(f"- [{MARKS[todo.status]}] {todo.text}  <!-- {todo.at} -->\n")
        else:
            for step, event in enumerate(_events(todo, giver, owner)):
                path = f"ChatTavern/rooms/tavern/events/{todo.at[:10]}/{number:08}_{step}__{event['type']}.json"
                files[path] = event | {"task_id": f"todo-{number}"}
        counts["todos"] += 1
    return files | {f"ChatTavern/baton/letters/{name}/_keys_open.md": "".join(boxes) for name, boxes in lists.items()}


def _events(todo: TodoRow, giver: str, owner: str) -> list[dict[str, Any]]:
    steps: list[tuple[str, str, str, dict[str, Any]]] = [
        ("task_create", todo.at, giver, {"text": todo.text, "private": not todo.shared})
    ]
    steps += [("task_claim", todo.at, owner, {})] if owner else []
    if todo.status in ENDINGS or todo.note:
        kind = ENDINGS.get(todo.status, "task_progress")
        steps.append((kind, max(todo.ended_at or "", todo.at), owner, {"summary": todo.note}))
    return [{"ts": at, "type": kind, "actor": actor, "data": data} for kind, at, actor, data in steps]


async def lessons(tx: Tx, counts: Counter[str]) -> Files:
    records = [{"ts": each.at, "actor": each.author, "body": each.text} for each in await stored_lessons.listed(tx)]
    counts["lessons"] = len(records)
    text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return {"Lessons/lessons.jsonl": text} if text else {}


async def work(tx: Tx, counts: Counter[str]) -> Files:
    files: Files = {}
    for topic in await stored_topics.listed(tx):
        folder = f"WorkMemory/{topic.name}"
        files[f"{folder}/_topic.md"] = front_matter.render(
            {"status": "closed" if topic.closed_at else "active"}, topic.about
        )
        for each in await stored_topics.entries(tx, topic.id):
            status = "superseded" if each.is_replaced else "active"
            header = {"type": each.kind, "status": status, "created_at": each.at, "created_by": each.author}
            files[f"{folder}/{each.kind}_{each.id:06}.md"] = front_matter.render(header, each.text)
        counts["work"] += 1
    return files


async def inboxes(tx: Tx, counts: Counter[str]) -> Files:
    found = defaultdict(list)
    for each in await old_tavern.waiting(tx):
        found[f"ChatTavern/rooms/{each.room}/inbox/{each.name}.md"].append(f"## [seq={each.seq}]\n")
        counts["waiting"] += 1
    return {path: "\n".join(headings) for path, headings in found.items()}


async def topics(tx: Tx, counts: Counter[str]) -> Files:
    """Return the topic files that the old layout has a place for.

    Several personas may have a copy of a room's note. The first persona's copy is exported.
    """
    files: Files = {}
    for persona in await people.personas(tx):
        folder = writes.folder_of(tx.settings, persona)
        for path in filter(layout.is_open, folder.paths()):
            if place := _place(persona.name, path):
                try:
                    files.setdefault(place, textfiles.decode(folder.data(path) or b""))
                    counts["topics"] += 1
                except (OSError, Unreadable) as error:
                    tx.warn(not_read(folder.root / path, error))
    return files


def _place(persona: str, path: str) -> str | None:
    folder, _slash, name = path.rpartition("/")
    parent, _slash, shelf = folder.rpartition("/")
    if parent == ROOM_NOTES:
        return f"ChatTavern/rooms/{shelf}/notes/{name}"
    return (
        f"ChatTavern/baton/letters/{persona}/{shelf}/{name}" if parent == "memory" and shelf in TOPIC_SHELVES else None
    )
