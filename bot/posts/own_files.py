"""Keeping the tavern's own files out of what a caller posts or stores."""

from pathlib import Path

from bot.core import audience
from bot.core.audience import Audience, Viewer
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.settings import Settings
from bot.core.tavern import Tx
from bot.memory import layout
from storage import people
from storage.files.memory_folder import MemoryFolder
from storage.people import Persona, Speaker

# In the home, these hold the settings, or everybody's private texts. Attachments are public.
RECORDS = (".env", ".backup", ".restore", "tavern.db*", "rights.json", "view.html")
RECORD_FOLDERS = ("backups", "conversations", "histories", "imports", "letters", "logs", "memory")


async def check_may_use(tx: Tx, speaker: Speaker, path: Path) -> None:
    """Refuse a file of the tavern's, unless it is the speaker's own and not sealed.

    For the owner, every persona's files count as its own.
    """
    file = path.resolve()
    for persona in await people.personas(tx):
        if (its_audience := _audience_in(tx.settings, persona, file)) is not None:
            is_own = speaker.actor.is_owner or speaker.key == (persona.actor_id, persona.id)
            if (Viewer.OWN if is_own else Viewer.PUBLIC).may_see(its_audience):
                return
            raise _private(path)
    home = tx.settings.home
    records = [each for pattern in (*RECORDS, *RECORD_FOLDERS) for each in home.glob(pattern)]
    if any(file.is_relative_to(each.resolve()) for each in records):
        raise _private(path)


def _audience_in(settings: Settings, persona: Persona, file: Path) -> Audience | None:
    """Return the audience of a file among this persona's letters, chats and memory, or None if it is not one."""
    letters, memory = settings.letters / persona.name, MemoryFolder(settings.home, persona.name, persona.workspace)
    if file.is_relative_to((letters / "dialogues").resolve()):  # A letter's file does not say if it was carried.
        return audience.of_dialogue_letter(carried=False)
    for folder in (letters, settings.home / "conversations" / persona.name, memory.root):
        if file.is_relative_to(folder.resolve()):
            inside = file.relative_to(folder.resolve()).as_posix()
            # A workspace also holds a project's files, which are no memory.
            is_work = folder == memory.root and memory.adopted and not _is_memory(inside)
            return None if is_work else audience.of_path(inside)
    return None


def _is_memory(path: str) -> bool:
    return path.startswith(("memory/", "dreams/", "sessions/")) or path in (*layout.PLAIN_CORE, *layout.IDENTITY_FIRST)


def _private(path: Path) -> Refusal:
    return Refusal("not_yours", _("{path} is one of the tavern's private files, and cannot be used here.", path=path))
