"""One turn of a chat, from the user's words to the audit at its end."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from bot.core import clock
from bot.core.errors import Refusal, Unfinished
from bot.core.i18n import N_, _, sentences
from bot.core.operations import Caller
from bot.core.text import neutralise, quote
from bot.letters import letters
from bot.memory import prompts, turns
from bot.minds import calls, exchange
from bot.minds.exchange import MindRequest, Utterance
from bot.talk import loop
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
LETTER_REQUEST = N_(
    "This conversation has grown too long, and you will forget it. Write a short letter to yourself, in the first "
    "person: what was asked, what was decided, what is still open, and what to do first. Give only the letter."
)


class Unanswered(Unfinished):
    """The error for a turn that failed after the user's words were stored. It keeps the code of its cause."""

    def __init__(self, cause: Refusal) -> None:
        kept = _("Your words and the steps so far are kept, and the next `tavernkeep chat` goes on from them.")
        Refusal.__init__(self, cause.code, sentences(cause.message, kept))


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
            is_retry = await caller.steps.taken(tx, "said")
        if not is_retry:
            await talk.run_open_calls()
            await (_say_to_the_past(talk, caller, text) if talk.past else _say(talk, caller, text, raw))
        last = list((await talk.history()).values())[-1]
        if last["role"] == "assistant" and "tool_calls" not in last:
            return last["content"]
        try:
            return await talk.answer()
        except Refusal as refusal:
            raise Unanswered(refusal) from None
        finally:
            if not talk.past:
                ended = await turns.turn_end(talk.tavern, caller, conversation=talk.transcript.conversation)
                talk.warnings += ended.data["problems"]


async def _say_to_the_past(talk: Talk, caller: Caller, text: str) -> None:
    async with talk.tavern.write() as tx:
        await talk.transcript.add(tx, Utterance(role="user", content=neutralise(text)))
        await caller.steps.take(tx, "said")


async def _say(talk: Talk, caller: Caller, text: str, raw: str | None) -> None:
    """Store the user's words, after the queued reminders and the texts that their keys inject."""
    tavern, name = talk.tavern, talk.transcript.conversation
    talk.warnings += await turns.audit_memory(tavern, caller)
    is_afresh = await _start_afresh_if_long(talk, caller)
    async with tavern.write() as tx:
        known = await conversations.get(tx, caller.me.id, name)
        if raw is None and not (known and known.compiled):
            raw = _(SYSTEM, name=caller.name)
        found = await turns.audited(tx, caller.me)
        is_new = is_afresh or not (known and known.compiled) or raw not in (None, known.raw_prompt)
        told = (await brief.compose(tx, caller, caller.me, FOR_A_MIND)).text if is_new else None
        cached, _was_cached = await prompts.conversation(tx, found, name, raw, recompile=is_afresh, memory=told)
        if is_afresh or not await talk.transcript.history(tx):
            await conversations.change(tx, cached, greeted=False)
        reminders = await prompts.take_reminders(tx, caller, caller.me, cached, found)
        reminders += map(prompts.reminder, (await turns.fire_on_prompt(tx, caller, text)).describe())
        await talk.transcript.add(tx, Utterance(role="user", content="\n\n".join([*reminders, neutralise(text)])))
        await caller.steps.take(tx, "said")
    talk.reminders += reminders
    talk.warnings += tx.warnings


async def _start_afresh_if_long(talk: Talk, caller: Caller) -> bool:
    """If the chat is too long, have the persona write itself a letter, and go on from that letter alone.

    Return whether the chat started afresh. If no letter can be written, the chat goes on as it is.
    """
    history, most = list((await talk.history()).values()), talk.tavern.settings.mind_context
    if loop.size(history) <= most:
        return False
    told = "\n\n".join(f"{each['role']}:\n{quote(each['content'])}" for each in history if each["role"] != "tool")
    told = told if len(told) <= most else f"{told[: most // 3]}\n…\n{told[-2 * most // 3 :]}"
    request = MindRequest(
        f"{_('You are {name}.', name=caller.name)}\n\n{neutralise(told)}", exchange.said(_(LETTER_REQUEST))
    )
    try:
        text = (await calls.ask(talk.tavern, caller.me, talk.mind, request)).text
    except Refusal as refusal:
        talk.warnings.append(_("The conversation is too long, but no letter was written. {why}", why=refusal.message))
        return False
    async with talk.tavern.write() as tx:
        context = _("chat {name}, written by {mind}", name=talk.transcript.conversation, mind=talk.mind.spec)
        header = {"type": "letter_to_future_self", "session_context": context, "intended_reader": ""}
        letter = await letters.add(
            tx, caller.me, "letter", f"{caller.name}/{clock.file_stamp(tx.now)}.md", header, text
        )
        opening = prompts.reminder(_("This conversation goes on from your letter to yourself:") + f"\n{text}")
        await talk.transcript.add(tx, Utterance(role="user", content=opening), starts_afresh=True)
    talk.reminders.append(opening)
    talk.warnings.append(_("The conversation had grown long. It goes on from letter {id}.", id=letter.id))
    return True
