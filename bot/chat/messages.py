"""Posting: the record, the keys it fires, whom it reaches, and its way to the channel."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from bot import tokens
from bot.chat import attachments, loops, mentions, questions, reading
from bot.chat.events import MessagePosted
from bot.core import clock, limits
from bot.core.errors import Refusal
from bot.core.events import Notice, Place
from bot.core.i18n import _, listed, sentences
from bot.core.tavern import Tx
from bot.core.text import fold
from bot.people import accounts, presence
from bot.triggers import firing
from bot.triggers.firing import Firing, KeysFired, KeysHeld
from storage import chat, downloads, people, triggers, wakes
from storage import loops as stored_loops
from storage import questions as stored_questions
from storage import tokens as stored_tokens
from storage.chat import Attachment, Excerpt, Message, MessageKind
from storage.people import Persona, Speaker

Reach = tuple[int, int, bool, bool]  # actor, persona or 0, whether it was named, and whether it is woken


class PostData(firing.FiringData):
    seq: int
    mentioned: list[str]
    recipients: list[presence.Receipt]
    asleep: list[str]  # of those that an @all has reached


class Origin(NamedTuple):
    """The place in Discord where a message was written."""

    message_id: int
    channel_id: int
    bot_id: int | None = None  # the author's account, if that is a bot

    @property
    def place(self) -> Place:
        """Where an answer goes. It mentions a bot, which may hear nothing else."""
        return {**self.quiet_place, "mention": self.bot_id} if self.bot_id else self.quiet_place

    @property
    def quiet_place(self) -> Place:
        """Where a warning goes. It mentions no bot, since a woken bot's answer could earn another warning."""
        return {"channel_id": self.channel_id, "reply_to": self.message_id}


@dataclass
class NewMessage:
    text: str
    kind: MessageKind = "chat"
    own_words: str | None = None  # the part to scan, when the tavern wrote the rest
    reply_to: int | None = None
    origin: Origin | None = None
    addressed: list[tuple[int, int]] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    inert: bool = False  # recorded, but it fires nothing and wakes nobody
    sender: str | None = None  # the author's display name, if the message came through a webhook
    answers: Excerpt | None = None  # what it replies to, if that is not in the record
    earlier: Message | None = None  # this same message, if it was recorded before an edit
    follows: list[Reach] | None = None  # in a further part of a split text: whom the previous part reached
    tag: str | None = None
    until: str | None = None


@dataclass
class Posted:
    """A recorded message's number, what it fired, and the personas that it reached."""

    seq: int
    firing: Firing
    mentioned: list[str]
    reached: list[Reach] = field(default_factory=list)
    recipients: list[presence.Receipt] = field(default_factory=list)  # the personas that it names
    reward: int = 0
    awake: list[str] = field(default_factory=list)  # the personas that its @all has reached
    asleep: list[str] = field(default_factory=list)

    def data(self) -> PostData:
        return PostData(
            seq=self.seq, **self.firing.data(), mentioned=self.mentioned, recipients=self.recipients, asleep=self.asleep
        )

    def describe_reach(self) -> str:
        return sentences(
            _("Reached, and awake: {names}.", names=listed(self.awake)) if self.awake else None,
            _("Asleep, and told when they wake: {names}.", names=listed(self.asleep)) if self.asleep else None,
        )


async def check_not_paused(tx: Tx, speaker: Speaker) -> None:
    if (await tx.state()).paused and not speaker.actor.human:
        raise Refusal(
            "paused", _("The tavern is paused. Agents can post again when the owner runs `tavernkeep resume`.")
        )


