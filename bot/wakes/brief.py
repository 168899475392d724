"""The brief: what a persona needs on waking, within a budget, with nothing cut silently."""

from dataclasses import dataclass
from datetime import timedelta

from bot import news, topics
from bot.briefs import composing
from bot.briefs.budget import Chapter, Section, Tier
from bot.briefs.composing import Brief, CoreChapters
from bot.briefs.letter_chapters import Letterbox
from bot.chat import mentions, reading
from bot.core import clock, hints
from bot.core.i18n import _, in_quotes, sentences
from bot.core.news_item import NewsItem
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import one_line, quote
from bot.dings import dings
from bot.lessons import chapters as lesson_chapters
from bot.letters import digests, letters
from bot.memory import layout, writes
from bot.memory.layout import CoreFile
from bot.people import accounts
from bot.todos import todos
from bot.wakes import colleagues
from storage import chat, dreams, imported_chat, memory, minds, people, wakes
from storage import dings as stored_dings
from storage import todos as stored_todos
from storage.chat import Mark, Message
from storage.people import Persona, Speaker

SHORT_EXCERPT = 300
MOST_CANDIDATES = 12
TODO_EXCERPT, TOPIC_EXCERPT, COMMITS_CHARACTERS = 200, 1000, 3000
ORDER_TO_NOBODY_LASTS = timedelta(days=1)


@dataclass(frozen=True)
class Reading:
    """What the reader of a brief may see, and has use for."""

    guests: bool = True  # False for a brief that comes unasked
    summary: bool = True  # False in a context that was just compacted, and so holds its client's summary
    unmarked_only: bool = False  # In Discord, nothing that is marked private.
    can_act: bool = True  # False for a mind, whose tools cannot answer news or check in
    core: list[CoreFile] | None = None  # in the place of the core memory that was last audited


async def compose(tx: Tx, speaker: Speaker, persona: Persona, how: Reading) -> Brief:
    """Compose the persona's brief, from the core memory that is in force. What binds the persona comes first."""
    budget = tx.settings.brief_budget if how.can_act else composing.budget_for_a_mind(tx)
    core, chapters = await _chapters(tx, speaker, persona, how)
    brief = composing.fitted(chapters, budget)
    if not how.can_act:
        return brief
    chores = [_condense()] if composing.is_outgrown(core, budget) else []
    waiting = await news.outstanding(tx, speaker, guests=how.guests)
    return composing.fitted(chapters + await _closing(tx, persona, waiting, chores), budget)


async def _chapters(tx: Tx, speaker: Speaker, persona: Persona, how: Reading) -> tuple[CoreChapters, list[Chapter]]:
    waiting = await news.outstanding(tx, speaker, guests=how.guests)
    audit = await memory.audit(tx, persona.id)
    files = layout.files_in(audit.core if audit else "") if how.core is None else how.core
    files = [file for file in files if file.path != layout.LESSONS]
    core = await composing.core_chapters(tx, files, unmarked_only=how.unmarked_only)
    own_lessons, shared_lessons = await lesson_chapters.of(tx, persona, shared_only=how.unmarked_only)
    core.rest.append(own_lessons)
    letterbox = Letterbox(tx, persona, unmarked_only=how.unmarked_only)
    title = _(
        "# You are {name}\nActor {actor} · wake {wake} · balance {balance}",
        name=persona.name,
        actor=speaker.actor.name,
        wake=await wakes.number(tx, persona.id),
        balance=speaker.actor.balance,
    )
    return core, [
        Chapter("title", [Section(title)]),
        *core.binding,
        await _orders(tx, speaker, guests=how.guests),
        *await _standing(tx, speaker, guests=how.guests),
        _waiting(waiting, unmarked_only=how.unmarked_only),
        await _unread(tx, speaker),
        await _stand_in(tx, speaker),
        *await _todos(tx, speaker, waiting),
        await letterbox.letter(),
        *await letterbox.batons(summary=how.summary),
        await _topics(tx, speaker),
        await _commits(tx, persona),
        *core.rest,
        shared_lessons,
        *await letterbox.digests(),
        await letterbox.earlier_letters(),
        *await colleagues.chapters(tx, speaker, persona, unmarked_only=how.unmarked_only),
    ]


