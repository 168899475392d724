"""What a Discord message says, in the tavern's own terms."""

import asyncio
import re
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote

import aiohttp
import discord

from bot.channel import retries
from bot.channel.inbound import readable
from bot.chat.messages import Origin
from bot.chat.reading import EXCERPT_CHARACTERS
from bot.core.errors import not_read
from bot.core.i18n import _
from bot.core.text import one_line
from bot.posts.from_discord import Author, Heard
from storage.chat import Attachment, Excerpt
from storage.errors import Unreadable
from storage.files import file_store, textfiles

LARGEST_PASTE = 400_000  # bytes: the longest letter, in four-byte characters
FETCH_SECONDS = 3
MEDIA_HOST = r"https://media\.discordapp\.net"
UPLOAD_PATH = r"/(?:ephemeral-)?attachments/\d{1,20}/(?P<id>\d{1,19})/(?P<name>[^/?#]+)(?:\?.*)?"


def author_of(user: discord.User | discord.Member, *, webhook: bool = False) -> Author:
    return Author(user.id, user.display_name, human=not user.bot and not webhook, webhook=webhook)


async def hear(message: discord.Message) -> Heard:
    """Convert a Discord message into a `Heard`. A pasted message.txt counts as its text."""
    author = author_of(message.author, webhook=bool(message.webhook_id and not message.interaction_metadata))
    bot_id = author.discord_id if not author.human and not author.webhook else None
    heard = Heard(
        author,
        Origin(message.id, message.channel.id, bot_id),
        message.created_at,
        readable.text_of(message),
        names={user.id: user.display_name for user in getattr(message, "mentions", ())},
    )
    if message.type is discord.MessageType.reply and message.reference:
        await _add_answered(message, message.reference, heard)
    heard.attachments = attachments_of(message)
    for file in _files_of(message):
        if file.filename == "message.txt" and (pasted := await _paste(file, heard)):
            pasted = pasted if file in message.attachments else readable.forwarded(pasted)
            heard.text = "\n".join(filter(None, [heard.text, pasted]))
    return heard


def attachments_of(message: discord.Message) -> list[Attachment]:
    """Return a message's files, including any that an embed or a component shows.

    Discord leaves such files out of the message's attachments.
    """
    found: dict[int, Attachment] = {}
    for file in _files_of(message):
        kind = (file.content_type or file_store.type_of(file.filename)).partition(";")[0]
        found[file.id] = Attachment(name=_name_of(file), url=file.url, id=file.id, type=kind, size=file.size)
    for shown in readable.files_shown(message):
        # Fetch only files uploaded to Discord. Any other address could point wherever the sender likes.
        if upload := re.fullmatch(f"(?:{re.escape(discord.Asset.BASE)}|{MEDIA_HOST}){UPLOAD_PATH}", shown.url):
            name, number = shown.name or unquote(upload["name"]), int(upload["id"])
            entry = Attachment(name=name, url=shown.url, id=number, type=file_store.type_of(name))
            found.setdefault(number, entry if shown.size is None else {**entry, "size": shown.size})
    return list(found.values())


def _name_of(file: discord.Attachment) -> str:
    """Return a file's original name.

    Discord replaces a name that is not ASCII, and keeps the original, without its suffix, as the file's title.
    """
    suffix = PurePosixPath(file.filename).suffix
    return file.title.removesuffix(suffix) + suffix if file.title else file.filename


def _files_of(message: discord.Message) -> list[discord.Attachment]:
    return [*message.attachments, *(file for each in message.message_snapshots for file in each.attachments)]


async def _add_answered(message: discord.Message, reference: discord.MessageReference, heard: Heard) -> None:
    """Add an excerpt of the message that a reply answers.

    Discord usually sends that message along with the reply, but does not promise to.
    """
    heard.replies_to, answered = reference.message_id, reference.resolved
    if answered is None and reference.message_id:
        with suppress(discord.HTTPException, aiohttp.ClientError, OSError):
            async with asyncio.timeout(FETCH_SECONDS):
                answered = await message.channel.fetch_message(reference.message_id)
    if isinstance(answered, discord.Message):
        text = " ".join([readable.text_of(answered), *(f"📎 {_name_of(file)}" for file in answered.attachments)])
        is_ours = message.guild is not None and answered.author.id == message.guild.me.id
        name = one_line(answered.author.display_name)
        heard.answers = Excerpt(author=name, text=one_line(text, EXCERPT_CHARACTERS), guest=not is_ours)
        heard.answers_account = answered.author.id
    else:
        heard.answers = Excerpt(author="?", text=_("(a message that is gone, or could not be read)"), guest=False)


async def _paste(file: discord.Attachment, heard: Heard) -> str:
    try:
        if file.size > LARGEST_PASTE:
            raise Unreadable("size", LARGEST_PASTE)
        async with asyncio.timeout(retries.FEW_SECONDS):
            return textfiles.decode(await retries.few_attempts(f"Downloading {file.id}")(file.read))
    except Unreadable as error:
        heard.warnings.append(not_read(file.filename, error))
    except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
        heard.lost = not_read(file.filename, retries.cause_of(error))
        heard.warnings.append(heard.lost)
    return ""
