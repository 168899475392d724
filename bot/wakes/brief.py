"""The brief: what a persona needs on waking, within a budget, with nothing cut silently."""

import asyncio
import sys
from dataclasses import dataclass

from bot import lessons, news, todos
from bot.chat import reading
from bot.core import audience, clock, hints
from bot.core.i18n import _, in_quotes, sentences
from bot.core.news_item import NewsItem
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import one_line, quote
from bot.dings import dings
from bot.letters import digests, letters
from bot.memory import layout, writes
from bot.memory.layout import CoreFile
from bot.people import accounts
from bot.wakes.budget import Chapter, Section, share
from storage import chat, dreams, minds, people, wakes
from storage import dings as stored_dings
from storage import lessons as stored_lessons
from storage import letters as stored_letters
from storage import todos as stored_todos
from storage.chat import Mark
from storage.people import Persona, Speaker

SHORT_EXCERPT = 300
MOST_CANDIDATES = 12
TODO_EXCERPT = 200
IDENTITY_FILES = ("persona.md", "SOUL.md", "IDENTITY.md")


@dataclass(frozen=True)
class Brief:
    """A persona's brief, with the news that it shows whole."""

    wake: int
    text: str
    shown: list[Mark]


async def compose(
    tx: Tx,
    speaker: Speaker,
    persona: Persona,
    budget: int,
    *,
    guests: bool = True,
    summary: bool = True,
    core: bool = True,
) -> Brief:
    """Compose the persona's brief, cutting its chapters to fit `budget` characters.

    Without `summary` it leaves out the automatic baton, since a context that was just compacted already holds that
    summary. Without `core` it leaves out the parts from core memory, for a context that gets core memory anyway.
    """
    wake = await wakes.number(tx, persona.id)
    waiting = await news.outstanding(tx, speaker, guests=guests)
    files = (await asyncio.to_thread(writes.examine_disk, writes.folder_of(tx.settings, persona))).files if core else []
    title = _(
        "# You are {name}\nActor {actor} · wake {wake} · balance {balance}",
        name=persona.name,
        actor=speaker.actor.name,
        wake=wake,
        balance=speaker.actor.balance,
    )
    chapters = [
        Chapter([Section(title)]),
        _identity(persona, files),
        await _orders(tx, speaker, guests=guests),
        _waiting(waiting),
        await _unread(tx, speaker),
        await _stand_in(tx, speaker),
        *await _todos(tx, speaker, waiting),
        await _letter(tx, persona),
        *(Chapter([each], weight=3) for each in await _batons(tx, persona, summary=summary)),
        await _mistakes(tx, persona, files),
        *(Chapter([each], weight=1) for each in await _digests(tx, persona)),
        Chapter(await _candidates(tx, persona), weight=2),
        *(Chapter([each], weight=1 if each.command else 0) for each in await _upkeep(tx, persona)),
        Chapter([await _next_steps(tx, persona, waiting)]),
    ]
    chapters = [chapter for chapter in chapters if chapter.sections]
    share(chapters, budget)
    shown = [section.mark for chapter in chapters for section in chapter.shown_whole if section.mark]
    return Brief(wake, "\n\n".join(chapter.text for chapter in chapters), shown)


def _identity(persona: Persona, files: list[CoreFile]) -> Chapter:
    blank = ("", _("I am {name}.", name=persona.name))
    found = [file for file in files if file.path in IDENTITY_FILES and file.body.strip() not in blank]
    return Chapter(
        [Section(file.body.strip(), command("memory show {path}", path=file.path)) for file in found[:1]], weight=1
    )


async def _orders(tx: Tx, speaker: Speaker, *, guests: bool) -> Chapter:
    """Return what the owner has said to the persona, or to nobody in particular, since the persona last read."""
    told = await chat.announced(tx, speaker, reading.MESSAGE.name)
    sections = []
    for each in await reading.with_fires(tx, await chat.unread_orders(tx, speaker)):
        seq, text = each.message.seq, (each if guests else each.without_guests()).describe(tx)
        text += "\n" + _("(You were shown this before, and may have done it.)") if seq in told else ""
        sections.append(Section(text, reading.showing(seq), mark=reading.MESSAGE.mark(seq)))
    heading = "## " + _("Unread from {name}, newest first", name=(await accounts.owner(tx)).name)
    return Chapter(
        sections, heading, weight=4, excerpt=sys.maxsize, whole_list=command("read --catch-up"), first_call=2 / 3
    )


