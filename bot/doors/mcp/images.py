"""An image as MCP content that a model's provider will accept. A refused image can wedge a whole conversation."""

import base64
import io
from pathlib import Path

from mcp import types
from PIL import ExifTags, Image, ImageOps, ImageStat

from bot.core.i18n import _

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
MOST_BYTES, LONGEST_SIDE = 3_500_000, 2000  # Base 64 makes those bytes nearly 5 MB.
LIGHT = 200  # of 255


def content(path: Path) -> types.ImageContent | types.TextContent:
    """Return the image as a person would see it, or a text saying that the file is no image. This blocks."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            image.load()
            data, kind = path.read_bytes(), image.format or ""
            is_turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
            is_large = len(data) > MOST_BYTES or max(image.size) > LONGEST_SIDE
            if is_large or is_turned or _is_see_through(image) or kind not in FORMATS:
                data, kind = _as_jpeg(ImageOps.exif_transpose(image)), "JPEG"
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return types.TextContent(text=_("This file is no PNG, JPEG, GIF or WebP image that can be shown."))
    return types.ImageContent(data=base64.b64encode(data).decode(), mime_type=f"image/{kind.lower()}")


def _is_see_through(image: Image.Image) -> bool:
    return image.has_transparency_data and image.convert("RGBA").getchannel("A").getextrema()[0] != 255


def _as_jpeg(image: Image.Image) -> bytes:
    """Return the image as a JPEG, shrunk to fit. Transparent areas become white, or black if the image is light."""
    if image.mode.startswith("I"):  # A plain conversion of a 16-bit image turns all but the darkest pixels white.
        image = image.point(lambda value: value / 256)
    image = image.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    shown = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
    background = Image.new("RGB", image.size, "black" if shown.count[0] and shown.mean[0] > LIGHT else "white")
    background.paste(image, mask=image)
    background.save(saved := io.BytesIO(), "JPEG", quality=85)
    return saved.getvalue()
