"""What is waiting for someone. `wait`, hooks and the brief share one record of what was announced."""

from collections import Counter
from collections.abc import Mapping

from bot.chat import orders, reading
from bot.core.news_item import NewsItem
from bot.core.tavern import Tx
from bot.dialogues import news as dialogue_news
from bot.dings import dings
from bot.todos import todos
from storage import chat
from storage.people import Speaker

# In the order in which they are shown, before any mention.
SOURCES = (dings.news, dialogue_news.items, todos.news, orders.news)
FIELDS = ("messages", "dings", "dialogues", "todos")  # the lists that `wait --json` always has


async def outstanding(tx: Tx, reader: Speaker, *, guests: bool = True) -> list[NewsItem]:
    """Return everything that waits for the reader, except mentions. A ding or a letter waits until it is answered."""
    return [item for source in SOURCES for item in await source(tx, reader) if guests or not item.has_guests_words]


async def unannounced(
    tx: Tx, reader: Speaker, *, only_from: Speaker | None = None, guests: bool = True
) -> list[NewsItem]:
    """Return the news that the reader has not been shown yet."""
    items = await outstanding(tx, reader, guests=guests)
    seen = {kind: await chat.announced(tx, reader, kind.name) for kind in {item.kind for item in items}}
    new = [item for item in items if item.ref not in seen[item.kind] and (not only_from or _is_by(item, only_from))]
    return new + await reading.news(tx, reader, only_from=only_from, guests=guests)


def _is_by(item: NewsItem, author: Speaker) -> bool:
    return any(actor == author.actor.id and author.persona_id in (None, persona) for actor, persona in item.authors)


def page_of_each_kind(items: list[NewsItem]) -> list[NewsItem]:
    """Return as many items of each kind as fit a page, and always the first."""
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    kept = []
    for item in items:
        counts[kind := item.kind.name] += 1
        sizes[kind] += item.size
        if counts[kind] == 1 or (counts[kind] <= reading.PAGE_MESSAGES and sizes[kind] <= reading.PAGE_CHARACTERS):
            kept.append(item)
    return kept


def data(items: list[NewsItem]) -> dict[str, list[Mapping[str, object]]]:
    fields = dict.fromkeys([*FIELDS, *(item.kind.field for item in items)])
    return {field: [item.data for item in items if item.kind.field == field] for field in fields}
