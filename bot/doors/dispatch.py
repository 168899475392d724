"""The one way from a door to an operation and back: call it, render its answer, send that, and mark it as read."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from bot import calls, commands
from bot.core import runner
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import _
from bot.core.operations import Call, Door, Operation, Result
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.core.text import neutralise
from bot.doors import output
from bot.doors.grammar.commands import CommandLine

log = logging.getLogger(__name__)
LONGEST_LIST = 30_000  # characters
LONGEST_DOCUMENT = 150_000  # The longest letter fits, and so does a dream's task.


class Request(NamedTuple):
    """A call, with who makes it and how the answer is to look."""

    ticket: Ticket
    call: Call
    json: bool = False
    warnings: Sequence[str] = ()  # about how it was typed

    @property
    def is_bounded(self) -> bool:
        """Whether a long answer is cut. Only the command line gets it whole, and only with --json or --limit."""
        return self.ticket.door is not Door.CLI or not (self.json or "limit" in self.call.arguments)

    @classmethod
    def from_line(cls, line: CommandLine, ticket: Ticket, warnings: Sequence[str] = ()) -> Self:
        """Build a request from the door's ticket and the line's --as, --request-id and --json.

        A typed request id wins over the ticket's.
        """
        request_id = ticket.request_id if line.request_id is None else line.request_id
        call = Call(commands.get(line.command.name), line.arguments)
        return cls(ticket._replace(name=line.name, request_id=request_id), call, line.json, warnings)


class Answer(NamedTuple):
    """What a door tells its caller: a result, or with `error` the reason why there is none."""

    result: Result[Any]
    json: bool = False
    error: Exception | None = None

    @classmethod
    def of_error(cls, error: Exception, *, json: bool = False, warnings: Sequence[str] = ()) -> Self:
        refusal = explain(error)
        result = Result(neutralise(refusal.message), output.refusal_data(refusal), list(warnings), ok=False)
        return cls(result, json, error)

    @property
    def refusal(self) -> Refusal | None:
        return explain(self.error) if self.error else None

    def render(self, refusal_sign: str = "✗ ") -> str:
        """Return the answer as one text, with its warnings first."""
        if self.json:
            return output.as_json(self.result)
        return output.as_text(replace(self.result, text=refusal_sign + self.result.text) if self.error else self.result)

    def raise_if_refused(self) -> None:
        if refusal := self.refusal:
            raise refusal


async def dispatch(tavern: Tavern, request: Request, send: Callable[[Answer], Awaitable[None]]) -> Answer:
    """Answer a request through `send`. If that fails, nothing is marked as read, and the news comes again."""
    answer = await prepare_answer(tavern, request)
    await send(answer)
    await mark_as_read(tavern, answer.result)
    return answer


async def result_of(tavern: Tavern, request: Request) -> Result[Any]:
    """Return a request's result to code in this process, or raise its refusal."""

    async def hand_over(answer: Answer) -> None:
        answer.raise_if_refused()

    return (await dispatch(tavern, request, hand_over)).result


async def prepare_answer(tavern: Tavern, request: Request) -> Answer:
    """Run the request's operation, and return its result or its error as an answer.

    This is the first half of `dispatch`. MCP calls the two halves separately, since its library does the sending.
    """
    name, ticket = request.call.operation.name, request.ticket._replace(bounded=request.is_bounded)
    try:
        result = await calls.call(tavern, ticket, name, **request.call.arguments)
    except Exception as error:
        if not isinstance(error, EXPECTED):
            log.exception("`%s` failed", name)
        return Answer.of_error(error, json=request.json, warnings=request.warnings)
    result.warnings += request.warnings
    if name == "today":
        from bot.jobs import missed_night  # The other commands start sooner without it.

        if await missed_night.start_if_due(tavern):
            result.text += "\n" + _(
                "🌙 Last night's backup and dreams have started. Their report will be here next time."
            )
    if ticket.bounded:
        cut_short(result, request.call.operation, json=request.json)
    return Answer(result, request.json)


async def mark_as_read(tavern: Tavern, result: Result[Any]) -> None:
    """Mark the news in a result as read.

    This is the second half of `dispatch`. The caller has its answer by now, so a failure is only logged.
    """
    try:
        await runner.delivered(tavern, result)
    except EXPECTED as error:
        cause = explain(error).message
        log.warning("%s", _("This will be shown again, since it could not be marked as read: {cause}", cause=cause))


def cut_short(result: Result[Any], operation: Operation, *, json: bool) -> None:
    """Cut the result to its limit: the JSON fields if `json` is set, and otherwise the text."""
    limit = LONGEST_DOCUMENT if operation.long else LONGEST_LIST
    if json:
        _cut_fields(result, 3 * limit if operation.long else limit)  # JSON holds a document twice, plus fields.
    elif len(result.text) > limit:
        kept = result.text[:limit].rpartition("\n")[0] or result.text[:limit]
        result.text = f"{kept}\n… {_more_remains(len(result.text) - len(kept))}"


def _cut_fields(result: Result[Any], limit: int) -> None:
    """Halve the longest list or text, until the JSON fits."""
    whole = size = len(output.dumps(result.data))
    while size > limit:
        parts = {name: value for name, value in result.data.items() if isinstance(value, list | str) and value}
        name = max(parts, key=lambda name: len(output.dumps({name: parts[name]})), default=None)
        if name is None:
            break
        result.data[name] = parts[name][: len(parts[name]) // 2]
        size = len(output.dumps(result.data))
    if size < whole:
        result.warnings.append(_more_remains(whole - size))


def _more_remains(count: int) -> str:
    return _("{count:,} more characters are left out. On the command line, --json gives everything.", count=count)
