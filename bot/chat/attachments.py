"""The files that come with messages: which are kept, and how a reader is told of them."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from bot.core import limits
from bot.core.errors import Refusal, explain, not_read
from bot.core.i18n import N_, _, sentences
from bot.core.operations import Caller, Door, Group, Result, declare_family, operation
from bot.core.printed import Command, command
from bot.core.settings import Settings
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line, quote
from storage import chat, downloads
from storage.chat import Attachment, FileState, Message
from storage.errors import Unreadable
from storage.files import file_store, textfiles
from storage.people import Actor

MOST_FILES = 10  # as in Discord
DISCORDS_LIMIT = 10 * 2**20  # bytes in one upload, unless the server is boosted
PROBLEMS: dict[FileState | None, str] = {
    None: N_("Only its link was recorded."),
    "waiting": N_("It is not downloaded yet."),
    "stored": N_("Its file is gone from the home."),
    "guest": N_("A guest's files are not kept."),
    "too_large": N_("It is larger than TAVERN_ATTACHMENT_LIMIT_MB, which is {limit:g}."),
    "store_full": N_("The store has reached TAVERN_ATTACHMENT_STORE_MB, which is {store:g}."),
    "failed": N_("It could not be downloaded from Discord."),
}
DOWNLOAD_SECONDS = 20
LONGEST_TEXT = 20_000  # characters


class AttachmentData(TypedDict):
    name: str
    url: str | None
    path: str | None
    type: str
    size: int | None
    problem: str | None  # why it has no path


def largest(settings: Settings) -> int:
    return int(settings.attachment_limit_mb * textfiles.MEGABYTE)


def data(settings: Settings, attachment: Attachment) -> AttachmentData:
    path = file_store.path_of(settings.home, attachment["file"]) if "file" in attachment else None
    is_there = path is not None and path.is_file()
    return AttachmentData(
        name=attachment["name"],
        url=attachment["url"],
        path=str(path) if is_there else None,
        type=attachment.get("type") or file_store.type_of(attachment["name"]),
        size=attachment.get("size"),
        problem=None if is_there else _problem(settings, attachment.get("state")),
    )


def _problem(settings: Settings, state: FileState | None) -> str:
    return _(PROBLEMS[state], limit=settings.attachment_limit_mb, store=settings.attachment_store_mb)


def not_kept(settings: Settings, attachment: Attachment) -> str:
    why = _problem(settings, attachment.get("state"))
    return _("{name} is not kept, only its name. {why}", name=one_line(attachment["name"]), why=why)


def showing(seq: int, number: int) -> Command:
    return command("attachment show {seq} {number}", seq=seq, number=number)


def describe(file: AttachmentData, seq: int, number: int) -> str:
    size = f", {max(file['size'] // 1000, 1):,} kB" if file["size"] is not None else ""
    line = f"📎 {one_line(file['name'], 200)} ({one_line(file['type'])}{size}) → {showing(seq, number)}"
    return " ".join(filter(None, [line, file["problem"], None if file["path"] else file["url"]]))


def from_discord(tx: Tx, author: Actor, sent: list[Attachment], known: Sequence[Attachment] = ()) -> list[Attachment]:
    """Return a Discord message's files, each marked for download or with the reason that it is not kept.

    Files that are in `known` stay as they are.
    """
    by_id = {each["id"]: each for each in known if "id" in each}
    return [by_id.get(each.get("id", 0)) or _judged(tx, author, each) for each in sent]


def _judged(tx: Tx, author: Actor, attachment: Attachment) -> Attachment:
    if author.is_guest:
        return {**attachment, "state": "guest"}
    if attachment.get("size", 0) <= largest(tx.settings):
        return {**attachment, "state": "waiting"}
    refused: Attachment = {**attachment, "state": "too_large"}
    tx.warn(not_kept(tx.settings, refused))
    return refused


def is_waiting(files: list[Attachment]) -> bool:
    return any(each.get("state") == "waiting" for each in files)


def keep(settings: Settings, attachment: Attachment, content: bytes) -> Attachment:
    """Put a file into the store if the limits allow, and return its entry. This blocks."""
    sized: Attachment = {**attachment, "size": len(content)}
    if len(content) > largest(settings):
        return {**sized, "state": "too_large"}
    most = int(settings.attachment_store_mb * textfiles.MEGABYTE)
    if file := file_store.add(settings.home, content, attachment["name"], most):
        return {**sized, "state": "stored", "file": file}
    return {**sized, "state": "store_full"}


async def from_paths(tx: Tx, paths: Sequence[Path]) -> list[Attachment]:
    """Keep the files that a post attaches, or refuse if one cannot be read or kept."""
    if len(paths) > MOST_FILES:
        raise Refusal("too_long", _("A post may have {count} files.", count=MOST_FILES))
    contents = [await asyncio.to_thread(_read, tx.settings, path) for path in paths]
    # Without its NULs, a key in UTF-16 is found too.
    limits.check_no_key(tx.settings, *(each.replace(b"\0", b"").decode("latin-1") for each in contents))
    kept = []
    for path, content in zip(paths, contents, strict=True):
        name = one_line(path.name, 200)
        entry = Attachment(name=name, url=None, type=file_store.type_of(name))
        kept.append(await asyncio.to_thread(keep, tx.settings, entry, content))
        if kept[-1]["state"] != "stored":
            raise Refusal("store_full", _problem(tx.settings, kept[-1]["state"]))
        if len(content) > DISCORDS_LIMIT and await tx.has_channel():
            tx.warn(_("{name} is over 10 MB, so Discord may refuse it. The tavern keeps it either way.", name=name))
    return kept


def _read(settings: Settings, path: Path) -> bytes:
    try:
        return textfiles.read_bytes(path, largest(settings))
    except (Unreadable, OSError) as error:
        raise Refusal(explain(error).code, not_read(path, error)) from None


async def update(tx: Tx, seq: int, changed: Attachment) -> Message | None:
    """Store what has become of one of a message's files, and queue or finish its download accordingly."""
    message = await chat.get(tx, seq)
    if message:
        files = [changed if each["url"] == changed["url"] else each for each in message.files]
        await chat.change(tx, message, attachments=json.dumps(files))
        await (downloads.queue_download(tx, seq) if is_waiting(files) else downloads.finish_download(tx, message))
    if "file" in changed and not (message and any(each["url"] == changed["url"] for each in message.files)):
        await downloads.drop_file(tx, changed["file"])  # It was deleted while it was being downloaded.
        tx.after_commit(remove_dropped)
    return message


