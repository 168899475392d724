"""The news that dialogues bring: a letter for its reader, and an envelope for its courier."""

from bot.core import hints
from bot.core.news_item import NewsItem, NewsKind
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.dialogues import dialogues
from storage import chat
from storage import dialogues as stored_dialogues
from storage.dialogues import Dialogue
from storage.people import Speaker

LETTER, ENVELOPE = NewsKind("letter", "dialogues"), NewsKind("carry", "dialogues")


async def items(tx: Tx, reader: Speaker) -> list[NewsItem]:
    delivered = []
    if reader.persona:
        delivered = await dialogues.delivered_to(tx, reader.persona, await chat.announced(tx, reader, LETTER.name))
    return [*map(_letter, delivered), *map(_envelope, await to_carry(tx, reader))]


async def to_carry(tx: Tx, reader: Speaker) -> list[Dialogue]:
    """Return the dialogues whose last letter waits for this courier."""
    found = await stored_dialogues.listed(tx, open_only=True) if reader.actor.courier else []
    return [each for each in found if each.courier_id == reader.actor.id and each.status == "awaiting_courier"]


def _letter(dialogue: Dialogue) -> NewsItem:
    text = dialogues.describe_letter(dialogue, dialogue.last)
    return NewsItem(
        kind=LETTER,
        ref=dialogue.last.writing_id,
        text=text if dialogue.closed_at else f"{text}\n→ {hints.step(f'dialogue reply {dialogue.id} TEXT')}",
        command=command("dialogue show {id}", id=dialogue.id),
        data={**dialogues.data(dialogue), **dialogues.letter_data(dialogue, dialogue.last)},
        size=len(dialogue.last.text),
        authors=[(dialogue.actor_id, dialogue.last.persona_id)],
    )


def _envelope(dialogue: Dialogue) -> NewsItem:
    return NewsItem(
        kind=ENVELOPE,
        ref=dialogue.last.writing_id,
        text=f"{dialogues.summary(dialogue)} → {hints.step(f'dialogue relay {dialogue.id}')}",
        command=command("dialogue list"),
        data=dialogues.data(dialogue),
        size=0,
        authors=[(dialogue.actor_id, dialogue.last.persona_id)],
    )
