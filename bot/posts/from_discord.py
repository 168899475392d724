"""What the tavern makes of a message in the channel: once, and in one transaction.

These are not commands. The channel calls them with what Discord reported.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from bot.chat import attachments, mentions, messages
from bot.chat.messages import Origin
from bot.core import clock, limits
from bot.core.errors import Refusal, not_read
from bot.core.events import Notice
from bot.core.i18n import _, sentences
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from bot.dings import dings
from bot.people import accounts
from bot.posts import posting
from bot.triggers import firing
from storage import channel, chat, downloads, jobs, people
from storage import dings as stored_dings
from storage.chat import Attachment, Excerpt, Message
from storage.db import outbox
from storage.people import Actor, Speaker

PROXY_WINDOW = timedelta(seconds=10)


@dataclass(frozen=True)
class Author:
    discord_id: int
    display_name: str
    human: bool
    webhook: bool = False


@dataclass
class Heard:
    """A Discord message as the tavern takes it in."""

    author: Author
    origin: Origin
    at: datetime
    text: str
    replies_to: int | None = None  # a Discord message
    mentions: list[int] = field(default_factory=list)  # Discord accounts that it addresses, whatever its text says
    attachments: list[Attachment] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    lost: str | None = None  # which part of the message could not be fetched from Discord
    names: dict[int, str] = field(default_factory=dict)  # what Discord calls the accounts in its text
    answers: Excerpt | None = None  # the message that it replies to
    answers_account: int | None = None  # the author of `answers`


async def account(tx: Tx, author: Author) -> Actor:
    """Return the actor behind a Discord account. A stranger becomes a guest."""
    actor = await people.by_discord_id(tx, author.discord_id)
    if actor is None:
        return await accounts.admit_guest(
            tx, author.discord_id, author.display_name, human=author.human, webhook=author.webhook
        )
    if author.human and not actor.human:
        await people.change(tx, actor, human=True)
    return actor


async def actor_of(tavern: Tavern, author: Author, at: datetime | None = None) -> Actor:
    """Return the actor behind a Discord account. A write is opened only if the actor must be added or changed."""
    async with tavern.read() as tx:
        actor = await people.by_discord_id(tx, author.discord_id)
    if actor and (actor.human or not author.human):
        return actor
    async with tavern.write(at) as tx:
        return await account(tx, author)


async def _may_act(tx: Tx, speaker: Speaker, origin: Origin, *, counted: bool) -> bool:
    """Return whether a message may take effect. An edit is not counted against the rate limit.

    A Discord message cannot be refused. If it comes too fast or during a pause, it is recorded and does nothing.
    """
    try:
        await messages.check_not_paused(tx, speaker)
        await firing.note_activity(tx, speaker, counted=counted)
    except Refusal as refusal:
        if is_worth_saying(tx, speaker.actor.id, refusal):
            until = _("Until then its messages are recorded, but fire nothing and wake nobody.")
            await tx.publish(Notice(text=f"⚠️ {sentences(refusal.message, until)}", **origin.place))
        return False
    return True


def is_worth_saying(tx: Tx, actor_id: int, refusal: Refusal) -> bool:
    """Return whether to tell the actor of this refusal.

    A refusal that a flood can cause is told once a minute, since an answer to each message would be a second flood.
    """
    if refusal.code not in ("rate_limited", "paused", "edited_command"):
        return True
    told, now = tx.tavern.told_to_wait, tx.now.timestamp()
    if abs(now - told.get((actor_id, refusal.code), 0)) < 60:
        return False
    told[actor_id, refusal.code] = now
    return True


async def chat_message(tavern: Tavern, heard: Heard, *more: Heard) -> None:
    """Record a chat message from Discord and act on it, unless that was done before.

    `more` are the further parts of a text that a bot has split. They are stored in the same commit, and a part that
    names nobody reaches the same readers as the part before it.
    """
    async with tavern.write(heard.at) as tx:
        reached: list[messages.Reach] | None = None
        for part in (heard, *more):
            if await channel.mark_handled(tx, part.origin.message_id):
                speaker = Speaker(await account(tx, part.author))
                earlier = await chat.by_discord_id(tx, part.origin.message_id)
                draft = replace(await _draft(tx, speaker, part, earlier), follows=reached)
                draft.inert = not await _may_act(tx, speaker, part.origin, counted=True)
                reached = (await _speak(tx, speaker, part, draft)).reached
                if not draft.inert:
                    await _answer_ding(tx, speaker, part, draft.text)


async def record_early(tavern: Tavern, heard: Heard) -> None:
    """Record a message that a bot is still writing, to keep its place. It has no effect until it has settled."""
    async with tavern.write(heard.at) as tx:
        if not await channel.is_handled(tx, heard.origin.message_id):
            await _only_record(tx, heard)


async def _only_record(tx: Tx, heard: Heard) -> None:
    speaker = Speaker(await account(tx, heard.author))
    earlier = await chat.by_discord_id(tx, heard.origin.message_id)
    await messages.record(tx, speaker, await _draft(tx, speaker, heard, earlier))


async def _draft(tx: Tx, speaker: Speaker, heard: Heard, earlier: Message | None) -> messages.NewMessage:
    reply_to, answers = await _seq_of(tx, heard.replies_to), heard.answers
    addressed = [await people.by_discord_id(tx, discord_id) for discord_id in heard.mentions]
    if answers and not reply_to:
        author = await people.by_discord_id(tx, heard.answers_account) if heard.answers_account else None
        addressed.append(author)
        answers = Excerpt(
            author=author.name if author else answers["author"],
            text=tx.settings.without_keys(await mentions.with_names(tx, answers["text"], {})),
            guest=author.is_guest if author else answers["guest"],
        )
    return messages.NewMessage(
        tx.settings.without_keys(await mentions.with_names(tx, heard.text, heard.names)),
        reply_to=reply_to,
        origin=heard.origin,
        addressed=[(actor.id, 0) for actor in addressed if actor],
        attachments=attachments.from_discord(tx, speaker.actor, heard.attachments, earlier.files if earlier else []),
        sender=heard.author.display_name if heard.author.webhook else None,
        answers=None if reply_to else answers,
        earlier=earlier,
    )


async def _speak(
    tx: Tx, speaker: Speaker, heard: Heard, draft: messages.NewMessage, said: Sequence[str] = ()
) -> messages.Posted:
    """Act on a message, and queue the tavern's answer to it, without the warnings that were `said` before."""
    spoken = await posting.speak(tx, speaker, draft)
    warnings = [f"⚠️ {warning}" for warning in heard.warnings + tx.warnings if warning not in said]
    tx.warnings.clear()
    warnings += filter(None, [spoken.posted.describe_reach()] if speaker.actor.human else [])
    if spoken.remarks or warnings:
        place = heard.origin.place if spoken.remarks else heard.origin.quiet_place
        await tx.publish(Notice(text="\n".join(spoken.remarks + warnings), **place))
    return spoken.posted