def _waiting(items: list[NewsItem]) -> Chapter:
    sections = [Section(item.text, item.command, mark=item.mark) for item in items]
    return Chapter(sections, "## " + _("Waiting for you"), weight=4, excerpt=SHORT_EXCERPT)


async def _unread(tx: Tx, speaker: Speaker) -> Chapter:
    lines = [_("Unread messages: {count}.", count=await chat.count_unread(tx, speaker, chat.cursor(speaker)))]
    if count := await chat.count_unread_mentions(tx, speaker):
        lines.append(_("Of those, {count} name you: `tavernkeep read --catch-up`.", count=count))
    if count := await chat.count_old_inbox(tx, speaker):
        lines.append(
            _("Imported messages that still wait for you: {count}. See `tavernkeep read --inbox`.", count=count)
        )
    return Chapter([Section(sentences(*lines))])


async def _todos(tx: Tx, speaker: Speaker, waiting: list[NewsItem]) -> list[Chapter]:
    """Return the chapters of open to-dos: the persona's own, and those for anyone.

    The persona's list puts shared to-dos first, and leaves out any that are already in its news.
    """
    found = (await stored_todos.concerning(tx, speaker, open_only=True))[::-1]
    in_news = {item.mark for item in waiting}
    held = [todo for todo in found if todo.holder_key == speaker.key and todos.mark(todo) not in in_news]
    held.sort(key=lambda todo: not todo.shared)
    free = [todo for todo in found if todo.holder is None and not todo.imported]
    old = sum(todo.holder is None for todo in found) - len(free)
    carried_over = _("Imported to-dos for anyone: {count}. See {step}.", count=old, step=hints.step("todo list"))
    lists = (
        (held, 4, _("Your open to-dos, newest first. End one with {step}.", step=hints.step("todo done ID"))),
        (free, 1, _("To-dos for anyone. Take one with {step}.", step=hints.step("todo take ID"))),
    )
    return [
        Chapter(
            [Section(todos.line(tx, todo), command("todo show {id}", id=todo.id)) for todo in each],
            f"## {heading}",
            weight,
            TODO_EXCERPT,
        )
        for each, weight, heading in lists
    ] + [Chapter([Section(carried_over)] * bool(old))]


async def _letter(tx: Tx, persona: Persona) -> Chapter:
    if letter := await stored_letters.newest(tx, persona.id, "letter"):
        heading = _("Your letter of {at}", at=tx.local(letter.written_at))
        return Chapter([Section(f"## {heading}\n{letters.with_own_fields(letter)}", command("letter read"))], weight=8)
    return Chapter([Section(_("You have no letter yet. Leave one with {step}.", step=hints.step("sleep TEXT")))])


async def _mistakes(tx: Tx, persona: Persona, files: list[CoreFile]) -> Chapter:
    """Return the mistakes that an import has brought, the most frequent first, or else the newest of LEARN.md."""
    lines = [lessons.mistake_line(each) for each in await stored_lessons.mistakes(tx, persona.id)]
    whole = command("lesson mistakes") if lines else command("memory show {path}", path=layout.LESSONS)
    if not lines:
        learnt = "".join(file.body for file in files if file.path == layout.LESSONS).replace(audience.MARK, "")
        lines = [line.rstrip() for line in reversed(learnt.splitlines()) if line.startswith(("- ", "* "))]
    return Chapter([Section(line) for line in lines], "## " + _("Your recurring mistakes"), 2, whole_list=whole)


async def _stand_in(tx: Tx, speaker: Speaker) -> Chapter:
    said = await minds.untold_answers(tx, speaker)
    sections = [
        Section(
            f"#{each.seq} {tx.local(each.at)}\n{quote(one_line(each.text, SHORT_EXCERPT))}",
            mark=Mark("stand_in", each.seq),
        )
        for each in said
    ]
    heading = "## " + _("Your stand-in said, while you were away")
    return Chapter(
        sections, heading, weight=2, whole_list=command("read --since {seq}", seq=said[0].seq - 1) if said else None
    )