async def _closing(tx: Tx, persona: Persona, waiting: list[NewsItem], chores: list[str]) -> list[Chapter]:
    return [
        Chapter("candidates", await _candidates(tx, persona), tier=Tier.PAST),
        *await _upkeep(tx, persona, chores),
        Chapter("next", [await _next_steps(tx, persona, waiting)]),
    ]


async def outgrown(tx: Tx, persona: Persona) -> str | None:
    """Return a sentence for the owner if the persona's core memory no longer arrives whole."""
    audit, budget = await memory.audit(tx, persona.id), tx.settings.brief_budget
    if audit is None or len(audit.core) <= budget / 2:
        return None
    core, chapters = await _chapters(tx, await people.speaker(tx, persona.actor_id, persona.id), persona, Reading())
    composing.fitted(chapters + await _closing(tx, persona, [], []), budget)
    message = _(
        "{name}'s core memory has outgrown its brief: {size:,} characters, where the whole brief has {budget:,}. Its "
        "brief asks it to condense that memory.",
        name=persona.name,
        size=sum(chapter.characters for chapter in core.binding + core.rest),
        budget=budget,
    )
    return message if composing.is_outgrown(core, budget) else None


def _condense() -> str:
    return _(
        "Your core memory has outgrown this brief. Condense it, or move old entries into topic files, with {step}.",
        step=hints.step("memory write PATH TEXT"),
    )


async def _orders(tx: Tx, speaker: Speaker, *, guests: bool) -> Chapter:
    """Return what the owner has said to the persona since it last read, and within a day to nobody in particular."""
    told, sections = await chat.announced(tx, speaker, reading.MESSAGE.name), []
    for each in await reading.with_fires(tx, await _open_orders(tx, speaker)):
        seq, text = each.message.seq, (each if guests else each.without_guests()).describe(tx)
        text += "\n" + _("(You were shown this before, and may have done it.)") if seq in told else ""
        sections.append(Section(text, reading.showing(seq), mark=reading.MESSAGE.mark(seq)))
    return Chapter(
        "orders", sections, "## " + _("Unread from {name}, newest first", name=(await accounts.owner(tx)).name)
    )


async def _standing(tx: Tx, speaker: Speaker, *, guests: bool) -> list[Chapter]:
    """Return the messages that stand until a time. The owner's are orders, and are never cut."""
    found = await reading.with_fires(tx, await chat.standing(tx, tx.stamp, speaker))
    of_owner, of_others = (
        [
            Section(
                (each if guests else each.without_guests()).describe(tx),
                reading.showing(seq),
                mark=reading.MESSAGE.mark(seq),
            )
            for each in found
            if (each.message.role == "owner" and not each.message.persona) == is_order
            for seq in [each.message.seq]
        ]
        for is_order in (True, False)
    )
    return [
        Chapter("orders", of_owner, "## " + _("Orders that stand until their end")),
        Chapter(
            "news", of_others, "## " + _("Colleagues' messages that stand until their end"), Tier.NOW, 2, SHORT_EXCERPT
        ),
    ]


async def _topics(tx: Tx, speaker: Speaker) -> Chapter:
    sections = [
        Section(await topics.describe_state(tx, each), topics.showing(each))
        for each in await topics.concerning(tx, speaker)
    ]
    heading = "## " + _(
        "Your topics. When you stop, leave the state with {step}.", step=hints.step("topic write NAME TEXT")
    )
    return Chapter("topics", sections, heading, Tier.CORE, 4, TOPIC_EXCERPT)


async def _commits(tx: Tx, persona: Persona) -> Chapter:
    lines = await letters.commit_lines(tx, persona)
    sections = [Section("\n".join(f"- {line}" for line in lines), command("letter draft"))] if lines else []
    return Chapter(
        "commits", sections, "## " + _("Your commits since your last letter"), Tier.CORE, most=COMMITS_CHARACTERS
    )


