"""Giving a reader its messages."""

import json
from dataclasses import dataclass, field, replace
from typing import TypedDict

from bot.chat import attachments
from bot.core.i18n import _
from bot.core.news_item import NewsItem, NewsKind
from bot.core.printed import Command, command
from bot.core.tavern import Tx
from bot.core.text import one_line, quote
from bot.triggers import firing
from bot.triggers.firing import FireData
from storage import chat, triggers
from storage.chat import LIVE_ROOM, Excerpt, Message, MessageKind
from storage.people import Speaker
from storage.triggers import Fire

MESSAGE = NewsKind("message", "messages")
PAGE_MESSAGES = 30
PAGE_CHARACTERS = 12_000
EXCERPT_CHARACTERS = 200


class MessageData(TypedDict):
    seq: int
    at: str
    persona: str | None
    kind: MessageKind
    text: str
    reply_to: int | None
    actor: str | None
    fired: list[FireData]
    attachments: list[attachments.AttachmentData]
    author: str
    edited: bool
    stand_in: bool
    answers: Excerpt | None
    tag: str | None
    until: str | None


Skipped = TypedDict("Skipped", {"from": int, "to": int, "count": int})


@dataclass(frozen=True)
class Shown:
    """A message with what it injected, what it answers, and its files."""

    message: Message
    fires: list[Fire]
    answers: Excerpt | None = None
    files: list[attachments.AttachmentData] = field(default_factory=list)

    def data(self) -> MessageData:
        message = self.message
        return MessageData(
            seq=message.seq,
            at=message.at,
            persona=message.persona,
            kind=message.kind,
            text=message.text,
            reply_to=message.reply_to,
            actor=message.actor or message.sender,
            fired=[firing.fire_data(fire) for fire in self.fires],
            attachments=self.files,
            author=message.author,
            edited=message.edit_number > 0,
            stand_in=bool(message.stand_in),
            answers=self.answers,
            tag=message.tag,
            until=message.until,
        )

    def describe(self, tx: Tx) -> str:
        message = self.message
        heading = f"#{message.seq} {tx.local(message.at)} {one_line(message.author)}"
        if message.is_by_webhook:
            heading += " " + _("(webhook)")
        if message.role == "guest":
            heading += " " + _("(guest)")
        if message.stand_in:
            heading += " " + _("(stand-in)")
        if message.edit_number:
            heading += " " + _("(edited)")
        if message.until:
            end = tx.local(message.until)
            heading += " " + (_("(until {at})", at=end) if message.until > tx.stamp else _("(ended at {at})", at=end))
        if message.tag:
            heading += f" [{one_line(message.tag)}]"
        if message.reply_to:
            heading += f" ↩ #{message.reply_to}"
        lines = [heading]
        if self.answers:
            lines.append(quote(_("↩ answering {author}: {text}", **self.answers)))
        lines += [quote(message.text)] if message.text or not self.files else []
        lines += [quote(attachments.describe(file, message.seq, number)) for number, file in enumerate(self.files, 1)]
        return "\n".join([*lines, *map(firing.describe_fire, self.fires)])

    def without_guests(self) -> "Shown":
        """Return a copy that hides the excerpt of the answered message, if a guest wrote that message."""
        return replace(self, answers={**self.answers, "text": "…"}) if self.answers and self.answers["guest"] else self


def excerpt(message: Message) -> Excerpt:
    text = " ".join([message.text, *(f"📎 {file['name']}" for file in message.files)])
    return Excerpt(
        author=one_line(message.author), text=one_line(text, EXCERPT_CHARACTERS), guest=message.role == "guest"
    )


async def with_fires(tx: Tx, found: list[Message]) -> list[Shown]:
    """Return the messages with all that a reader is shown along with them."""
    fires = await triggers.fires_of(tx, [message.seq for message in found]) if found else {}
    return [
        Shown(
            message,
            [] if message.imported else fires[message.seq],
            await _answered(tx, message),
            [attachments.data(tx.settings, file) for file in message.files],
        )
        for message in found
    ]


async def _answered(tx: Tx, message: Message) -> Excerpt | None:
    if message.reply_to and (answered := await chat.get(tx, message.reply_to, message.room)):
        return excerpt(answered)
    found: Excerpt | None = json.loads(message.answers) if message.answers else None
    return found


def fit_page(shown: list[Shown], characters: int = PAGE_CHARACTERS) -> list[Shown]:
    """Return as many whole messages as fit, and always the first."""
    for count, each in enumerate(shown):
        characters -= len(each.message.text) + sum(len(fire.value) for fire in each.fires)
        characters -= EXCERPT_CHARACTERS * (bool(each.answers) + len(each.files))
        if characters < 0:
            return shown[: max(count, 1)]
    return shown


async def catch_up(tx: Tx, reader: Speaker) -> tuple[list[Message], Skipped | None]:
    """Return the important unread messages and the last page of unread ones, with the range that was thinned out.

    Direct mentions and the owner's messages are important.
    """
    cursor = chat.cursor(reader)
    recent = max(cursor, await chat.seq_before_last(tx, PAGE_MESSAGES, reader))
    important = await chat.important(tx, reader, cursor, recent)
    last = await chat.unread(tx, reader, recent, PAGE_MESSAGES)
    count = await chat.count_unread(tx, reader, cursor) - len(important) - len(last)
    return important + last, {"from": cursor + 1, "to": recent, "count": count} if count else None


def showing(seq: int, room: str = LIVE_ROOM) -> Command:
    """Return the command that shows one message whole."""
    template = "read --since {before} --limit 1" + ("" if room == LIVE_ROOM else " --room {room}")
    return command(template, before=seq - 1, room=room)


async def news(tx: Tx, reader: Speaker, *, only_from: Speaker | None, guests: bool) -> list[NewsItem]:
    """Return a page of the new messages that name the reader. With `only_from`, any message by that speaker counts."""
    if only_from:
        found = await chat.new_from(tx, reader, only_from, PAGE_MESSAGES)
    else:
        found = await chat.new_mentions(tx, reader, PAGE_MESSAGES, tx.stamp, guests=guests)
    return [
        NewsItem(
            kind=MESSAGE,
            ref=each.message.seq,
            text=each.describe(tx),
            command=command("read"),
            data=each.data(),
            size=len(each.message.text),
            authors=[(each.message.actor_id or 0, each.message.persona_id)],
            at=None if each.message.edit_number else each.message.at,
            is_urgent=each.message.role == "owner",
        )
        for each in fit_page([each if guests else each.without_guests() for each in await with_fires(tx, found)])
    ]
