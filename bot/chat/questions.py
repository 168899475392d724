"""Questions: messages that wait for one reader, until the reader replies to them or dismisses them."""

from collections.abc import Collection
from typing import NamedTuple

from bot.chat import asking
from bot.core.tavern import Tx
from storage import chat, questions
from storage.chat import Message
from storage.people import Speaker


class Question(NamedTuple):
    message: Message
    span: asking.Span  # of the sentence that asks


async def note(tx: Tx, writer: Speaker, seq: int, text: str, addressed: Collection[tuple[int, int]]) -> None:
    """Note whom a message asks for something: those it addresses, and the owner if a member only speaks of him."""
    readers = await questions.names_of(tx, addressed, with_owner=not writer.actor.is_guest)
    for reader, names in readers.items():
        if reader != writer.key and asking.last_ask(text, names, is_addressed=reader in addressed):
            await questions.add(tx, reader, seq)


async def waiting_for(tx: Tx, reader: Speaker) -> list[Question]:
    """Return the reader's open questions, newest first. An edit may have taken a question back."""
    names, found = (await questions.names_of(tx, [reader.key], with_owner=False))[reader.key], []
    for message in await questions.open_for(tx, reader):
        is_addressed = await chat.names_directly(tx, message.seq, reader.key)
        if span := asking.last_ask(message.text, names, is_addressed=is_addressed):
            found.append(Question(message, span))
    return found
