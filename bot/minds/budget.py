"""What a mind may use, and what it has used.

A call is reserved before it is made, so that neither a race nor a kill can overspend.
"""

from datetime import datetime, timedelta
from typing import TypedDict

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.i18n import _, sentences
from bot.core.tavern import Tx
from bot.minds import choice
from bot.minds.choice import Mind
from storage import minds, people
from storage.minds import MindCall
from storage.people import Persona

FAILURES_TO_REST = 3
REST = timedelta(minutes=5)


def with_full_stop(why: str) -> str:
    return why if why.endswith(tuple(".。…")) else why + _(".")


class MindFailed(Refusal):
    def __init__(self, mind: Mind, why: str) -> None:
        super().__init__("mind_failed", _("The mind {mind} failed: {why}", mind=mind.spec, why=with_full_stop(why)))


def estimate(text: str) -> int:
    """Return about how many tokens a text takes, in any script."""
    return len(text.encode("utf-8", "replace")) // 3


async def used_today(tx: Tx, persona: Persona) -> tuple[int, int]:
    return await minds.use(tx, await people.persona(tx, persona.id), tx.day_start, tx.day_end)


async def failing(tx: Tx, persona: Persona, mind: Mind) -> MindCall | None:
    """Return the persona's last call to the mind, if its last FAILURES_TO_REST calls have all failed."""
    last = await minds.last_finished(tx, persona.id, mind.spec, FAILURES_TO_REST)
    return last[0] if len(last) == FAILURES_TO_REST and all(call.error for call in last) else None


async def reserve(tx: Tx, persona: Persona, mind: Mind, tokens: int) -> int:
    """Reserve a call and return its id, or refuse it."""
    calls, used = await used_today(tx, persona)
    for spent, most, variable in (
        (calls + 1, tx.settings.mind_calls_per_day, "TAVERN_MIND_CALLS_PER_DAY"),
        (used + tokens, tx.settings.mind_tokens_per_day, "TAVERN_MIND_TOKENS_PER_DAY"),
    ):
        if spent > most:
            message = _(
                "The mind of {name} has reached today's budget: {variable} is {most}.",
                name=persona.name,
                variable=variable,
                most=most,
            )
            raise Refusal("mind_budget", message)
    if (last := await failing(tx, persona, mind)) and timedelta(0) <= tx.now - datetime.fromisoformat(last.at) < REST:
        message = _(
            "The mind {mind} has failed {count} times in a row, and rests for five minutes: {why}",
            mind=mind.spec,
            count=FAILURES_TO_REST,
            why=last.error,
        )
        raise Refusal("mind_resting", message)
    return await minds.reserve(tx, persona.id, mind.spec, tx.stamp, tokens)


class MindData(TypedDict):
    persona: str
    mind: str
    calls_today: int
    tokens_today: int
    cached_share: float | None  # of the input tokens of its own calls today
    dollars_today: float | None
    last_error: str | None
    last_error_at: str | None


async def in_use(tx: Tx) -> list[tuple[Persona, Mind]]:
    return [
        (persona, mind)
        for persona in await people.personas(tx)
        for mind in dict.fromkeys([await choice.of(tx, persona), await choice.of(tx, persona, for_dream=True)])
        if mind
    ]


async def data(tx: Tx, persona: Persona, mind: Mind) -> MindData:
    calls, tokens = await used_today(tx, persona)
    failure = await minds.last_failure(tx, persona.id, mind.spec)
    today = await minds.between(tx, persona.id, mind.spec, tx.day_start, tx.day_end)
    return MindData(
        persona=persona.name,
        mind=mind.spec,
        calls_today=calls,
        tokens_today=tokens,
        cached_share=_cached_share(today),
        dollars_today=_dollars(today),
        last_error=failure.error if failure else None,
        last_error_at=failure.at if failure else None,
    )


def _cached_share(calls: list[MindCall]) -> float | None:
    given = sum(each.input_tokens for each in calls)
    return round(sum(each.cached_tokens for each in calls) / given, 3) if given else None


def _dollars(calls: list[MindCall]) -> float | None:
    known = [each.dollars for each in calls if each.dollars is not None]
    return sum(known) if known else None


def _cost(cached_share: float | None, dollars: float | None) -> str:
    return sentences(
        None if cached_share is None else _("Read from cache: {share:.0%} of the input.", share=cached_share),
        None if dollars is None else _("At list price: US${dollars:,.3f}.", dollars=dollars),
    )


async def report_lines(tx: Tx, persona_id: int | None = None) -> list[str]:
    """Return a line for each mind, with what one persona or all have used of it since the last report."""
    calls, lines = await minds.unreported(tx, persona_id), []
    for mind in dict.fromkeys(each.mind for each in calls if each.mind != "mock"):
        its = [each for each in calls if each.mind == mind]
        use = _(
            "🧠 {mind}: calls {calls}, model tokens {tokens:,}.",
            mind=mind,
            calls=len(its),
            tokens=sum(each.tokens for each in its),
        )
        lines.append(sentences(use, _cost(_cached_share(its), _dollars(its))))
    return lines


def describe(tx: Tx, found: MindData) -> str:
    use = _(
        "{persona} thinks with {mind}. Today: {calls_today} of {most} calls, {tokens_today:,} model tokens.",
        **found,
        most=tx.settings.mind_calls_per_day,
    )
    at = found["last_error_at"]
    cost = _cost(found["cached_share"], found["dollars_today"])
    return sentences(
        use, cost, at and _("Last error, {age}: {why}", age=clock.ago(at, tx.now), why=found["last_error"])
    )


async def problem(tx: Tx, persona: Persona, mind: Mind) -> str | None:
    """Return why the mind cannot think, or has kept failing."""
    failure = await failing(tx, persona, mind)
    why = mind.lack or (failure and failure.error)
    return _("The mind {mind} failed: {why}", mind=mind.spec, why=why) if why else None
