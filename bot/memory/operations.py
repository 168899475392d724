"""The memory folder: showing, writing, committing, undoing and adopting."""

import asyncio
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import NotRequired, TypedDict

from bot.core import clock, refusals
from bot.core.errors import Refusal
from bot.core.i18n import N_, _, listed
from bot.core.operations import Caller, Door, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from bot.memory import audit, entries, layout, prompts, workspace, writes
from storage import conversations

MOST_COMMITS = 100_000
LOCAL = Door.CLI | Door.MCP


class Location(TypedDict):
    path: str


class Contents(Location):
    text: str
    files: NotRequired[list[str]]


class Changed(Location):
    files: list[str]


class CommitData(TypedDict):
    revision: str
    at: str
    subject: str


class Log(Location):
    commits: list[CommitData]


class Verdict(Location):
    ok: bool
    problems: list[str]
    uncommitted: list[str]


class Adopted(Location):
    found: list[str]
    missed: list[str]
    ignored: list[str]
    approved: bool


declare_family("memory", Group.STORED, N_("A persona's memory files:"))


@operation("memory path", example="memory path --as ridge", needs=Needs.PERSONA, private=True, doors=LOCAL)
async def memory_path(tavern: Tavern, caller: Caller) -> Result[Location]:
    """Print where your memory folder is. Edit it with any tool, and commit with plain git."""
    async with writes.locked(tavern, caller.me) as folder:
        return Result(str(folder.root), Location(path=str(folder.root)))


@operation("memory show", example="memory show MEMORY.md --as ridge", needs=Needs.PERSONA, private=True, long=True)
async def memory_show(tavern: Tavern, caller: Caller, path: str | None = None) -> Result[Contents]:
    """Show one memory file, or the core files and a list of the rest."""
    async with writes.locked(tavern, caller.me) as folder:
        core = await asyncio.to_thread(writes.examine_disk, folder)
        files = [each for each in await asyncio.to_thread(folder.paths) if each not in core.ignored]
        if path is None:
            parts = [f"--- {file.path}\n{file.body}" for file in core.files]
            text = "\n\n".join([*parts, _("Files: {paths}", paths=listed(files))])
            result = Result(text, Contents(path=str(folder.root), text=text, files=files))
            async with tavern.read() as tx:
                result.warnings += [*core.problems.values(), *await writes.failures(tx, caller.me)]
            return result
        path = path.replace("\\", "/")
        found = entries.current_text(folder, path)
        if found is None or (path not in files and path.endswith(".md")):
            raise Refusal(
                "not_found",
                _("There is no memory file {path}. `tavernkeep memory show` lists them.", path=one_line(path)),
            )
        return Result(found.lstrip("\ufeff"), Contents(path=str(folder.root / path), text=found))


