"""Finding what is wrong with a home. Each problem names a way out."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from bot.core import clock, hints, settings
from bot.core.errors import EXPECTED, explain, not_read, without_advice
from bot.core.i18n import _, sentences
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from bot.memory import audit, writes
from bot.minds import budget
from bot.people import accounts
from bot.upkeep import backup, hook_files
from bot.wakes import brief
from storage import backups, clients, health, jobs, letters, memory, people, tokens
from storage.db import outbox
from storage.errors import BadDatabase, StorageError
from storage.files import history, locks
from storage.memory import Write
from storage.people import Persona

FAILURES_WORTH_TELLING = 3


class HookData(TypedDict):
    persona: str
    client: str
    folder: str | None
    last_ran: str | None


@dataclass
class Findings:
    """The problems and remarks that `doctor` has found."""

    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # worth knowing when all is well
    hooks: list[HookData] = field(default_factory=list)
    minds: list[budget.MindData] = field(default_factory=list)

    def mendable(self, problem: str) -> None:
        """Add a problem that `doctor --repair` mends."""
        self.problems.append(sentences(problem, _("`tavernkeep doctor --repair` mends this.")))


async def examine(tavern: Tavern) -> Findings:
    found = Findings(remarks=settings.local_overrides(tavern.settings))
    async with tavern.read() as tx:
        if damage := await health.damage(tx):  # No other check could trust a damaged database.
            raise BadDatabase(tavern.database.path, one_line("; ".join(damage), 300))
        for check in (
            _database,
            _letters,
            _writes,
            _jobs,
            _channel,
            _backups,
            _projects,
            _user_connections,
            _hooks,
            _minds,
        ):
            await check(tx, found)
        personas = await people.personas(tx)
        pending = await memory.unfinished(tx)
    try:
        await asyncio.to_thread(history.check_git)
    except StorageError as error:
        found.problems.append(_finding(error))
        return found
    for persona in personas:
        await _memory(tavern, persona, [write for write in pending if write.persona_id == persona.id], found)
    return found


def _finding(error: BaseException) -> str:
    return without_advice(explain(error).message)


async def _database(tx: Tx, found: Findings) -> None:
    for folder in (await accounts.unclaimed_folders(tx)).values():
        problem = _(
            "{path} belongs to no persona. If the database was lost, `tavernkeep restore --in-place FILE` with an"
            " older backup brings it back. Otherwise move the folder away.",
            path=folder,
        )
        # A letters folder that was chosen by a setting may well hold other things.
        (found.problems if folder.is_relative_to(tx.settings.home) else found.remarks).append(problem)
    found.remarks += await hints.if_empty(tx)
    for _id, name, balance, total in await tokens.mismatches(tx):
        found.mendable(
            _(
                "The balance of {name} is {balance}, but its ledger says {total}.",
                name=name,
                balance=balance,
                total=total,
            )
        )


async def _letters(tx: Tx, found: Findings) -> None:
    missing = [each.path for each in await letters.under(tx) if not (tx.settings.letters / each.path).is_file()]
    if missing:
        found.mendable(_("Letter files are missing: {count}, such as {path}.", count=len(missing), path=missing[0]))


async def _writes(tx: Tx, found: Findings) -> None:
    for persona in await people.personas(tx):
        if await memory.writes(tx, persona.id) and not locks.is_held(writes.folder_of(tx.settings, persona).lock):
            found.mendable(_("A write to the memory of {name} is unfinished.", name=persona.name))
        way_out = _("`tavernkeep doctor --repair` tries again, and --discard gives it up.")
        found.problems += [sentences(without_advice(each), way_out) for each in await writes.failures(tx, persona)]


async def _backups(tx: Tx, found: Findings) -> None:
    if since := await backup.overdue_since(tx):
        found.mendable(_("The tavern is in use, and has had no backup since {at}.", at=tx.local(since)))
    newest, faults = await asyncio.to_thread(backups.newest_nightly, tx.settings.home)
    if newest:
        for fault in faults:
            problem = _("The backup {path} is not whole: {why}", path=newest.name, why=without_advice(fault))
            found.problems.append(
                sentences(problem, _("Once that is mended, `tavernkeep doctor --repair` makes it again."))
            )


async def _projects(tx: Tx, found: Findings) -> None:
    for each in await clients.listed(tx):
        facts = {"name": each.persona, "client": each.client, "path": each.folder}
        hook_file = hook_files.BY_CLIENT.get(each.client)
        if not Path(each.folder).is_dir():  # Projects do end, so this is no fault.
            gone = _(
                "{name} in {client}: the folder {path} is gone. If it has moved, run `tavernkeep connect {client} "
                "--as {name} --dir DIR` there.",
                **facts,
            )
            found.remarks.append(gone)
        elif hook_file and not hook_files.has_our_hook(Path(each.folder, hook_file)):
            found.problems.append(
                _(
                    "{name} in {client}: {path} has lost its hooks. Run `tavernkeep connect {client} --as {name} --dir "
                    "{path}` again, or with --remove.",
                    **facts,
                )
            )


async def _user_connections(tx: Tx, found: Findings) -> None:
    used = {each.client for each in await clients.hooked(tx) if each.last_ran}
    for client, connection in (await clients.for_user(tx)).items():
        if connection.hook_file and not hook_files.has_our_hook(Path(connection.hook_file)):
            found.problems.append(
                _(
                    "{path} has lost its hooks. Run `tavernkeep connect {client} --user` again, or with --remove.",
                    path=connection.hook_file,
                    client=client,
                )
            )
        elif connection.hook_file and client not in used:
            never = _("{client} is connected for every folder, and no persona has woken in it yet.", client=client)
            found.facts.append(never)
        else:
            found.facts.append(_("{client} is connected for every folder.", client=client))


async def _hooks(tx: Tx, found: Findings) -> None:
    for each in await clients.hooked(tx):
        found.hooks.append(
            HookData(persona=each.persona, client=each.client, folder=each.folder, last_ran=each.last_ran)
        )
        who = {"name": each.persona, "client": each.client}
        if each.last_ran:
            found.facts.append(
                _("{name} in {client}: its hook last ran {age}.", age=clock.ago(each.last_ran, tx.now), **who)
            )
        elif each.client in hook_files.BY_CLIENT and each.folder and Path(each.folder).is_dir():
            never = _(
                "{name} in {client}: its hook has never run. Start the agent in {path}, and accept what it asks.",
                path=each.folder,
                **who,
            )
            found.facts.append(never)


async def _minds(tx: Tx, found: Findings) -> None:
    in_use = await budget.in_use(tx)
    found.minds = [await budget.data(tx, persona, mind) for persona, mind in in_use]
    found.facts += [budget.describe(tx, each) for each in found.minds]
    found.problems += filter(None, dict.fromkeys([await budget.problem(tx, *each) for each in in_use]))


async def _jobs(tx: Tx, found: Findings) -> None:
    for timer in await jobs.failing_timers(tx, FAILURES_WORTH_TELLING):
        problem = _(
            "The job {job} has failed {count} times in a row, and will be tried again: {why}",
            job=timer.job,
            count=timer.failures,
            why=one_line(without_advice(timer.problem or ""), 500),
        )
        found.problems.append(problem)


async def _channel(tx: Tx, found: Findings) -> None:
    tavern = tx.tavern
    if tx.settings.discord_token and not tx.settings.channel_id:
        found.problems.append(_("There is a Discord token but no TAVERN_CHANNEL_ID. `tavernkeep init` sets it."))
    found.problems += [
        sentences(each, _("`tavernkeep doctor --discard` clears this.")) for each in await jobs.all_set_aside(tx)
    ]
    for item in await outbox.refused(tx):
        problem = _(
            "Discord refused outbox item {id} ({kind}): {why}",
            id=item.id,
            kind=item.kind,
            why=one_line(item.problem or "", 200),
        )
        found.problems.append(
            sentences(problem, _("`tavernkeep doctor --repair` tries again, and --discard gives it up."))
        )
    if not await tx.has_channel():
        return
    waiting, since = await outbox.count_waiting(tx)
    backlog = (
        _("Waiting for Discord: {count}, the oldest from {age}.", count=waiting, age=clock.ago(since, tx.now))
        if since
        else ""
    )
    if not locks.is_held(tavern.bot_lock):
        found.problems.append(sentences(_("The bot is down. Start it with `tavernkeep run`."), backlog))
    elif not tavern.bot_is_connected():
        found.problems.append(
            sentences(_("The bot is running, but not connected to Discord. See logs/tavernkeep.log."), backlog)
        )
    elif (first := await outbox.next_waiting(tx)) and first.problem:
        held_up = _("The outbox is held up: {why}", why=one_line(first.problem, 200))
        found.problems.append(sentences(held_up, backlog, _("`tavernkeep doctor --discard` gives up the first item.")))
    with suppress(OSError, ValueError):  # What the bot last saw: permissions, or why it stopped.
        found.problems += json.loads(tavern.heartbeat.read_text(encoding="utf-8"))


async def _memory(tavern: Tavern, persona: Persona, pending: list[Write], found: Findings) -> None:
    folder = writes.folder_of(tavern.settings, persona)
    if any(write.kind == "seed" for write in pending):
        return
    if not folder.root.is_dir() or not folder.history.git_dir.is_dir():
        found.problems.append(writes.gone(persona, folder).message)
        return
    try:
        if damage := await asyncio.to_thread(folder.history.damage):
            found.problems.append(writes.damaged(persona, damage))
            return
        problems = await asyncio.to_thread(writes.passed_over, folder)
        problems += [not_read(path, error) for path, error in (await asyncio.to_thread(folder.unreadable)).items()]
        if not pending:  # An audit would finish the pending writes, and only a repair may change anything.
            problems += json.loads((await audit.refresh(tavern, persona)).problems)
    except EXPECTED as error:
        problems = [_finding(error)]
    found.problems += [f"{persona.name}: {each}" for each in problems]
    async with tavern.read() as tx:
        found.problems += filter(None, [await brief.outgrown(tx, persona)])
