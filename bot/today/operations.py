"""`today`: the morning's questions, answered on one screen."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import TypedDict

from bot import tokens
from bot.chat import questions
from bot.core import clock, hints, printed, when
from bot.core.errors import Refusal, UsageError
from bot.core.i18n import _, in_quotes, listed
from bot.core.operations import Caller, Door, Group, Result, Role, operation
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import columns_of, count_fitting, one_line, to_columns
from bot.dings import timed
from bot.today import day, waiting
from bot.todos import todos
from storage import questions as stored_questions
from storage import today as stored_today
from storage import tokens as stored_tokens

MOST_PERSONAS, MOST_ENDED, MOST_NAMED = 5, 2, 5
COLUMNS, WAITING_ROWS, FEWEST_WAITING = 120, 14, 3
RECENT = timedelta(days=7)
MOST_CARDS = 10  # in Discord, where each item is a message with its buttons


class Today(TypedDict):
    since: str
    blocked: list[day.BlockedWindow]
    waiting: list[waiting.Waiting]
    personas: list[day.PersonaDay]
    happened: day.Happened
    tokens: list[stored_tokens.Total]


class Dismissed(TypedDict):
    dismissed: list[int]


@operation(
    "today", example="today --since 3d", group=Group.OWNER, prepare=timed.deliver_first, role=Role.MEMBER, private=True
)
async def today(tx: Tx, caller: Caller, *, since: str | None = None, all: bool = False) -> Result[Today]:
    """See on one screen what waits for you, who is at what, and what has happened since you last looked.

    --since takes a day such as 2026-03-14, or a span such as 3d, and does not count as a look. --all leaves nothing
    out. A question waits until you reply to it, or `dismiss` it.
    """
    data, blocked = await gather(tx, caller, since, whole=all)
    is_in_cards = caller.door is Door.SLASH
    shown = waiting.in_turns(data["waiting"])
    shown = shown[:MOST_CARDS] if is_in_cards else shown if all else _fitting(tx, shown)
    are_shown = set(map(id, shown))
    lines = [
        *blocked,
        *([_heading(data["waiting"])] if data["waiting"] or not blocked else []),
        *(_item(tx, each) for each in shown if not is_in_cards),
        *_the_rest([each for each in data["waiting"] if id(each) not in are_shown]),
        "",
        *_personas(tx, data["personas"], all),
        "",
        *_happened(tx, data, all),
    ]

    async def note_look(later: Tx) -> None:
        await stored_today.note_look(later, caller, tx.stamp)
        await waiting.mark_answers_seen(later, caller, shown)

    return Result("\n".join(lines), data, await hints.if_empty(tx), receipt=note_look if since is None else None)


async def gather(tx: Tx, reader: Caller, since: str | None = None, *, whole: bool = False) -> tuple[Today, list[str]]:
    """Return the reader's day, and a line for each window that waits for a person. This changes nothing."""
    yesterday = clock.stamp(tx.now - timedelta(days=1))
    start = when.period(since, None, tx.local_now)[0] or min(
        await stored_today.last_look(tx, reader) or yesterday, tx.stamp
    )
    recently = "" if whole else min(start, clock.stamp(tx.now - RECENT))
    asked, blocked = await questions.waiting_for(tx, reader), await day.blocked_windows(tx, reader)
    data = Today(
        since=start,
        blocked=[window for window, _line in blocked],
        waiting=await waiting.items(tx, reader, asked, start, recently),
        personas=await day.personas(tx, reader, asked, min(start, yesterday), recently),
        happened=await day.happened(tx, reader, start),
        tokens=await stored_tokens.totals(tx, None, start),
    )
    return data, [line for _window, line in blocked]


@operation("dismiss", example="dismiss 12 15", group=Group.OWNER, role=Role.MEMBER, writes=True, only_rows=True)
async def dismiss(tx: Tx, caller: Caller, seqs: Sequence[int] = (), *, all: bool = False) -> Result[Dismissed]:
    """Take questions off your `today` without answering them, by their messages' numbers or with --all."""
    if bool(seqs) == all:
        raise UsageError(_("Give the numbers of the messages, or --all."))
    asked = [each.message.seq for each in await questions.waiting_for(tx, caller)]
    if unknown := [seq for seq in seqs if seq not in asked]:
        raise Refusal("unknown_message", _("#{seq} is no question that waits for you.", seq=unknown[0]))
    dismissed = sorted(set(seqs or asked))
    await stored_questions.close(tx, caller, dismissed)
    return Result(_("Questions dismissed: {count}.", count=len(dismissed)), Dismissed(dismissed=dismissed))


