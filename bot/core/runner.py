"""Running an operation for any door: who is calling, whether they may, and exactly once."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from bot.core import limits, printed, refusals, request_ids
from bot.core.errors import EXPECTED, Refusal, Unfinished, explain
from bot.core.i18n import _
from bot.core.operations import Agent, Caller, Door, Needs, Operation, Result, Role
from bot.core.printed import Reader, Way
from bot.core.request_ids import Replay, RequestId
from bot.core.tavern import Tavern, Tx
from bot.core.text import neutralise

LONGEST_REQUEST_ID = 200
WAYS = {Door.CLI: Way.SHELL, Door.TEXT: Way.CHAT, Door.SLASH: Way.CHAT, Door.MCP: Way.TOOLS, Door.HOOK: Way.TOOLS}


class Ticket(NamedTuple):
    """The facts that a door knows about a call, such as who makes it."""

    door: Door
    name: str | None = None  # --as
    pinned_to: str | None = None  # a name whose actor is the account, and that speaks by default
    account_id: int | None = None  # an authenticated actor
    request_id: str | None = None
    at: datetime | None = None  # a Discord message's own time
    bounded: bool = False  # the answer goes to a model or to the channel
    file: Path | None = None  # the file that the call's text was read from
    agent: Agent | None = None


class Features(NamedTuple):
    """What the tavern's features add to every call. `bot.calls` supplies them."""

    open_tavern: Callable[[Tavern], Awaitable[list[str]]]  # returns warnings
    identify: Callable[[Tx, Ticket, Needs], Awaitable[Caller]]
    check_file: Callable[[Tx, Caller, Path], Awaitable[None]]  # checks `Ticket.file`
    note_write: Callable[[Tx, Caller, Operation], Awaitable[None]]
    remind: Callable[[Tx, Caller], Awaitable[None]]
    finish_files: Callable[[Tavern, str | None], Awaitable[None]]  # takes a transaction's stamp


def authorise(operation: Operation, caller: Caller) -> None:
    if caller.door not in operation.doors:
        raise refusals.wrong_door(operation.name)
    has_role = Role[caller.actor.role.upper()] >= operation.role
    if caller.has_owners_rights if operation.owners_say else has_role:
        return
    if operation.role is Role.OWNER:
        raise refusals.owner_only(operation.name, caller.agent)
    raise Refusal(
        "guest",
        _(
            "A guest cannot run `{command}`. The owner can admit you: `tavernkeep actor set {name} --role member`.",
            command=operation.name,
            name=caller.actor.name,
        ),
    )


def check_unicode(*values: object) -> None:
    for value in filter(None, values):
        for text in value if isinstance(value, list | tuple) else [value]:
            try:
                str(text).encode("utf-8")
            except UnicodeEncodeError:
                raise Refusal(
                    "unreadable", _("An argument is not valid Unicode. Pass the text as UTF-8, or with --file.")
                ) from None


def reader_of(ticket: Ticket, caller: Caller) -> Reader:
    """Return who reads the printed commands.

    The commands need no --as when the door already knows the speaker, as with a pinned name.
    """
    is_implied = caller.account and ticket.name is None
    return Reader(WAYS[ticket.door], None if is_implied else caller.name, ticket.door is Door.HOOK)


def shown_warnings(warnings: list[str]) -> list[str]:
    """Return each warning once, with the tavern's own tags neutralised."""
    return [neutralise(warning) for warning in dict.fromkeys(warnings)]


async def delivered(tavern: Tavern, result: Result[Any]) -> None:
    """Mark a result as read, once its reader has it. A crash can then repeat a result, but never lose one."""
    if result.receipt:
        async with tavern.write() as tx:
            await result.receipt(tx)