async def _digests(tx: Tx, persona: Persona) -> list[Section]:
    sections = []
    if digest := await stored_letters.newest(tx, persona.id, "digest"):
        heading = _("Digest, wakes {first} to {last}", first=digest.first_wake or 0, last=digest.wake)
        sections.append(Section(f"## {heading}\n{digest.text}", command("digest read")))
    if forest := await stored_letters.newest(tx, persona.id, "forest"):
        heading = _("Digest of digests, wakes {first} to {last}", first=forest.first_wake or 0, last=forest.wake)
        sections.append(Section(f"## {heading}\n{forest.text}", command("digest read --forest")))
    if (
        persona.parent_id
        and await wakes.count_lived(tx, persona.id) <= 1
        and (digest := await stored_letters.newest(tx, persona.parent_id, "digest"))
    ):
        parent = await people.persona(tx, persona.parent_id)
        heading = _("From {name}, whom you were forked from", name=parent.name)
        sections.append(Section(f"## {heading}\n{quote(digest.text)}", command("digest read --parent")))
    return sections


async def _batons(tx: Tx, persona: Persona, *, summary: bool) -> list[Section]:
    """Return the newest baton that the persona wrote, and its client's summary.

    The summary is left out if the persona has since written a baton, or a letter in a later wake.
    """
    sections = []
    newest = await stored_letters.newest(tx, persona.id, "baton")
    if own := await stored_letters.newest_own(tx, persona.id, "baton"):
        heading = _("Baton, written {age}", age=clock.ago(own.written_at, tx.now))
        whole = command("baton read" if own == newest else "baton read {id}", id=own.id)
        sections.append(Section(f"## {heading}\n{letters.with_own_fields(own)}", whole))
    letter = await stored_letters.newest(tx, persona.id, "letter")
    if summary and newest and newest != own and not (letter and letter.wake > newest.wake):
        heading = _("Automatic baton: your client's own summary, {age}", age=clock.ago(newest.written_at, tx.now))
        sections.append(Section(f"## {heading}\n{quote(newest.text)}", command("baton read")))
    return sections


async def _candidates(tx: Tx, persona: Persona) -> list[Section]:
    found = await dreams.candidates_on_offer(tx, persona.id, tx.stamp)
    lines = [
        f"## {_('Worth keeping? Your dream was not sure')}",
        _("Use {keep} or {drop}.", keep=hints.step("dream keep ID..."), drop=hints.step("dream drop ID...")),
        *(f"{each.id}. {in_quotes(one_line(each.text, 160))}" for each in found[:MOST_CANDIDATES]),
    ]
    if rest := found[MOST_CANDIDATES:]:
        lines.append(_("And {count} more: {commands}", count=len(rest), commands=command("dream candidates")))
    return [Section("\n".join(lines), command("dream candidates"))] if found else []


async def _upkeep(tx: Tx, persona: Persona) -> list[Section]:
    sections, chores = [], []
    if dream := await dreams.latest(tx, persona.id):
        if dream.watch:
            lines = "\n".join(f"- {line}" for line in dream.watch)
            sections.append(Section(f"## {_('Your last dream asked you to watch')}\n{lines}", command("dream show")))
        if dream.dreamer == "builtin" and not dream.reflected:
            chores.append(_("Add your own words to your last dream: {step}.", step=hints.step("dream reflect TEXT")))
    chores += [one_line(failure, 300) for failure in (await writes.failures(tx, persona))[:3]]
    if await digests.due(tx, persona):
        chores.append(_("A digest is due: `tavernkeep digest due`."))
    if chores:
        sections.append(Section("\n".join([f"## {_('Upkeep')}", *(f"- {chore}" for chore in chores)])))
    return sections


async def _next_steps(tx: Tx, persona: Persona, waiting: list[NewsItem]) -> Section:
    wake = await wakes.current(tx, persona.id)
    steps = [] if wake else ["wake"]
    if not wake or wake.checkin_seq is None:
        steps.append("checkin --reframe TEXT --trap TEXT")
    first_ding = next((item.ref for item in waiting if item.kind == dings.DING), None)
    if first_ding and (ding := await stored_dings.get(tx, first_ding)):
        steps.append(dings.next_step(ding))
    steps += ["read", "sleep TEXT"]
    return Section("\n".join([f"## {_('Next')}", *(f"- {hints.step(step)}" for step in steps)]))
