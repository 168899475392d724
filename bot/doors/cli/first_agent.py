"""The second half of `init`: a first persona, and the coding agents to connect."""

import asyncio
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from bot import calls
from bot.core.errors import EXPECTED, Refusal, UsageError, explain
from bot.core.i18n import _, listed
from bot.core.operations import WITH_OWN_WINDOWS, Door
from bot.core.runner import Ticket
from bot.core.settings import Settings
from bot.core.tavern import Tavern
from bot.core.text import fold_name, one_line
from bot.doors import output, stdin
from bot.doors.cli import mind_offer, setup
from bot.doors.clients import connect
from bot.doors.clients.entries import Connection
from bot.minds.choice import PROGRAMS
from bot.people import accounts, names
from storage import clients
from storage.errors import NoTavern

Answer = TypeVar("Answer")
NONE = ("none", "no", "n", "-", "無", "无")


class FirstAgent(NamedTuple):
    """What `init` has set up."""

    persona: str | None
    connected: list[str]
    lines: list[str]
    warnings: list[str]
    has_failed: bool  # one of its steps


def clients_in(answer: str) -> list[str]:
    spelt = {PROGRAMS.get(name, name): name for name in connect.CLIENTS} | {name: name for name in connect.CLIENTS}
    words = [
        word
        for word in re.split(r"[\s,，、]+", re.sub(r" (code|cli)\b", "", answer.lower()))
        if word not in ("", *NONE)
    ]
    if unknown := [word for word in words if word not in spelt]:
        known = listed(connect.CLIENTS)
        raise UsageError(
            _("There is no client {name}. The clients are: {known}.", name=one_line(unknown[0]), known=known)
        )
    return list(dict.fromkeys(spelt[word] for word in words))


def persona_in(answer: str, owner: str) -> str:
    if answer and answer.lower() not in NONE:
        names.check_legal(answer, spaces=False)
        if fold_name(answer) == fold_name(owner):
            raise Refusal("name_taken", _("The name {name} is taken. Choose another.", name=answer))
        return answer
    return ""


def _asked(question: str, suggestion: str, parse: Callable[[str], Answer]) -> Answer:
    """Ask a question. Only a person at a terminal gets the suggestion, and is asked again after a wrong answer."""
    while True:
        try:
            return parse(setup.ask(question, suggestion if stdin.is_terminal() else ""))
        except Refusal as refusal:
            if not stdin.is_terminal():
                raise
            output.say(refusal.message, sys.stderr)


def _in_use(home: Path) -> list[str]:
    """Return the clients that have settings in the user's home, and whose windows can be woken by a greeting."""
    connection = Connection("", home, is_for_user=True)
    files = {name: connect.CLIENTS[name](connection).edits for name in WITH_OWN_WINDOWS}
    return [name for name, each in files.items() if any((Path.home() / file).exists() for file in each)]


async def _what_there_is(found: Settings) -> tuple[bool, bool]:
    """Return whether the tavern has an agent's persona, and whether it has a connected client."""
    with suppress(NoTavern):
        async with Tavern(found) as tavern, tavern.read() as tx:
            return bool(await accounts.agents_personas(tx)), bool(await clients.connected(tx))
    return False, False


def interview(found: Settings, owner: str, persona: str, client_names: str) -> tuple[str, list[str]]:
    """Return the persona to add and the clients to connect. Ask only for what was not given, and the tavern lacks."""
    has_persona, has_client = asyncio.run(_what_there_is(found))
    name, chosen = persona_in(persona, owner), clients_in(client_names)
    if not (persona or has_persona):
        name = _asked(
            _("A name for your first agent's persona (or none)"), "basecamp", partial(persona_in, owner=owner)
        )
    if not (client_names or has_client):
        question = _("Clients to connect, of {known} (or none)", known=", ".join(connect.CLIENTS))
        chosen = _asked(question, " ".join(_in_use(found.home)), clients_in)
    return name, chosen


async def set_up(tavern: Tavern, persona: str, client_names: list[str], *, wants_mind: bool) -> FirstAgent:
    """Add the persona and connect the clients. A step that fails becomes a warning, and holds up no other."""
    lines, warnings, connected = [], [], []
    try:
        lines += await _add(tavern, persona, client_names) if persona else []
    except Refusal as refusal:
        warnings.append(refusal.message)
    async with tavern.read() as tx:
        known = await accounts.agents_personas(tx)
    name = persona if persona in known else next(iter(known), None)
    for client in client_names:
        connection = Connection("", tavern.settings.home, is_for_user=True, example=name or "")
        try:
            result = await connect.connect_user(tavern, client, connection, dry_run=False)
        except EXPECTED as error:
            warnings.append(explain(error).message)
            continue
        connected.append(client)
        lines.append(_("{client} is connected for every folder. What is left for you:", client=client))
        lines += [f"{number}. {step}" for number, step in enumerate(result.data["steps"], 1)]
    if not name:
        lines.append(
            _(
                "Next: `tavernkeep actor add NAME` adds an agent, and "
                "`tavernkeep persona add NAME --actor ACTOR` its persona."
            )
        )
    elif persona and not connected:
        lines.append(_("Next: `tavernkeep connect claude-code --user` connects a coding agent."))
    has_failed, dreamer = bool(warnings), next((each for each in connected if each in mind_offer.MAKERS), None)
    if dreamer and persona == name:
        offered = await mind_offer.offer(tavern, persona, dreamer, is_wanted=wants_mind, may_ask=True)
        lines, warnings = [*filter(None, [offered.text]), *lines], warnings + offered.warnings
    elif wants_mind:
        has_failed, warnings = True, [*warnings, _("--mind needs --persona, and one of claude-code, codex and gemini.")]
    return FirstAgent(name, connected, lines, warnings, has_failed)


async def _add(tavern: Tavern, persona: str, client_names: list[str]) -> list[str]:
    """Add a persona, under an actor that is named after its first client."""
    wanted = next((PROGRAMS.get(name, name) for name in client_names), "agent")
    async with tavern.read() as tx:
        if persona in await accounts.agents_personas(tx):
            return []
        await names.check_new(tx, persona, spaces=False)
        wanted = f"{wanted}-actor" if wanted.casefold() == persona.casefold() else wanted
        holder = await names.lookup(tx, wanted)
        is_there = holder and not holder.persona and not holder.actor.human
        actor = wanted if is_there else await names.unused(tx, wanted)
    if not is_there:
        await calls.call(tavern, Ticket(Door.CLI), "actor add", name=actor)
    await calls.call(tavern, Ticket(Door.CLI), "persona add", name=persona, actor=actor)
    return [_("Added {name}, a persona of {actor}.", name=persona, actor=actor)]