async def post(tx: Tx, speaker: Speaker, draft: NewMessage) -> Posted:
    """Record a message and act on it. After an edit, only what is new in it has an effect."""
    words = draft.text if draft.own_words is None else draft.own_words
    answered = await _answered(tx, draft)
    its_author = [(answered.actor_id, answered.persona_id or 0)] if answered and answered.actor_id else []
    audience = await mentions.audience(tx, speaker, words, draft.addressed + its_author)
    origin, place = draft.origin, draft.origin.place if draft.origin else await _thread_of(tx, answered)
    seq = await record(tx, speaker, draft, place.get("channel_id"))
    addressed = {reader for reader, direct in audience.readers.items() if direct}
    if draft.earlier:
        audience.readers = {
            reader: direct
            for reader, direct in audience.readers.items()
            if not await chat.names_directly(tx, seq, reader)
        }
    reached = await _reach(tx, speaker, draft, words, audience) or draft.follows or []
    edit_number = await chat.last_edit(tx) if draft.earlier and draft.earlier.text != draft.text else 0
    rows = [(actor, persona, seq, direct, woken) for actor, persona, direct, woken in reached]
    await chat.add_mentions(tx, rows, edit_number)
    if draft.kind == "chat":
        await questions.note(tx, speaker, seq, words, addressed | {each[:2] for each in reached if each[2]})
    if answered:
        await stored_questions.close(tx, speaker, [answered.seq])
    if origin is None:
        muted = {actor for actor, _persona, direct, woken in reached if direct and not woken}
        ping = [actor for actor, _persona in audience.named if actor != speaker.actor.id and actor not in muted]
        await _publish(tx, speaker, draft, seq, answered, ping, place)
    reward = await _reward(tx, speaker, draft, seq, reached)
    done, count = await _fired_before(tx, seq) if draft.earlier else (frozenset(), 0)
    fired = Firing(speaker.actor.balance) if draft.inert else await firing.plan(tx, speaker, words, leave_out=done)
    await inject(tx, speaker, fired, seq, origin, count)
    recipients = await _recipients(tx, speaker, reached, origin)
    awake, asleep = await _reached_by_all(tx, [] if draft.earlier or draft.follows else reached)
    return Posted(seq, fired, audience.personas, reached, recipients, reward, awake, asleep)


async def _reached_by_all(tx: Tx, reached: list[Reach]) -> tuple[list[str], list[str]]:
    """Return the personas that only an `@all` has reached: those that are awake, and those that are asleep."""
    awake, asleep = list[str](), list[str]()
    for _actor, persona_id, direct, _woken in reached:
        if persona_id and not direct:
            persona = await people.persona(tx, persona_id)
            is_awake = await wakes.current(tx, persona_id) and not limits.is_idle(tx, persona.seen_at)
            (awake if is_awake else asleep).append(persona.name)
    return awake, asleep


async def _reward(tx: Tx, speaker: Speaker, draft: NewMessage, seq: int, reached: list[Reach]) -> int:
    """Pay once for a member's post. A further part, a check-in and a turn in a loop earn nothing."""
    is_muted = any(direct and not woken for _actor, _persona, direct, woken in reached)
    if speaker.actor.is_guest or draft.kind != "chat" or draft.inert or draft.follows is not None or is_muted:
        return 0
    cause = f"message {seq}"
    if not tx.settings.post_reward or (draft.earlier and await stored_tokens.has(tx, speaker.actor.id, "post", cause)):
        return 0
    return await tokens.reward(tx, speaker.actor, "post", tx.settings.post_reward, cause)


async def record(tx: Tx, speaker: Speaker, draft: NewMessage, channel_id: int | None = None) -> int:
    """Add the message to the record, or bring it up to date there, and do nothing else. Return its number."""
    persona_id, files = speaker.persona.id if speaker.persona else None, json.dumps(draft.attachments)
    if earlier := draft.earlier:
        seq, kind = earlier.seq, draft.kind if earlier.kind == "chat" else earlier.kind
        await chat.change(tx, earlier, text=draft.text, kind=kind, persona_id=persona_id, attachments=files)
        if earlier.text != draft.text:
            await chat.change(tx, earlier, edit_number=await chat.last_edit(tx) + 1)
    else:
        seq = await chat.add(
            tx,
            at=tx.stamp,
            actor_id=speaker.actor.id,
            persona_id=persona_id,
            kind=draft.kind,
            text=draft.text,
            reply_to=draft.reply_to,
            discord_id=draft.origin.message_id if draft.origin else None,
            channel_id=draft.origin.channel_id if draft.origin else channel_id,
            attachments=files,
            sender=draft.sender,
            answers=json.dumps(draft.answers) if draft.answers else None,
            tag=draft.tag,
            until=draft.until,
        )
    if attachments.is_waiting(draft.attachments):
        await downloads.queue_download(tx, seq)
    return seq