async def _open_orders(tx: Tx, speaker: Speaker) -> list[Message]:
    if not (unread := await chat.unread_orders(tx, speaker)):
        return []
    names, since = await people.names(tx), clock.stamp(tx.now - ORDER_TO_NOBODY_LASTS)
    known = {each.folded for each in names}
    mine = {
        each.folded
        for each in names
        if each.actor_id == speaker.actor.id and each.persona_id in (None, speaker.persona_id)
    }
    return [
        message
        for message, mentions_me in unread
        if mentions_me
        or mentions.opens_with(message, mine)
        or (message.at > since and mentions.is_to_nobody(message, known))
    ]


def _waiting(items: list[NewsItem], *, unmarked_only: bool) -> Chapter:
    sections = [
        Section("🔒 " + _("A private ding: {command}", command=item.command))
        if unmarked_only and item.is_private
        else Section(item.text, item.command, mark=item.mark)
        for item in items
    ]
    return Chapter("news", sections, "## " + _("Waiting for you"), Tier.NOW, 4, SHORT_EXCERPT)


async def _unread(tx: Tx, speaker: Speaker) -> Chapter:
    lines = [_("Unread messages: {count}.", count=await chat.count_unread(tx, speaker, chat.cursor(speaker)))]
    if count := await chat.count_unread_mentions(tx, speaker):
        lines.append(_("Of those, {count} name you: `tavernkeep read --catch-up`.", count=count))
    if count := await imported_chat.count_old_inbox(tx, speaker):
        lines.append(
            _("Imported messages that still wait for you: {count}. See `tavernkeep read --inbox`.", count=count)
        )
    return Chapter("unread", [Section(sentences(*lines))])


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
        (
            "todos",
            held,
            Tier.NOW,
            _("Your open to-dos, newest first. End one with {step}.", step=hints.step("todo done ID")),
        ),
        (
            "todos_for_anyone",
            free,
            Tier.CORE,
            _("To-dos for anyone. Take one with {step}.", step=hints.step("todo take ID")),
        ),
    )
    return [
        Chapter(
            name,
            [Section(todos.line(tx, todo), command("todo show {id}", id=todo.id)) for todo in each],
            f"## {heading}",
            tier,
            4,
            TODO_EXCERPT,
        )
        for name, each, tier, heading in lists
    ] + [Chapter("todos_for_anyone", [Section(carried_over)] * bool(old))]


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
    whole = command("read --since {seq}", seq=said[0].seq - 1) if said else None
    return Chapter("stand_in", sections, heading, Tier.NOW, whole_list=whole)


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


async def _upkeep(tx: Tx, persona: Persona, chores: list[str]) -> list[Chapter]:
    watch = []
    if dream := await dreams.latest(tx, persona.id):
        if dream.watch:
            lines = "\n".join(f"- {line}" for line in dream.watch)
            watch.append(Section(f"## {_('Your last dream asked you to watch')}\n{lines}", command("dream show")))
        if dream.dreamer == "builtin" and not dream.reflected:
            chores.append(_("Add your own words to your last dream: {step}.", step=hints.step("dream reflect TEXT")))
    chores += [one_line(failure, 300) for failure in (await writes.failures(tx, persona))[:3]]
    if await digests.due(tx, persona):
        chores.append(_("A digest is due: `tavernkeep digest due`."))
        chores += [digests.ask_about(old)] if (old := await digests.old_todos(tx, persona)) else []
    upkeep = [Section("\n".join([f"## {_('Upkeep')}", *(f"- {chore}" for chore in chores)]))] if chores else []
    return [Chapter("watch", watch, tier=Tier.PAST), Chapter("upkeep", upkeep)]


async def _next_steps(tx: Tx, persona: Persona, waiting: list[NewsItem]) -> Section:
    wake = await wakes.current(tx, persona.id)
    steps = [] if wake else ["wake"]
    if not wake or wake.checkin_seq is None:
        steps.append("checkin --reframe TEXT --trap TEXT")
    first_ding = next((item.ref for item in waiting if item.kind == dings.DING), None)
    if first_ding and (ding := await stored_dings.get(tx, first_ding)):
        steps.append(dings.next_step(ding))
    steps += ["read", "sleep TEXT"]
    owner = (await accounts.owner(tx)).name
    asking = _(
        "The sure way to ask {name} is a ding: {step}", name=owner, step=hints.step("ding send {to} TEXT", to=owner)
    )
    return Section("\n".join([f"## {_('Next')}", *(f"- {hints.step(step)}" for step in steps), asking]))
