"""What a persona's next brief would hold, part by part, and what would be cut from it."""

from dataclasses import dataclass, field

from bot.core.i18n import N_, _
from bot.core.tavern import Tx
from bot.memory.layout import CoreFile
from bot.wakes import brief
from storage import people
from storage.people import Persona

MOST_COMMANDS = 5
NAMES = {
    "title": N_("Name and wake"),
    "rules": N_("Standing rules"),
    "identity": N_("Identity"),
    "orders": N_("The owner's orders"),
    "news": N_("News"),
    "unread": N_("Unread messages"),
    "stand_in": N_("What its stand-in said"),
    "todos": N_("Its to-dos"),
    "todos_for_anyone": N_("To-dos for anyone"),
    "letter": N_("Last letter"),
    "baton": N_("Baton"),
    "summary": N_("Its client's summary"),
    "topics": N_("Topics"),
    "commits": N_("Commits"),
    "memory": N_("Memory"),
    "human": N_("About its human"),
    "lessons": N_("Its own lessons"),
    "shared_lessons": N_("Shared lessons"),
    "digests": N_("Digests"),
    "earlier_letters": N_("Earlier letters"),
    "awake": N_("Who is awake"),
    "colleagues": N_("Its views of colleagues"),
    "candidates": N_("Candidates"),
    "watch": N_("What its dream asked it to watch"),
    "upkeep": N_("Upkeep"),
    "next": N_("Next"),
}


@dataclass
class Part:
    """One kind of chapter. It holds no text, since a brief has the persona's private to-dos and dings."""

    name: str
    characters: int = 0
    shown: int = 0
    cut: int = 0  # items that are shortened or left out
    commands: list[str] = field(default_factory=list)  # which show those


async def parts(tx: Tx, persona: Persona, core: list[CoreFile]) -> list[Part]:
    speaker, found = await people.speaker(tx, persona.actor_id, persona.id), dict[str, Part]()
    for chapter in (await brief.compose(tx, speaker, persona, brief.Reading(guests=False, core=core))).chapters:
        part = found.setdefault(chapter.name, Part(_(NAMES[chapter.name]) if chapter.name in NAMES else chapter.name))
        whole = set(map(id, chapter.shown_whole))
        cut = [each for each in chapter.sections if id(each) not in whole]
        commands = filter(None, (chapter.whole_list or each.command for each in cut))
        typed = [each._replace(name=persona.name).typed for each in commands]
        part.characters += chapter.characters
        part.shown += chapter.shown
        part.cut += len(cut)
        part.commands = list(dict.fromkeys(part.commands + typed))[:MOST_COMMANDS]
    return list(found.values())
