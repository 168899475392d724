"""Dings: sticky notes for one persona or person."""

import os
from dataclasses import dataclass
from typing import TypedDict

from bot.core import audience, hints, limits
from bot.core.audience import Viewer
from bot.core.errors import Refusal
from bot.core.events import Event
from bot.core.i18n import N_, _
from bot.core.limits import Limit
from bot.core.news_item import NewsItem, NewsKind
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import fold_name, one_line, quote
from storage import chat, dings, people
from storage.dings import Ding
from storage.people import Actor, Persona, Speaker

MANY_UNANSWERED = 5
DingData = TypedDict(
    "DingData",
    {
        "id": str,
        "from": str,
        "to": str,
        "at": str,
        "text": str,
        "replied": bool,
        "reply": str | None,
        "expects_reply": bool,
    },
)
DING, ANSWER = NewsKind("ding", "dings"), NewsKind("reply", "dings")
LIMIT = Limit(N_("The ding"), 32_000, 300)


async def unused_code(tx: Tx) -> str:
    while await dings.by_code(tx, code := os.urandom(3).hex()) or await dings.timed_by_code(tx, code):
        pass
    return code


async def send(tx: Tx, sender: Speaker, to: Persona | Actor, text: str, *, expects_reply: bool, private: bool) -> Ding:
    """Leave a ding for a persona, or for a person."""
    limits.check(tx, LIMIT, text)
    recipient = Speaker(to) if isinstance(to, Actor) else await people.speaker(tx, to.actor_id, to.id)
    if sender.key == recipient.key:
        raise Refusal(
            "ding_to_self",
            _("A ding is for someone else. For yourself, use `tavernkeep todo add TEXT`, or set a time with --at."),
        )
    ding = await leave(tx, sender, recipient, text, expects_reply=expects_reply, private=private)
    waiting = [
        each
        for reader, writer in ((recipient, sender), (sender, recipient))
        for each in await dings.received(tx, reader, open_only=True)
        if each.sender == writer.name
    ]
    if len(waiting) > MANY_UNANSWERED:
        tx.warn(
            _(
                "{count} dings between you two are unanswered. Try `tavernkeep dialogue open TEXT` instead.",
                count=len(waiting),
            )
        )
    return ding


async def leave(
    tx: Tx,
    sender: Speaker,
    to: Speaker,
    text: str,
    *,
    expects_reply: bool,
    private: bool,
    code: str | None = None,
    due_at: str | None = None,
    timer: str | None = None,
) -> Ding:
    """Record a ding that has been checked, and show it in the channel."""
    ding = await dings.add(
        tx,
        code=code or await unused_code(tx),
        actor_id=sender.actor.id,
        persona_id=sender.persona_id,
        to_id=to.persona_id,
        to_person_id=None if to.persona else to.actor.id,
        at=tx.stamp,
        due_at=due_at,
        timer=timer,
        text=text,
        expects_reply=expects_reply,
        private=private,
    )
    await tx.publish(
        DingSent(
            ref=ding.id,
            code=ding.code,
            sender=ding.sender,
            recipient=ding.recipient,
            text=Viewer.PUBLIC.shown(text, audience.of_ding(private=private)),
            expects_reply=expects_reply,
            ping=[to.actor.id],
        )
    )
    return ding


async def find(tx: Tx, code: str) -> Ding:
    if ding := await dings.by_code(tx, fold_name(code)):
        return ding
    raise Refusal("unknown_ding", _("There is no ding {id}. `tavernkeep ding list` shows yours.", id=one_line(code)))


async def find_open(tx: Tx, answerer: Speaker, code: str) -> Ding:
    ding = await find(tx, code)
    if ding.to_actor_id != answerer.actor.id or answerer.key.persona_id not in (0, ding.to_id):
        raise Refusal(
            "not_yours", _("Ding {id} is for {name}, who alone can answer it.", id=ding.code, name=ding.recipient)
        )
    if ding.answered_at:
        raise Refusal(
            "already_answered", _("Ding {id} is already answered. Send a new ding to add more.", id=ding.code)
        )
    return ding


