"""Looking after the home: doctor, backup, import and export."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NotRequired, TypedDict

from bot.errors import explain
from bot.i18n import N_, _
from bot.minds.status import MindData
from bot.operations import doctor
from bot.operations import repair as repairs
from bot.operations.registry import Caller, Door, Role, operation
from bot.operations.result import Result
from bot.tavern import hints
from bot.tavern.context import Tavern, Tx
from bot.transfer import backup, export
from bot.transfer.old_tavern import importer, report
from bot.transfer.old_tavern.contents import Progress

TALLY = report.TALLY
STAGES = {
    "reading": N_("Reading"),
    "messages": N_("Messages"),
    "ledger": N_("Ledger"),
    "letters": N_("Letters"),
    "attachments": N_("Attachments"),
    "index": N_("Search index"),
}


class Diagnosis(TypedDict):
    ok: bool
    problems: list[str]
    home: NotRequired[str]
    hooks: NotRequired[list[doctor.HookData]]
    minds: NotRequired[list[MindData]]


class Archive(TypedDict):
    path: str
    left_out: list[str]


class Imported(TypedDict):
    imported: dict[str, int]
    batons: int
    skipped: list[dict[str, str]]
    guessed: list[dict[str, str]]
    merged: dict[str, str]
    left: dict[str, int]
    notes: list[str]
    also: dict[str, int]
    updated: int
    left_behind: dict[str, int]
    report: str | None


class Exported(TypedDict):
    exported: dict[str, int]
    also: dict[str, int]


@operation("doctor", role=Role.OWNER, private=True, slow=True)
async def run_doctor(
    tavern: Tavern, caller: Caller, *, repair: bool = False, discard: bool = False
) -> Result[Diagnosis]:
    """Check the database, the files, the outbox and the bot. Exits with 1 if something is wrong.

    --repair mends what can be derived, and tries again what failed. --discard gives that up instead.
    """
    warnings = await repairs.repair(tavern, discard=discard) if repair or discard else []
    found = await doctor.examine(tavern)
    text = "\n".join(f"✗ {problem}" for problem in found.problems) or _(
        "All is well in {path}.", path=tavern.settings.home
    )
    data = Diagnosis(
        ok=not found.problems,
        problems=found.problems,
        home=str(tavern.settings.home),
        hooks=found.hooks,
        minds=found.minds,
    )
    result = Result("\n".join([text, *found.facts]), data)
    result.ok, result.warnings = not found.problems, warnings + found.remarks
    return result


@operation("backup", role=Role.OWNER, doors=Door.CLI, writes=True)
async def make_backup(tavern: Tavern, caller: Caller, file: Path) -> Result[Archive]:
    """Copy the whole home into one zip file, while it is in use. The token and the keys are left out."""
    faults = await backup.create(tavern, file, caller.steps.request)
    text = (
        _("Backed up to {path}, all but what is named.", path=file) if faults else _("Backed up to {path}.", path=file)
    )
    result = Result(text, Archive(path=str(file.resolve()), left_out=faults), list(faults))
    result.ok, result.is_partial = not faults, bool(faults)
    async with tavern.read() as tx:
        result.warnings += await hints.if_empty(tx)
    return result


@contextmanager
def _progress_bars() -> Iterator[Progress]:
    """Yield a callback that shows progress bars on standard error. A pipe gets one line a stage."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), disable=not sys.stderr.isatty()) as bars:
        tasks = {}

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(_(STAGES[stage]))
            bars.update(tasks[stage], completed=done, total=total)
            if bars.disable and done == total:
                sys.stderr.write(f"{_(STAGES[stage])}: {done}/{total}\n")

        yield advance


@operation("import", role=Role.OWNER, doors=Door.CLI, writes=True, sets_up=True)
async def run_import(tavern: Tavern, caller: Caller, dir: Path, *, dry_run: bool = False) -> Result[Imported]:
    """Move a file-based tavern in: its AgentCommands folder, or any part of it. Run it again to add what is new."""
    with _progress_bars() as progress:
        summary = await importer.run(tavern, dir, progress, dry_run=dry_run, steps=caller.steps)
    tree, details = summary.old.tree, None
    try:
        details = None if dry_run else report.write_details(tavern, summary)
    except OSError as error:  # The import itself is done.
        summary.warnings.append(explain(error).message)
    data = Imported(
        imported={name: summary.counts[name] for name in importer.COUNTED},
        batons=summary.counts["batons"],
        skipped=tree.skipped,
        guessed=tree.guessed,
        merged=summary.merged,
        left=dict(tree.left),
        notes=summary.notes,
        also={name: summary.counts[name] for name in importer.ALSO_COUNTED},
        updated=summary.counts["updated"],
        left_behind=dict(tree.left_behind()),
        report=str(details) if details else None,
    )
    return Result(report.screen(summary, details, dry_run=dry_run), data, summary.warnings)


@operation("export", role=Role.OWNER, doors=Door.CLI)
async def run_export(tx: Tx, caller: Caller, dir: Path) -> Result[Exported]:
    """Write a readable copy in the file-based layout. Only `backup` holds everything."""
    counts = await export.Export(tx, dir).run()
    first, second = report.tallies(counts)
    return Result(
        _("Exported to {path}: {tally}.", path=dir, tally=first) + "\n" + _("Also: {tally}.", tally=second),
        Exported(
            exported={name: counts[name] for name in importer.COUNTED},
            also={name: counts[name] for name in importer.ALSO_COUNTED},
        ),
    )
