"""Bringing a backup's database up to what has survived in the home: rights, letters, memory and chats.

A restore in place must not change or duplicate any of these, and must give nobody more rights than they had.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from bot.core import clock, dates
from bot.core.errors import EXPECTED
from bot.core.tavern import Tavern, Tx
from bot.letters import letter_folder
from bot.memory import entries, writes
from bot.people import accounts, names
from bot.personas import renaming
from storage import chat, dreams, memory, people, rights, talk, tokens
from storage.db import state
from storage.files import home, textfiles
from storage.memory import Write
from storage.people import Persona
from storage.rights import Rights


@dataclass(frozen=True)
class Survivors:
    has_rights: bool  # whether the home still had its copy of who may do what
    personas: list[str]  # that are newer than the backup
    strangers: list[str]  # the new personas whose actor is not known
    warnings: list[str]


async def later_rights(tavern: Tavern) -> Rights | None:
    """Return the home's copy of the rights, if it is of the backup's tavern and no older than the backup."""
    found = rights.read(tavern.settings.home)
    async with tavern.read() as tx:
        return found if found and await rights.follow_on(tx, found) else None


def names_given_up(later: Rights | None) -> set[str]:
    """Return the names that personas had before they were renamed or merged."""
    if later is None:
        return set()
    in_use = {row["name"] for row in later["personas"] if not row["merged_into"]}
    return {row["name"] for row in later["names"] if row["persona_id"]} - in_use


async def take_in(tavern: Tavern, later: Rights | None) -> Survivors:
    async with tavern.write() as tx:
        known = {persona.id for persona in await people.personas(tx)}
        await (_take_over(tx, later) if later else rights.revoke_keys(tx))
        await accounts.settle_owner(tx, rename=False)
        strangers = await _add_strangers(tx)
        await state.change(tx, replay_until=clock.stamp(home.last_heard(tx.settings.home) or tx.now))
        personas, pending = await people.personas(tx), await memory.unfinished(tx)
    for persona in personas:
        own = [write for write in pending if write.persona_id == persona.id and _is_overtaken(tavern, persona, write)]
        async with tavern.write() as own_tx:
            for write in own:
                await memory.finish_write(own_tx, write)
            await _read_in_chats(own_tx, persona)
            await _note_last_night(own_tx, persona)
        tx.warnings += await letter_folder.reconcile(tavern, persona)
    return Survivors(bool(later), [each.name for each in personas if each.id not in known], strangers, tx.warnings)


async def _take_over(tx: Tx, later: Rights) -> None:
    """Apply to the database the changes made to actors and personas since the backup.

    Only rows change. The folders in the home already reflect those changes.
    """
    for row in await rights.add_missing(tx, later, await chat.seq_before_last(tx, accounts.NEW_READER_MESSAGES)):
        if opening := min(tx.settings.opening_balance, row["balance"]):
            await tokens.add(
                tx, await people.actor(tx, row["id"]), tx.stamp, "opening", opening, f"actor {row['name']}"
            )
    for row in later["actors"]:
        if row["merged_into"] and not (actor := await people.actor(tx, row["id"])).merged_into:
            await accounts.merge(tx, actor, await people.actor(tx, row["merged_into"]))
    for row in sorted(later["personas"], key=lambda row: bool(row["merged_into"])):
        if (persona := await people.persona(tx, row["id"])).id != row["id"]:
            continue
        if persona.actor_id != row["actor_id"]:
            await people.move_persona(tx, persona, row["actor_id"])
        if persona.name != row["name"]:
            await renaming.rename_rows(tx, persona, row["name"])
        if row["merged_into"]:
            for write in await memory.unfinished(tx, persona.id):
                await memory.finish_write(tx, write)
            await renaming.merge_rows(tx, persona, await people.persona(tx, row["merged_into"]), {})
    await rights.take_over(tx, later)


async def _add_strangers(tx: Tx) -> list[str]:
    """Add a persona for each folder that has none, so that nobody else can take the folder's name.

    Each gets a new guest actor, since a guest has the fewest rights.
    """
    added = []
    for name in await accounts.unclaimed_folders(tx):
        if not await names.lookup(tx, name):
            actor_name = await names.unused(tx, names.legal_form(f"{name[:48]}-agent", "agent"))
            actor = await accounts.add_actor(tx, actor_name, role="guest", opening=False)
            await entries.seed(tx, await accounts.add_persona(tx, actor, name, takes_folders=True))
            added.append(name)
    return added


def _is_overtaken(tavern: Tavern, persona: Persona, write: Write) -> bool:
    """Return whether a write that was pending in the backup has been made since, or would replace a newer text."""
    folder, queued = writes.folder_of(tavern.settings, persona), datetime.fromisoformat(write.at).timestamp()
    with suppress(*EXPECTED):
        if folder.history.commit_of_write(write.name):
            return True
        return write.kind == "put" and any((folder.root / path).stat().st_mtime > queued for path in write.paths)
    return False


async def _read_in_chats(tx: Tx, persona: Persona) -> None:
    """Add the turns that a mind's chat files have and the database lacks. Otherwise the next turn would erase them."""
    newest = await talk.newest_time(tx, persona.id)
    for file in (tx.settings.home / "conversations" / persona.name).glob("*/messages.jsonl"):
        for at, body in _messages_in(file):
            if at > newest:
                await talk.add(tx, persona.id, file.parent.name, at, body, starts_afresh=False)


def _messages_in(file: Path) -> list[tuple[str, str]]:
    """Return the time and the stored form of each message in a chat's file."""
    from bot.minds import exchange, thinking  # They take a second to load, and few taverns have chats.

    with suppress(*EXPECTED, ValueError, KeyError):
        lines = textfiles.read_text(file, 1000 * textfiles.MEGABYTE).split("\n")
        found = [json.loads(line) for line in lines if line]
        return [(each["at"], thinking.as_json(exchange.from_readable(each))) for each in found]
    return []


async def _note_last_night(tx: Tx, persona: Persona) -> None:
    """Record the night of the newest dream record as run. The backup may be from before that night."""
    records = (writes.folder_of(tx.settings, persona).root / "dreams").glob("*.md")
    if days := [day.isoformat() for each in records if (day := dates.find_day(each.name))]:
        await dreams.add_night(tx, min(max(days), tx.today), None, scheduled=True)
