"""The upper two tiers: digests of letters, and digests of digests ("forests")."""

from dataclasses import dataclass

from bot.core import hints, limits
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.tavern import Tx
from bot.letters import letters
from storage import letters as stored_letters
from storage import people, todos, wakes
from storage.letters import Letter, LetterKind
from storage.people import Persona
from storage.todos import Todo

WAKES_A_DIGEST = 10
DIGESTS_A_FOREST = 3


@dataclass(frozen=True)
class Span:
    """What the next digest of a kind would condense."""

    kind: LetterKind
    first_wake: int
    last_wake: int
    texts: list[Letter]
    is_due: bool


async def _letters_span(tx: Tx, persona: Persona) -> Span:
    covered = await stored_letters.covered(tx, persona.id, "digest")
    wake = await wakes.number(tx, persona.id)
    last = await stored_letters.newest(tx, persona.id, "digest")
    # A digest is written in mid-session, so that wake's own letter comes after it.
    found = await stored_letters.after_wake(tx, persona.id, "letter", covered - 1)
    texts = [
        text for text in found if text.wake > covered or (last and text.id > last.id and text.sorts_at >= last.sorts_at)
    ]
    covered = max(covered, 0)
    return Span("digest", min(covered + 1, wake), wake, texts, bool(texts) and wake - covered >= WAKES_A_DIGEST)


async def _digests_span(tx: Tx, persona: Persona) -> Span:
    covered = await stored_letters.covered(tx, persona.id, "forest")
    texts = await stored_letters.after_wake(tx, persona.id, "digest", covered)
    first = min((text.first_wake or 0 for text in texts), default=0)
    return Span("forest", first, max((text.wake for text in texts), default=0), texts, len(texts) >= DIGESTS_A_FOREST)


async def due(tx: Tx, persona: Persona) -> Span | None:
    """Return what the digest that is due would condense, or None if none is due."""
    spans = await _letters_span(tx, persona), await _digests_span(tx, persona)
    return next((span for span in spans if span.is_due), None)


async def old_todos(tx: Tx, persona: Persona) -> list[Todo]:
    """Return the persona's open to-dos that are older than its last digest."""
    last = await stored_letters.newest(tx, persona.id, "digest")
    held = await todos.held_by(tx, await people.speaker(tx, persona.actor_id, persona.id))
    return [each for each in reversed(held) if last and each.at < last.written_at]


def ask_about(old: list[Todo]) -> str:
    return _(
        "These to-dos are older than your last digest: {ids}. Do they still hold? "
        "End several at once with {done} or {drop}.",
        ids=" ".join(str(each.id) for each in old),
        done=hints.step("todo done ID..."),
        drop=hints.step("todo drop ID..."),
    )


async def write(tx: Tx, persona: Persona, text: str, *, forest: bool) -> Letter:
    """Write the digest that is due, or an early one."""
    limits.check(tx, letters.DIGEST_LIMIT, text)
    span = await _digests_span(tx, persona) if forest else await due(tx, persona) or await _letters_span(tx, persona)
    if forest and not span.texts:
        raise Refusal("nothing_due", _("There are no new digests to condense. Leave out --forest."))
    folder = "longterm/forest" if span.kind == "forest" else "longterm"
    header = {
        "type": "forest_digest" if span.kind == "forest" else "longterm_memory_digest",
        "persona": persona.name,
        "span_wake": f"{span.first_wake}-{span.last_wake}",
        "consolidated_at": tx.stamp,
    }
    path = f"{persona.name}/{folder}/wake_{span.first_wake:03}-{span.last_wake:03}.md"
    return await letters.add(
        tx, persona, span.kind, path, header, text, wake=span.last_wake, first_wake=span.first_wake
    )
