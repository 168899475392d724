"""The growth report: a card for each dream, a line for each skip, and what is still waiting."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, TypedDict

from bot.chat import messages
from bot.core import clock, printed
from bot.core.audience import Audience, Viewer
from bot.core.events import Event
from bot.core.i18n import N_, _, listed, sentences
from bot.core.printed import Reader, Way, command
from bot.core.tavern import Tx
from bot.dream.edits.draft import SMALLEST_BASE
from bot.dream.outcome import Dreamt, only_previews
from bot.minds import choice
from storage import dialogues, dings, dreams

FIXED_WORDS = ("mind_budget", "timeout", "dreaming")  # the refusals that hold no text but our own
SEVERAL_SKIPS = 3
DING_NIGHTS = 3
MOST_WAITING = 15
CHART_NIGHTS = 120
COUNTS = {"add": N_("added {count}"), "supersede": N_("corrected {count}"), "move": N_("moved {count}")}


class DreamCard(TypedDict):
    persona: str
    number: int
    status: str
    title: str
    text: str
    large: bool
    dream_id: int | None


@dataclass(frozen=True)
class Card:
    """One dream's part of the report."""

    persona: str
    number: int
    status: str
    title: str
    text: str
    large: bool
    dream_id: int | None

    def data(self) -> DreamCard:
        return DreamCard(
            persona=self.persona,
            number=self.number,
            status=self.status,
            title=self.title,
            text=self.text,
            large=self.large,
            dream_id=self.dream_id,
        )


@dataclass
class Report:
    """A night's report: its cards, its other lines, and the figures for its chart."""

    night: str
    cards: list[Card] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    sizes: dict[str, dict[str, int]] = field(default_factory=dict)  # for the chart

    @property
    def title(self) -> str:
        return _("🌙 Dream report, {night}", night=self.night)

    @property
    def text(self) -> str:
        parts = [self.title, *(f"{card.title}\n{card.text}" for card in self.cards), "\n".join(self.lines)]
        return "\n\n".join(filter(None, parts))


def growth(before: int, after: int) -> str:
    """Describe memory's growth as a percentage, or in lines if memory was tiny or has more than doubled."""
    if before < SMALLEST_BASE or after > 2 * before:
        return _("{more:+} lines ({before} → {after})", before=before, after=after, more=after - before)
    return _("{before} → {after} lines, {share:+.1%}", before=before, after=after, share=(after - before) / before)


def card(dreamt: Dreamt, viewer: Viewer) -> Card:
    """Return a dream's card: what it learned, what needs the owner, and only then the figures."""
    facts, name = dreamt.facts, dreamt.persona.name
    lines = [*_learned(dreamt, viewer), *_for_the_owner(dreamt), *_remarks(dreamt, viewer)]
    grew = (
        growth(facts["lines_before"], facts["lines_after"]) if facts["lines_before"] != facts["lines_after"] else None
    )
    lines.append(sentences(_tally(facts), grew))
    if facts.get("tells_of_minds"):
        lines.append(sentences(_("💡 With no mind, a dream keeps only the plain cases."), choice.how_to_set(name)))
    title = _("{name} · dream {number}", name=name, number=dreamt.number)
    return Card(name, dreamt.number, dreamt.status, title, "\n".join(lines), facts["large"], dreamt.dream_id)


def _learned(dreamt: Dreamt, viewer: Viewer) -> list[str]:
    """Return the first few new entries. A public report gets only the entries that came from public sources."""
    facts = dreamt.facts
    shown = facts["highlights"] if viewer.may_see(Audience.PERSONA) else facts.get("public_highlights", [])
    lines = [f"• {text}" for text in shown if not dreamt.persona.private_dreams]
    more = sum(facts["counts"].get(op, 0) for op in ("add", "supersede")) - len(lines)
    if lines and more > 0:
        whole = command("dream show --diff --as {name}", name=dreamt.persona.name)
        lines.append(_("And {count} more: {commands}", count=more, commands=whole))
    return lines


def _remarks(dreamt: Dreamt, viewer: Viewer) -> list[str]:
    """Return the dream's doubts and notes. They quote memory or a mind, so in public they are only counted."""
    facts = dreamt.facts
    remarks = facts["notes"] + facts["going"] + facts["contradictions"]
    if viewer.may_see(Audience.PERSONA) and not dreamt.persona.private_dreams:
        cues = [_("💡 A proposed cue: {cue}", cue=text) for text in facts.get("cues", [])]
        return (
            cues + [f"⚠️ {text}" for text in remarks] + ([_question(facts["resurfaced"])] if facts["resurfaced"] else [])
        )
    counted = _(
        "⚠️ Things to look at: {count}. See `tavernkeep dream show --as {name}`.",
        count=len(remarks),
        name=dreamt.persona.name,
    )
    return [counted] if remarks else []


def _for_the_owner(dreamt: Dreamt) -> list[str]:
    facts, name, lines = dreamt.facts, dreamt.persona.name, []
    if facts.get("adds_too_much"):
        lines.append("⚠️ " + _("LARGE CHANGE: it adds more than one night may."))
    elif facts["large"]:
        lines.append("⚠️ " + _("LARGE CHANGE ({share:.0%})", share=facts["change"]))
    if dreamt.status == "held":
        lines.append(
            _(
                "Nothing was applied. The owner decides: `tavernkeep dream approve --as {name}` or `tavernkeep dream "
                "reject --as {name}`.",
                name=name,
            )
        )
    if dreamt.status == "preview":
        way_out = (
            _("`tavernkeep memory adopt DIR --approve --as {name}` lets dreams write there.", name=name)
            if only_previews(dreamt.persona)
            else None
        )
        lines.append(sentences(_("A preview: nothing was written."), way_out))
    if dreamt.status == "dreamed" and facts.get("offered"):
        lines.append(
            _(
                "Offered to keep or drop: {count}. `tavernkeep dream candidates --as {name}`",
                count=facts["offered"],
                name=name,
            )
        )
    if unused := len(facts["skipped"]) + len(facts["left_out"]):
        lines.append(
            "⚠️ "
            + _(
                "Files skipped or edits left out: {count}. See `tavernkeep dream show --as {name}`.",
                count=unused,
                name=name,
            )
        )
    return lines


