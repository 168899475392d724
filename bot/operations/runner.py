"""Running an operation for any door: who is calling, whether they may, and exactly once."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from bot import printed, refusals
from bot.continuity import checkin
from bot.errors import EXPECTED, Refusal, Unfinished, explain
from bot.i18n import _
from bot.operations import registry, request_ids
from bot.operations.registry import Caller, Door, Needs, Operation, Role
from bot.operations.request_ids import Replay, RequestId
from bot.operations.result import Result
from bot.printed import Reader, Way
from bot.tavern import firing, limits, names, people
from bot.tavern.context import Tavern, Tx
from bot.text import neutralise
from storage import moves, rights, roster, wakes
from storage.roster import Actor, Speaker

LONGEST_REQUEST_ID = 200
WAYS = {Door.CLI: Way.SHELL, Door.TEXT: Way.CHAT, Door.SLASH: Way.CHAT, Door.MCP: Way.TOOLS, Door.HOOK: Way.TOOLS}
NO_CHECKIN_REMINDER = ("wake", "brief", "checkin", "sleep", "chat")
# These deliver the timed dings that are due first, so that they come with no bot running. `wait` does so as it goes.
SHOW_NEWS = ("wake", "brief", "today", "ding list", "session start", "session prompt", "session tool", "session stop")


@dataclass(frozen=True)
class Ticket:
    """The facts that a door knows about a call, such as who makes it."""

    door: Door
    name: str | None = None  # --as
    pinned_to: str | None = None  # a name whose actor is the account, and that speaks by default
    account_id: int | None = None  # an authenticated actor
    request_id: str | None = None
    at: datetime | None = None  # a Discord message's own time
    bounded: bool = False  # the answer goes to a model or to the channel
    file: Path | None = None  # that its text was read from


async def ensure_owner(tavern: Tavern, *, rename_owner: bool = False) -> list[str]:
    """Create the database and its owner on first use. Only the owner's own `run` and `init` may rename.

    It also finishes a persona's rename that was interrupted, and returns a warning if that fails.
    """
    if tavern.is_open:
        return []
    async with tavern.read() as tx:
        before, has_moves = await roster.owner(tx), await moves.pending(tx)
    warnings = await _finish_moves(tavern) if has_moves else []
    if rename_owner or not before or not (tavern.settings.home / rights.FILE).exists():
        async with tavern.write() as tx:
            tx.rights_changed = True
            await people.settle_owner(tx, rename=rename_owner)
            if before and (name := (await people.owner(tx)).name) != before.name:
                from bot.memory import entries  # Hardly any command needs it.

                await entries.rename_human(tx, before.name, name)
    tavern.is_open = True
    return warnings


async def _finish_moves(tavern: Tavern) -> list[str]:
    from bot.continuity import renaming  # Hardly any command needs it.

    try:
        await renaming.finish_moves(tavern)
    except EXPECTED as error:
        return [_("A renamed persona's files have not all moved yet. {cause}", cause=explain(error).message)]
    return []


async def identify(tx: Tx, ticket: Ticket, needs: Needs) -> Caller:
    """Return the caller that a ticket stands for, refusing a name that its account may not use."""
    pinned = await names.find(tx, ticket.pinned_to) if ticket.pinned_to else None
    account = pinned.actor if pinned else None
    if ticket.account_id:
        account = await roster.actor(tx, ticket.account_id)
        while account.merged_into:
            account = await roster.actor(tx, account.merged_into)
    speaker = await names.find(tx, ticket.name) if ticket.name is not None else pinned
    named = speaker is not None
    if speaker is None:
        if account is None and needs is not Needs.NOBODY:
            raise refusals.name_needed()
        speaker = await _default_speaker(tx, account or await people.owner(tx), needs)
    if account and speaker.actor.id != account.id and not account.is_owner:
        raise refusals.not_your_name(speaker.name, account.name)
    if needs is Needs.PERSONA:
        await names.require_persona(tx, speaker)
    return Caller(speaker.actor, speaker.persona, ticket.door, account, named, bounded=ticket.bounded)


async def _default_speaker(tx: Tx, actor: Actor, needs: Needs) -> Speaker:
    """Return the actor as its only awake persona, or else in its own name.

    Where a persona is a must, its only one will do.
    """
    if actor.is_owner and needs is not Needs.PERSONA:
        return Speaker(actor)
    own = [persona for persona in await roster.personas(tx, actor.id) if not persona.retired_at]
    awake = [persona for persona in own if await wakes.current(tx, persona.id)]
    candidates = awake or (own if needs is Needs.PERSONA else [])
    return Speaker(actor, candidates[0] if len(candidates) == 1 else None)


def authorise(operation: Operation, caller: Caller) -> None:
    if caller.door not in operation.doors:
        raise refusals.wrong_door(operation.name)
    has_role = Role[caller.actor.role.upper()] >= operation.role
    if caller.has_owners_rights if operation.owners_say else has_role:
        return
    if operation.role is Role.OWNER:
        raise refusals.owner_only(operation.name)
    raise Refusal(
        "guest",
        _(
            "A guest cannot run `{command}`. The owner can admit you: `tavernkeep actor set {name} --role member`.",
            command=operation.name,
            name=caller.actor.name,
        ),
    )


def _check_arguments(arguments: dict[str, Any], ticket: Ticket) -> None:
    if ticket.request_id is not None and not 0 < len(ticket.request_id) <= LONGEST_REQUEST_ID:
        raise Refusal("bad_request_id", _("A request id has 1 to {limit} characters.", limit=LONGEST_REQUEST_ID))
    for value in filter(None, (*arguments.values(), ticket.name, ticket.pinned_to, ticket.request_id)):
        for text in value if isinstance(value, list | tuple) else [value]:
            try:
                str(text).encode("utf-8")
            except UnicodeEncodeError:
                raise Refusal(
                    "unreadable", _("An argument is not valid Unicode. Pass the text as UTF-8, or with --file.")
                ) from None


async def call(tavern: Tavern, ticket: Ticket, name: str, /, **arguments: Any) -> Result[Any]:
    """Run one operation by its name. Doors come here through `bot.doors.dispatch`."""
    with printed.read_by(Reader(WAYS[ticket.door])):
        return await _call(tavern, ticket, registry.get(name), arguments)


async def _authorised(tx: Tx, ticket: Ticket, operation: Operation) -> Caller:
    """Return the caller if it may run the operation. From here on, the commands that are printed name it."""
    caller = await identify(tx, ticket, operation.needs)
    # Where the door itself says who is speaking, as in a pinned shell, a command needs no --as.
    is_implied = caller.account and ticket.name is None
    printed.READER.set(Reader(WAYS[ticket.door], None if is_implied else caller.name, ticket.door is Door.HOOK))
    authorise(operation, caller)
    if ticket.file:
        from bot.operations import own_files  # Few calls have a file.

        await own_files.check_may_use(tx, caller, ticket.file)
    return caller


async def _call(tavern: Tavern, ticket: Ticket, operation: Operation, arguments: dict[str, Any]) -> Result[Any]:
    _check_arguments(arguments, ticket)
    if operation.writes and operation.counted:  # The rest take a prompt, which is neither posted nor stored.
        limits.check_no_key(tavern.settings, *map(str, arguments.values()))
        limits.check_no_placeholder(*map(str, arguments.values()))
    tavern.database.may_create |= operation.sets_up
    warnings = await ensure_owner(tavern)
    if operation.name in SHOW_NEWS:
        from bot.continuity import reminders  # The other commands start sooner without it.

        await reminders.deliver_due(tavern)
    if operation.prepare:
        async with tavern.read() as tx:
            caller = await _authorised(tx, ticket, operation)
        warnings += await operation.prepare(tavern, caller)
    run = _in_one_transaction if operation.takes_transaction else _in_its_own_transactions
    if operation.writes and ticket.request_id and not operation.takes_transaction:
        async with request_ids.one_at_a_time(tavern, ticket.request_id):
            result = await run(tavern, ticket, operation, arguments)
    else:
        result = await run(tavern, ticket, operation, arguments)
    result.warnings = [neutralise(warning) for warning in dict.fromkeys(warnings + result.warnings)]
    if not operation.trusted:
        result.text = neutralise(result.text)
    return result


async def delivered(tavern: Tavern, result: Result[Any]) -> None:
    """Mark a result as read, now that its reader has it. So a crash repeats it, and never loses it."""
    if result.receipt:
        async with tavern.write() as tx:
            await result.receipt(tx)


async def _in_one_transaction(
    tavern: Tavern, ticket: Ticket, operation: Operation, arguments: dict[str, Any]
) -> Result[Any]:
    async with tavern.write(ticket.at) if operation.writes else tavern.read() as tx:
        caller, request, earlier = await _admit(tx, ticket, operation, arguments)
        if not earlier:
            result = await operation.function(tx, caller, **arguments)
            await _remind(tx, operation, caller)
            if request:
                await request.keep(tx, result)
    if earlier:
        return await earlier.finished(tavern)
    result.warnings += tx.warnings
    return result


async def _in_its_own_transactions(
    tavern: Tavern, ticket: Ticket, operation: Operation, arguments: dict[str, Any]
) -> Result[Any]:
    async with tavern.write(ticket.at) if operation.writes else tavern.read() as tx:
        caller, request, earlier = await _admit(tx, ticket, operation, arguments)
        await _remind(tx, operation, caller)
        if operation.writes:
            caller = replace(caller, steps=await request_ids.steps_of(tx, request))
    if earlier:
        return earlier.result
    try:
        result = await operation.function(tavern, caller, **arguments)
    except Unfinished:
        raise
    except Exception as error:
        if operation.writes and await request_ids.has_begun(tavern, caller.steps):
            raise Unfinished(explain(error).message) from error
        raise
    result.warnings += tx.warnings
    if request:
        with suppress(*EXPECTED):  # It is done all the same, and its steps tell a retry so.
            async with tavern.write() as tx:
                await request.keep(tx, result)
    return result


async def _admit(
    tx: Tx, ticket: Ticket, operation: Operation, arguments: dict[str, Any]
) -> tuple[Caller, RequestId | None, Replay | None]:
    """Return the caller, the request's id if it is to be kept, and its result if it was made before."""
    caller = await _authorised(tx, ticket, operation)
    request = None
    if operation.writes and ticket.request_id and not operation.secret:
        request = RequestId.of(ticket.request_id, caller, operation, arguments)
        if earlier := await request.replay(tx):
            return caller, request, earlier
    if operation.writes and not operation.owners_say:
        await firing.note_activity(tx, caller, counted=operation.counted)
    return caller, request, None


async def _remind(tx: Tx, operation: Operation, caller: Caller) -> None:
    is_spared = operation.name in NO_CHECKIN_REMINDER or operation.owners_say or caller.door is Door.HOOK
    wanted = caller.persona and not is_spared
    if wanted and await checkin.is_overdue(tx, caller.me):
        tx.warn(checkin.reminder(caller.me))
