"""The chat: its newest messages ready to read, and its whole history packed for the page's script to search."""

import base64
import gzip
import io
import json
from collections import Counter
from dataclasses import dataclass, field

from PIL import Image, ImageOps

from bot.chat import reading
from bot.core import clock
from bot.core.i18n import _
from bot.core.printed import command
from bot.core.settings import Settings
from bot.core.tavern import Tx
from bot.core.text import count_fitting, printable, simplify
from storage import chat, page
from storage.chat import LIVE_ROOM, Message

MOST_POSTS, MOST_CHARACTERS = 300, 200_000  # of the messages that are drawn with all their Markdown and images
MOST_PACKED = 60_000_000  # characters
MOST_IMAGES, IMAGE_SIDE, MOST_PIXELS = 40, 480, 40_000_000
HAN = range(0x3400, 0xA000)


@dataclass
class Chat:
    history: list[Message]  # newest first, the main room before the others
    posts: list[reading.Shown]  # its start
    left_out: list[str]
    images: dict[str, str] = field(default_factory=dict)  # the data URL for a file's path

    @property
    def tags(self) -> list[tuple[str, int]]:
        return Counter(message.tag for message in self.history if message.tag).most_common()

    @property
    def rooms(self) -> dict[str, int]:
        return Counter(message.room for message in self.history)


async def read(tx: Tx) -> Chat:
    history = await page.newest_messages(tx, MOST_PACKED)
    newest = [each for each in history[:MOST_POSTS] if each.room == LIVE_ROOM]
    fitting = count_fitting((len(each.text) for each in newest), MOST_CHARACTERS)
    shown = await reading.with_fires(tx, newest[:fitting])
    older = sum((await chat.count_by_room(tx)).values()) - len(history)
    left_out = _("Older messages: {count:,}. `tavernkeep recall QUERY` finds them.", count=older)
    return Chat(history, shown, [left_out] * bool(older))


def marks(message: Message) -> list[str]:
    """Return what a reader must know of a message's author, whose name alone could mislead."""
    facts = {_("guest"): message.role == "guest", _("stand-in"): message.stand_in, _("webhook"): message.is_by_webhook}
    return [mark for mark, holds in facts.items() if holds]


def packed(settings: Settings, found: Chat) -> str:
    """Return the history as gzipped JSON in Base64. A browser passes over that quickly, until somebody searches."""
    rooms = {room: f"r{number}m" if room != LIVE_ROOM else "m" for number, room in enumerate(found.rooms)}
    rows = [
        {
            "id": f"{rooms[each.room]}{each.seq}",
            "room": each.room,
            "seq": each.seq,
            "at": clock.local(each.at, settings.zone),
            "author": printable(each.author),
            "marks": marks(each),
            "tag": each.tag or "",
            "text": printable(each.text),
            "reply": each.reply_to and f"{rooms[each.room]}{each.reply_to}",
            "files": [_file(each, number, file["name"]) for number, file in enumerate(each.files, 1)],
        }
        for each in found.history
    ]
    pairs = {each: plain for each in map(chr, HAN) if (plain := simplify(each)) != each}
    text = json.dumps({"messages": rows, "simplified": pairs}, ensure_ascii=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode("utf-8", "replace"), 6, mtime=0)).decode()


def _file(message: Message, number: int, name: str) -> tuple[str, str]:
    """Return a file's name, and the command that shows it."""
    showing = command("attachment show {seq} {number}", seq=message.seq, number=number)
    return printable(name), showing.typed if message.room == LIVE_ROOM else ""


def add_images(chat: Chat) -> None:
    """Make small copies of the newest images. This reads files, so it comes after the transaction."""
    files = (file for post in chat.posts for file in post.files if file["type"].startswith("image/"))
    paths = list(dict.fromkeys(file["path"] for file in files if file["path"]))
    chat.images = {path: url for path in paths[:MOST_IMAGES] if (url := _small_copy(path))}
    if missing := len(paths) - len(chat.images):
        chat.left_out.append(
            _("Images that are older, too large or unreadable: {count:,}. Their messages name them.", count=missing)
        )


def _small_copy(path: str) -> str | None:
    """Return the image as a data URL. It is re-encoded, so nothing but its pixels reaches the page."""
    try:
        with Image.open(path, formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            if image.width * image.height > MOST_PIXELS:
                return None
            image.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
            ImageOps.exif_transpose(image).convert("RGBA").save(copy := io.BytesIO(), "WEBP", quality=70, method=2)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
    return "data:image/webp;base64," + base64.b64encode(copy.getvalue()).decode()
