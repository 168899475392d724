"""Waking, and reporting in afterwards."""

import re
from collections import Counter

from bot import tokens
from bot.chat import messages
from bot.core import hints, limits
from bot.core.errors import Refusal
from bot.core.i18n import N_, _, listed, sentences
from bot.core.limits import Limit
from bot.core.markdown import mask_quotes
from bot.core.tavern import Tx
from bot.core.text import fold
from bot.triggers import firing
from bot.wakes.sleep import end_wake
from storage import chat, letters, people, wakes
from storage import dings as stored_dings
from storage.people import Persona, Speaker
from storage.wakes import Wake

TAG = re.compile(r"\s*[\[［【]\s*persona\s*[:：]\s*([^\s\]］】]+)[^\]］】\n]{0,100}[\]］】]\s*", re.IGNORECASE)
COMMAND = "checkin --reframe TEXT --trap TEXT"
CUE = re.compile(r"报到|醒来了|\bchecking in\b")
LIMIT = Limit(N_("The check-in"), 32_000, 200)


def split_tag(text: str) -> tuple[str | None, str]:
    """Return the codename in a leading `[persona: name ...]`, and the text after it."""
    tag = TAG.match(text)
    return (tag[1], text[tag.end() :]) if tag else (None, text)


def sounds_like_checkin(untagged: str) -> bool:
    first_line = untagged.partition("\n")[0]
    return bool(CUE.search(fold(mask_quotes(first_line, first_line))))


async def wake_up(tx: Tx, speaker: Speaker, persona: Persona) -> Wake:
    await firing.rearm_keys(tx, speaker.actor)
    await end_wake(tx, persona)
    if persona.retired_at:
        await people.change(tx, persona, retired_at=None)
        tx.warn(_("{name} was retired, and is back now.", name=persona.name))
    return await wakes.start(tx, persona.id, tx.stamp)


async def wake_for_free_form(tx: Tx, speaker: Speaker, persona: Persona) -> Wake:
    """Return the wake that a free-form check-in belongs to, starting one if need be.

    An agent that only has the channel never sleeps, so a later day or a long silence is a new wake.
    """
    wake = await wakes.current(tx, persona.id)
    if wake and (
        wake.checkin_seq is None
        or (tx.day_start <= wake.started_at <= tx.day_end and not limits.is_idle(tx, persona.seen_at))
    ):
        return wake
    return await wake_up(tx, speaker, persona)


async def is_overdue(tx: Tx, persona: Persona) -> bool:
    """Return whether the persona is awake and has not checked in."""
    wake = await wakes.current(tx, persona.id)
    return wake is not None and wake.checkin_seq is None


def reminder(persona: Persona) -> str:
    return _("{name} has not checked in yet: {step}.", name=persona.name, step=hints.step(COMMAND))


async def require_if_strict(tx: Tx, speaker: Speaker) -> None:
    if tx.settings.strict and speaker.persona and await is_overdue(tx, speaker.persona):
        raise Refusal("checkin_needed", reminder(speaker.persona))


async def compose(tx: Tx, persona: Persona, wake: Wake, reframe: str, trap: str, standby: str) -> messages.NewMessage:
    """Compose a check-in message around the persona's own words."""
    for part in (reframe, trap):
        limits.check_hard(LIMIT, part)
    own_words = "\n".join(filter(None, (reframe, trap, standby)))
    limits.check(tx, LIMIT, own_words)
    lines = [
        _("🍺 {name} checking in, wake {wake}.", name=persona.name, wake=wake.number),
        _("Continuing from: {sources}", sources=await _sources(tx, persona)),
        _("Correction: {text}", text=reframe),
        _("Traps: {text}", text=trap),
        standby or _("Standing by."),
    ]
    return messages.NewMessage("\n".join(lines), kind="checkin", own_words=own_words)


async def _sources(tx: Tx, persona: Persona) -> str:
    sources = []
    if letter := await letters.newest(tx, persona.id, "letter"):
        sources.append(_("the letter of {at}", at=tx.local(letter.written_at)))
    if baton := await letters.newest(tx, persona.id, "baton"):
        sources.append(_("the baton of {at}", at=tx.local(baton.written_at)))
    if senders := dict.fromkeys(ding.sender for ding in await stored_dings.inbox(tx, persona.id, open_only=True)):
        sources.append(_("dings from {names}", names=listed(senders)))
    return _("; ").join(sources) or _("a blank page")


async def record(tx: Tx, speaker: Speaker, wake: Wake, draft: messages.NewMessage) -> tuple[messages.Posted, int]:
    """Post the check-in, and return it with its reward. The reward comes first, so it can pay for keys."""
    cause = f"wake {wake.number} of {speaker.name}"
    earned = await tokens.reward(tx, speaker.actor, "checkin", tx.settings.checkin_reward, cause)
    posted = await messages.post(tx, speaker, draft)
    await wakes.check_in(tx, wake, posted.seq)
    return posted, earned


async def greeting(tx: Tx, speaker: Speaker, wake: Wake, earned: int) -> str:
    """Return the tavern's answer to a check-in: what is waiting, and what was earned."""
    from bot import news  # Every command loads this module, and few check in.
    from bot.dialogues.news import LETTER
    from bot.dings import dings

    waiting = Counter(item.kind for item in await news.outstanding(tx, speaker))
    text = _(
        "{name} is checked in, wake {wake}. Waiting: dings {dings}, dialogue letters {letters}, unread messages "
        "{unread}.",
        name=speaker.name,
        wake=wake.number,
        dings=waiting[dings.DING] + waiting[dings.ANSWER],
        letters=waiting[LETTER],
        unread=await chat.count_unread(tx, speaker, chat.cursor(speaker)),
    )
    reward = _("Earned {amount}, balance {balance}.", amount=earned, balance=speaker.actor.balance)
    return sentences(text, reward if earned else None)
