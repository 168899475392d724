"""Candidates: what the built-in dreamer was not sure of, offered to the persona to keep or to drop."""

import asyncio
import json
from dataclasses import asdict

from bot.dream.edits import document, pointers
from bot.dream.edits.draft import Change, Draft
from bot.dream.gather import material
from bot.errors import Refusal
from bot.i18n import _
from bot.memory import writes
from bot.tavern.context import Tavern, Tx
from bot.tavern.steps import Steps
from storage import candidates
from storage.candidates import Candidate
from storage.dreams import Dream
from storage.memory_folder import MemoryFolder
from storage.roster import Persona


async def add(tx: Tx, dream: Dream, changes: list[Change]) -> None:
    for change in changes:
        await candidates.add(
            tx,
            persona_id=dream.persona_id,
            dream_id=dream.id,
            at=tx.stamp,
            text=document.bare(change.line),
            source=change.source,
            change=json.dumps(asdict(change), ensure_ascii=False),
        )


async def find(tx: Tx, personas: list[Persona], ids: list[int]) -> list[Candidate]:
    """Return these candidates, or refuse if one is not on offer to these personas."""
    found = {each.id: each for persona in personas for each in await candidates.on_offer(tx, persona.id, tx.stamp)}
    if missing := [each for each in ids if each not in found]:
        message = _(
            "Candidate {id} is not on offer: it is settled, or has expired. See `tavernkeep dream candidates`.",
            id=missing[0],
        )
        raise Refusal("unknown_candidate", message)
    return [found[each] for each in dict.fromkeys(ids)]


def _changes(folder: MemoryFolder, kept: list[Candidate], today: str) -> writes.Changes:
    writes.commit_valid(folder, _("Save memory before keeping candidates"))
    unread: list[str] = []
    core, draft = writes.examine_disk(folder), Draft(material.editable_files(folder, unread), today, [])
    for candidate in kept:
        change = Change(**json.loads(candidate.change))
        if why := next((each for each in unread if each.startswith(f"{change.file}:")), None):
            raise Refusal("unreadable", why)
        if not any(draft.find(path, candidate.text) for path in draft.documents.pages):
            draft.apply(change)
    pointers.add_missing(draft, material.allowance(core))
    changes = draft.documents.changes()
    after = writes.examine_disk(folder, {path: (text or "").encode() for path, (_old, text) in changes.items()})
    if new := [problem for path, problem in after.problems.items() if path not in core.problems]:
        raise Refusal("invalid_memory", new[0])
    return changes


async def keep(tavern: Tavern, persona: Persona, ids: list[int], steps: Steps) -> None:
    """Write these candidates into memory, as one commit."""
    async with writes.locked(tavern, persona) as folder:
        async with tavern.read() as tx:
            if await steps.taken(tx, f"keep of {persona.id}"):
                return
            kept = await find(tx, [persona], ids)
        files = await asyncio.to_thread(_changes, folder, kept, tx.today)
        async with tavern.write() as tx:
            subject = _("Keep candidates {ids}", ids=", ".join(map(str, ids)))
            write_id = await writes.queue_swap(tx, persona, subject, files) if files else None
            for candidate in await find(tx, [persona], ids):
                await candidates.settle(tx, candidate, "kept", tx.stamp, write_id)
            await steps.take(tx, f"keep of {persona.id}", write_id=write_id)
        await writes.finish_writes(tavern, persona, folder)