async def notice(tx: Tx, text: str) -> int:
    """Record a message of the tavern's own, for `read`, and return its number. It is never scanned."""
    return await chat.add(tx, at=tx.stamp, kind="notice", text=text)


async def post_as_stand_in(tx: Tx, persona: Persona, text: str, answered: Message | None) -> None:
    """Record and show what a persona's stand-in says. It reaches nobody, and fires nothing."""
    place, reply_to = await _thread_of(tx, answered), answered.seq if answered else None
    seq = await chat.add(
        tx,
        at=tx.stamp,
        actor_id=persona.actor_id,
        persona_id=persona.id,
        kind="chat",
        text=text,
        reply_to=reply_to,
        channel_id=place.get("channel_id"),
        stand_in=True,
    )
    await tx.publish(
        MessagePosted(
            ref=seq,
            name=f"{persona.name} {_('(stand-in)')}",
            avatar=persona.avatar,
            answers=reply_to,
            excerpt="{author}: {text}".format(**reading.excerpt(answered)) if answered else "",
            ping=[],
            **place,
        )
    )


async def _answered(tx: Tx, draft: NewMessage) -> Message | None:
    if draft.reply_to is None:
        return None
    if answered := await chat.get(tx, draft.reply_to):
        return answered
    raise Refusal("unknown_message", _("There is no message #{seq} to reply to.", seq=draft.reply_to))


async def _thread_of(tx: Tx, answered: Message | None) -> Place:
    if answered and answered.channel_id and answered.channel_id != (await tx.state()).channel_id:
        return Place(channel_id=answered.channel_id)
    return Place()


async def _reach(tx: Tx, speaker: Speaker, draft: NewMessage, words: str, audience: mentions.Audience) -> list[Reach]:
    """Return the readers, with whether the message wakes each.

    An agent's `@all` wakes nobody, and a message in a loop wakes no agent.
    """
    muted: set[int] = set()
    if speaker.actor.human:
        await stored_loops.clear(tx)
    elif any(audience.readers.values()) and not draft.inert:
        agents = {actor for (actor, _persona), direct in audience.readers.items() if direct} - await people.humans(tx)
        addressed = [key for key in audience.named if key[0] in agents]
        if addressed and (loop := await loops.note(tx, speaker, words, addressed)):
            await _say_muted(tx, loop, draft.origin)
            muted = agents
    return [
        (actor, persona, direct, (direct or speaker.actor.human) and actor not in muted and not draft.inert)
        for (actor, persona), direct in audience.readers.items()
    ]


async def _publish(
    tx: Tx, speaker: Speaker, draft: NewMessage, seq: int, answered: Message | None, ping: list[int], place: Place
) -> None:
    await tx.publish(
        MessagePosted(
            ref=seq,
            name=speaker.name,
            avatar=speaker.persona.avatar if speaker.persona else None,
            answers=draft.reply_to,
            excerpt="{author}: {text}".format(**reading.excerpt(answered)) if answered else "",
            files=[(each["name"], each["file"]) for each in draft.attachments if "file" in each],
            ping=ping,
            tag=" ".join(filter(None, [draft.tag, draft.until and _("(until {at})", at=tx.local(draft.until))])),
            **place,
        )
    )
    if await tx.has_channel() and not tx.tavern.bot_is_connected():
        tx.warn(_("The bot is down. This is recorded, and reaches Discord when `tavernkeep run` is back."))


