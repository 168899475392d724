"""What the page shows of each persona, and how the space for it is shared."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Protocol

from bot.core import audience
from bot.core.audience import Viewer
from bot.core.i18n import N_, _, listed
from bot.core.tavern import Tx
from bot.dialogues import dialogues
from bot.doors.page import charts
from bot.doors.page.memory import TYPE_MARK, Memory
from bot.dream import origins
from bot.dream.operations import STATES
from storage import dialogues as stored_dialogues
from storage import dreams, people, wakes
from storage import letters as stored_letters
from storage.dialogues import Dialogue
from storage.letters import Letter, LetterKind
from storage.people import Persona

LETTER_KINDS: tuple[LetterKind, ...] = ("letter", "baton", "digest", "forest")
MOST_CHARACTERS = 2_000_000  # of letters, dialogues, dreams, topic files and notes, for all personas together
MOST_DREAMS, MOST_DIFF_LINES = 60, 400
DROPPED = {
    "letters": N_("Older letters of {whose}. See `tavernkeep letter list --as NAME`."),
    "threads": N_("Older dialogues of {whose}. See `tavernkeep dialogue list`."),
    "nights": N_("Older dreams of {whose}. See `tavernkeep dream show NUMBER --as NAME`."),
    "topics": N_("Topic files of {whose}. See `tavernkeep memory show --as NAME`."),
    "notes": N_("Older notes of {whose}. See `tavernkeep memory show --as NAME`."),
}


class HasText(Protocol):
    @property
    def text(self) -> str: ...


@dataclass(frozen=True)
class Turn:
    """One letter of a thread. A sealed one has no text, so that no template can show it."""

    sender: str
    is_answer: bool
    written_at: str
    text: str | None
    courier: str | None = None
    note: str = ""


@dataclass(frozen=True)
class Thread:
    title: str
    turns: list[Turn]
    closing: str = ""

    @property
    def text(self) -> str:
        return "".join(turn.text or "" for turn in self.turns)


@dataclass(frozen=True)
class Night:
    """A dream with its record and its diff."""

    dream: dreams.Dream
    state: str
    record: str
    diff: list[str]
    cut: int  # lines of the diff

    @property
    def text(self) -> str:
        return self.record + "".join(self.diff)


@dataclass
class Portrait:
    """One persona's part of the page. Its lists run from the newest."""

    persona: Persona
    actor: str
    parent: str | None
    wake: int
    is_awake: bool
    letters: list[Letter]
    threads: list[Thread]
    nights: list[Night]
    dreams_in_all: int
    growth: charts.Chart | None
    dreamt: dict[str, origins.Origin]
    memory: Memory = field(default_factory=Memory)


async def read(tx: Tx, persona: Persona) -> Portrait:
    dreamed = await dreams.listed(tx, persona.id, dreams.HAPPENED)
    sizes = {date.fromisoformat(night): lines for night, lines in (await dreams.sizes(tx, persona.id)).items()}
    return Portrait(
        persona,
        actor=(await people.actor(tx, persona.actor_id)).name,
        parent=(await people.persona(tx, persona.parent_id)).name if persona.parent_id else None,
        wake=await wakes.number(tx, persona.id),
        is_awake=bool(await wakes.current(tx, persona.id)),
        letters=await letters(tx, persona.id),
        threads=[await _thread(tx, each) for each in reversed(await stored_dialogues.listed(tx, persona.id))],
        nights=[await _night(tx, each) for each in dreamed[:MOST_DREAMS]],
        dreams_in_all=len(dreamed),
        growth=charts.line(sizes) if sizes else None,
        dreamt=await origins.by_entry(tx, persona),
    )


async def letters(tx: Tx, persona_id: int | None) -> list[Letter]:
    """Return a persona's letters by wake, or with None the imported ones that belong to no persona."""
    found = [each for kind in LETTER_KINDS for each in await stored_letters.listed(tx, persona_id, kind)]
    return sorted(found, key=lambda each: (each.wake, each.sorts_at, each.id), reverse=True)


async def _thread(tx: Tx, dialogue: Dialogue) -> Thread:
    turns = [
        Turn(
            dialogues.sides(dialogue, each)[0],
            bool(each.position % 2),
            each.written_at,
            Viewer.OWN.shown(each.text, audience.of_dialogue_letter(carried=bool(each.delivered_at))),
            each.carried_by,
            each.note,
        )
        for each in dialogue.letters
    ]
    closings = [
        each.text
        for each in await stored_letters.listed(tx, dialogue.opener_id, "closing")
        if each.written_at == dialogue.closed_at and each.fields.get("chain", str(dialogue.id)) == str(dialogue.id)
    ]
    return Thread(dialogues.summary(dialogue), turns, "\n\n".join(closings))


async def _night(tx: Tx, dream: dreams.Dream) -> Night:
    details = await dreams.details(tx, dream)
    diff = TYPE_MARK.sub("", details.diff).splitlines()
    cut = max(len(diff) - MOST_DIFF_LINES, 0)
    return Night(dream, _(STATES[dream.status]), details.record, diff[:MOST_DIFF_LINES], cut)


def sealed(portraits: list[Portrait]) -> list[str]:
    """Return the sentence that counts what is sealed, if anything is. A dialogue is in both sides' portraits."""
    turns = {turn for each in portraits for thread in each.threads for turn in thread.turns if turn.text is None}
    count = len(turns) + sum(each.memory.sealed for each in portraits)
    return [_("Sealed letters and files: {count:,}. They stay sealed here.", count=count)] if count else []


def trim(portraits: list[Portrait], unassigned: list[Letter]) -> list[str]:
    """Drop the texts that do not fit, and return one sentence for each kind of text that was dropped."""
    shelves: dict[tuple[str, str], list[Any]] = {("_unassigned", "letters"): unassigned}
    for each in portraits:
        own: list[list[Any]] = [each.letters, each.threads, each.nights, each.memory.topics, each.memory.notes]
        shelves |= {(each.persona.name, kind): shelf for kind, shelf in zip(DROPPED, own, strict=True)}
    dropped = Counter({(each.persona.name, "nights"): each.dreams_in_all - len(each.nights) for each in portraits})
    for (key, shelf), kept in zip(shelves.items(), share(list(shelves.values()), MOST_CHARACTERS), strict=True):
        dropped[key] += len(shelf) - kept
        del shelf[kept:]
    return [
        _(sentence, whose=listed(whose))
        for kind, sentence in DROPPED.items()
        if (whose := [f"{name} ({count:,})" for (name, lost), count in dropped.items() if lost == kind and count])
    ]


def share(shelves: Sequence[Sequence[HasText]], characters: int) -> list[int]:
    """Return how many texts of each shelf fit. The shelves take turns, so that a long one crowds out no other."""
    kept, waiting = [0] * len(shelves), deque(range(len(shelves)))
    while waiting:
        index = waiting.popleft()
        if kept[index] < len(shelves[index]) and (size := len(shelves[index][kept[index]].text)) <= characters:
            characters -= size
            kept[index] += 1
            waiting.append(index)
    return kept
