"""Where each command is defined. Agents start the program many times a minute, so it loads only the module in use."""

import importlib

from bot.core.operations import OPERATIONS, Operation

# Each module under `bot`, with the first words of its commands. `--help` lists them in this order.
MODULES = {
    "today.operations": "today dismiss",
    "posts.operations": "post read",
    "dings.operations": "ding",
    "todos.operations": "todo",
    "topics": "topic",
    "personas.who": "who",
    "recall.operations": "recall",
    "talk.operations": "chat ask",
    "wakes.operations": "wake checkin brief sleep",
    "posts.waiting": "wait",
    "chat.attachments": "attachment",
    "memory.notes": "note remember",
    "lessons.operations": "lesson",
    "letters.operations": "baton letter digest",
    "dialogues.operations": "dialogue",
    "memory.operations": "memory",
    "provenance": "memory",
    "dream.operations": "dream",
    "dream.offers": "dream",
    "triggers.operations": "trigger",
    "tokens": "balance ledger pay grant",
    "personas.operations": "persona",
    "people.actors": "actor",
    "old_tavern.operations": "import",
    "upkeep.operations": "doctor backup export",
    "chat.pause": "pause resume",
    "memory.turns": "prompt turn",
}
FIRST_WORDS = list(dict.fromkeys(word for words in MODULES.values() for word in words.split()))


def family(first_word: str) -> dict[str, Operation]:
    """Return the operations whose name starts with this word."""
    modules = [importlib.import_module(f"bot.{name}") for name, words in MODULES.items() if first_word in words.split()]
    return {
        name: each
        for module in modules
        for name, each in OPERATIONS.items()
        if name.split()[0] == first_word and each.function.__module__ == module.__name__
    }


def everything() -> dict[str, Operation]:
    return {name: each for word in FIRST_WORDS for name, each in family(word).items()}


def get(name: str) -> Operation:
    return OPERATIONS.get(name) or family(name.split()[0])[name]
