"""All that a Discord message shows, as one readable text.

The labels that we add, such as `[poll]`, stand in backticks, so that they fire no trigger key.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import discord

from bot.core.i18n import _
from bot.core.text import quote

Shown = discord.Message | discord.MessageSnapshot
ROLE = re.compile(r"<@&([0-9]{1,20})>")


def text_of(message: discord.Message) -> str:
    """Return the message's text. A forward is a marked quote, since those are somebody else's words."""
    pieces = list(_pieces(message, with_embeds=message.author.bot))
    if message.poll:
        pieces += [f"{_label(_('poll'))} {message.poll.question}", *(f"- {each.text}" for each in message.poll.answers)]
    pieces += [forwarded(_lines(_pieces(each, with_embeds=True))) for each in message.message_snapshots]
    return ROLE.sub(lambda found: _role(message.guild, found), _lines(pieces))


class ShownFile(NamedTuple):
    url: str
    name: str | None = None
    size: int | None = None


def files_shown(message: discord.Message) -> Iterator[ShownFile]:
    """Yield the pictures and files in the embeds and components of a message, and of what it forwards."""
    shown: list[Shown] = [message, *message.message_snapshots]
    for each in shown:
        for embed in (embed for embed in each.embeds if not _is_preview(embed, each.content)):
            yield from (ShownFile(picture.url) for picture in (embed.image, embed.thumbnail) if picture.url)
        for part in _flat(_components_of(each)):
            if isinstance(part, discord.FileComponent):
                yield ShownFile(part.media.url, part.name, part.size)
            elif isinstance(part, discord.ThumbnailComponent):
                yield ShownFile(part.media.url)
            elif isinstance(part, discord.MediaGalleryComponent):
                yield from (ShownFile(item.media.url) for item in part.items)


def _components_of(message: Shown) -> list[discord.Component]:
    return getattr(message, "components", [])  # discord.py leaves it unset if Discord leaves it out.


def _flat(components: Iterable[discord.Component]) -> Iterator[discord.Component]:
    """Yield the components, with each container replaced by its children."""
    for each in components:
        if isinstance(each, discord.SectionComponent):
            yield from _flat([*each.children, each.accessory])
        elif isinstance(each, discord.Container | discord.ActionRow):
            yield from _flat(each.children)
        else:
            yield each


def forwarded(text: str) -> str:
    return quote(f"{_label(_('forwarded'))}\n{text}")


def _lines(pieces: Iterable[str | None]) -> str:
    return "\n".join(filter(None, pieces))


def _label(text: str) -> str:
    return f"`[{' '.join(text.replace('`', ' ').split())}]`"


def _role(guild: discord.Guild | None, mention: re.Match[str]) -> str:
    """Return a role mention as text.

    A bot's own role becomes a mention of the bot: whoever picked that role from Discord's list meant the bot.
    """
    role = guild and guild.get_role(int(mention[1]))
    if role and role.tags and role.tags.bot_id:
        return f"<@{role.tags.bot_id}>"
    return _label(_("role {name}", name=role.name)) if role else mention[0]


def _pieces(message: Shown, *, with_embeds: bool) -> Iterator[str | None]:
    yield message.content
    for embed in message.embeds if with_embeds else ():
        if not _is_preview(embed, message.content):
            yield from _embed(embed)
    yield from _components(_components_of(message))
    yield from (_label(_("sticker {name}", name=sticker.name)) for sticker in message.stickers)
    for file in message.attachments:
        if file.is_voice_message():
            yield _label(_("voice message, {seconds:.0f} s", seconds=file.duration))


def _is_preview(embed: discord.Embed, content: str) -> bool:
    """Return whether the embed is a link preview. For some sites a preview has the type "rich", like a bot's embed."""
    return embed.type not in ("rich", None) or bool(embed.provider.name or (embed.url and embed.url in content))


def _embed(embed: discord.Embed) -> Iterator[str | None]:
    yield from (embed.author.name, embed.title, embed.url, embed.description)
    yield from (f"{field.name}: {field.value}" for field in embed.fields)
    yield from (f"📎 {picture.url}" for picture in (embed.image, embed.thumbnail) if picture.url)
    yield embed.footer.text


def _components(components: Iterable[discord.Component]) -> Iterator[str | None]:
    for each in _flat(components):
        if isinstance(each, discord.TextDisplay):
            yield each.content
        elif isinstance(each, discord.Button):
            yield " ".join(filter(None, [_label(each.label or str(each.emoji or "")), each.url]))
        elif isinstance(each, discord.SelectMenu):
            yield _label(" | ".join(option.label for option in each.options) or each.placeholder or "")
        elif isinstance(each, discord.MediaGalleryComponent):
            yield from (_picture(item.media.url, item.description) for item in each.items)
        elif isinstance(each, discord.ThumbnailComponent):
            yield _picture(each.media.url, each.description)
        elif isinstance(each, discord.FileComponent):
            yield _picture(each.media.url, each.name)


def _picture(url: str, description: str | None) -> str:
    return " ".join(filter(None, ["📎", description, url]))
