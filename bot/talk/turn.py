"""One turn of a chat, from the user's words to the audit at its end."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from pydantic_ai.messages import ModelResponse

from bot.core.errors import Refusal, Unfinished
from bot.core.i18n import N_, _, sentences
from bot.core.operations import Caller
from bot.core.tavern import Tx
from bot.core.text import neutralise
from bot.memory import prompts, turns
from bot.minds import exchange, thinking
from bot.talk import loop, shortening
from bot.talk.loop import Talk
from bot.wakes import brief
from storage import conversations
from storage.errors import Busy
from storage.files import locks, textfiles

FOR_A_MIND = brief.Reading(guests=False, can_act=False)
SYSTEM = N_(
    "You are {name}. Below is your memory: who you are, and what you know. It is yours to keep up. When you learn "
    "something that should last, or are asked to change, write it down with your tools before you answer. Use recall "
    "before you say that you do not remember. Answer in the language that you are spoken to in."
)


class Unanswered(Unfinished):
    """The error for a turn that failed after the user's words were stored. It keeps the code of its cause."""

    def __init__(self, cause: Refusal, advice: str | None = None) -> None:
        kept = _("Your words and the steps so far are kept, and the next `tavernkeep chat` goes on from them.")
        Refusal.__init__(self, cause.code, sentences(cause.message, advice or kept))


@asynccontextmanager
async def _alone(talk: Talk) -> AsyncIterator[None]:
    name = f"chat-{talk.transcript.persona.id}-{textfiles.fingerprint(talk.transcript.conversation)}.lock"
    async with AsyncExitStack() as stack:
        try:
            await stack.enter_async_context(
                locks.holding(talk.tavern.settings.home / "locks" / name, talk.mind.timeout)
            )
        except Busy:
            raise Refusal("busy", _("That conversation is in another turn. Wait, or give --conversation.")) from None
        yield


async def take(talk: Talk, caller: Caller, text: str, system: Path | None) -> str:
    """Store the user's words, and return the mind's answer."""
    raw = textfiles.read_text(system) if system else None
    async with _alone(talk):
        async with talk.tavern.read() as tx:
            start = await caller.steps.taken(tx, "said")
        if start not in await talk.history():
            await talk.run_open_calls()
            start = await _say(talk, caller, text, raw)
        last = list((await talk.history()).values())[-1]
        if isinstance(last, ModelResponse) and not last.tool_calls:
            return exchange.words_of(last)
        try:
            return await _answer(talk, caller, start)
        finally:
            if not talk.past:
                ended = await turns.turn_end(talk.tavern, caller, conversation=talk.transcript.conversation)
                talk.warnings += ended.data["problems"]


async def _answer(talk: Talk, caller: Caller, start: int) -> str:
    """Return the answer to the turn that begins with the message `start`.

    After an overflow, the larger part goes: what came before the turn gives way to a letter, or the turn is set aside.
    """
    try:
        return await talk.answer()
    except Refusal as refusal:
        if not thinking.has_overflowed(refusal):
            raise Unanswered(refusal) from None
        failure = refusal
    history = await talk.history()
    earlier, own = ([each for key, each in history.items() if (key >= start) == is_own] for is_own in (False, True))
    if loop.size(earlier) > loop.size(own) and any(isinstance(each, ModelResponse) for each in earlier):
        if not await shortening.start_afresh(talk, earlier, own, loop.size(earlier) // 2):
            raise Unanswered(failure) from None
        async with talk.tavern.write() as tx:
            await _compile(tx, talk, caller, None, afresh=True)
        return await _answer(talk, caller, list(await talk.history())[-len(own)])
    await shortening.set_aside(talk, start, own[0])
    advice = _(
        "That turn was too long for the model, so the chat goes on without it. If a short message fails too, lower "
        "TAVERN_MIND_CONTEXT, and give a new --conversation."
    )
    raise Unanswered(failure, advice) from None


async def _compile(tx: Tx, talk: Talk, caller: Caller, raw: str | None, *, afresh: bool) -> list[str]:
    """Give the chat its prompt if it needs a new one, and return the reminders that are due."""
    if talk.past:
        return []
    name = talk.transcript.conversation
    known, found = await conversations.get(tx, caller.me.id, name), await turns.audited(tx, caller.me)
    if raw is None and not (known and known.compiled):
        raw = _(SYSTEM, name=caller.name)
    is_new = afresh or not (known and known.compiled) or raw not in (None, known.raw_prompt)
    told = (await brief.compose(tx, caller, caller.me, FOR_A_MIND)).text if is_new else None
    cached, _was_cached = await prompts.conversation(tx, found, name, raw, recompile=afresh, memory=told)
    if afresh or not await talk.transcript.history(tx):
        await conversations.change(tx, cached, greeted=False)
    return await prompts.take_reminders(tx, caller, caller.me, cached, found)


async def _say(talk: Talk, caller: Caller, text: str, raw: str | None) -> int:
    """Store the user's words, after the queued reminders and the texts that their keys inject. Return their id."""
    history, most = list((await talk.history()).values()), talk.tavern.settings.mind_context
    is_long = loop.size(history) > most
    talk.warnings += [] if talk.past else await turns.audit_memory(talk.tavern, caller)
    is_afresh = is_long and not talk.past and await shortening.start_afresh(talk, history, [], most)
    async with talk.tavern.write() as tx:
        reminders, today = await _compile(tx, talk, caller, raw, afresh=is_afresh), ""
        if not talk.past:
            reminders += map(prompts.reminder, (await turns.fire_on_prompt(tx, caller, text)).describe())
            today = prompts.reminder(_("Today is {today}.", today=tx.today))  # not in the prompt, which never changes
        knows_today = not is_afresh and any(today in each["content"] for each in exchange.readable(history))
        message = exchange.said(*reminders, "" if knows_today else today, neutralise(text))
        # A past self may not write a letter, so it forgets a long talk.
        start = await talk.transcript.add(tx, message, starts_afresh=bool(is_long and talk.past))
        await caller.steps.take(tx, "said", start)
    talk.reminders += reminders
    talk.warnings += tx.warnings
    return start
