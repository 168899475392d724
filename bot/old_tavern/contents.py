"""All that a source folder holds, read and not yet written."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.old_tavern import old_letters, old_records, old_topics, old_tree, old_work, work_memory
from bot.old_tavern.old_letters import OldDing, OldLetter
from bot.old_tavern.old_records import OldEntry, OldMessage, skipping
from bot.old_tavern.old_topics import OldTopic
from bot.old_tavern.old_tree import Tree
from bot.old_tavern.old_work import OldInbox, OldLesson, OldTodo
from storage.files import front_matter

Progress = Callable[[str, int, int], None]  # the stage, the items done, and the items in all


@dataclass
class OldTavern:
    tree: Tree
    banks: dict[str, str]  # agent to account
    aliases: dict[str, str]  # other spelling to agent
    roles: dict[str, str]
    origin: str | None  # the id of the exporting tavern, if the source is an export
    personas: dict[str, dict[str, Any]]
    identities: dict[str, tuple[str, str]]  # persona to its actor and its identity text
    messages: list[OldMessage]
    entries: list[OldEntry]
    letters: list[OldLetter]
    dings: list[OldDing]
    triggers: list[tuple[str, str, dict[str, Any]]]
    fired: dict[str, list[str]]
    folders: dict[str, str] = field(default_factory=dict)  # letters folder to its persona, where their names differ
    constitutions: dict[str, str] = field(default_factory=dict)  # by persona
    topics: list[OldTopic] = field(default_factory=list)
    todos: list[OldTodo] = field(default_factory=list)
    lessons: list[OldLesson] = field(default_factory=list)
    inboxes: list[OldInbox] = field(default_factory=list)
    work: dict[str, work_memory.OldWork] = field(default_factory=dict)  # by the topic's name


def read(source: Path, progress: Progress) -> OldTavern:
    tree = old_tree.scan(source)
    total, done = sum(map(len, tree.files.values())), 0

    def tick() -> None:
        nonlocal done
        if (done := done + 1) % 200 == 0:
            progress("reading", done, total)

    identities, fired = {}, {}
    for file in tree.files["identity"]:
        with skipping(tree, file.path):
            identities[file.parts["folder"]] = file.parts["actor"], front_matter.parse(tree.text(file))[1]
    for file in tree.files["fired"]:
        with skipping(tree, file.path):  # The file is named .json, but holds one key a line.
            fired[file.stem] = [line.strip() for line in tree.text(file).split("\n") if line.strip()]
    old = OldTavern(
        tree,
        banks=old_records.table(tree, "registry", "agent_banks"),
        aliases=old_records.table(tree, "registry", "agent_aliases"),
        roles=old_records.table(tree, "manifest", "roles"),
        origin=old_records.table(tree, "manifest", "export").get("tavern"),
        personas=old_records.personas(tree),
        identities=identities,
        messages=old_records.messages(tree, tick),
        entries=old_records.entries(tree, tick),
        letters=old_letters.read_letters(tree, tick),
        dings=old_letters.dings(tree),
        triggers=old_records.triggers(tree),
        fired=fired,
    )
    old.folders = old_letters.folder_owners(tree, old.letters)
    old.letters = old_letters.attribute(tree, old.letters, old.folders)
    old.constitutions, old.topics = old_topics.constitutions(tree, old.folders), old_topics.read(tree, old.folders)
    old.todos = old_work.boxes(tree, old.folders) + old_work.tasks(tree)
    old.lessons, old.inboxes = old_work.lessons(tree), old_work.inboxes(tree)
    old.work = work_memory.read(tree)
    progress("reading", total, total)
    return old