def _fitted(lines: list[str], most: int, whole: bool) -> list[str]:
    if whole or len(lines) <= most:
        return lines
    return [
        *lines[: most - 1],
        _("And {count} more: {commands}", count=len(lines) - most + 1, commands=command("today --all")),
    ]


def _heading(items: list[waiting.Waiting]) -> str:
    return _("Waiting for you: {count}", count=len(items)) if items else _("Nothing waits for you.")


def _item(tx: Tx, item: waiting.Waiting) -> str:
    """Return an item's text, and under it the commands that deal with it."""
    heading, steps = waiting.heading(item, tx.now), [str(printed.parsed(item["next"]))]
    if item["show"] and (waiting.is_cut(item) or item["kind"] == "dream"):
        steps.append(_("all of it: {command}", command=printed.parsed(item["show"])))
    if item["dismiss"]:
        steps.append(_("or {command}", command=printed.parsed(item["dismiss"])))
    text = _("{origin}: {text}", origin=heading, text=item["text"]) if item["at"] else f"{heading} {item['text']}"
    return f"{text}\n   → {' · '.join(steps)}"


def _fitting(tx: Tx, items: list[waiting.Waiting]) -> list[waiting.Waiting]:
    """Return the first items, as many as fit their part of one screen."""
    rows = (sum(1 + columns_of(line) // COLUMNS for line in _item(tx, each).splitlines()) for each in items)
    return items[: max(count_fitting(rows, WAITING_ROWS), FEWEST_WAITING)]


def _the_rest(items: list[waiting.Waiting]) -> list[str]:
    kinds = " ".join(
        f"{sign} {count}" for sign, count in Counter(waiting.SIGNS[each["kind"]] for each in items).items()
    )
    more = _("And {count} more: {commands}", count=len(items), commands=f"{kinds} → {command('today --all')}")
    return [more] if items else []


def _personas(tx: Tx, found: list[day.PersonaDay], whole: bool) -> list[str]:
    shown = [each for each in found if each["active"] or each["waits_for"] or each["dings"] or whole]
    shown.sort(key=lambda each: not each["waits_for"])
    lines = [_persona(tx, each) if whole else to_columns(_persona(tx, each), COLUMNS) for each in shown or found[:3]]
    heading = _("Personas: {active} of {count} active", active=sum(each["active"] for each in found), count=len(found))
    return [heading, *_fitted(lines, MOST_PERSONAS, whole)]


def _persona(tx: Tx, persona: day.PersonaDay) -> str:
    seen = clock.ago(persona["seen_at"], tx.now) if persona["seen_at"] else _("never")
    facts = [_("listening") if persona["listening"] else _("last seen: {seen}", seen=seen)]
    longest = {wait["name"]: wait["since"] for wait in reversed(persona["waits_for"])}
    facts += [_("waits for {name} (asked {age})", name=name, age=clock.ago(at, tx.now)) for name, at in longest.items()]
    facts += [_("dings to answer: {count}", count=persona["dings"])] if persona["dings"] else []
    facts += [_("to-dos: {count}", count=persona["todos"])] if persona["todos"] else []
    facts += [in_quotes(one_line(todo["text"], 60)) for todo in persona["holds"][:1]]
    return f"{persona['name']} · {' · '.join(facts)}"


def _busiest(counts: dict[str, int], whole: bool) -> str:
    named = [f"{one_line(name, 30)} {count}" for name, count in counts.items()]
    return listed(named if whole or len(named) <= MOST_NAMED else [*named[:MOST_NAMED], "…"])


def _happened(tx: Tx, data: Today, whole: bool) -> list[str]:
    found = data["happened"]
    heading = _(
        "Since {at}: messages {messages}, wakes {wakes}, letters {letters}, dreams {dreams}",
        at=tx.local(data["since"]),
        **found,
    )
    heading += f" → {command('read --since {seq}', seq=found['first_seq'] - 1)}" if found["first_seq"] else ""
    lines = [_("By: {names}", names=_busiest(found["authors"], whole))] if found["authors"] else []
    lines += [_("Tags: {names}", names=_busiest(found["tags"], whole))] if found["tags"] else []
    lines += [_("Commits: {names}", names=_busiest(found["commits"], whole))] if found["commits"] else []
    ended = [
        f"📋 {todo['owner'] or todo['from']} · {_(todos.STATUSES[todo['status']])} · {one_line(todo['text'], 200)}"
        for todo in found["todos"]
    ]
    lines += _fitted(ended, MOST_ENDED, whole)
    if data["tokens"]:
        lines.append(
            _("Tokens: {totals}", totals=listed(one_line(tokens.describe_total(each)) for each in data["tokens"]))
        )
    return [heading, *(line if whole else to_columns(line, COLUMNS) for line in lines)]
