"""Messages with an end. Each stands in the briefs of those it names until then, and they are told when it is over."""

from bot.chat import reading
from bot.core.i18n import _
from bot.core.news_item import NewsItem, NewsKind
from bot.core.tavern import Tx
from bot.core.text import one_line, quote
from storage import chat
from storage.people import Speaker

ENDED = NewsKind("order_end", "ended")


async def news(tx: Tx, reader: Speaker) -> list[NewsItem]:
    """Return the ends of the messages that the reader has seen, if it has been awake since before they ended."""
    return [
        NewsItem(
            kind=ENDED,
            ref=each.seq,
            text=_(
                "⏰ {name}'s #{seq} has ended, at {at}:",
                name=one_line(each.author),
                seq=each.seq,
                at=tx.local(each.until or ""),
            )
            + f"\n{quote(reading.excerpt(each)['text'])}",
            command=reading.showing(each.seq),
            data=reading.Shown(each, []).data(),
            size=reading.EXCERPT_CHARACTERS,
            authors=[(each.actor_id or 0, each.persona_id)],
            is_urgent=True,
            is_passive=True,
        )
        for each in await chat.ended_for(tx, reader, tx.stamp)
    ]
