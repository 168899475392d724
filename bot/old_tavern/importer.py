"""An import from start to end. Imported messages fire no triggers, move no tokens and are not sent to Discord."""

import asyncio
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.core import clock, dates
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import _
from bot.core.settings import Settings
from bot.core.steps import NO_STEPS, Steps
from bot.core.tavern import Tavern, Tx
from bot.core.text import fold, fold_name, one_line
from bot.letters import letter_folder
from bot.memory import writes
from bot.old_tavern import (
    attachment_import,
    contents,
    history_import,
    letter_import,
    letter_revisions,
    memory_import,
    repairs,
)
from bot.old_tavern.contents import OldTavern, Progress
from bot.old_tavern.old_names import Names
from bot.old_tavern.old_tree import text_of
from bot.people import accounts
from bot.personas import renaming
from bot.recall import search_index
from bot.triggers import registering
from storage import memory, old_tavern, people, triggers
from storage.db import migrate
from storage.files import locks
from storage.people import Persona

COUNTED = ("messages", "letters", "digests", "dialogues", "dings", "triggers", "ledger")
ALSO_COUNTED = ("todos", "identities", "topics", "lessons", "work", "tags", "attachments", "waiting")


@dataclass
class ImportSummary:
    old: OldTavern
    counts: Counter[str]
    merged: dict[str, str]
    notes: list[str]
    warnings: list[str]
    personas: list[Persona] = field(default_factory=list)
    unlinked: set[str] = field(default_factory=set)  # the Discord users that no actor here is linked to


async def run(
    tavern: Tavern, source: Path, progress: Progress, *, dry_run: bool, steps: Steps = NO_STEPS
) -> ImportSummary:
    for ours in (tavern.settings.home, tavern.settings.letters):
        if ours.resolve().is_relative_to(source.resolve()) or source.resolve().is_relative_to(
            tavern.settings.letters.resolve()
        ):
            raise Refusal(
                "bad_path",
                _(
                    "{path} overlaps with the tavern's own folder, {ours}. An import never changes its source.",
                    path=source,
                    ours=ours,
                ),
            )
    old = await asyncio.to_thread(contents.read, source, progress)
    async with tavern.read() as tx:
        if old.origin == (await tx.state()).uid:
            raise Refusal(
                "own_export", _("That is this tavern's own export, and importing it would double everything.")
            )
    if dry_run:
        return await _rehearse(tavern, old, progress)
    async with locks.holding(tavern.settings.home / "locks" / "import.lock", 1):
        return await _write(tavern, old, progress, tavern.settings, steps)


async def _rehearse(tavern: Tavern, old: OldTavern, progress: Progress) -> ImportSummary:
    """Run the real import into a copy of the database, so that a dry run's report is exact."""
    with tempfile.TemporaryDirectory(prefix="tavernkeep-", ignore_cleanup_errors=True) as scratch:
        async with Tavern(
            tavern.settings.model_copy(update={"home": Path(scratch), "letters_dir": None}), tavern.now
        ) as copy:
            await asyncio.to_thread(migrate.copy_database, tavern.database.path, copy.database.path)
            return await _write(copy, old, progress, tavern.settings)


async def _write(
    tavern: Tavern, old: OldTavern, progress: Progress, home: Settings, steps: Steps = NO_STEPS
) -> ImportSummary:
    """Write the rows, and the files too unless `tavern` is only a dry run's copy of `home`."""
    names, is_real = Names(old), tavern.settings is home
    async with tavern.write() as first:
        await names.settle(first)
        counts = await memory_import.add(first, names, home)
        await steps.take(first, "import")
        first.follow_ups = []
    # Git works on memory in its own processes meanwhile.
    writing_memory = asyncio.create_task(_write_memory(tavern, names.personas if is_real else []))
    try:
        counts.update(await _add_history(tavern, names, progress))
        counts.update(await _add_letters(tavern, names, progress))
        counts.update(await _add_the_rest(tavern, names))
        counts.update(await attachment_import.add(tavern, old, progress, copy=is_real))
        if is_real:
            await letter_folder.write_pending(tavern)
            progress("index", 0, 1)
            await search_index.index_rows(tavern)
            progress("index", 1, 1)
    finally:
        warnings = first.warnings + await writing_memory
    for persona, name in names.misnamed:
        warnings += await _rename(tavern, persona, name) if is_real else []
        names.notes.append(_("{alias} now means {name}.", alias=persona.name, name=name))
    async with tavern.read() as tx:
        personas = [await people.persona(tx, each.id) for each in names.personas]
    notes = sorted(names.notes, key=lambda note: note in names.suggestions)
    return ImportSummary(old, counts, names.merged, notes, warnings, personas, names.unlinked)


