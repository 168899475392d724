"""Answering a client's hook event: JSON on standard input, and one JSON object or nothing on standard output.

The exit status is always 0: a 2 would block the user's prompt, and a fault is reported as a system message.
"""

import importlib
import json
from dataclasses import replace

from bot import settings
from bot.doors import dispatch, output, stdin
from bot.doors.dispatch import Answer, Request
from bot.doors.grammar.commands import CommandLine
from bot.doors.harness.moments import Event, Moment, Protocol
from bot.errors import Refusal, explain
from bot.i18n import _
from bot.jobs import missed_night
from bot.operations import hooks, turns
from bot.operations.registry import Call, Door, bind
from bot.operations.runner import Ticket
from bot.tavern.context import Tavern
from storage import textfiles
from storage.conversations import WindowChanges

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
                ticket = Ticket(Door.HOOK, line.name, tavern.settings.pinned_to, request_id=line.request_id)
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
    seen = bind(
        hooks.seen,
        moment.window,
        facts=_facts(moment, client),
        transcript=moment.transcript,
        summary=moment.summary,
        mark=moment.summary_mark,
    )
    window = (await dispatch.result_of(tavern, Request(replace(ticket, request_id=None), seen))).data
    if moment.kind == "stop":
        turn_end = bind(turns.turn_end, conversation=moment.window)
        await dispatch.result_of(tavern, Request(replace(ticket, door=Door.CLI, request_id=None), turn_end))
    calls = _calls(moment, needs_brief=window["owes_brief"] or (moment.may_be_first and window["is_new"]))
    answers = [await dispatch.prepare_answer(tavern, Request(ticket, call)) for call in calls[:1]]
    if calls[1:]:  # What the brief has shown is no news in the same breath.
        answers[0].raise_if_refused()
        await dispatch.mark_as_read(tavern, answers[0])
        answers.append(await dispatch.prepare_answer(tavern, Request(replace(ticket, request_id=None), calls[1])))
    _say(_reply(protocol_of(client), name, moment, answers))
    for each in answers[-1:]:
        await dispatch.mark_as_read(tavern, each)
    if answers and answers[0].result.data.get("has_brief"):
        given = bind(hooks.seen, moment.window, facts=WindowChanges(owes_brief=False))
        await dispatch.prepare_answer(tavern, Request(replace(ticket, request_id=None), given))  # Failing repeats it.


def _facts(moment: Moment, client: str) -> WindowChanges:
    facts = WindowChanges(client=client)
    if moment.attended is not None:
        facts["attended"] = moment.attended
    if moment.kind == "forgot":
        facts["owes_brief"] = True
    if moment.kind == "subagent" or moment.ends_subagent:
        facts["in_subagent"] = not moment.ends_subagent
    if moment.transcript_mark:
        facts["transcript_mark"] = moment.transcript_mark
    return facts


def _calls(moment: Moment, *, needs_brief: bool) -> list[Call]:
    """Return the operations for a moment. A brief that is owed comes first, as soon as an event can carry it."""
    window, is_wait = moment.window, moment.text.endswith(("wait", "tavern"))
    compacted = moment.compacted or bool(moment.summary_mark)
    start = bind(hooks.start, window, resumed=moment.resumed, compacted=compacted)
    own = {
        "start": start,
        "prompt": bind(hooks.prompt, window, moment.text),
        "tool": bind(hooks.tool, window, was_wait=is_wait),
        "stop": bind(hooks.stop, window, already_held=moment.held),
        "compacting": bind(hooks.compacting, window, has_space=moment.has_space),
        "compacted": bind(hooks.compacted, window, moment.summary, after_start=moment.compacted),
        "end": bind(hooks.end, window),
    }.get(moment.kind)
    owed = [start] if needs_brief and moment.kind in ("prompt", "tool") else []
    return [*owed, own] if own else []


def _reply(protocol: Protocol, name: str, moment: Moment, answers: list[Answer]) -> Event | None:
    for each in answers:
        each.raise_if_refused()
    text = "\n\n".join(filter(None, (each.result.text for each in answers)))
    reply = protocol.reply(name, moment, text) if text else protocol.silence(name)
    unsaid = [warning for each in answers for warning in each.result.warnings if warning not in text]
    if unsaid and moment.kind in ("start", "compacted"):
        return {**(reply or {}), "systemMessage": "tavernkeep: " + " ".join(unsaid)[:2000]}
    return reply
