"""The recent chat, with what each reply answers and with small copies of its images."""

import base64
import io
import json
from collections import Counter
from dataclasses import dataclass, field

from PIL import Image, ImageOps

from bot.chat import attachments
from bot.chat.attachments import AttachmentData
from bot.core.i18n import _
from bot.core.tavern import Tx
from bot.core.text import IS_UNSPACED, one_line, simplify
from storage import chat, page
from storage.chat import LIVE_ROOM, Excerpt, Message

MOST_MESSAGES, MOST_CHARACTERS = 1000, 500_000
MOST_IMAGES, IMAGE_SIDE, MOST_PIXELS = 40, 480, 40_000_000
COMMON_HAN = range(0x4E00, 0xA000)


@dataclass
class Post:
    message: Message
    answers: Excerpt | None
    files: list[AttachmentData]


@dataclass
class Chat:
    posts: list[Post]  # newest first
    left_out: list[str]
    images: dict[str, str] = field(default_factory=dict)  # the data URL for a file's path

    @property
    def tags(self) -> list[tuple[str, int]]:
        return Counter(post.message.tag for post in self.posts if post.message.tag).most_common()

    @property
    def script_pairs(self) -> str:
        """Pairs of a character and its simplified form, so that the page's filter matches both Chinese scripts."""
        used = set().union(*(post.message.author + post.message.text for post in self.posts))
        wanted = {simplify(each) for each in used if IS_UNSPACED.match(each)}
        known = used.union(map(chr, COMMON_HAN)) if wanted else ()
        return "".join(each + plain for each in sorted(known) if (plain := simplify(each)) != each and plain in wanted)


async def read(tx: Tx) -> Chat:
    posts, characters = [], 0
    for message in await page.newest_messages(tx, MOST_MESSAGES):
        if characters > MOST_CHARACTERS:
            break
        characters += len(message.text)
        files = [attachments.data(tx.settings, each) for each in message.files]
        posts.append(Post(message, await _answered(tx, message), files))
    rooms, left_out = await page.messages_by_room(tx), []
    if older := rooms.pop(LIVE_ROOM, 0) - len(posts):
        left_out.append(
            _(
                "Older messages: {count:,}. `tavernkeep read --since N` and `tavernkeep recall QUERY` reach them.",
                count=older,
            )
        )
    if rooms:
        left_out.append(
            _("Messages in imported rooms: {count:,}. See `tavernkeep read --room ROOM`.", count=sum(rooms.values()))
        )
    return Chat(posts, left_out)


async def _answered(tx: Tx, message: Message) -> Excerpt | None:
    if message.reply_to and (earlier := await chat.get(tx, message.reply_to)):
        return Excerpt(author=earlier.author, text=one_line(earlier.text, 120), guest=earlier.role == "guest")
    return json.loads(message.answers) if message.answers else None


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
