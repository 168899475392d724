"""Importing the files that old messages refer to. A message can name any path, so only the source folder is read."""

import asyncio
import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from bot.chat import attachments
from bot.core.i18n import _
from bot.core.settings import Settings
from bot.core.tavern import Tavern
from bot.core.text import one_line
from bot.old_tavern.contents import OldTavern, Progress
from bot.old_tavern.old_records import OldMessage
from bot.old_tavern.old_tree import Tree
from storage import old_tavern
from storage.chat import Attachment
from storage.errors import Unreadable
from storage.files import file_store, textfiles

BATCH = 50


async def add(tavern: Tavern, old: OldTavern, progress: Progress, *, copy: bool) -> Counter[str]:
    """Give the messages their files. Count the files that are newly stored, and those newly recorded by name only.

    A file that could not be stored before is tried again. Without `copy`, the files are checked but not copied.
    """
    messages, counts = [each for each in old.messages if each.refs], Counter[str]()
    used: set[Path | None] = set()
    for start in range(0, len(messages), BATCH):
        batch = messages[start : start + BATCH]
        async with tavern.read() as tx:
            seqs = await old_tavern.known(tx, [each.key for each in batch])
            before = [await old_tavern.files(tx, each.room, seqs[each.key]) for each in batch]
        after = await asyncio.to_thread(_keep_all, tavern.settings, old.tree, batch, before, used, copy=copy)
        async with tavern.write() as tx:
            for message, had, has in zip(batch, before, after, strict=True):
                if had != has:
                    await old_tavern.set_files(tx, message.room, seqs[message.key], has)
                    counts.update("attachments" if _is_kept(each) else "named" for each in has if each not in had)
        progress("attachments", start + len(batch), len(messages))
    paths = {path.relative_to(old.tree.root).as_posix() for path in used if path}
    old.tree.unread = [file for file in old.tree.unread if file.path not in paths]
    return counts


def _is_kept(attachment: Attachment) -> bool:
    return attachment.get("state") == "stored"


def _keep_all(
    settings: Settings,
    tree: Tree,
    batch: list[OldMessage],
    before: list[list[Attachment]],
    used: set[Path | None],
    *,
    copy: bool,
) -> list[list[Attachment]]:
    after = []
    for message, had in zip(batch, before, strict=True):
        has = []
        for position, (path, label) in enumerate(message.refs):
            file = _inside(tree, path)
            is_done = position < len(had) and _is_kept(had[position])
            has.append(had[position] if is_done else _keep(settings, file, path, label, copy=copy))
            if _is_kept(has[-1]):
                used.add(file)
            else:
                tree.guess(message.path, _why_not(settings, has[-1]))
        after.append(has + had[len(has) :])
    return after


def _why_not(settings: Settings, attachment: Attachment) -> str:
    if "state" in attachment:
        return attachments.not_kept(settings, attachment)
    return _("{name} cannot be read inside the imported folder, so only its name is kept.", name=attachment["name"])


def _inside(tree: Tree, path: str) -> Path | None:
    """Return the file that a ref means, if it is in the source folder and not hidden there."""
    path = path.replace("\\", "/")
    # A ref's path starts at the project that held the old tavern.
    place = re.sub(r"(?i)^(?:.*/)?agentcommands/", "", path)
    for candidate in (place.removeprefix(tree.prefix), path):
        if candidate.startswith("//"):  # A network path: Windows would contact the machine that it names.
            continue
        with suppress(OSError, ValueError):
            file = Path(os.path.realpath(tree.root / candidate))
            if not any(part.startswith(".") for part in file.relative_to(tree.root).parts) and file.is_file():
                return file
    return None


def _keep(settings: Settings, file: Path | None, path: str, label: str, *, copy: bool) -> Attachment:
    named = Attachment(name=one_line(path, 300), url=None)
    if file is None:
        return named
    name = one_line(
        label if label and file_store.suffix_of(label) == file_store.suffix_of(file.name) else file.name, 200
    )
    entry = Attachment(name=name, url=None, type=file_store.type_of(name))
    try:
        if (size := file.stat().st_size) > attachments.largest(settings):
            return {**entry, "size": size, "state": "too_large"}
        content = textfiles.read_bytes(file, size) if copy else None
    except (OSError, Unreadable):
        return named
    return {**entry, "size": size, "state": "stored"} if content is None else attachments.keep(settings, entry, content)
