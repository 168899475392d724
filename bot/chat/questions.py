"""Questions: messages that wait for one reader, until the reader replies to them or dismisses them."""

from collections.abc import Collection
from typing import NamedTuple

from bot.chat import asking
from bot.core.tavern import Tx
from bot.people import accounts
from storage import chat, people, questions
from storage.chat import Message
from storage.people import Name, Speaker


class Question(NamedTuple):
    message: Message
    span: asking.Span  # of the sentence that asks


def _names_of(reader: tuple[int, int], names: list[Name]) -> list[str]:
    return [each.name for each in names if each.actor_id == reader[0] and each.persona_id in (None, reader[1])]


async def note(tx: Tx, writer: Speaker, seq: int, text: str, addressed: Collection[tuple[int, int]]) -> None:
    """Note whom a message asks for something: those it addresses, and the owner if a member only speaks of him."""
    names = await people.names(tx)
    owner = [] if writer.actor.is_guest else [((await accounts.owner(tx)).id, 0)]
    for reader in {*addressed, *owner} - {writer.key}:
        if asking.last_ask(text, _names_of(reader, names), is_addressed=reader in addressed):
            await questions.add(tx, reader, seq)


async def waiting_for(tx: Tx, reader: Speaker) -> list[Question]:
    """Return the reader's open questions, newest first. An edit may have taken a question back."""
    names, found = _names_of(reader.key, await people.names(tx)), []
    for message in await questions.open_for(tx, reader):
        is_addressed = await chat.names_directly(tx, message.seq, reader.key)
        if span := asking.last_ask(message.text, names, is_addressed=is_addressed):
            found.append(Question(message, span))
    return found
