"""All that one message can be at once: chat, a check-in, the firing of keys, and a "remember this".

Most posts are only chat, so the memory modules are imported on use.
"""

from dataclasses import dataclass, replace

from bot.chat import mentions, messages
from bot.core import limits, refusals
from bot.core.errors import Refusal
from bot.core.i18n import _, sentences
from bot.core.tavern import Tx
from bot.people import accounts, names
from bot.wakes import checkin
from storage import people
from storage.chat import Message
from storage.people import Speaker


@dataclass
class Spoken:
    """A posted message, with the tavern's remarks on it."""

    posted: messages.Posted
    remarks: list[str]  # what the tavern says back


async def resolve_tag(tx: Tx, speaker: Speaker, text: str, *, may_create: bool) -> tuple[Speaker, bool]:
    """Return the speaker that a `[persona: ...]` tag names, and whether the message is a check-in."""
    name, rest = checkin.split_tag(text)
    if name is None:
        return speaker, False
    is_checkin = checkin.sounds_like_checkin(rest)
    known = await names.lookup(tx, name)
    try:
        if known is None and is_checkin and may_create:
            from bot.memory import entries

            persona = await accounts.add_persona(tx, speaker.actor, name, own_budget=speaker.actor.is_owner)
            await entries.seed(tx, persona)
            return Speaker(speaker.actor, persona), True
        known = known or await names.find(tx, name)
        if known.actor.id != speaker.actor.id:
            raise refusals.not_your_name(known.name, speaker.actor.name)
    except Refusal as refusal:
        tx.warn(sentences(refusal.message, _("The message counts as {name}'s own.", name=speaker.actor.name)))
        return Speaker(speaker.actor), False
    return Speaker(speaker.actor, known.persona), is_checkin and known.persona is not None


async def speak(tx: Tx, speaker: Speaker, draft: messages.NewMessage) -> Spoken:
    """Post a message, and act on the check-in or the owner's "remember this" in it, unless that was done before."""
    caller, earlier = speaker, draft.earlier
    speaker, is_checkin = await resolve_tag(tx, caller, draft.text, may_create=bool(draft.origin) and not draft.inert)
    remarks = []
    if is_checkin and speaker.persona and not draft.inert and not _has_checked_in(earlier):
        wake = await checkin.wake_for_free_form(tx, speaker, speaker.persona)
        if wake.checkin_seq is None:
            # A Discord message is already posted, so a strict tavern cannot refuse it.
            if draft.origin is None:
                limits.check(tx, checkin.LIMIT, draft.text)
            posted, earned = await checkin.record(tx, speaker, wake, replace(draft, kind="checkin"))
        else:
            posted, earned = await messages.post(tx, speaker, draft), 0
        remarks.append(await checkin.greeting(tx, speaker, wake, earned))
    else:
        # A tag that names nobody is no way round a missing check-in.
        posted = await messages.post(
            tx, speaker, await _held_if_strict(tx, speaker if speaker.persona else caller, draft)
        )
    if speaker.persona and (seen_at := tx.latest(speaker.persona.seen_at)) != speaker.persona.seen_at:
        await people.change(tx, speaker.persona, seen_at=seen_at)
    if speaker.actor.is_owner and not await tx.is_replay():
        remarks += await _remember(tx, speaker, draft)
    return Spoken(posted, remarks)


def _has_checked_in(earlier: Message | None) -> bool:
    """Return whether a message counted as a check-in before its edit.

    A message that was only recorded, and not acted on, has no persona.
    """
    return bool(earlier and earlier.persona_id and checkin.sounds_like_checkin(checkin.split_tag(earlier.text)[1]))


async def _held_if_strict(tx: Tx, speaker: Speaker, draft: messages.NewMessage) -> messages.NewMessage:
    try:
        await checkin.require_if_strict(tx, speaker)
    except Refusal as refusal:
        if draft.origin is None:
            raise
        tx.warn(refusal.message)
        return replace(draft, inert=True)
    return draft


async def _remember(tx: Tx, owner: Speaker, draft: messages.NewMessage) -> list[str]:
    from bot.memory import entries

    asked = entries.asked_to_remember(draft.text)
    if not asked or (draft.earlier and entries.asked_to_remember(draft.earlier.text)):
        return []
    remarks = []
    for name in (await mentions.audience(tx, owner, asked[0], [])).personas:
        try:
            await entries.remember(tx, await names.find_persona(tx, name), asked[1], speaker=owner.name)
            remarks.append(_("📌 {name} will remember that.", name=name))
        except Refusal as refusal:
            tx.warn(_("{name} could not remember that. {why}", name=name, why=refusal.message))
    return remarks
