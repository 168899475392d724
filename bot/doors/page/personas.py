"""What the page shows of each persona, and how the space for it is shared."""

import sys
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate
from typing import Any, Protocol

from bot.core import audience
from bot.core.audience import Viewer
from bot.core.i18n import N_, _, listed
from bot.core.tavern import Tx
from bot.dialogues import dialogues
from bot.doors.page import briefs, charts
from bot.doors.page.memory import Memory, for_a_reader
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

    id: int
    sender: str
    is_answer: bool
    written_at: str | None  # None if it is dated before the letter that it answers, as imported ones can be
    text: str | None
    courier: str | None = None
    note: str = ""


@dataclass(frozen=True)
class Thread:
    dialogue: Dialogue
    sides: tuple[str, str]  # who asks, and who answers
    state: str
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
    candidates: list[dreams.Candidate]  # that are still on offer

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
    memory: Memory = field(default_factory=Memory)
    brief: list[briefs.Part] = field(default_factory=list)


async def read(tx: Tx, persona: Persona) -> Portrait:
    dreamed = await dreams.listed(tx, persona.id, dreams.HAPPENED)
    sizes = {date.fromisoformat(night): lines for night, lines in (await dreams.sizes(tx, persona.id)).items()}
    offered = await dreams.candidates_on_offer(tx, persona.id, tx.stamp)
    return Portrait(
        persona,
        actor=(await people.actor(tx, persona.actor_id)).name,
        parent=(await people.persona(tx, persona.parent_id)).name if persona.parent_id else None,
        wake=await wakes.number(tx, persona.id),
        is_awake=bool(await wakes.current(tx, persona.id)),
        letters=await letters(tx, persona.id),
        threads=[await _thread(tx, each) for each in reversed(await stored_dialogues.listed(tx, persona.id))],
        nights=[await _night(tx, each, offered) for each in dreamed[:MOST_DREAMS]],
        dreams_in_all=len(dreamed),
        growth=charts.line(sizes) if sizes else None,
    )


async def letters(tx: Tx, persona_id: int | None) -> list[Letter]:
    """Return a persona's letters, the last written first, or with None the imported ones that belong to no persona."""
    found = [each for kind in LETTER_KINDS for each in await stored_letters.listed(tx, persona_id, kind)]
    found.sort(key=lambda each: (each.sorts_at, each.id), reverse=True)
    # An imported letter may carry the number of a wake long after it was written. It is shown without one.
    latest = accumulate((each.wake if each.kind == "letter" and each.wake else sys.maxsize for each in found), min)
    return [each if each.wake <= most else each._replace(wake=0) for each, most in zip(found, latest, strict=True)]


async def _thread(tx: Tx, dialogue: Dialogue) -> Thread:
    turns = [
        Turn(
            each.writing_id,
            dialogues.sides(dialogue, each)[0],
            bool(each.position % 2),
            each.written_at if each.written_at == latest else None,
            Viewer.OWN.shown(each.text, audience.of_dialogue_letter(carried=bool(each.delivered_at))),
            each.carried_by,
            each.note,
        )
        for each, latest in zip(
            dialogue.letters, accumulate((each.written_at for each in dialogue.letters), max), strict=True
        )
    ]
    closings = [
        each.text
        for each in await stored_letters.listed(tx, dialogue.opener_id, "closing")
        if each.written_at == dialogue.closed_at and each.fields.get("chain", str(dialogue.id)) == str(dialogue.id)
    ]
    return Thread(
        dialogue,
        dialogues.sides(dialogue, dialogue.letters[0]),
        _(dialogues.STATUSES[dialogue.status]),
        turns,
        "\n\n".join(closings),
    )


async def _night(tx: Tx, dream: dreams.Dream, offered: list[dreams.Candidate]) -> Night:
    details = await dreams.details(tx, dream)
    diff = for_a_reader(details.diff).splitlines()
    cut = max(len(diff) - MOST_DIFF_LINES, 0)
    own = [each for each in offered if each.dream_id == dream.id]
    return Night(dream, _(STATES[dream.status]), details.record, diff[:MOST_DIFF_LINES], cut, own)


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
