"""Updating the imported letters whose files have been edited in the old tavern."""

import json
from contextlib import suppress

from bot.core.i18n import _
from bot.core.tavern import Tx
from bot.old_tavern.old_letters import OldLetter
from bot.old_tavern.old_names import Names
from storage import letters as stored_letters
from storage import old_tavern
from storage.files import textfiles
from storage.files.textfiles import fingerprint
from storage.letters import Letter
from storage.old_tavern import Seen


def _sources(old: OldLetter) -> list[str]:
    return [f"file {file.place}" for file in (old.file, *old.copies)]


async def record(tx: Tx, letters: list[OldLetter]) -> None:
    """Record which row each file has become, so that the next import can tell an edit from a new letter."""
    known = await old_tavern.known(tx, [old.key for old in letters])
    found = {
        source: Seen(known[old.key], fingerprint(old.text))
        for old in letters
        if old.key in known
        for source in _sources(old)
    }
    await old_tavern.mark_seen(tx, found)


async def follow(tx: Tx, names: Names) -> int:
    """Update the letters whose text has changed at the source, and return how many."""
    letters = names.old.letters
    known = await old_tavern.known(tx, [old.key for old in letters])
    seen = await old_tavern.seen(tx, [source for old in letters for source in _sources(old)])
    unsourced = [row for row in await old_tavern.unsourced_letters(tx) if row.id not in known.values()]
    count = 0
    for old in letters:
        last = seen.get(_sources(old)[0])
        if old.key in known and (last is None or last.version == fingerprint(old.text)):
            continue
        row = await _edited_row(tx, names, old, last) if last else await _same_moment(tx, old, unsourced)
        if row is None:
            continue
        await old_tavern.mark(tx, {old.key: row.id})
        if row.text == old.text:
            continue
        is_as_imported = (last and last.version == fingerprint(row.text)) or await _was_imported_as(tx, old, row)
        if is_as_imported and remove_file(tx, row):
            header = old.header | {
                name: row.fields[name] for name in ("written_at", "written_by_persona") if name in row.fields
            }
            await stored_letters.change(
                tx, row.id, text=old.text, header=json.dumps(header, ensure_ascii=False), file_hash=None
            )
            count += 1
        else:
            names.old.tree.skip(
                old.file.path, _("It was edited there and here. This tavern's text stays, in {path}.", path=row.path)
            )
    return count


async def _edited_row(tx: Tx, names: Names, old: OldLetter, last: Seen) -> Letter | None:
    """Return the row that this file became, unless the file now holds another letter altogether."""
    row, persona = await stored_letters.get(tx, last.ref), names.persona(old.persona)
    if row is None or (old.kind != "dialogue" and row.persona_id != (persona.id if persona else None)):
        return None
    is_same = old.moment is None or row.written_at == old.at or row.text == old.text or old.kind in ("digest", "forest")
    return row if is_same else None


async def _same_moment(tx: Tx, old: OldLetter, rows: list[Letter]) -> Letter | None:
    """Return the row that holds an older text of this letter, and take it out of `rows`.

    Rows of format 1 have no source file on record, so they are matched by their time and their import key.
    """
    for row in rows:
        if row.written_at == old.at and await _was_imported_as(tx, old, row):
            rows.remove(row)
            return row
    return None


async def _was_imported_as(tx: Tx, old: OldLetter, row: Letter) -> bool:
    return row.id in (await old_tavern.known(tx, [old.key_with(row.text)])).values()


def remove_file(tx: Tx, row: Letter) -> bool:
    """Delete a row's file so that it can be written anew. Return False, and keep the file, if someone has edited it.

    A file that is already missing is no obstacle: it is written again too.
    """
    file = tx.settings.letters / row.path
    with suppress(FileNotFoundError):
        if row.file_hash and textfiles.fingerprint(file.read_bytes()) != row.file_hash:
            return False
        file.unlink()
    return True
