"""Answering a client's hook event: JSON on standard input, and one JSON object or nothing on standard output.

The exit status is always 0: a 2 would block the user's prompt, and a fault is reported as a system message.
"""

import importlib
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

from bot import calls
from bot.core import printed, refusals, runner, settings
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import _
from bot.core.operations import WITH_OWN_WINDOWS, Caller, Door, Needs, Result
from bot.core.runner import Ticket
from bot.core.tavern import Tavern, Tx
from bot.doors import dispatch, output, stdin
from bot.doors.clients import arrival, launches, moments
from bot.doors.clients.arrival import Arrival, Entry
from bot.doors.clients.moments import Event, Protocol
from bot.jobs import missed_night
from bot.lessons import shown
from bot.memory import turns
from bot.people import identity
from bot.triggers import firing
from bot.wakes import hooks, parts
from bot.wakes.moment import Kind, Moment
from storage import brief_parts, conversations
from storage.brief_parts import Part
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
            moment = moment._replace(folder=launches.folder_of(entry.client, moments.folder_of(event)))
            async with Tavern(settings.load()) as tavern:
                await Hook(tavern, entry, name, moment).run()
                if moment.kind != "action":  # A call waits for this hook.
                    await missed_night.start_if_due(tavern)
        else:
            _say(protocol.silence(name))
    except Exception as error:
        _say({**(protocol.silence(event_name or "") or {}), "systemMessage": f"tavernkeep: {explain(error).message}"})


def _say(reply: Event | None) -> None:
    """Print the answer in ASCII. Gemini CLI decodes its pipe chunk by chunk, which would break a Chinese character."""
    if reply is not None:
        output.say(json.dumps(reply))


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
            line = refusals.how_to_wake(self.entry.client, can_be_greeted=self.entry.client in WITH_OWN_WINDOWS)
            self._reply([f"tavernkeep: {found.refusal or line}"], [found.refusal])
        else:
            self._reply([], [])

    async def _answer_as(self, caller: Caller, found: Arrival, warnings: list[str]) -> None:
        kind, results = self.moment.kind, []
        with printed.read_by(runner.reader_of(Ticket(Door.HOOK, caller.name), caller)):
            if kind == "stop":
                await turns.turn_end(self.tavern, caller, conversation=self.moment.window)
            if found.owes_brief and kind in ("prompt", "tool"):  # The first events that can carry the brief.
                results.append(await self._answer(caller, "start"))
                await dispatch.mark_as_read(self.tavern, results[0])  # So the news that follows does not repeat it.
            of_commits = await self._note_commits(caller)
            if kind in hooks.ANSWERS:
                results.append(await self._answer(caller, kind))
        text = "\n\n".join(
            filter(None, [found.refusal and f"tavernkeep: {found.refusal}", *(each.text for each in results)])
        )
        text = "\n".join(filter(None, [text, *(of_commits if kind == "tool" else [])]))
        warnings += [each for result in results for each in result.warnings if kind in ("start", "compacted")]
        has_brief = bool(results and results[0].data.get("has_brief"))
        now, sent = await self._as_much_as_fits(caller, text, has_brief=has_brief)
        self._reply([now], [found.refusal, *(each for each in warnings if each not in text)])
        for last in results[-1:]:
            await dispatch.mark_as_read(self.tavern, last)
        if has_brief or sent:
            with suppress(*EXPECTED):  # The brief then comes once more.
                await self._note_given(caller, sent, has_brief=has_brief)

    async def _note_commits(self, caller: Caller) -> list[str]:
        if not (ran := self.moment.ran):
            return []
        from bot import commits  # Few commands commit.

        async with self.tavern.read() as tx:
            window = await conversations.window(tx, caller.me.id, self.moment.window)
        folders = [os.path.join(self.moment.folder, ran.folder), *([window.folder] if window and window.folder else [])]
        return await commits.note(self.tavern, caller, ran, folders)

    async def _as_much_as_fits(self, caller: Caller, text: str, *, has_brief: bool) -> tuple[str, list[Part]]:
        """Return the answer, and the parts of a brief that it holds. Other hooks or events bring the rest."""
        holds, window = partial(protocol_of(self.entry.client).holds, self.moment), self.moment.window
        if has_brief:
            async with self.tavern.write() as tx:
                with printed.read_by(runner.reader_of(Ticket(Door.HOOK, caller.name), caller)):
                    due = [] if holds(text) else parts.of(tx, caller, window, text, parts.IN_A_HOOK, {})
                await parts.keep(tx, caller.me.id, window, due)
            text = "" if due else text
        elif self.moment.kind in ("prompt", "tool"):
            async with self.tavern.read() as tx:
                is_subagents = any(each.in_subagent for each in await conversations.present(tx, [window]))
                due = [] if is_subagents else await brief_parts.due(tx, caller.me.id, window)
        else:
            return text, []
        answers = [
            ("\n\n".join(filter(None, [parts.joined(due[:count]), text])), due[:count]) for count in range(len(due) + 1)
        ]
        return [answers[0], *takewhile(lambda each: holds(each[0]), answers[1:])][-1]

    async def _note_given(self, caller: Caller, sent: list[Part], *, has_brief: bool) -> None:
        async with self.tavern.write() as tx:
            for part in sent:
                await parts.note_sent(tx, caller, part)
            if has_brief:
                window = await conversations.touch_window(tx, caller.me.id, self.moment.window, tx.stamp)
                await conversations.change(tx, window, owes_brief=False, briefed_at=tx.stamp)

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
            if result.text and not (window.in_subagent or (self.moment.call and self.moment.call.subagent)):
                await shown.note(tx, window, result.text, is_brief=bool(result.data.get("has_brief")))
        result.warnings = runner.shown_warnings(warnings + tx.warnings)
        return result

    def _reply(self, for_model: list[str], for_person: list[str]) -> None:
        protocol, text = protocol_of(self.entry.client), "\n\n".join(filter(None, for_model))
        reply = protocol.reply(self.event_name, self.moment, text) if text else protocol.silence(self.event_name)
        if message := " ".join(filter(None, for_person)):
            reply = {**(reply or {}), "systemMessage": f"tavernkeep: {message[:2000]}"}
        _say(reply)