async def _rename(tavern: Tavern, persona: Persona, name: str) -> list[str]:
    """Rename a persona to its name in the old tavern, and return warnings.

    The name is already an alias of the persona, so it works even if the renaming fails.
    """
    try:
        return (await renaming.rename(tavern, persona.name, name, NO_STEPS))[1]
    except EXPECTED as error:
        return [f"{persona.name}: {explain(error).message}"]


async def _write_memory(tavern: Tavern, personas: list[Persona]) -> list[str]:
    """Carry out the queued writes to memory, including any left by a killed import. Return warnings of failures."""
    warnings = []
    for persona in personas:
        async with tavern.read() as tx:
            is_due = bool(await memory.unfinished(tx, persona.id))
        try:
            if is_due:
                await writes.flush(tavern, persona)
                async with tavern.read() as tx:
                    warnings += await writes.failures(tx, persona)
        except EXPECTED as error:
            warnings.append(
                _("This is recorded, but its file is not written yet: {cause}", cause=explain(error).message)
            )
    return list(dict.fromkeys(warnings))


async def _add_history(tavern: Tavern, names: Names, progress: Progress) -> Counter[str]:
    counts: Counter[str] = Counter()
    async with tavern.read() as tx:
        tagged = await old_tavern.count_tagged(tx)
    counts["messages"] = await history_import.add_messages(tavern, names, progress)
    counts["ledger"] = await history_import.add_entries(tavern, names, progress)
    async with tavern.write() as tx:
        counts["tags"] = await old_tavern.count_tagged(tx) - tagged
        counts["waiting"] = await history_import.add_waiting(tx, names)
        await old_tavern.set_last_seen(tx)
    return counts


async def _add_letters(tavern: Tavern, names: Names, progress: Progress) -> Counter[str]:
    counts: Counter[str] = Counter()
    letter_import.number_wakes(names)
    async with tavern.write() as tx:
        counts["updated"] = await letter_revisions.follow(tx, names)
        await repairs.refile_letters(tx, names)
    letters = [each for each in names.old.letters if each.kind != "dialogue"]
    async for batch in history_import.in_batches(letters, "letters", progress, 100):
        async with tavern.write() as tx:
            counts.update(await letter_import.add_letters(tx, names, list(batch)))
    async with tavern.write() as tx:
        counts["dialogues"] = await letter_import.add_dialogues(tx, names)
        await letter_revisions.record(tx, names.old.letters)
    return counts


async def _add_the_rest(tavern: Tavern, names: Names) -> Counter[str]:
    counts: Counter[str] = Counter()
    async with tavern.write() as tx:
        counts["dings"] = sum([await letter_import.add_ding(tx, names, ding) for ding in names.old.dings])
        counts["triggers"] = sum([await _add_trigger(tx, names, *each) for each in names.old.triggers])
        await _mark_fired(tx, names)
        await repairs.retire_strays(tx, names)
    async with tavern.write() as tx:
        counts["todos"] = await history_import.add_todos(tx, names)
        counts["lessons"] = await history_import.add_lessons(tx, names)
        counts["work"] = await history_import.add_work(tx, names)
    return counts


async def _add_trigger(tx: Tx, names: Names, path: str, key: str, record: dict[str, Any]) -> bool:
    mark, value = f"trigger {fold(key)}", text_of(record, "value")
    aliases = record.get("aliases")
    try:
        spellings = registering.spellings([key, *(map(str, aliases) if isinstance(aliases, list) else [])])
        if not value.strip():
            raise Refusal("empty", _("It has no {field}.", field="value"))
        taken = next(filter(None, [await triggers.by_key(tx, folded) for folded in spellings]), None)
        if taken and taken.value != value:
            raise Refusal("key_taken", _("This tavern has that key already, with another value."))
    except Refusal as refusal:
        names.old.tree.skip(path, f"{one_line(key)}: {refusal.message}")
        return False
    if taken or await old_tavern.known(tx, [mark]):
        return False
    registrant, mode = text_of(record, "registered_by"), text_of(record, "match")
    await triggers.add(
        tx,
        spellings,
        key=key.strip(),
        value=value,
        mode=mode if mode in ("contains", "fuzzy") else "word",
        scope="global" if text_of(record, "scope").lower() == "global" else "session",
        actor_id=(names.actor(registrant) if registrant else await accounts.owner(tx)).id,
        registered_at=clock.stamp(dates.best_moment(text_of(record, "registered_at")) or tx.now),
    )
    await old_tavern.mark(tx, {mark: 0})
    return True


async def _mark_fired(tx: Tx, names: Names) -> None:
    for name, keys in names.old.fired.items():
        for key in keys:
            mark, trigger = f"fired {fold_name(name)} {fold(key)}", await triggers.by_key(tx, fold(key))
            if trigger and not await old_tavern.known(tx, [mark]):
                await triggers.spend(tx, names.actor(name).id, [trigger.id])
                await people.change(tx, names.actor(name), active_at=tx.stamp)
                await old_tavern.mark(tx, {mark: trigger.id})
