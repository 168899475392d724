"""Shortening a chat that has grown too long: it goes on from a letter, or without the turn that did not fit."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.text import neutralise, quote
from bot.letters import letters
from bot.memory import prompts
from bot.minds import calls, exchange, thinking
from bot.talk.loop import Talk

LETTER_REQUEST = N_(
    "This conversation has grown too long, and you will forget it. Write a short letter to yourself, in the first "
    "person: what was asked, what was decided, what is still open, and what to do first. Give only the letter."
)
START_KEPT = 500  # characters of a message that did not fit


async def start_afresh(talk: Talk, forgotten: Sequence[ModelMessage], kept: Sequence[ModelMessage], most: int) -> bool:
    """Have the persona write itself a letter from at most `most` characters, and go on from that letter and `kept`.

    Return whether the chat started afresh. If no letter can be written, the chat stays as it is.
    """
    try:
        text = "" if talk.past else await _letter(talk, forgotten, most)
    except Refusal as refusal:
        talk.warnings.append(_("The conversation is too long, but no letter was written. {why}", why=refusal.message))
        return False
    persona, opening = talk.transcript.persona, []
    async with talk.tavern.write() as tx:
        if text:
            context = _("chat {name}, written by {mind}", name=talk.transcript.conversation, mind=talk.mind.spec)
            header = {"type": "letter_to_future_self", "session_context": context, "intended_reader": ""}
            letter = await letters.add(
                tx, persona, "letter", f"{persona.name}/{clock.file_stamp(tx.now)}.md", header, text
            )
            opening = [prompts.reminder(_("This conversation goes on from your letter to yourself:") + f"\n{text}")]
            talk.warnings.append(_("The conversation had grown long. It goes on from letter {id}.", id=letter.id))
        for number, message in enumerate([*map(exchange.said, opening), *kept]):
            await talk.transcript.add(tx, message, starts_afresh=not number)
    talk.reminders += opening
    return True


async def _letter(talk: Talk, forgotten: Sequence[ModelMessage], most: int) -> str:
    """Return the letter. If what it is written from overflows too, the mind is given a quarter of that."""
    said = [each for each in exchange.readable(forgotten) if each["role"] != "tool"]
    told, persona = "\n\n".join(f"{each['role']}:\n{quote(each['content'])}" for each in said), talk.transcript.persona

    async def ask(size: int) -> str:
        some = told if len(told) <= size else f"{told[: size // 3]}\n…\n{told[-2 * size // 3 :]}"
        system = f"{_('You are {name}.', name=persona.name)}\n\n{neutralise(some)}"
        return await calls.ask(talk.tavern, persona, talk.mind, system, _(LETTER_REQUEST))

    try:
        return await ask(most)
    except Refusal as refusal:
        if not thinking.has_overflowed(refusal):
            raise
    return await ask(min(most, len(told)) // 4)


async def set_aside(talk: Talk, start: int, opening: ModelMessage) -> None:
    """Leave the turn that begins with this message out of all later requests. Its reminders stay, and a note of it."""
    *reminders, words = (str(getattr(part, "content", "")) for part in opening.parts)
    note = (
        _("A message and its steps were too long for you, and are left out. It began:")
        + f"\n{quote(words[:START_KEPT])}"
    )
    async with talk.tavern.write() as tx:
        await talk.transcript.set_aside(tx, start)
        await talk.transcript.add(tx, exchange.said(*reminders, prompts.reminder(note)))
