"""The `recall` command."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TypedDict

from bot.core import limits, refusals, when
from bot.core.errors import UsageError
from bot.core.i18n import N_, _, listed, sentences
from bot.core.operations import Caller, Group, Result, Text, operation
from bot.core.tavern import Tavern, Tx
from bot.core.text import did_you_mean, nearest, one_line
from bot.people import names
from bot.recall import ranking, search_index
from storage import people, wakes
from storage import recall as stored_recall
from storage.people import Persona
from storage.recall import Within
from storage.wakes import Wake

JUST_AFTER_WAKING = timedelta(minutes=30)
MOST_HITS = 100_000
MOST_BOUNDED_HITS = 50  # for a model or the channel


async def _wake_just_begun(tx: Tx, persona: Persona) -> Wake | None:
    wake = await wakes.current(tx, persona.id)
    return wake if wake and tx.now - datetime.fromisoformat(wake.started_at) <= JUST_AFTER_WAKING else None


class Hits(TypedDict):
    hits: list[ranking.HitData]


async def _update_index(tavern: Tavern, caller: Caller) -> list[str]:
    await search_index.index_rows(tavern)
    return await search_index.index_files(tavern, caller.persona) if caller.persona else []


@operation(
    "recall",
    example=N_('recall "Where is the seed data?" --as ridge'),
    group=Group.OWNER,
    private=True,
    prepare=_update_index,
)
async def recall(
    tx: Tx,
    caller: Caller,
    query: Text,
    *,
    limit: int = 10,
    source: Sequence[str] = (),
    from_: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Result[Hits]:
    """Search your memory, notes, letters, to-dos, dings and dialogues, and all lessons, topics and chat.

    --source keeps to one of memory, note, letter, digest, baton, todo, ding, dialogue, dream, lesson, topic and chat,
    and --from to one writer. --since and --until take a day such as 2026-03-14, or a span such as 7d.
    """
    refusals.check_limit(limit)
    limits.check_hard(limits.QUERY, query if query.strip() else "-")
    most = MOST_BOUNDED_HITS if caller.bounded else MOST_HITS
    if unknown := [each for each in source if each not in ranking.SOURCES]:
        message = _("{name} is one of: {choices}.", name="--source", choices=listed(ranking.SOURCES))
        raise UsageError(sentences(message, did_you_mean(nearest(unknown[0], ranking.SOURCES))))
    authors = () if from_ is None else await _names_of(tx, from_)
    within = Within(tuple(source), authors, *when.period(since, until, tx.local_now))
    hits = await ranking.recall(tx, caller, query, min(limit, most), within)
    if len(hits) == most < limit:
        tx.warn(_("These are the best {count}, and more may remain. Try other words.", count=most))
    if not hits and caller.is_the_owner and await people.personas(tx):
        tx.warn(_("A persona's memory, notes and letters are searched only with --as PERSONA."))
    parts = [hit.describe(tx) for hit in hits]
    result = Result("\n\n".join(parts) or _("Nothing found. Try other words."), Hits(hits=[hit.data() for hit in hits]))
    if caller.persona and query.strip() and (wake := await _wake_just_begun(tx, caller.me)):
        result.receipt = lambda later: wakes.add_early_search(later, wake, one_line(query, 200))
    return result


async def _names_of(tx: Tx, name: str) -> tuple[str, ...]:
    """Return the names that a writer's texts are stored under. For an actor, that includes its personas' names."""
    if not await names.lookup(tx, name) and await stored_recall.has_author(tx, name):
        return (name,)  # The name is from an import or a webhook, and belongs to no actor.
    writer = await names.find(tx, name)
    own = [] if writer.persona else await people.personas(tx, writer.actor.id)
    return writer.name, *(persona.name for persona in own)