def _tally(facts: dict[str, Any]) -> str:
    parts = [_(text, count=facts["counts"][op]) for op, text in COUNTS.items() if op in facts["counts"]]
    parts += [_("marked stale {count}", count=len(facts["marks"]))] if facts["marks"] else []
    parts += [_("deleted {count}", count=facts["deleted"])] if facts["deleted"] else []
    return (
        _("Entries: {changes}.", changes=listed(parts))
        if parts
        else _("Nothing was certain enough to keep.")
        if facts.get("offered")
        else _("Nothing new was worth keeping.")
    )


def _question(memory: str) -> str:
    return _("💭 Does this still hold? “{memory}”", memory=memory)


def streak(nights: list[str]) -> int:
    """Return how many nights in a row were dreamed, up to the last one dreamed."""
    days = sorted(map(date.fromisoformat, nights), reverse=True)
    return sum(day == days[0] - timedelta(days=count) for count, day in enumerate(days))


def describe_streak(nights: int) -> str | None:
    return _("Streak: {count} 🌙", count=nights) if nights else None


def failure_line(names: list[str], why: str) -> str:
    return _("❌ {name}'s dream failed, and its memory is unchanged: {why}", name=listed(names), why=why)


def why_failed(dreamt: Dreamt, viewer: Viewer) -> str:
    """Return why a dream failed.

    An error may quote a memory file or a mind's reply, so a public report shows only the errors in FIXED_WORDS.
    """
    code = dreamt.facts["code"]
    if reason := viewer.shown(dreamt.facts["reason"], Audience.EVERYBODY if code in FIXED_WORDS else Audience.PERSONA):
        return reason
    if code in ("mind_failed", "mind_resting"):
        return _("The mind failed, and the material is kept for the next dream. `tavernkeep doctor` says why.")
    return _("`tavernkeep dream run --as {name}` tries again, and says why if it fails.", name=dreamt.persona.name)


async def skip_line(tx: Tx, dreamt: Dreamt, night: str, viewer: Viewer) -> str:
    persona = dreamt.persona
    nights = list(await dreams.sizes(tx, persona.id, tx.today))
    quiet = (date.fromisoformat(night) - date.fromisoformat(nights[-1] if nights else persona.created_at[:10])).days
    if quiet >= SEVERAL_SKIPS:
        return _("💤 {name} is waiting for a new session.", name=persona.name)
    line = sentences(
        _("💤 {name} skipped: {reason}.", name=persona.name, reason=dreamt.facts["reason"]),
        describe_streak(streak(nights)),
    )
    last = await dreams.latest(tx, persona.id)
    question = next(iter(last.facts["contradictions"] if last else []), None)
    old = dreamt.facts.get("resurfaced")
    thought = question or (old and _question(old))
    return f"{line} {thought}" if thought and viewer.may_see(Audience.PERSONA) and not persona.private_dreams else line


async def waiting_lines(tx: Tx) -> list[str]:
    """Return a line for each ding that is over a day old, and for each letter that waits for its courier.

    A ding is listed on at most three nights.
    """
    lines = []
    for ding in (await dings.overdue(tx, clock.stamp(tx.now - timedelta(days=1)), DING_NIGHTS))[:MOST_WAITING]:
        await dings.change(tx, ding, nights_listed=ding.nights_listed + 1)
        lines.append(
            _(
                "🔔 Ding {id} from {sender} still waits for {recipient} ({age}).",
                id=ding.code,
                sender=ding.sender,
                recipient=ding.recipient,
                age=clock.ago(ding.at, tx.now),
            )
        )
    return lines + [
        _(
            "✉️ Dialogue {id} still waits for its courier, {name} ({age}).",
            id=dialogue.id,
            name=dialogue.courier,
            age=clock.ago(dialogue.last.written_at, tx.now),
        )
        for dialogue in await dialogues.listed(tx, open_only=True)
        if dialogue.status == "awaiting_courier"
    ]


async def add_sizes(tx: Tx, report: Report, dreamt: Dreamt) -> None:
    if sizes := await dreams.sizes(tx, dreamt.persona.id, tx.today):
        report.sizes[dreamt.persona.name] = dict(list(sizes.items())[-CHART_NIGHTS:])


@asynccontextmanager
async def in_public(tx: Tx) -> AsyncIterator[Viewer]:
    """Yield the viewer for composing a public report.

    Inside the block, commands are written in their Discord form if the tavern has a channel.
    """
    with printed.read_by(Reader(Way.CHAT if await tx.has_channel() else Way.SHELL)):
        yield Viewer.PUBLIC


async def publish(tx: Tx, report: Report) -> int:
    """Put a report into the chat and the channel, and return its number in the chat."""
    seq = await messages.notice(tx, report.text)
    cards = [card.data() for card in report.cards]
    await tx.publish(
        NightReported(title=report.title, night=report.night, cards=cards, lines=report.lines, sizes=report.sizes)
    )
    return seq


@dataclass(kw_only=True)
class NightReported(Event):
    kind = "dream_report"
    title: str
    night: str
    cards: list[DreamCard]
    lines: list[str]
    sizes: dict[str, dict[str, int]]  # lines of memory, by persona and night