async def _seq_of(tx: Tx, discord_id: int | None) -> int | None:
    """Return the number of a Discord message: one written there, or a post that we carried there."""
    if discord_id is None:
        return None
    message = await chat.by_discord_id(tx, discord_id)
    if message is None and (sent := await outbox.by_discord_id(tx, discord_id)) and sent.kind == "post" and sent.ref:
        message = await chat.get(tx, sent.ref)
    return message.seq if message else None


async def _answer_ding(tx: Tx, speaker: Speaker, heard: Heard, text: str, before: str | None = None) -> None:
    """Take a reply to a ding's card as the ding's answer.

    If the reply was edited, `before` is its earlier text, and the edit corrects the answer.
    """
    card = await outbox.by_discord_id(tx, heard.replies_to) if heard.replies_to else None
    ding = await stored_dings.get(tx, card.ref) if card and card.kind == "ding" and card.ref else None
    if ding is None or ding.to_actor_id != speaker.actor.id:  # Anybody else is only talking about it.
        return
    try:
        if before is None:
            await dings.reply(tx, speaker, ding.code, text, seen_in_channel=True)
        elif ding.reply == before:
            await stored_dings.correct_reply(tx, ding, text)
    except Refusal as refusal:
        await tx.publish(Notice(text=f"⚠️ {refusal.message}", **heard.origin.quiet_place))


async def note_loss(tx: Tx, heard: Heard, why: str) -> None:
    """Record, for `doctor` to report, that a message was not handled whole."""
    text = _(
        "The message of {name} at {at} was not handled whole: {why}",
        name=one_line(heard.author.display_name),
        at=tx.local(clock.stamp(heard.at)),
        why=why,
    )
    await jobs.set_aside(tx, f"message {heard.origin.message_id}", tx.stamp, text)


async def give_up(tavern: Tavern, heard: Heard, why: str, *, record: bool) -> None:
    """Set aside a message that keeps failing, and say so. With `record` its words are kept, though they do nothing."""
    async with tavern.write(heard.at) as tx:
        if not await channel.mark_handled(tx, heard.origin.message_id):
            return
        if record:
            await _only_record(tx, heard)
        await note_loss(tx, heard, why)
        said = (
            _("This message is recorded, but did nothing else: {why}", why=why)
            if record
            else _("This was not done: {why}", why=why)
        )
        await tx.publish(Notice(text=f"✗ {said}", **heard.origin.place))


