"""The interactive `chat`: each line that is typed is one turn."""

import sys
from collections.abc import AsyncIterator

from bot import calls
from bot.core import runner
from bot.core.i18n import _
from bot.core.operations import Call, Needs
from bot.core.tavern import Tavern
from bot.doors import output, stdin, terminal
from bot.doors.dispatch import Answer, Request, dispatch
from bot.people import identity
from bot.talk import operations
from storage.files import textfiles


async def _lines(name: str) -> AsyncIterator[str]:
    if stdin.is_terminal() and sys.stdout.isatty():
        output.say(_("You are talking with {name}. /quit or Ctrl-D leaves.", name=name))
        async for typed in stdin.typed_lines("> "):
            yield typed
    else:
        async for piped in stdin.piped_lines():
            yield textfiles.decode(piped).rstrip("\n")


async def run(tavern: Tavern, request: Request) -> list[Answer]:
    """Take turns until the input ends, and return the answers that were refusals. A refusal does not end the chat."""
    await calls.ensure_owner(tavern)
    async with tavern.read() as tx:
        caller = await identity.identify(tx, request.ticket, Needs.PERSONA)
    runner.authorise(request.call.operation, caller)
    await operations.mind_for(tavern, caller, request.call.arguments.get("mind"))
    refused, request = [], request._replace(ticket=request.ticket._replace(request_id=None))
    async for line in _lines(caller.name):
        if line.strip() in terminal.LEAVE:
            break
        if line.strip():
            call = Call(request.call.operation, {**request.call.arguments, "prompt": line})
            answer = await dispatch(tavern, request._replace(call=call), _show)
            refused += [answer] if answer.error else []
    return refused


async def _show(answer: Answer) -> None:
    if answer.refusal:
        output.show_refusal(answer.refusal, json_wanted=answer.json)
    else:
        output.show(answer.result, json_wanted=answer.json)