async def reply(tx: Tx, answerer: Speaker, code: str, text: str, *, seen_in_channel: bool = False) -> Ding:
    ding = await find_open(tx, answerer, code)
    limits.check(tx, LIMIT, text)
    await tx.publish(
        DingAnswered(
            ref=ding.id,
            code=ding.code,
            sender=ding.sender,
            recipient=ding.recipient,
            text=Viewer.PUBLIC.shown(text, audience.of_ding(private=ding.private)),
            ping=[ding.actor_id],
            seen_in_channel=seen_in_channel,
        )
    )
    if (ding.actor_id, ding.persona_id) == (ding.to_actor_id, ding.to_id):  # One's own reminder is no news.
        await chat.announce(tx, await people.speaker(tx, ding.actor_id, ding.persona_id), [ANSWER.mark(ding.id)])
    return await dings.change(tx, ding, reply=text, answered_at=tx.stamp)


async def acknowledge(tx: Tx, answerer: Speaker, code: str) -> Ding:
    ding = await find_open(tx, answerer, code)
    if ding.expects_reply:
        raise Refusal(
            "reply_expected",
            _("{name} wants an answer: `tavernkeep ding reply {id} TEXT`.", name=ding.sender, id=ding.code),
        )
    return await dings.change(tx, ding, answered_at=tx.stamp)


def data(ding: Ding) -> DingData:
    return {
        "id": ding.code,
        "from": ding.sender,
        "to": ding.recipient,
        "at": ding.at,
        "text": ding.text,
        "replied": ding.answered_at is not None,
        "reply": ding.reply,
        "expects_reply": bool(ding.expects_reply),
    }


def next_step(ding: Ding) -> str:
    return f"ding reply {ding.code} TEXT" if ding.expects_reply else f"ding ack {ding.code}"


def describe(tx: Tx, ding: Ding) -> str:
    heading = _(
        "🔔 Ding {id} from {sender} to {recipient}, {at}:",
        id=ding.code,
        sender=ding.sender,
        recipient=ding.recipient,
        at=tx.local(ding.at),
    )
    if ding.due_at:
        heading += " " + _("(set for {at})", at=tx.local(ding.due_at))
    if ding.reply:
        closing = _("{name} answered:", name=ding.recipient) + "\n" + quote(ding.reply)
    elif ding.answered_at:
        closing = _("Closed.") if ding.timer else _("Acknowledged.")
    else:
        closing = f"→ {hints.step(next_step(ding))}"
    return f"{heading}\n{quote(ding.text)}\n{closing}"


def describe_answer(ding: Ding) -> str:
    heading = _("{name} answered your ding {id}:", name=ding.recipient, id=ding.code)
    return f"🔔 {heading}\n{quote(ding.reply or '')}"


@dataclass(kw_only=True)
class DingSent(Event):
    kind = "ding"
    ref: int
    code: str
    sender: str
    recipient: str
    text: str | None  # None for a private ding
    expects_reply: bool
    ping: list[int]


@dataclass(kw_only=True)
class DingAnswered(Event):
    kind = "ding_answer"
    ref: int
    code: str
    sender: str
    recipient: str
    text: str | None  # None if it is private
    ping: list[int]
    seen_in_channel: bool = False


async def news(tx: Tx, reader: Speaker) -> list[NewsItem]:
    """Return the reader's open dings, and the answers to its own dings that it has not seen."""
    received = [
        NewsItem(
            kind=DING,
            ref=ding.id,
            text=describe(tx, ding),
            command=command("ding list --unread-only"),
            data=data(ding),
            size=len(ding.text),
            authors=[(ding.actor_id, ding.persona_id)],
            at=ding.at,
            is_private=bool(ding.private),
            has_guests_words=ding.sender_role == "guest",
            is_urgent=True,
        )
        for ding in await dings.received(tx, reader, open_only=True)
    ]
    answered = [
        NewsItem(
            kind=ANSWER,
            ref=ding.id,
            text=describe_answer(ding),
            command=command("ding list --sent"),
            data=data(ding),
            size=len(ding.reply or ""),
            authors=[(ding.to_actor_id, ding.to_id)],
            is_private=bool(ding.private),
            has_guests_words=ding.recipient_role == "guest",
        )
        for ding in await dings.new_replies(tx, reader)
    ]
    return received + answered