async def edit(tavern: Tavern, heard: Heard) -> None:
    """Record a message's new text, and act on what is new in it: keys, mentions, a check-in."""
    async with tavern.write(heard.at) as tx:
        message = await chat.by_discord_id(tx, heard.origin.message_id)
        if message is None or message.actor_id is None:
            return
        speaker = await people.speaker(tx, message.actor_id, None)
        await mentions.audience(tx, speaker, message.text, [])
        await posting.resolve_tag(tx, speaker, message.text, may_create=False)
        said = list(tx.warnings)
        draft = await _draft(tx, speaker, heard, message)
        if (message.text, len(message.files)) != (draft.text, len(draft.attachments)):
            draft.inert = not await _may_act(tx, speaker, heard.origin, counted=False)
            await _speak(tx, speaker, heard, draft, said)
            tx.after_commit(attachments.remove_dropped)
            await _answer_ding(tx, speaker, heard, draft.text, message.text)


async def retract(tavern: Tavern, discord_id: int) -> bool:
    """Take a message out of the chat, since an edit has made it a command. Return whether it was there."""
    async with tavern.write() as tx:
        if message := await chat.by_discord_id(tx, discord_id):
            await chat.change(tx, message, deleted=True)
            await channel.unmark_handled(tx, discord_id)
    return message is not None


async def say_edit_is_late(tavern: Tavern, heard: Heard) -> None:
    """Say that an edit does not change what a command has done."""
    late = Refusal(
        "edited_command", _("This command was handled before its edit, which changes nothing. Send it anew.")
    )
    async with tavern.write() as tx:
        if is_worth_saying(tx, (await account(tx, heard.author)).id, late):
            await tx.publish(Notice(text=f"⚠️ {late.message}", **heard.origin.place))


async def delete(tavern: Tavern, discord_ids: set[int]) -> None:
    async with tavern.write() as tx:
        for discord_id in discord_ids:
            if (seq := await _seq_of(tx, discord_id)) and (message := await chat.get(tx, seq)):
                await chat.change(tx, message, deleted=True)
                tx.after_commit(attachments.remove_dropped)


async def fire_again(tavern: Tavern, discord_id: int, presser_id: int) -> None:
    """Fire a message's keys that were held back, if its own human author pressed 🔁."""
    async with tavern.write() as tx:
        message = await chat.by_discord_id(tx, discord_id)
        presser = await people.by_discord_id(tx, presser_id)
        if message and presser and presser.human and presser.id == message.actor_id:
            speaker = await people.speaker(tx, presser.id, message.persona_id)
            await messages.rescan(tx, speaker, message, message.text, again=True)


def check_length(heard: Heard, typed: str) -> None:
    """Cut a message that is over the limit back to what was typed. The paste stays an attachment."""
    try:
        limits.check_hard(limits.MESSAGE, heard.text or "-")
    except Refusal as refusal:
        if refusal.code == "too_long":
            heard.text = typed
            heard.warnings.append(not_read("message.txt", refusal))


async def take_as_copy(tavern: Tavern, heard: Heard, typed: str, *, is_known_proxy: bool) -> bool:
    """Put a proxy's copy in its original's place in the record, and return whether the message was one.

    The original has been acted on and paid for. The copy has the same text, without the marks that asked the proxy to
    repost it.
    """
    async with tavern.write(heard.at) as tx:
        typed = await mentions.with_names(tx, typed, heard.names)
        origin, since = heard.origin, clock.stamp(heard.at - PROXY_WINDOW)
        for original in await chat.by_people_before(tx, origin.channel_id, origin.message_id, since):
            is_same = typed in original.text if typed else bool(heard.attachments and original.files)
            if is_same and (original.deleted or is_known_proxy) and original.actor_id:
                # The original's files are deleted with it.
                files = attachments.from_discord(tx, await people.actor(tx, original.actor_id), heard.attachments)
                await channel.mark_handled(tx, origin.message_id)
                await chat.change(
                    tx,
                    original,
                    discord_id=origin.message_id,
                    sender=heard.author.display_name,
                    text=typed,
                    attachments=json.dumps(files),
                    deleted=False,
                )
                if attachments.is_waiting(files):
                    await downloads.queue_download(tx, original.seq)
                return True
    return False
