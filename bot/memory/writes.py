"""Changing a memory folder: a row first, then the files and one commit, under the persona's lock."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from bot.core import markdown
from bot.core.errors import EXPECTED, Refusal, explain, not_read
from bot.core.i18n import N_, _
from bot.core.settings import Settings
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line, printable
from bot.memory import layout
from storage import memory, people
from storage.errors import Unreadable
from storage.files import history, locks
from storage.files.memory_folder import MemoryFolder, OutsideFolder
from storage.memory import Write, WriteKind
from storage.people import Persona

LOCK_SECONDS = 120
Changes = dict[str, tuple[str | None, str | None]]  # each path's text before and after


def folder_of(settings: Settings, persona: Persona) -> MemoryFolder:
    return MemoryFolder(settings.home, persona.name, persona.workspace)


async def present_folder(tx: Tx, persona: Persona) -> MemoryFolder:
    """Return the persona's memory folder, or refuse if it is gone.

    A vanished folder is never silently recreated, because an empty memory would look like a working one.
    """
    folder = folder_of(tx.settings, persona)
    if folder.is_gone and not any(write.kind == "seed" for write in await memory.writes(tx, persona.id)):
        raise gone(persona, folder)
    return folder


def gone(persona: Persona, folder: MemoryFolder) -> Refusal:
    """Return the refusal for a memory folder that is gone."""
    if folder.adopted:
        message = N_(
            "The workspace of {name} is gone from {path}. Put it back, or `tavernkeep memory adopt DIR --as "
            "{name}` its new place."
        )
    else:
        message = N_(
            "The memory of {name}, or its history, is gone from {path}. Restore a backup, or `tavernkeep doctor "
            "--repair` starts anew."
        )
    return Refusal("memory_gone", _(message, name=persona.name, path=folder.root))


def damaged(persona: Persona, what: str) -> str:
    return _(
        "The memory history of {name} is damaged: {what}. `tavernkeep doctor --repair` sets it aside, and "
        "starts a new one from the files.",
        name=persona.name,
        what=one_line(what, 200),
    )


def outside(path: object) -> Refusal:
    """Return the refusal for a path that is not a memory file."""
    return Refusal(
        "bad_path",
        _(
            "{path!r} is not a memory file. Use a .md path inside the folder, with no link and no part that "
            "starts with a dot.",
            path=one_line(str(path)),
        ),
    )


async def queue(tx: Tx, persona: Persona, kind: WriteKind, subject: str, **intent: Any) -> None:
    """Queue a write to memory, to be carried out after the transaction commits.

    `kind` is "append", "put", or "seed". A seed writes only the files that are missing.
    """
    write_id = await memory.add_write(tx, persona.id, tx.stamp, kind, one_line(subject, 72), intent)
    tx.after_commit(partial(finish, persona=persona, write_id=write_id))


async def queue_swap(tx: Tx, persona: Persona, subject: str, files: Changes) -> int:
    """Queue changes that apply only if the files are still as they were, and return the write's id.

    The caller holds the lock, and calls `finish_writes` afterwards.
    """
    return await memory.add_write(tx, persona.id, tx.stamp, "swap", subject, {"files": files})


async def flush(tavern: Tavern, persona: Persona) -> None:
    """Try the persona's pending writes."""
    async with locked(tavern, persona):
        pass


async def finish(tavern: Tavern, persona: Persona, write_id: int) -> None:
    """Try the persona's pending writes. If the write `write_id` fails, raise its refusal."""
    async with _locked(tavern, persona) as folder:
        if refusal := (await _try_writes(tavern, persona, folder)).get(write_id):
            raise refusal


@asynccontextmanager
async def locked(tavern: Tavern, persona: Persona) -> AsyncIterator[MemoryFolder]:
    """Lock the persona's memory folder, try every pending write, and yield the folder.

    A write that fails stays queued for the next try, and does not stop the caller from using the folder.
    """
    async with _locked(tavern, persona) as folder:
        await _try_writes(tavern, persona, folder)
        yield folder


@asynccontextmanager
async def _locked(tavern: Tavern, persona: Persona) -> AsyncIterator[MemoryFolder]:
    async with locks.holding(folder_of(tavern.settings, persona).lock, LOCK_SECONDS):
        async with tavern.read() as tx:
            folder = await present_folder(tx, await people.persona(tx, persona.id))
        await asyncio.to_thread(folder.ensure)
        yield folder


