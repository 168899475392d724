"""Giving a reader one of a message's files."""

import asyncio
from pathlib import Path

from bot.errors import Refusal, explain
from bot.i18n import _, sentences
from bot.operations.registry import Caller, Door, operation
from bot.operations.result import Result
from bot.tavern import attachments
from bot.tavern.attachments import AttachmentData
from bot.tavern.context import Tavern, Tx
from bot.text import one_line, quote
from storage import messages, textfiles
from storage.errors import Unreadable
from storage.messages import Attachment

DOWNLOAD_SECONDS = 20
LONGEST_TEXT = 20_000  # characters


@operation("attachment show", doors=Door.CLI | Door.MCP, private=True)
async def show(tavern: Tavern, caller: Caller, seq: int, number: int = 1) -> Result[AttachmentData]:
    """Give a message's file: its path on the command line, and over MCP the image or the text itself.

    A file that could not be downloaded, or found the store full, is tried again.
    """
    async with tavern.read() as tx:
        entry = await _find(tx, seq, number)
    if entry.get("state") in ("failed", "store_full"):
        async with tavern.write() as tx:
            await attachments.update(tx, seq, {**entry, "state": "waiting"})
    await attachments.downloaded(tavern, [seq], DOWNLOAD_SECONDS)
    async with tavern.read() as tx:
        file = attachments.data(tx.settings, await _find(tx, seq, number))
    if file["path"] is None:
        raise Refusal(
            "not_stored", " ".join(filter(None, [f"{one_line(file['name'])}:", file["problem"], file["url"]]))
        )
    result = Result(file["path"], file)
    if caller.door is Door.MCP and file["type"].startswith("image/"):
        result.image = Path(file["path"])
    elif caller.door is Door.MCP:
        result.text += "\n" + await asyncio.to_thread(_as_text, Path(file["path"]))
    return result


def _as_text(path: Path) -> str:
    """Return a file's text as a quote, its start if it is long, or why it cannot be shown."""
    try:
        text, is_whole = textfiles.read_start(path, LONGEST_TEXT)
    except Unreadable as error:
        return sentences(_("It cannot be shown as text."), explain(error).message)
    notice = _(
        "It has {size:,} bytes, and only its start is shown. The path above has all of it.", size=path.stat().st_size
    )
    return quote(text) if is_whole else f"{notice}\n{quote(text)}"


async def _find(tx: Tx, seq: int, number: int) -> Attachment:
    message = await messages.get(tx, seq)
    if message is None:
        raise Refusal("unknown_message", _("There is no message #{seq}.", seq=seq))
    if not 1 <= number <= len(message.files):
        text = _(
            "Message #{seq} has no file {number}. It has {count}.", seq=seq, number=number, count=len(message.files)
        )
        raise Refusal("unknown_attachment", text)
    return message.files[number - 1]
