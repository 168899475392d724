"""What a mind may use. A call is reserved before it is made, so that neither a race nor a kill overspends."""

from datetime import datetime, timedelta

from bot.errors import Refusal
from bot.i18n import _
from bot.minds.choice import Mind
from bot.tavern.context import Tx
from storage import mind_calls, roster
from storage.mind_calls import MindCall
from storage.roster import Persona

FAILURES_TO_REST = 3
REST = timedelta(minutes=5)


def estimate(text: str) -> int:
    """Return about how many tokens a text takes, in any script."""
    return len(text.encode("utf-8", "replace")) // 3


async def used_today(tx: Tx, persona: Persona) -> tuple[int, int]:
    return await mind_calls.use(tx, await roster.persona(tx, persona.id), tx.day_start, tx.day_end)


async def failing(tx: Tx, mind: Mind) -> MindCall | None:
    """Return the mind's last call, if that and those before it have failed."""
    last = await mind_calls.last_finished(tx, mind.spec, FAILURES_TO_REST)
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
    if (last := await failing(tx, mind)) and timedelta(0) <= tx.now - datetime.fromisoformat(last.at) < REST:
        message = _(
            "The mind {mind} has failed {count} times in a row, and rests for five minutes: {why}",
            mind=mind.spec,
            count=FAILURES_TO_REST,
            why=last.error,
        )
        raise Refusal("mind_resting", message)
    return await mind_calls.reserve(tx, persona.id, mind.spec, tx.stamp, tokens)