async def finish_writes(tavern: Tavern, persona: Persona, folder: MemoryFolder) -> None:
    """Carry out the writes that the lock's holder has just queued. If one fails, raise its refusal."""
    async with tavern.read() as tx:
        queued = await memory.writes(tx, persona.id)
    failures = await _try_writes(tavern, persona, folder)
    for write in queued:
        if write.id in failures:
            raise failures[write.id]


async def _try_writes(tavern: Tavern, persona: Persona, folder: MemoryFolder) -> dict[int, Refusal]:
    """Try every unfinished write in order. Return the refusal of each failed write, by the write's id."""
    async with tavern.read() as tx:
        pending = await memory.unfinished(tx, persona.id)
    failed: list[tuple[Write, Refusal]] = []
    for write in pending:
        try:
            for earlier, refusal in failed:
                if _must_wait(write, earlier):
                    raise refusal
            await _carry_out(tavern, folder, write)
            async with tavern.write() as tx:
                await memory.finish_write(tx, write)
        except (*EXPECTED, OutsideFolder) as error:
            failed.append((write, outside(error) if isinstance(error, OutsideFolder) else explain(error)))
            await _note_failure(tavern, *failed[-1])
    return {write.id: refusal for write, refusal in failed}


def _must_wait(write: Write, failed: Write) -> bool:
    """Return whether a write has to wait for an earlier, failed write to the same file.

    Otherwise the failed write's retry would undo the later write, or land out of order. A `put` does not wait for an
    `append`, since the `put` may be what makes the file readable again.
    """
    return failed.kind != "swap" and (write.kind, failed.kind) != ("put", "append") and bool(write.paths & failed.paths)


async def _note_failure(tavern: Tavern, write: Write, refusal: Refusal) -> None:
    """Record why a write failed. This gives up a swap, which is valid only for the files as they were."""
    if write.problem != refusal.message:
        with suppress(*EXPECTED):  # Recording can fail too, as on a full disk. The row then stays as it is.
            async with tavern.write() as tx:
                await memory.change_write(tx, write, problem=refusal.message)


async def failures(tx: Tx, persona: Persona) -> list[str]:
    """Return a sentence for each of the persona's writes that has failed, and waits for another try."""
    return [
        _(
            "A write to the memory of {name} failed ({subject}): {why}",
            name=persona.name,
            subject=write.subject,
            why=write.problem,
        )
        for write in await memory.writes(tx, persona.id, failed=True)
    ]


async def _carry_out(tavern: Tavern, folder: MemoryFolder, write: Write) -> None:
    if write.changes and await asyncio.to_thread(folder.history.commit_of_write, write.name):
        return
    changes = await asyncio.to_thread(_resolve, folder, write)
    async with tavern.write() as tx:
        await memory.change_write(tx, write, changes=json.dumps(changes, ensure_ascii=False))
    await asyncio.to_thread(_apply, folder, write, changes)


def _resolve(folder: MemoryFolder, write: Write) -> Changes:
    """Return the write's changes to the current files. A crashed try may have written some of the files already."""
    intent = json.loads(write.intent)
    if write.kind == "swap":
        if stale := [path for path, texts in intent["files"].items() if folder.read(path) not in texts]:
            raise Refusal("changed", _("{path} changed in the meantime, so nothing was applied.", path=stale[0]))
        return dict(intent["files"])
    if write.kind == "append":
        path, now = intent["path"], folder.read(intent["path"])
        before = json.loads(write.changes or "{}").get(path, [now])[0]
        if (now or "").count(_with_ends(intent["text"], now)) > (before or "").count(_with_ends(intent["text"], now)):
            return {path: (before, now)}
        return {path: (now, appended(now, intent["text"], intent["heading"], once=intent["once"]))}
    found = {path: _read_or_none(folder, path) for path in intent["files"]}
    keep = write.kind == "seed"
    return {path: (found[path], (keep and found[path]) or text) for path, text in intent["files"].items()}


def _read_or_none(folder: MemoryFolder, path: str) -> str | None:
    try:
        return folder.read(path)
    except Unreadable:
        return None


def _with_ends(text: str, like: str | None) -> str:
    return text.replace("\n", "\r\n") if "\r\n" in (like or "") else text