async def remove_dropped(tavern: Tavern) -> None:
    """Remove the files of deleted messages, from the store and from the nightly backups' copy of it."""
    async with tavern.read() as tx:
        if not await downloads.has_dropped_files(tx):
            return
    async with tavern.write() as tx:  # No post can attach the same file meanwhile.
        for file in await downloads.take_dropped_files(tx):
            for folder in (tx.settings.home, tx.settings.home / "backups"):
                file_store.path_of(folder, file).unlink(missing_ok=True)


async def downloaded(tavern: Tavern, seqs: list[int], seconds: float) -> None:
    """Wait up to `seconds` until these messages' files are downloaded. Do not wait if the bot is down."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while tavern.bot_is_connected():
                version = tavern.database.version()
                async with tavern.read() as tx:
                    if not any(message.seq in seqs for message in await downloads.to_download(tx)):
                        return
                await tavern.database.changed(version, seconds)


declare_family("attachment", Group.AGENT, N_("A message's files:"))


@operation("attachment show", example="attachment show 42", doors=Door.CLI | Door.MCP, private=True)
async def show(tavern: Tavern, caller: Caller, seq: int, number: int = 1) -> Result[AttachmentData]:
    """Give a message's file: its path on the command line, and over MCP the image or the text itself.

    A file that could not be downloaded, or found the store full, is tried again.
    """
    async with tavern.read() as tx:
        entry = await _find(tx, seq, number)
    if entry.get("state") in ("failed", "store_full"):
        async with tavern.write() as tx:
            await update(tx, seq, {**entry, "state": "waiting"})
    await downloaded(tavern, [seq], DOWNLOAD_SECONDS)
    async with tavern.read() as tx:
        file = data(tx.settings, await _find(tx, seq, number))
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
    message = await chat.get(tx, seq)
    if message is None:
        raise Refusal("unknown_message", _("There is no message #{seq}.", seq=seq))
    if not 1 <= number <= len(message.files):
        text = _(
            "Message #{seq} has no file {number}. It has {count}.", seq=seq, number=number, count=len(message.files)
        )
        raise Refusal("unknown_attachment", text)
    return message.files[number - 1]
