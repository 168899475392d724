"""Candidates, which the persona keeps or drops: statements that the built-in dreamer was not sure of, and cues."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import TypedDict

from bot.core import hints
from bot.core.errors import Refusal, UsageError
from bot.core.i18n import _, in_quotes, listed
from bot.core.operations import Caller, Result, operation
from bot.core.steps import Steps
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from bot.dream import lesson_review
from bot.dream.edits import document, index_upkeep
from bot.dream.edits.draft import Change, Draft
from bot.dream.gather import material
from bot.memory import writes
from storage import dreams, people
from storage.dreams import Candidate, Dream
from storage.files.memory_folder import MemoryFolder
from storage.people import Persona


async def add(tx: Tx, dream: Dream, changes: list[Change]) -> None:
    for change in changes:
        await dreams.add_candidate(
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
    found = {
        each.id: each for persona in personas for each in await dreams.candidates_on_offer(tx, persona.id, tx.stamp)
    }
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
    index_upkeep.add_missing(draft, material.allowance(core))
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
        entries = [each for each in kept if not lesson_review.is_cue(each)]
        files = await asyncio.to_thread(_changes, folder, entries, tx.today) if entries else {}
        async with tavern.write() as tx:
            subject = _("Keep candidates {ids}", ids=", ".join(map(str, ids)))
            write_id = await writes.queue_swap(tx, persona, subject, files) if files else None
            for candidate in await find(tx, [persona], ids):
                if lesson_review.is_cue(candidate):
                    await lesson_review.accept(tx, candidate)
                await dreams.settle_candidate(tx, candidate, "kept", tx.stamp, write_id)
            await steps.take(tx, f"keep of {persona.id}", write_id=write_id)
        await writes.finish_writes(tavern, persona, folder)


class CandidateData(TypedDict):
    id: int
    text: str
    source: str
    persona: str


class Candidates(TypedDict):
    candidates: list[CandidateData]


class Settled(TypedDict):
    ids: list[int]
    status: str


async def own_personas(tx: Tx, caller: Caller) -> list[Persona]:
    """Return the caller's persona. Without one, return all its actor's personas, or for the owner every persona."""
    return (
        [caller.persona]
        if caller.persona
        else await people.personas(tx, None if caller.actor.is_owner else caller.actor.id)
    )


@operation("dream candidates", example="dream candidates --as ridge", private=True)
async def list_candidates(tx: Tx, caller: Caller) -> Result[Candidates]:
    """List what your dreams were not sure of.

    What you neither keep nor drop expires in a week, and stays in `recall`.
    """
    lines, found = [], []
    for persona in await own_personas(tx, caller):
        offered = await dreams.candidates_on_offer(tx, persona.id, tx.stamp)
        lines += [f"## {persona.name}"] * bool(offered and not caller.persona)
        lines += [f"{each.id}. {in_quotes(each.text)} [{one_line(each.source)}]" for each in offered]
        found += [CandidateData(id=e.id, text=e.text, source=e.source, persona=persona.name) for e in offered]
    steps = _("Use {keep} or {drop}.", keep=hints.step("dream keep ID..."), drop=hints.step("dream drop ID..."))
    return Result("\n".join([*lines, steps]) if found else _("Nothing is on offer."), Candidates(candidates=found))


def _some(id: Sequence[int]) -> list[int]:
    if not id:
        raise UsageError(_("{what} is missing.", what="ID"))
    return list(dict.fromkeys(id))


@operation("dream keep", example="dream keep 12 14 --as ridge", writes=True, private=True)
async def dream_keep(tavern: Tavern, caller: Caller, id: Sequence[int] = ()) -> Result[Settled]:
    """Write candidates into memory, or give a lesson the cue that a dream has proposed."""
    ids = _some(id)
    async with tavern.read() as tx:
        own = await own_personas(tx, caller)
        if not any([await caller.steps.taken(tx, f"keep of {persona.id}") for persona in own]):
            await find(tx, own, ids)
        found = [each for number in ids if (each := await dreams.candidate(tx, number))]
    for persona in own:
        if its_own := [each.id for each in found if each.persona_id == persona.id]:
            await keep(tavern, persona, its_own, caller.steps)
    return Result("\n".join(_("Kept: {text}", text=each.text) for each in found), Settled(ids=ids, status="kept"))


@operation("dream drop", example="dream drop 13 --as ridge", writes=True, private=True)
async def dream_drop(tx: Tx, caller: Caller, id: Sequence[int] = ()) -> Result[Settled]:
    """Turn candidates down for good."""
    ids = _some(id)
    for candidate in await find(tx, await own_personas(tx, caller), ids):
        await dreams.settle_candidate(tx, candidate, "dropped", tx.stamp)
    return Result(_("Dropped for good: {ids}", ids=listed(map(str, ids))), Settled(ids=ids, status="dropped"))