def appended(existing: str | None, text: str, heading: str, *, once: bool) -> str:
    """Return the file's text with `text` at the end, below `heading`.

    With `once`, `text` is an entry of memory. It is left out if the file already has it. Otherwise it goes at the end
    of the section `heading`, wherever in the file that section is.
    """
    old = existing or ""
    if once and _with_ends(text, old) in old:
        return old
    if once and (end := markdown.end_of_section(old, heading)):
        return old[:end] + _with_ends(f"{text}\n", old) + old[end:]
    lead = "" if not old or old.endswith("\n") else "\n"
    lead += "".join(f"{fence}\n" for fence in markdown.missing_fences(old.splitlines()))  # Or the text would be code.
    headings = [line for line in markdown.prose_lines(old) if line.startswith("#")]
    last_heading = headings[-1] if headings else None
    # A note that starts with its own heading needs no `heading`. The next note does, or it would fall under that note.
    is_placed = last_heading == heading or (not heading.startswith("##") and (text[0] == "#" or not last_heading))
    if not old.strip() or not is_placed:
        lead += ("\n" if old.strip() else "") + heading + "\n\n"
    return old + _with_ends(f"{lead}{text}\n", old)


def _apply(folder: MemoryFolder, write: Write, changes: Changes) -> None:
    written = []
    try:
        for path, (before, after) in changes.items():
            if before != after:
                folder.write(path, after)
                written.append(path)
        folder.history.commit(list(changes), write.subject, write.name)
    except Exception:
        for path in written:
            folder.write(path, changes[path][0])
        raise


def examine_disk(folder: MemoryFolder, replaced: dict[str, bytes] | None = None) -> layout.Core:
    """Return the core as it lies on disk, or as it would with some files replaced."""
    found: dict[str, bytes | None] = {}
    unread = {}
    for file in folder.root.glob("[!.]*.md"):
        try:
            found[file.name] = folder.data(file.name)
        except OutsideFolder:
            if file.is_symlink():
                found[file.name] = None
        except Unreadable:
            found[file.name] = b"x" * (layout.CORE_FILE_BYTES + 1)
        except OSError as error:
            unread[file.name] = not_read(file.name, error)
    root_changes = {path: data for path, data in (replaced or {}).items() if "/" not in path}
    core = layout.examine(found | root_changes, adopted=folder.adopted)
    core.problems |= {path: why for path, why in unread.items() if not folder.adopted or path in layout.PLAIN_CORE}
    core.ignored += [path for path in unread if path not in core.problems]
    return core


def uncommitted(folder: MemoryFolder) -> tuple[list[str], frozenset[str], dict[str, str]]:
    """Return the paths that differ from the last commit, the deleted paths among them, and the problems by path."""
    core = examine_disk(folder)
    committed = {
        path: blob.id for path, blob in folder.history.tree(folder.history.resolve()).items() if path.endswith(".md")
    }
    on_disk, problems = {}, core.problems
    for path in set(folder.paths()) - set(core.ignored):
        try:
            on_disk[path] = history.blob_id(folder.root / path, like=committed.get(path, ""))
        except OSError as error:
            problems[path] = not_read(path, error)
    gone = frozenset(path for path in committed if path in core.ignored or not (folder.root / path).exists())
    return (sorted({path for path in on_disk if on_disk[path] != committed.get(path)} | gone), gone, problems)


def commit_valid(folder: MemoryFolder, subject: str) -> tuple[list[str], list[str]]:
    """Commit the changed files that are valid. Return their paths, and the problems.

    In an adopted workspace invalid files are committed too, since the tavern does not set the rules there.
    """
    changed, gone, problems = uncommitted(folder)
    valid = [path for path in changed if folder.adopted or path not in problems]
    if valid:
        folder.history.commit(valid, subject, gone=gone)
    return valid, list(problems.values())


async def save(tavern: Tavern, persona: Persona, subject: str) -> list[str]:
    """Commit the persona's own valid edits, and return the problems with the rest."""
    async with locked(tavern, persona) as folder:
        return (await asyncio.to_thread(commit_valid, folder, subject))[1]


def passed_over(folder: MemoryFolder) -> list[str]:
    """Return a sentence for each file or folder that looks like memory, and that recall and dreams do not see."""
    causes = {
        "link": _("It is a link. Put the text itself in the folder."),
        "name": _('Its name is too long, too deep, or not allowed on Windows (as with < > : " | ? *). Rename it.'),
        "folder": _("The folder cannot be opened."),
    }
    # Links in the root are left out here. `layout.examine` reports them as problems, or ignores them as not memory.
    found = {path: flaw for path, flaw in folder.passed_over().items() if "/" in path or flaw == "name"}
    return [not_read(one_line(printable(path), 200), causes[flaw]) for path, flaw in found.items()]
