"""Keeping or dropping what a dream was not sure of."""

from collections.abc import Sequence
from typing import TypedDict

from bot.dream import offers
from bot.errors import UsageError
from bot.i18n import _, in_quotes, listed
from bot.operations.registry import Caller, operation
from bot.operations.result import Result
from bot.tavern import hints
from bot.tavern.context import Tavern, Tx
from bot.text import one_line
from storage import candidates, roster
from storage.roster import Persona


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
    """Return the caller's persona, or else its actor's, or for the owner everybody's."""
    return (
        [caller.persona]
        if caller.persona
        else await roster.personas(tx, None if caller.actor.is_owner else caller.actor.id)
    )


@operation("dream candidates", private=True)
async def list_candidates(tx: Tx, caller: Caller) -> Result[Candidates]:
    """List what your dreams were not sure of.

    What you neither keep nor drop expires in a week, and stays in `recall`.
    """
    lines, found = [], []
    for persona in await own_personas(tx, caller):
        offered = await candidates.on_offer(tx, persona.id, tx.stamp)
        lines += [f"## {persona.name}"] * bool(offered and not caller.persona)
        lines += [f"{each.id}. {in_quotes(each.text)} [{one_line(each.source)}]" for each in offered]
        found += [CandidateData(id=e.id, text=e.text, source=e.source, persona=persona.name) for e in offered]
    steps = _("Use {keep} or {drop}.", keep=hints.step("dream keep ID..."), drop=hints.step("dream drop ID..."))
    return Result("\n".join([*lines, steps]) if found else _("Nothing is on offer."), Candidates(candidates=found))


def _some(id: Sequence[int]) -> list[int]:
    if not id:
        raise UsageError(_("{what} is missing.", what="ID"))
    return list(dict.fromkeys(id))


@operation("dream keep", writes=True, private=True)
async def keep(tavern: Tavern, caller: Caller, id: Sequence[int] = ()) -> Result[Settled]:
    """Write candidates into memory."""
    ids = _some(id)
    async with tavern.read() as tx:
        own = await own_personas(tx, caller)
        if not any([await caller.steps.taken(tx, f"keep of {persona.id}") for persona in own]):
            await offers.find(tx, own, ids)
        found = [each for number in ids if (each := await candidates.get(tx, number))]
    for persona in own:
        if its_own := [each.id for each in found if each.persona_id == persona.id]:
            await offers.keep(tavern, persona, its_own, caller.steps)
    return Result("\n".join(_("Kept: {text}", text=each.text) for each in found), Settled(ids=ids, status="kept"))


@operation("dream drop", writes=True, private=True)
async def drop(tx: Tx, caller: Caller, id: Sequence[int] = ()) -> Result[Settled]:
    """Turn candidates down for good."""
    ids = _some(id)
    for candidate in await offers.find(tx, await own_personas(tx, caller), ids):
        await candidates.settle(tx, candidate, "dropped", tx.stamp)
    return Result(_("Dropped for good: {ids}", ids=listed(map(str, ids))), Settled(ids=ids, status="dropped"))
