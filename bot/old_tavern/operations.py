"""The `import` command."""

import sys
from pathlib import Path
from typing import TypedDict

from bot.core.errors import explain
from bot.core.i18n import N_, _
from bot.core.operations import Caller, Door, Group, Result, Role, operation
from bot.core.tavern import Tavern
from bot.old_tavern import importer, report

STAGES = {
    "reading": N_("Reading"),
    "messages": N_("Messages"),
    "ledger": N_("Ledger"),
    "letters": N_("Letters"),
    "attachments": N_("Attachments"),
    "index": N_("Search index"),
}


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


def _show_progress(stage: str, done: int, total: int) -> None:
    """Count a stage up on one line of standard error. A pipe gets only the stage's last count."""
    line = f"{_(STAGES[stage])}: {done}/{total}" + "\n" * (done == total)
    if sys.stderr.isatty() or done == total:
        sys.stderr.write("\r" * sys.stderr.isatty() + line)
        sys.stderr.flush()


@operation(
    "import",
    example="import AgentCommands --dry-run",
    group=Group.SETUP,
    role=Role.OWNER,
    doors=Door.CLI,
    writes=True,
    sets_up=True,
)
async def run_import(tavern: Tavern, caller: Caller, dir: Path, *, dry_run: bool = False) -> Result[Imported]:
    """Move a file-based tavern in: its AgentCommands folder, or any part of it. Run it again to add what is new."""
    summary = await importer.run(tavern, dir, _show_progress, dry_run=dry_run, steps=caller.steps)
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
