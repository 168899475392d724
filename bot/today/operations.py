"""`today`: the morning's questions, answered on one screen."""

from datetime import timedelta
from itertools import zip_longest
from typing import TypedDict

from bot import todos, tokens
from bot.core import clock, hints, printed, when
from bot.core.i18n import _, in_quotes, listed
from bot.core.operations import Caller, Group, Result, Role, operation
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import one_line, to_columns
from bot.dings import timed
from bot.today import day
from storage import today as stored_today
from storage import tokens as stored_tokens

MOST_WAITING, MOST_PERSONAS, MOST_ENDED, MOST_NAMED = 7, 5, 2, 5
COLUMNS, FEWEST_COLUMNS = 120, 50
SIGNS = {"ding": "🔔", "envelope": "✉️", "dream": "🌙", "report": "🌙", "question": "❓", "todo": "📋", "inbox": "📥"}


class Today(TypedDict):
    since: str
    blocked: list[day.BlockedWindow]
    waiting: list[day.Waiting]
    personas: list[day.PersonaDay]
    happened: day.Happened
    tokens: list[stored_tokens.Total]


@operation(
    "today", example="today --since 3d", group=Group.OWNER, prepare=timed.deliver_first, role=Role.MEMBER, private=True
)
async def today(tx: Tx, caller: Caller, *, since: str | None = None, all: bool = False) -> Result[Today]:
    """See on one screen what waits for you, who is at what, and what has happened since you last looked.

    --since takes a day such as 2026-03-14, or a span such as 3d, and does not count as a look. --all leaves nothing
    out. A question waits for a week, until you reply to it or address its writer.
    """
    yesterday = clock.stamp(tx.now - timedelta(days=1))
    start = when.period(since, None, tx.local_now)[0] or min(
        await stored_today.last_look(tx, caller) or yesterday, tx.stamp
    )
    asked = await day.questions(tx, caller, min(start, day.recently(tx)))
    blocked = await day.blocked_windows(tx, caller)
    data = Today(
        since=start,
        blocked=[window for window, _line in blocked],
        waiting=await day.waiting(tx, caller, asked, start),
        personas=await day.personas(tx, caller, asked, min(start, yesterday)),
        happened=await day.happened(tx, caller, start),
        tokens=await stored_tokens.totals(tx, None, start),
    )
    lines = [
        *(line for _window, line in blocked),
        *(_waiting(tx, data["waiting"], all) if data["waiting"] or not blocked else []),
        "",
        *_personas(tx, data["personas"], all),
        "",
        *_happened(tx, data, all),
    ]
    result = Result("\n".join(lines), data, await hints.if_empty(tx))
    if since is None:
        result.receipt = lambda later: stored_today.note_look(later, caller, tx.stamp)
    return result


def _fitted(lines: list[str], most: int, whole: bool) -> list[str]:
    if whole or len(lines) <= most:
        return lines
    return [
        *lines[: most - 1],
        _("And {count} more: {commands}", count=len(lines) - most + 1, commands=command("today --all")),
    ]


def _waiting(tx: Tx, items: list[day.Waiting], whole: bool) -> list[str]:
    """Return a line for each item. The kinds take turns, so that many items of one kind hide no other kind."""
    by_kind = [[item for item in items if item["kind"] == kind] for kind in SIGNS]
    lines = []
    for item in filter(None, (item for turn in zip_longest(*by_kind) for item in turn)):
        origin = listed(
            filter(None, [item["from"] and one_line(item["from"], 30), item["at"] and clock.ago(item["at"], tx.now)])
        )
        text = f"{SIGNS[item['kind']]} " + (
            _("{origin}: {text}", origin=origin, text=item["text"]) if origin else item["text"]
        )
        step = f" → {printed.parsed(item['next'])}"
        lines.append((text if whole else to_columns(text, max(COLUMNS - len(step), FEWEST_COLUMNS))) + step)
    heading = _("Waiting for you: {count}", count=len(items)) if items else _("Nothing waits for you.")
    return [heading, *_fitted(lines, MOST_WAITING, whole)]


def _personas(tx: Tx, found: list[day.PersonaDay], whole: bool) -> list[str]:
    shown = [each for each in found if each["active"] or each["waits_for"] or each["holds"] or each["dings"] or whole]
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
