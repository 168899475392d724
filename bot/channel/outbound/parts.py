"""One Discord message, as a cog describes it."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import discord

from bot.channel.outbound import splitting
from storage.db.outbox import Item

# Discord allows 2,000 characters. This leaves room for a persona's prefix and the small print.
TEXT_LIMIT = 1850
PING_WIDTH = 46
MOST_PINGS = 10
MARKER = re.compile(r"^-# (?:.* · )??((?:#|ref )\d+(?: · \d+/\d+)?)$")


@dataclass
class Part:
    """One Discord message to send, or a reaction in its place."""

    text: str = ""
    embeds: list[discord.Embed] = field(default_factory=list)
    buttons: list[discord.ui.Item[Any]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    name: str | None = None  # posted under this name, through the webhook
    avatar: str | None = None
    ping: list[int] = field(default_factory=list)  # actors
    silent: bool = False
    reaction: str | None = None  # an emoji to put on the message that is replied to, instead of sending a message
    text_without_files: str = ""  # in place of `text`, if Discord refuses the files
    continues: bool = False  # A later part of a text pings only bots, since a bot may read only what pings it.


Renderer = Callable[[Item], Awaitable[list[Part]]]


def from_text(
    text: str, ping: list[int] | None = None, *, name: str | None = None, avatar: str | None = None
) -> list[Part]:
    """Split a text into parts that fit Discord, each with the pings."""
    ping = list(dict.fromkeys(ping or []))[:MOST_PINGS]
    pieces = splitting.split(text, TEXT_LIMIT - PING_WIDTH * len(ping)) or [""]
    return [
        Part(piece, name=name, avatar=avatar, ping=ping, continues=number > 0) for number, piece in enumerate(pieces)
    ]


def card(title: str, text: str, colour: int, footer: str = "") -> list[Part]:
    """Return the text as an embed, or as several messages of one embed each if it is long."""
    pieces = splitting.split(text, 4000) or [""]
    embeds = [discord.Embed(description=piece or None, colour=colour) for piece in pieces]
    embeds[0].title = splitting.clip(title, 256)
    if footer:
        embeds[-1].set_footer(text=splitting.clip(footer, 1000))
    return [Part(embeds=[embed]) for embed in embeds]


def marker(item: Item, number: int, count: int) -> str:
    """Return the small print that identifies our message when we read it back: a post's seq, or the outbox row's id."""
    return (f"#{item.ref}" if item.kind == "post" else f"ref {item.id}") + (f" · {number}/{count}" if count > 1 else "")


def signed(part: Part, pings: str, small_print: str) -> str:
    """Return the message's content, with its pings and its marker.

    The marker joins small print that is there already: a card's footer, or a last line.
    """
    text = "\n".join(filter(None, [part.text, pings]))
    if part.embeds:
        part.embeds[-1].set_footer(text=" · ".join(filter(None, [part.embeds[-1].footer.text, small_print])))
        return text
    body, _break, last_line = part.text.rpartition("\n")
    if not part.name and last_line.startswith("-# "):
        return "\n".join(filter(None, [body, pings, f"{last_line} · {small_print}"]))
    return f"{text}\n-# {small_print}".lstrip("\n")


def marker_of(content: str, footer: str | None) -> str | None:
    found = MARKER.search(content.rpartition("\n")[2]) or MARKER.search(f"-# {footer}")
    return found[1] if found else None
