"""Looking after the home: `doctor`, `backup` and `export`."""

from pathlib import Path
from typing import NotRequired, TypedDict

from bot.core import hints
from bot.core.i18n import _
from bot.core.operations import Caller, Door, Group, Result, Role, operation
from bot.core.tavern import Tavern, Tx
from bot.minds.budget import MindData
from bot.old_tavern import importer, report
from bot.upkeep import backup, doctor, export
from bot.upkeep import repair as repairs

TALLY = report.TALLY


class Diagnosis(TypedDict):
    ok: bool
    problems: list[str]
    home: NotRequired[str]
    hooks: NotRequired[list[doctor.HookData]]
    minds: NotRequired[list[MindData]]


class Archive(TypedDict):
    path: str
    left_out: list[str]


class Exported(TypedDict):
    exported: dict[str, int]
    also: dict[str, int]


@operation("doctor", example="doctor", group=Group.UPKEEP, role=Role.OWNER, private=True, slow=True)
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


@operation("backup", example="backup tavern.zip", group=Group.UPKEEP, role=Role.OWNER, doors=Door.CLI, writes=True)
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


@operation("export", example="export tavern-copy", group=Group.UPKEEP, role=Role.OWNER, doors=Door.CLI)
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
