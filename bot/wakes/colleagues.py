"""The chapters of a brief about other personas: who is awake, and the persona's own view of each."""

import asyncio
from datetime import datetime, timedelta

from bot.briefs import memory_chapters
from bot.briefs.budget import Chapter, Section
from bot.chat import mentions
from bot.core import clock, hints, limits
from bot.core.i18n import _, listed, sentences
from bot.core.tavern import Tx
from bot.memory import layout, writes
from storage import chat, dings, people, wakes
from storage.people import Name, Persona, Speaker

LATELY = timedelta(days=14)  # before the persona's last dealing with anybody, which may be long ago
MESSAGES, MOST_VIEWS, MOST_AWAKE = 40, 6, 30


async def chapters(tx: Tx, speaker: Speaker, me: Persona, *, unmarked_only: bool) -> list[Chapter]:
    others = {each.id: each for each in await people.personas(tx) if each.id != me.id}
    awake = [
        each for each in others.values() if not limits.is_idle(tx, each.seen_at) and await wakes.current(tx, each.id)
    ]
    names = [each for each in await people.names(tx) if each.persona_id in others]
    dealt_with = [others[each] for each in await _dealt_with(tx, speaker, me, names) if each in others]
    folder = writes.folder_of(tx.settings, me)
    files = await asyncio.to_thread(memory_chapters.view_files, folder)
    paths = {
        each.name: [path for name in names if name.persona_id == each.id for path in files.get(name.folded, [])]
        for each in dealt_with + awake
    }
    viewed = [name for name in paths if paths[name]][:MOST_VIEWS]
    views = [
        chapter
        for name in viewed
        for path in paths[name]
        for chapter in memory_chapters.view(folder, path, name, unmarked_only=unmarked_only)
    ]
    now = _("Awake now: {names}.", names=listed(each.name for each in awake[:MOST_AWAKE])) if awake else None
    advice = _invitation(next((each.name for each in dealt_with if not paths[each.name]), None))
    return [Chapter("awake", [Section(text) for text in [sentences(now, advice)] if text]), *views]


def _invitation(colleague: str | None) -> str | None:
    if colleague is None:
        return None
    step = hints.step("memory write {path} TEXT", path=f"{layout.PEOPLE}/{colleague}.md")
    return _("You have no view of {name} yet. To keep one: {step}.", name=colleague, step=step)


async def _dealt_with(tx: Tx, speaker: Speaker, me: Persona, names: list[Name]) -> list[int | None]:
    """Return the ids of the personas that it has lately addressed or been addressed by, the latest first."""
    by_name = {each.folded: each.persona_id for each in names}
    found: list[tuple[str, int | None]] = []
    for message in await chat.dealings(tx, speaker, MESSAGES):
        named = mentions.parse(message.text, set(by_name))[0] if message.persona_id == me.id else []
        found += [(message.at, each) for each in (message.persona_id, *map(by_name.get, named))]
    found += await dings.dealings(tx, me.id, MESSAGES)
    found = [(at, persona) for at, persona in found if persona not in (None, me.id)]
    since = clock.stamp(datetime.fromisoformat(max(found)[0]) - LATELY) if found else ""
    return list(dict.fromkeys(persona for at, persona in sorted(found, reverse=True) if at >= since))
