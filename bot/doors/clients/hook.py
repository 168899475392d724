"""Answering a client's hook event: JSON on standard input, and one JSON object or nothing on standard output.

The exit status is always 0: a 2 would block the user's prompt, and a fault is reported as a system message.
"""

import importlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from bot import calls
from bot.core import printed, refusals, runner, settings
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import _
from bot.core.operations import Caller, Door, Needs, Result
from bot.core.runner import Ticket
from bot.core.tavern import Tavern, Tx
from bot.doors import dispatch, output, stdin
from bot.doors.clients import arrival, launches, moments
from bot.doors.clients.arrival import Arrival, Entry
from bot.doors.clients.moments import Event, Protocol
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


async def answer(entry: Entry, event_name: str | None = None) -> None:
    """Answer the hook event on standard input."""
    protocol = protocol_of(entry.client)
    try:
        name, event = read_event(event_name)
        if moment := protocol.read(name, event):
            moment = replace(moment, folder=launches.folder_of(entry.client, moments.folder_of(event)))
            async with Tavern(settings.load()) as tavern:
                await Hook(tavern, entry, name, moment).run()
                await missed_night.start_if_due(tavern)
        else:
            _say(protocol.silence(name))
    except Exception as error:
        _say({**(protocol.silence(event_name or "") or {}), "systemMessage": f"tavernkeep: {explain(error).message}"})


def _say(reply: Event | None) -> None:
    if reply is not None:
        output.say(output.dumps(reply))


@dataclass(frozen=True)
class Hook:
    """One run of the hook."""

    tavern: Tavern
    entry: Entry
    event_name: str
    moment: Moment

    async def run(self) -> None:
        moment = self.moment
        runner.check_unicode(
            self.entry.persona, moment.window, moment.transcript, moment.text, moment.summary, moment.folder
        )
        await calls.ensure_owner(self.tavern)
        async with self.tavern.write() as tx:
            found = await arrival.note(tx, self.entry, moment)
        if found.caller:
            await self._answer_as(found.caller, found, tx.warnings)
        elif found.is_nobody and (found.refusal or protocol_of(self.entry.client).opens_context(moment)):
            self._reply([f"tavernkeep: {found.refusal or refusals.how_to_wake(self.entry.client)}"], [found.refusal])
        else:
            self._reply([], [])

    async def _answer_as(self, caller: Caller, found: Arrival, warnings: list[str]) -> None:
        kind, results = self.moment.kind, []
        with printed.read_by(runner.reader_of(Ticket(Door.HOOK, caller.name), caller)):
            if kind == "stop":
                await turns.turn_end(self.tavern, caller, conversation=self.moment.window)
            if found.owes_brief and kind in ("prompt", "tool"):  # The first events that can carry the brief.
                results.append(await self._answer(caller, "start"))
                if not found.is_greeted:  # So the news that follows does not repeat the brief.
                    await dispatch.mark_as_read(self.tavern, results[0])
            if kind in hooks.ANSWERS and not (found.is_greeted and results):
                results.append(await self._answer(caller, kind))
        texts = [found.refusal and f"tavernkeep: {found.refusal}", *(each.text for each in results)]
        warnings += [each for result in results for each in result.warnings if kind in ("start", "compacted")]
        self._reply(texts, [found.refusal, *(each for each in warnings if each not in "".join(texts))])
        for last in results[-1:]:
            await dispatch.mark_as_read(self.tavern, last)
        if results and results[0].data.get("has_brief"):
            with suppress(*EXPECTED):  # The brief then comes once more.
                async with self._writing(caller) as (tx, _caller):
                    window = await conversations.touch_window(tx, caller.me.id, self.moment.window, tx.stamp)
                    await conversations.change(tx, window, owes_brief=False, idle=window.idle and kind == "start")

    @asynccontextmanager
    async def _writing(self, caller: Caller) -> AsyncIterator[tuple[Tx, Caller]]:
        async with self.tavern.write() as tx:
            caller = await identity.identify(tx, Ticket(Door.HOOK, caller.name), Needs.PERSONA)
            await firing.note_activity(tx, caller, counted=False)
            yield tx, caller

    async def _answer(self, caller: Caller, kind: Kind) -> Result[Any]:
        warnings = await hooks.prepare(self.tavern, caller, kind)
        async with self._writing(caller) as (tx, caller):
            window = await conversations.touch_window(tx, caller.me.id, self.moment.window, tx.stamp)
            result = await hooks.ANSWERS[kind](tx, caller, window, self.moment)
        result.warnings = runner.shown_warnings(warnings + tx.warnings)
        return result

    def _reply(self, for_model: list[str], for_person: list[str]) -> None:
        protocol, text = protocol_of(self.entry.client), "\n\n".join(filter(None, for_model))
        reply = protocol.reply(self.event_name, self.moment, text) if text else protocol.silence(self.event_name)
        if message := " ".join(filter(None, for_person)):
            reply = {**(reply or {}), "systemMessage": f"tavernkeep: {message[:2000]}"}
        _say(reply)
