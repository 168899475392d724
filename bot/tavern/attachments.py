"""The files that come with messages: which are kept, and how a reader is told of them."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from bot.errors import Refusal, explain, not_read
from bot.i18n import N_, _
from bot.printed import Command, command
from bot.settings import Settings
from bot.tavern import limits
from bot.tavern.context import Tavern, Tx
from bot.text import one_line
from storage import file_store, messages, textfiles
from storage.errors import Unreadable
from storage.messages import Attachment, FileState, Message
from storage.roster import Actor

MOST_FILES = 10  # as in Discord
DISCORDS_LIMIT = 10 * 2**20  # bytes in one upload, unless the server is boosted
PROBLEMS: dict[FileState | None, str] = {
    None: N_("It came before the tavern kept files."),
    "waiting": N_("It is not downloaded yet."),
    "stored": N_("Its file is gone from the home."),
    "guest": N_("A guest's files are not kept."),
    "too_large": N_("It is larger than TAVERN_ATTACHMENT_LIMIT_MB, which is {limit:g}."),
    "store_full": N_("The store has reached TAVERN_ATTACHMENT_STORE_MB, which is {store:g}."),
    "failed": N_("It could not be downloaded from Discord."),
}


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
    """Return a Discord message's files, each marked for download or with why not. The `known` stay as they are."""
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
    message = await messages.get(tx, seq)
    if message:
        files = [changed if each["url"] == changed["url"] else each for each in message.files]
        await messages.change(tx, message, attachments=json.dumps(files))
        await (messages.queue_download(tx, seq) if is_waiting(files) else messages.finish_download(tx, message))
    if "file" in changed and not (message and any(each["url"] == changed["url"] for each in message.files)):
        await messages.drop_file(tx, changed["file"])  # It was deleted while it was being downloaded.
        tx.after_commit(remove_dropped)
    return message


async def remove_dropped(tavern: Tavern) -> None:
    """Remove the files of deleted messages, from the store and from the nightly backups' copy of it."""
    async with tavern.read() as tx:
        if not await messages.has_dropped_files(tx):
            return
    async with tavern.write() as tx:  # No post can attach the same file meanwhile.
        for file in await messages.take_dropped_files(tx):
            for folder in (tx.settings.home, tx.settings.home / "backups"):
                file_store.path_of(folder, file).unlink(missing_ok=True)


async def downloaded(tavern: Tavern, seqs: list[int], seconds: float) -> None:
    """Wait until these messages' files are downloaded, but no longer than that, and not for a bot that is down."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while tavern.bot_is_connected():
                version = tavern.database.version()
                async with tavern.read() as tx:
                    if not any(message.seq in seqs for message in await messages.to_download(tx)):
                        return
                await tavern.database.changed(version, seconds)