@dataclass(frozen=True)
class Run:
    """One call of an operation."""

    features: Features
    tavern: Tavern
    ticket: Ticket
    operation: Operation
    arguments: dict[str, Any]

    async def result(self) -> Result[Any]:
        with printed.read_by(Reader(WAYS[self.ticket.door])):
            self._check_arguments()
            warnings = await self._prepare()
            if self.operation.takes_transaction:
                result = await self._in_one_transaction()
            elif self.operation.writes and self.ticket.request_id:
                async with request_ids.one_at_a_time(self.tavern, self.ticket.request_id):
                    result = await self._in_its_own_transactions()
            else:
                result = await self._in_its_own_transactions()
        result.warnings = shown_warnings(warnings + result.warnings)
        if not self.operation.trusted:
            result.text = neutralise(result.text)
        return result

    def _check_arguments(self) -> None:
        ticket = self.ticket
        if ticket.request_id is not None and not 0 < len(ticket.request_id) <= LONGEST_REQUEST_ID:
            raise Refusal("bad_request_id", _("A request id has 1 to {limit} characters.", limit=LONGEST_REQUEST_ID))
        check_unicode(*self.arguments.values(), ticket.name, ticket.pinned_to, ticket.request_id)
        if self.operation.writes and self.operation.counted:  # Uncounted writes take a prompt, which is not stored.
            limits.check_no_key(self.tavern.settings, *map(str, self.arguments.values()))
            limits.check_no_placeholder(*map(str, self.arguments.values()))

    async def _prepare(self) -> list[str]:
        """Do what comes before the transaction, and return warnings."""
        self.tavern.database.may_create |= self.operation.sets_up
        warnings = await self.features.open_tavern(self.tavern)
        if self.operation.prepare:
            async with self.tavern.read() as tx:
                caller = await self._authorised(tx)
            warnings += await self.operation.prepare(self.tavern, caller)
        return warnings

    async def _authorised(self, tx: Tx) -> Caller:
        """Return the caller if it may run the operation. From here on, printed commands carry the caller's name."""
        caller = await self.features.identify(tx, self.ticket, self.operation.needs)
        printed.READER.set(reader_of(self.ticket, caller))
        authorise(self.operation, caller)
        if self.ticket.file:
            await self.features.check_file(tx, caller, self.ticket.file)
        return caller

    def _transaction(self) -> AbstractAsyncContextManager[Tx]:
        return self.tavern.write(self.ticket.at) if self.operation.writes else self.tavern.read()

    async def _in_one_transaction(self) -> Result[Any]:
        async with self._transaction() as tx:
            caller, request, earlier = await self._admit(tx)
            if not earlier:
                result = await self.operation.function(tx, caller, **self.arguments)
                await self._remind(tx, caller)
                if request:
                    await request.keep(tx, result)
        if earlier:
            return await self._finished(earlier)
        result.warnings += tx.warnings
        return result

    async def _finished(self, earlier: Replay) -> Result[Any]:
        """Return an earlier try's result.

        That try may have been killed after its commit, so any files that it left unwritten are written first.
        """
        try:
            await self.features.finish_files(self.tavern, earlier.at)
        except EXPECTED as error:
            raise Unfinished(explain(error).message) from error
        return earlier.result

    async def _in_its_own_transactions(self) -> Result[Any]:
        async with self._transaction() as tx:
            caller, request, earlier = await self._admit(tx)
            await self._remind(tx, caller)
            if self.operation.writes:
                caller = replace(caller, steps=await request_ids.steps_of(tx, request))
        if earlier:
            return earlier.result
        try:
            result = await self.operation.function(self.tavern, caller, **self.arguments)
        except Unfinished:
            raise
        except Exception as error:
            if self.operation.writes and await request_ids.has_begun(self.tavern, caller.steps):
                raise Unfinished(explain(error).message) from error
            raise
        result.warnings += tx.warnings
        if request:
            with suppress(*EXPECTED):  # The work is done all the same, and a retry sees that from the steps.
                async with self.tavern.write() as tx:
                    await request.keep(tx, result)
        return result

    async def _admit(self, tx: Tx) -> tuple[Caller, RequestId | None, Replay | None]:
        """Return the caller, the request's id if it is to be kept, and the earlier result if this is a retry."""
        caller, operation, request = await self._authorised(tx), self.operation, None
        if operation.writes and self.ticket.request_id and not operation.secret:
            request = RequestId.of(self.ticket.request_id, caller, operation, self.arguments)
            if earlier := await request.replay(tx):
                return caller, request, earlier
        if operation.writes and not operation.owners_say:
            await self.features.note_write(tx, caller, operation)
        return caller, request, None

    async def _remind(self, tx: Tx, caller: Caller) -> None:
        if self.operation.reminds and not self.operation.owners_say:
            await self.features.remind(tx, caller)
