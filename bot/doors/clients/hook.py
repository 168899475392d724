"""Answering a client's hook event: JSON on standard input, and one JSON object or nothing on standard output.

The exit status is always 0: a 2 would block the user's prompt, and a fault is reported as a system message.
"""

import importlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from bot import calls
from bot.core import printed, runner, settings
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import _
from bot.core.operations import Caller, Door, Needs, Result
from bot.core.runner import Ticket
from bot.core.tavern import Tavern, Tx
from bot.doors import dispatch, output, stdin
from bot.doors.clients.moments import Event, Protocol
from bot.doors.grammar.commands import CommandLine
from bot.jobs import missed_night
from bot.memory import turns
from bot.people import identity
from bot.triggers import firing
from bot.wakes import hooks
from bot.wakes.moment import Kind, Moment
from storage import conversations
from storage.files import textfiles

LARGEST_EVENT = 64 * textfiles.MEGABYTE  # A tool's whole result may be in it.


def protocol_of(client: str) -> Protocol:
    found: Protocol = importlib.import_module(f"{__package__}.{client.replace('-', '_')}").PROTOCOL
    return found


def read_event(name: str | None) -> tuple[str, Event]:
    try:
        event = json.loads(stdin.read_stdin(LARGEST_EVENT))
    except (json.JSONDecodeError, RecursionError):
        event = None
    if not isinstance(event, dict) or not isinstance(name := name or event.get("hook_event_name"), str):
        raise Refusal("bad_event", _("Standard input is not a hook event: a JSON object with hook_event_name."))
    return name, event


async def answer(line: CommandLine, transcripts: bool, client: str, event_name: str | None = None) -> None:
    """Answer the hook event on standard input."""
    protocol = protocol_of(client)
    try:
        name, event = read_event(event_name)
        if moment := protocol.read(name, event):
            async with Tavern(settings.load()) as tavern:
                ticket = Ticket(Door.HOOK, line.name, tavern.settings.pinned_to)
                await _handle(tavern, ticket, replace(moment, transcript=moment.transcript * transcripts), client, name)
                await missed_night.start_if_due(tavern)
        else:
            _say(protocol.silence(name))
    except Exception as error:
        _say({**(protocol.silence(event_name or "") or {}), "systemMessage": f"tavernkeep: {explain(error).message}"})


def _say(reply: Event | None) -> None:
    if reply is not None:
        output.say(output.dumps(reply))


async def _handle(tavern: Tavern, ticket: Ticket, moment: Moment, client: str, name: str) -> None:
    runner.check_unicode(ticket.name, moment.window, moment.transcript, moment.text, moment.summary)
    await calls.ensure_owner(tavern)
    async with _writing(tavern, ticket) as (tx, caller):
        owes_brief = await hooks.note(tx, caller, moment, client)
    with printed.read_by(runner.reader_of(ticket, caller)):
        if moment.kind == "stop":
            await turns.turn_end(tavern, caller, conversation=moment.window)
        results = []
        if owes_brief and moment.kind in ("prompt", "tool"):  # The first events that can carry the brief.
            results.append(await _answer(tavern, ticket, caller, moment, "start"))
            await dispatch.mark_as_read(tavern, results[0])  # So the news that follows does not repeat the brief.
        if moment.kind in hooks.ANSWERS:
            results.append(await _answer(tavern, ticket, caller, moment, moment.kind))
    _say(_reply(protocol_of(client), name, moment, results))
    for last in results[-1:]:
        await dispatch.mark_as_read(tavern, last)
    if results and results[0].data.get("has_brief"):
        with suppress(*EXPECTED):  # The brief then comes once more.
            async with tavern.write() as tx:
                window = await conversations.touch_window(tx, caller.me.id, moment.window, tx.stamp)
                await conversations.change(tx, window, owes_brief=False)


@asynccontextmanager
async def _writing(tavern: Tavern, ticket: Ticket) -> AsyncIterator[tuple[Tx, Caller]]:
    async with tavern.write() as tx:
        caller = await identity.identify(tx, ticket, Needs.PERSONA)
        await firing.note_activity(tx, caller, counted=False)
        yield tx, caller


async def _answer(tavern: Tavern, ticket: Ticket, caller: Caller, moment: Moment, kind: Kind) -> Result[Any]:
    warnings = await hooks.prepare(tavern, caller, kind)
    async with _writing(tavern, ticket) as (tx, caller):
        window = await conversations.touch_window(tx, caller.me.id, moment.window, tx.stamp)
        result = await hooks.ANSWERS[kind](tx, caller, window, moment)
    result.warnings = runner.shown_warnings(warnings + tx.warnings)
    return result


def _reply(protocol: Protocol, name: str, moment: Moment, results: list[Result[Any]]) -> Event | None:
    text = "\n\n".join(each.text for each in results if each.text)
    reply = protocol.reply(name, moment, text) if text else protocol.silence(name)
    unsaid = [warning for each in results for warning in each.warnings if warning not in text]
    if unsaid and moment.kind in ("start", "compacted"):
        return {**(reply or {}), "systemMessage": "tavernkeep: " + " ".join(unsaid)[:2000]}
    return reply
