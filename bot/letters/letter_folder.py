"""Keeping the files under letters/ and their rows in step.

The rows are the record. A file is written after its row, written again if it goes missing,
and read back in, never overwritten, if someone adds or changes one by hand.
"""

import asyncio
import json
from datetime import UTC, datetime
from pathlib import Path

from bot.core import clock
from bot.core.errors import explain, not_read
from bot.core.i18n import _
from bot.core.tavern import Tavern, Tx
from storage import letter_files, letters, wakes
from storage.errors import Unreadable
from storage.files import front_matter, locks, privacy, textfiles
from storage.letters import Letter
from storage.people import Persona

LOCK_SECONDS = 60


def lock_of(tavern: Tavern) -> Path:
    return tavern.settings.home / "locks" / "letters.lock"


async def write_pending(tavern: Tavern) -> None:
    """Write every file that is due. If any failed, raise the first error afterwards."""
    async with locks.holding(lock_of(tavern), LOCK_SECONDS):
        for error in await _write_pending(tavern, {}):
            raise error


async def _write_pending(tavern: Tavern, folders: dict[str, int | None]) -> list[OSError]:
    root, failures = tavern.settings.letters, list[OSError]()
    async with tavern.read() as tx:
        pending = await letters.unfiled(tx)
        taken = await letters.paths(tx) if pending else set()
    for start in range(0, len(pending), 200):
        placed = await asyncio.to_thread(_write_each, root, pending[start : start + 200], taken, failures)
        async with tavern.write() as tx:
            for letter_id, (path, file_hash) in placed.items():
                await letters.change(tx, letter_id, path=path, file_hash=file_hash)
    folders |= {w.path.split("/")[0]: w.persona_id for w in pending if w.kind in ("letter", "digest", "forest")}
    for folder, persona_id in folders.items():
        async with tavern.read() as tx:
            latest = await letters.newest(tx, persona_id, "letter")
            digests = [each for kind in ("digest", "forest") for each in await letters.listed(tx, persona_id, kind)]
        try:
            await asyncio.to_thread(letter_files.write_derived, root / folder, latest, digests)
        except OSError as error:
            failures.append(error)
    return failures


def _write_each(
    root: Path, letters: list[Letter], taken: set[str], failures: list[OSError]
) -> dict[int, tuple[str, str]]:
    """Write these letters' files, and return each path and hash by letter id. One failure does not stop the rest."""
    placed = {}
    for letter in letters:
        try:
            [placed[letter.id]] = letter_files.write_all(root, [letter], taken)
        except OSError as error:
            failures.append(error)
    return placed


async def reconcile(tavern: Tavern, persona: Persona) -> list[str]:
    """Bring one persona's folder and rows together, and return warnings about what could not be read."""
    root = tavern.settings.letters
    async with locks.holding(lock_of(tavern), LOCK_SECONDS):
        await _write_pending(tavern, {})
        privacy.close_mode(root / persona.name)
        on_disk = await asyncio.to_thread(letter_files.hashes, root, persona.name)
        async with tavern.write() as tx:
            rows = {letter.path: letter for letter in await letters.under(tx, f"{persona.name}/")}
            for path, letter in rows.items():
                if path not in on_disk:
                    await letters.change(tx, letter.id, file_hash=None)
            for path, file_hash in on_disk.items():
                row = rows.get(path)
                if row is None or row.file_hash not in (None, file_hash):
                    await _read_in(tx, persona, path, row)
        failures = await _write_pending(tavern, {persona.name: persona.id})
    return tx.warnings + [explain(error).message for error in failures[:3]]


async def _read_in(tx: Tx, persona: Persona, path: str, row: Letter | None) -> None:
    kind = row.kind if row else letter_files.kind_of(path)
    if kind is None:
        return
    file = tx.settings.letters / path
    try:
        data = textfiles.read_bytes(file, textfiles.MEGABYTE)
        header, body = front_matter.parse(textfiles.decode(data))
    except (OSError, Unreadable) as error:
        tx.warn(not_read(file, error))
        return
    if not body:
        tx.warn(not_read(file, _("It is empty.")))
    elif row:
        changed = json.dumps(row.fields | header, ensure_ascii=False)
        await letters.change(tx, row.id, text=body, header=changed, file_hash=textfiles.fingerprint(data))
    else:
        from bot.core import dates  # Its patterns are slow to compile, and a letter is seldom added by hand.

        modified = datetime.fromtimestamp(file.stat().st_mtime, UTC)
        written = dates.best_moment(header.get("written_at", ""), file.name) or modified
        first, last = letter_files.span_of(header, file.name) or (None, await wakes.number(tx, persona.id))
        written_at = min(clock.stamp(written), tx.stamp)  # A date in the future would hide the letters until then.
        newest = await letters.newest(tx, persona.id, kind)
        await letters.add(
            tx,
            path,
            header,
            sort_at=newest.sorts_at if newest and newest.written_at <= written_at < newest.sorts_at else None,
            persona_id=persona.id,
            kind=kind,
            wake=last,
            first_wake=first,
            written_at=written_at,
            text=body,
            file_hash=textfiles.fingerprint(data),
        )
