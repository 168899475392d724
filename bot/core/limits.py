"""How long texts may be, and how often an actor may write."""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.core.errors import Refusal
from bot.core.i18n import N_, _, sentences
from bot.core.settings import Settings
from bot.core.tavern import Tx
from bot.core.text import VISIBLE
from storage.people import Actor


class Limit(NamedTuple):
    """A text's hard length limit, and the length that house style advises."""

    what: str
    hard: int
    style: int | None = None


MESSAGE = Limit(N_("The message"), 32_000)
TAG = Limit(N_("The tag"), 64)
NOTE = Limit(N_("The note"), 32_000)
REMARK = Limit(N_("The note"), 4_000)
NAME = Limit(N_("The name"), 64)
QUERY = Limit(N_("The query"), 32_000)
PROMPT = Limit(N_("The prompt"), 1_000_000)


def check_hard(limit: Limit, text: str) -> None:
    if len(text) > limit.hard:
        message = _(
            "{what} has {length:,} characters, and the limit is {limit:,}. Shorten or split it.",
            what=_(limit.what),
            length=len(text),
            limit=limit.hard,
        )
        raise Refusal("too_long", message)
    if not VISIBLE.search(text):
        raise Refusal("empty", _("{what} is empty. Give some text.", what=_(limit.what)))


def check_no_placeholder(*texts: str) -> None:
    """Refuse the placeholder TEXT as an argument.

    If a printed command were pasted unchanged, "TEXT" would become a question's answer, or hide the last letter.
    """
    if "TEXT" in texts:
        raise Refusal("empty", _("TEXT stands for your own words. Write those in its place."))


def check_no_key(settings: Settings, *texts: str) -> None:
    if any(settings.without_keys(text) != text for text in texts):
        raise Refusal(
            "secret", _("That holds the tavern's token or one of its keys, so nothing was done. Take it out.")
        )


def check(tx: Tx, limit: Limit, text: str) -> None:
    """Refuse a text over the hard limit. A text over house style gets a warning, or in a strict tavern a refusal."""
    check_hard(limit, text)
    if limit.style and len(text) > limit.style:
        message = _(
            "{what} has {length:,} characters; house style is {limit}.",
            what=_(limit.what),
            length=len(text),
            limit=limit.style,
        )
        if tx.settings.strict:
            raise Refusal("house_style", sentences(message, _("This tavern is strict: shorten it.")))
        tx.warn(message)


def count_write(tx: Tx, actor: Actor) -> str:
    """Return the times of the actor's writes in the last minute, including this write. Refuse it if over the limit."""
    most = tx.settings.writes_per_minute
    if not most or actor.is_owner:
        return ""
    now = tx.now.timestamp()
    # Later writes are not counted, so an old Discord message that is caught up now is judged by its own minute.
    recent = [then for then in map(float, actor.recent_writes.split()) if -1 < now - then < 60]
    if len(recent) >= most:
        message = _(
            "{name} has made {count} writes in a minute, which is the limit. Retry in {seconds} s.",
            name=actor.name,
            count=most,
            seconds=math.ceil(recent[-most] + 60 - now),
        )
        raise Refusal("rate_limited", message)
    return " ".join(f"{then:.2f}" for then in (*recent, now))


def is_idle(tx: Tx, since: str | None) -> bool:
    if since is None or since >= tx.stamp:
        return False
    return tx.now - datetime.fromisoformat(since) >= timedelta(hours=tx.settings.session_idle_hours)