async def inject(tx: Tx, speaker: Speaker, fired: Firing, seq: int, origin: Origin | None, earlier: int = 0) -> None:
    """Charge for what a message fires, keep it with the message, and show it in the channel."""
    place = origin.place if origin else Place()
    await firing.settle(tx, speaker.actor, fired, f"message {seq}")
    if fired.fired:
        await triggers.add_fires(tx, seq, fired.fired, earlier)
        await tx.publish(KeysFired(ref=seq, name=speaker.name, free=speaker.actor.free_use, **fired.data(), **place))
    if fired.already_fired and origin and speaker.actor.human:
        await tx.publish(KeysHeld(ref=seq, **place))
    if fired.unpaid and not origin:
        tx.warn(fired.unpaid)
    if fired.unpaid and origin and not speaker.actor.told_broke:
        await people.change(tx, speaker.actor, told_broke=True)
        await tx.publish(Notice(text=fired.unpaid, **place))


async def rescan(tx: Tx, speaker: Speaker, message: Message, text: str, *, again: bool = False) -> Firing:
    """Fire the keys in `text` that have not fired for this message yet."""
    done, count = await _fired_before(tx, message.seq)
    fired = await firing.plan(tx, speaker, text, leave_out=done, again=again)
    origin = Origin(message.discord_id, message.channel_id) if message.discord_id and message.channel_id else None
    await inject(tx, speaker, fired, message.seq, origin, count)
    return fired


async def _fired_before(tx: Tx, seq: int) -> tuple[frozenset[int], int]:
    """Return the ids of the triggers that a message has fired, and how many fired.

    The ids also include any trigger that has since taken over one of the fired keys.
    """
    before = (await triggers.fires_of(tx, [seq]))[seq]
    successors = [await triggers.by_key(tx, fold(fire.key)) for fire in before]
    return frozenset([*(fire.trigger_id for fire in before), *(each.id for each in successors if each)]), len(before)


async def _say_muted(tx: Tx, loop: loops.Loop, origin: Origin | None) -> None:
    """Tell the owner of a new loop, and the speaker that it is muted. In the channel each is told once."""
    if loop.is_new:
        text, owner = await loop.describe(tx), await accounts.owner(tx)
        seq = await notice(tx, f"@{owner.name} {text}")
        await chat.add_mentions(tx, [(owner.id, 0, seq, True, True)])
        await tx.publish(Notice(text=text, ping=[owner.id]))
    muted = _("This looks like a loop, so your mention wakes nobody. Do not answer just to acknowledge.")
    if origin is None:
        tx.warn(muted)
    elif loop.is_new_to_speaker:
        await tx.publish(Notice(text=f"⚠️ {muted}", **origin.place))


async def _recipients(tx: Tx, speaker: Speaker, reached: list[Reach], origin: Origin | None) -> list[presence.Receipt]:
    """Return whether each named persona hears the message now.

    A human speaker is told in the channel which personas do not. An awake agent with its own Discord account counts as
    listening, since it listens in Discord, where we cannot check.
    """
    receipts, away, woken = [], [], []
    for actor_id, persona_id, direct, wakes_it in reached:
        if direct and persona_id:
            persona = await people.persona(tx, persona_id)
            status = await presence.status(tx, speaker.actor, persona, wakes=wakes_it)
            if status == "next_wake" and wakes_it and await _is_in_discord(tx, actor_id, persona_id):
                status = "listening"
            receipts.append(presence.Receipt(name=persona.name, status=status))
            seen = clock.ago(persona.seen_at, tx.now) if persona.seen_at else _("never")
            line = _(
                "{name} is not listening (last seen: {seen}). It will read this later.", name=persona.name, seen=seen
            )
            away += [line] if status == "next_wake" else []
            woken += [presence.describe(receipts[-1])] if status == "woken" else []
    if speaker.actor.human and (away or woken):
        tx.warnings += [] if origin else away
        await tx.publish(Notice(text="\n".join(woken + away), **(origin.place if origin else Place())))
    return receipts


async def _is_in_discord(tx: Tx, actor_id: int, persona_id: int) -> bool:
    return bool(await people.discord_ids(tx, actor_id) and await wakes.current(tx, persona_id))
