"""Undoing one commit of a memory folder, as a new commit."""

from collections import Counter

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.steps import Steps
from bot.core.tavern import Tavern
from bot.core.text import one_line
from bot.memory import entries, writes
from storage.files.memory_folder import MemoryFolder, exact_text, is_memory_path
from storage.people import Persona


async def apply(
    tavern: Tavern, persona: Persona, folder: MemoryFolder, commit: str, changes: writes.Changes, steps: Steps
) -> tuple[str, list[str]]:
    """Apply the changes that undo a commit, and return the commit's id and the changed paths.

    The caller holds the folder's lock.
    """
    async with tavern.write() as tx:
        for path, (_now, text) in changes.items():
            if text is not None:
                entries.check_change(tx, folder, path, text)
        write_id = await writes.queue_swap(tx, persona, _("Revert {revision}", revision=commit[:8]), changes)
        await steps.take(tx, "revert", [commit, list(changes)], write_id=write_id)
    await writes.finish_writes(tavern, persona, folder)
    return commit, list(changes)


def inverse(folder: MemoryFolder, revision: str) -> tuple[str, writes.Changes]:
    """Return the commit's id, and the changes to the current files that would undo the commit."""
    history = folder.history
    commit = history.resolve(revision) if revision.isprintable() else None
    parent = commit and history.resolve(f"{commit}^")
    if not commit or not parent:
        raise Refusal(
            "unknown_revision",
            _(
                "{revision} is not a commit that can be undone. See `tavernkeep memory log`.",
                revision=one_line(revision),
            ),
        )
    old, new = history.tree(parent), history.tree(commit)
    paths = [path for path in old.keys() | new.keys() if old.get(path) != new.get(path) and is_memory_path(path)]
    before, after = (history.contents({path: tree[path] for path in paths if path in tree}) for tree in (old, new))
    changes: writes.Changes = {}
    for path in sorted(paths):
        text, now = entries.current_text(folder, path), folder.data(path)
        wanted = before.get(path)
        if now not in (after.get(path), wanted):
            wanted = history.merge(now or b"", after.get(path, b""), wanted or b"")
            if wanted is None and path in after:
                wanted = _without_added(now or b"", before.get(path, b""), after[path])
            if wanted is None:
                raise Refusal(
                    "changed",
                    _("{path} has changed there since, so this cannot be undone. Edit it by hand.", path=path),
                )
        changes[path] = text, None if wanted is None else exact_text(wanted)
    return commit, changes


def _without_added(now: bytes, before: bytes, after: bytes) -> bytes | None:
    """Return the file without the lines that a commit added.

    Return None unless the commit only added lines, and they are all still there. This covers a case that git calls a
    conflict: later lines added next to the commit's. Headings stay, because those later lines may need them.
    """
    old, new, lines = Counter(before.splitlines()), Counter(after.splitlines()), now.splitlines(keepends=True)
    added = Counter({line: count for line, count in (new - old).items() if line.strip() and line[:1] != b"#"})
    if old - new or not added or (new - Counter(now.splitlines())) & added:
        return None
    kept = []
    for line in reversed(lines):
        added[line.rstrip(b"\r\n")] -= 1
        kept += [line] if added[line.rstrip(b"\r\n")] < 0 else []
    return b"".join(reversed(kept))