@operation(
    "memory write",
    example=N_('memory write memory/projects/pump.md "The pump is half done." --as ridge'),
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def memory_write(tx: Tx, caller: Caller, path: str, text: Text) -> Result[Location]:
    """Replace one memory file, and commit it. A root file needs a name and a description in front matter."""
    path = path.replace("\\", "/")
    await entries.put(tx, caller.me, path, text)
    return Result(
        _("Wrote {path}.", path=path), Location(path=str(writes.folder_of(tx.settings, caller.me).root / path))
    )


def _invalid(problems: list[str]) -> Refusal:
    return Refusal("invalid_memory", "\n".join([_("Memory is not valid, so nothing was committed."), *problems]))


@operation("memory commit", example="memory commit --as ridge", needs=Needs.PERSONA, writes=True, private=True)
async def memory_commit(tavern: Tavern, caller: Caller, message: Text = "") -> Result[Changed]:
    """Commit your own edits to the memory folder, so that they take effect."""
    async with writes.locked(tavern, caller.me) as folder:
        if not folder.adopted and (problems := (await asyncio.to_thread(writes.examine_disk, folder)).problems):
            raise _invalid(list(problems.values()))
        paths, warnings = await asyncio.to_thread(
            writes.commit_valid, folder, one_line(message, 200) or _("Edit memory")
        )
    result = Result(
        _("Committed: {paths}", paths=listed(paths)) if paths else _("There is nothing to commit."),
        Changed(path=str(folder.root), files=paths),
    )
    result.warnings += warnings
    return result


@operation("memory log", example="memory log --limit 5 --as ridge", needs=Needs.PERSONA, private=True)
async def memory_log(tavern: Tavern, caller: Caller, *, limit: int = 20) -> Result[Log]:
    """Show the history of your memory, newest first."""
    refusals.check_limit(limit)
    async with writes.locked(tavern, caller.me) as folder:
        commits = await asyncio.to_thread(folder.history.log, min(limit, MOST_COMMITS))
    data = [
        CommitData(revision=each.revision, at=clock.stamp(datetime.fromtimestamp(each.at, UTC)), subject=each.subject)
        for each in commits
    ]
    async with tavern.read() as tx:
        lines = [f"{each['revision'][:8]} {tx.local(each['at'])} {each['subject']}" for each in data]
    return Result("\n".join(lines), Log(path=str(folder.root), commits=data))


@operation("memory check", example="memory check --as ridge", needs=Needs.PERSONA, private=True)
async def memory_check(tavern: Tavern, caller: Caller) -> Result[Verdict]:
    """Check that your memory is valid, on disk and as committed. Exits with 1 if it is not."""
    committed = json.loads((await audit.refresh(tavern, caller.me)).problems)
    async with writes.locked(tavern, caller.me) as folder:
        changed, _gone, on_disk = await asyncio.to_thread(writes.uncommitted, folder)
        unread = await asyncio.to_thread(writes.passed_over, folder)
    async with tavern.read() as tx:
        problems = list(dict.fromkeys([*on_disk.values(), *committed, *unread, *await writes.failures(tx, caller.me)]))
    lines = problems or [_("Memory is valid.")]
    lines += [prompts.commit_advice(changed)] if changed else []
    result = Result(
        "\n".join(lines), Verdict(path=str(folder.root), ok=not problems, problems=problems, uncommitted=changed)
    )
    result.ok = not problems
    result.warnings += [] if problems else layout.index_advice(entries.current_text(folder, layout.INDEX) or "")
    return result


@operation(
    "memory adopt",
    example="memory adopt my-workspace --as ridge",
    role=Role.MEMBER,
    needs=Needs.PERSONA,
    writes=True,
    private=True,
    doors=Door.CLI,
)
async def memory_adopt(
    tavern: Tavern, caller: Caller, dir: Path, *, approve: bool = False, sessions: Path | None = None
) -> Result[Adopted]:
    """Make an existing workspace your memory folder, in place.

    It takes the place of the earlier memory at once; adopting that folder again brings it back. Until --approve
    is given, dreams there only preview. --sessions names a folder of JSONL session logs.
    """
    if sessions and not sessions.is_dir():
        raise Refusal("bad_path", _("{path} is not a folder.", path=sessions))
    persona, warnings = await workspace.adopt(tavern, caller.me, dir, approve=approve, steps=caller.steps)
    async with tavern.write() as tx:
        if sessions:
            await conversations.add_transcript(tx, persona.id, str(sessions.resolve()))
        registered = await conversations.transcripts(tx, persona.id)
    folder = writes.folder_of(tavern.settings, persona)
    unread = folder.passed_over()
    present = {
        name: (folder.root / name).exists() and name not in unread for name in (layout.INDEX, "SOUL.md", "memory/")
    }
    present[_("session logs")] = bool(workspace.session_logs(folder, registered))
    found, missed = ([name for name, there in present.items() if there == wanted] for wanted in (True, False))
    ignored = writes.examine_disk(folder).ignored
    lines = [
        _("{path} is now the memory of {name}.", path=folder.root, name=persona.name),
        _(
            "Found: {found}. Not found: {missed}. Not memory: {ignored}.",
            found=listed(found) or "-",
            missed=listed(missed) or "-",
            ignored=listed(ignored) or "-",
        ),
        _("Dreams may write there.")
        if persona.workspace_approved or not folder.adopted
        else _("`tavernkeep memory adopt DIR --approve --as {name}` lets dreams write there.", name=persona.name),
    ]
    result = Result(
        "\n".join(lines),
        Adopted(
            path=str(folder.root),
            found=found,
            missed=missed,
            ignored=ignored,
            approved=bool(persona.workspace_approved),
        ),
    )
    result.warnings += warnings
    return result
