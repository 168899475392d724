"""Which persona a window is: at its start, after a person's greeting, and after its agent's `wake --as`."""

import json
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.i18n import _, sentences
from bot.core.operations import WITH_OWN_WINDOWS, Caller
from bot.core.printed import command
from bot.core.tavern import Tavern, Tx
from bot.core.text import did_you_mean, nearest
from bot.memory import writes
from bot.people import names
from bot.wakes import greetings, windows
from bot.wakes.moment import NO_ID, Launch, Moment
from storage import conversations, people
from storage.conversations import Scope, Window
from storage.people import Persona, Speaker

# The user's hooks and a project's hooks get the same events. The first to answer has the window for this long.
TURN = timedelta(minutes=1)


class Origin(NamedTuple):
    """What says who a new window is."""

    launch: Launch
    default: str | None  # its project's persona
    scope: Scope = "user"


async def is_answered_elsewhere(tx: Tx, name: str, scope: Scope) -> bool:
    since = clock.stamp(tx.now - TURN)
    found = [each for each in await conversations.present(tx, [name]) if not each.ended_at]
    return any(each.scope != scope and since < each.seen_at <= tx.stamp for each in found)


async def present(tx: Tx, moment: Moment, given: str | None) -> Window | None:
    """Return the window of an event, as its present persona. `given` is the hook's --as.

    A harness may use one id for several personas. Each of them then has a window, from its own first start.
    """
    found = await conversations.present(tx, [moment.window])
    speaker = await names.lookup(tx, given) if given and found else None
    own = [each for each in found if speaker and speaker.persona and each.persona_id == speaker.persona.id]
    is_anothers = given and (moment.is_fresh or moment.window == NO_ID)
    return next(iter(own if own or is_anothers else found), None)


async def launched_as(tx: Tx, name: str | None) -> Speaker | None:
    """Return whom TAVERN_AS names. A person's own name is meant for the terminal, not for an agent started in it."""
    speaker = await names.find(tx, name) if name else None
    return speaker if speaker and (speaker.persona or not speaker.actor.human) else None


async def first(tx: Tx, origin: Origin) -> Persona | None:
    """Return the persona that a new window is: the launch's, or else the project's, or else nobody."""
    launched = await launched_as(tx, origin.launch.name)
    if launched and launched.persona:
        return launched.persona
    default = await names.find(tx, origin.default) if origin.default and origin.launch.is_known else None
    if default and default.persona and (launched is None or launched.actor.id == default.actor.id):
        return default.persona
    if not (speaker := launched or default):
        return None
    own = [each for each in await people.personas(tx, speaker.actor.id) if not each.retired_at]
    if len(own) == 1 or launched:
        return own[0] if len(own) == 1 else None
    return await names.require_persona(tx, speaker)


async def settle(tx: Tx, moment: Moment, window: Window | None, origin: Origin, client: str) -> Window | None:
    """Return the window as the persona that its launch makes it, or None if it is nobody."""
    launched = await launched_as(tx, origin.launch.name)
    if window is None and moment.is_cleared and (earlier := await _before_clearing(tx, client, origin.launch)):
        window = await conversations.touch_window(tx, earlier.persona_id, moment.window, tx.stamp)
        await conversations.change(tx, window, pinned=earlier.pinned)
        await conversations.change(tx, earlier, ended_at=earlier.ended_at or tx.stamp)
    elif window is None:
        if not (persona := await first(tx, origin)):
            return None
        window = await _enter(tx, persona, moment.window, None)
        await conversations.change(tx, window, owes_brief=moment.may_be_first or origin.scope == "user")
    elif launched and launched.actor.id != (await people.persona(tx, window.persona_id)).actor_id:
        if not (persona := await first(tx, origin)):  # It was resumed as an actor that has several personas.
            await _leave(tx, window)
            return None
        window = await change_to(tx, persona, moment.window, window)
        await conversations.change(tx, window, owes_brief=True)
    await conversations.change(
        tx, window, pinned=bool(window.pinned or launched), process=origin.launch.process or window.process
    )
    return window


async def _before_clearing(tx: Tx, client: str, launch: Launch) -> Window | None:
    """Return the window that this process showed before /clear, which gives the conversation a new id."""
    return await of_process(tx, [launch.process] if launch.process else [], client, may_have_ended=True)


async def of_process(tx: Tx, pids: list[int], client: str | None, *, may_have_ended: bool = False) -> Window | None:
    """Return the latest window of the first of these processes that shows one."""
    if not (found := await conversations.of_processes(tx, pids)):
        return None
    from bot.core import processes  # psutil is slow to load.

    found = [each for each in found if client in (None, each.client) and (may_have_ended or not each.ended_at)]
    alive = (each for pid in pids for each in found if each.process == pid and processes.running(pid, each.seen_at))
    return next(alive, None)


async def greeted(tx: Tx, prompt: str, window: Window | None, launch: Launch) -> Persona | None:
    """Return the persona that a prompt greets, or None if it is no greeting. Refuse one that cannot be followed."""
    wanted = greetings.names_in(prompt)
    speakers = [speaker for name in wanted if (speaker := await names.lookup(tx, name))]
    if not speakers:
        await _check_spelling(tx, wanted)
        await _check_nothing_follows(tx, prompt, window)
        return None
    speaker = speakers[0]
    if speaker.actor.human and speaker.persona:
        message = _(
            "{name} is a persona of {actor}, who is a person, and a window can be only an agent.",
            name=speaker.name,
            actor=speaker.actor.name,
        )
        way_out = _("If it is an agent's: `tavernkeep persona set {name} --actor ACTOR`.", name=speaker.name)
        raise Refusal("not_yours", sentences(message, way_out))
    if speaker.actor.human:
        raise Refusal(
            "not_yours", _("{name} is a person's name, and a window can be only an agent.", name=speaker.name)
        )
    if not speaker.persona:  # "hi claude" greets the client.
        return None
    launched = await launched_as(tx, launch.name)
    actor = launched.actor if launched else None
    if window and window.pinned:
        actor = await people.actor(tx, (await people.persona(tx, window.persona_id)).actor_id)
    if actor and actor.id != speaker.actor.id:
        message = _(
            "This window was launched with TAVERN_AS, so it stays with {actor}. Open another window for {name}.",
            actor=actor.name,
            name=speaker.name,
        )
        raise Refusal("not_yours", message)
    return speaker.persona


async def _check_spelling(tx: Tx, wanted: list[str]) -> None:
    """Refuse a greeting that nearly names a persona, or the person would take the window for awake."""
    known = [each.name for each in await people.personas(tx)] if wanted else []
    for name in wanted:
        if meant := nearest(name, known, close=True):
            raise Refusal("unknown_name", sentences(_("Nobody is called {name}.", name=name), did_you_mean(meant)))


async def _check_nothing_follows(tx: Tx, prompt: str, window: Window | None) -> None:
    """Refuse a prompt that greets another persona and then goes on, for the same reason."""
    for name in greetings.names_at_start(prompt):
        speaker = await names.lookup(tx, name)
        if speaker and speaker.persona and not (window and window.persona_id == speaker.persona.id):
            message = _(
                "This window has not become {name}. That takes a prompt that is only the greeting.", name=speaker.name
            )
            raise Refusal("usage", message)


async def follow_wake(tx: Tx, caller: Caller) -> None:
    """Make the caller's window the persona that its agent has woken."""
    if not (agent := caller.agent) or not agent.persona or agent.persona == caller.name:
        return
    window = next(iter(await conversations.present(tx, [agent.window] if agent.window else [])), None)
    if agent.client not in WITH_OWN_WINDOWS:  # The next brief and the next tool call would be the earlier persona's.
        message = _(
            "{client} does not say which window calls a tool, so its windows here stay {name}. The owner can change "
            "that: {command}.",
            client=agent.client,
            name=agent.persona,
            command=command("connect {client} --as {name} --dir DIR", client=agent.client, name=caller.name),
        )
        raise Refusal("not_yours", message)
    if window and (await people.persona(tx, window.persona_id)).actor_id != caller.actor.id:
        raise Refusal("not_yours", _("Only the person at the keyboard can make a window another actor's persona."))
    if window:
        await change_to(tx, caller.me, window.name, window)


async def change_to(tx: Tx, persona: Persona, name: str, earlier: Window | None) -> Window:
    """Make a window a persona from now on. What it did before stays with the earlier persona, or with nobody."""
    window = await _enter(tx, persona, name, absent_since="")
    if earlier:
        await _leave(tx, earlier)
        await conversations.change(
            tx,
            window,
            client=earlier.client,
            scope=earlier.scope,
            folder=earlier.folder,
            process=earlier.process,
            pinned=earlier.pinned,
            attended=earlier.attended,
            prompts=earlier.prompts,
            prompted_at=tx.stamp,
            summary_mark=earlier.summary_mark,
            transcript_mark=earlier.transcript_mark,
        )
    await conversations.change(tx, window, owes_brief=False, idle=False, deferral="none", compacted_wake=None)
    return window


async def _enter(tx: Tx, persona: Persona, name: str, absent_since: str | None) -> Window:
    """Open the persona's row of a window, and note the time for which the window was not this persona."""
    before = await conversations.window(tx, persona.id, name)
    window = await conversations.touch_window(tx, persona.id, name, tx.stamp)
    if (since := before.left_at if before else absent_since) is not None:
        absences = json.dumps([*json.loads(window.absences), [since, tx.stamp]])
        await conversations.change(tx, window, left_at=None, absences=absences)
    return window


async def _leave(tx: Tx, window: Window) -> None:
    await conversations.change(tx, window, left_at=tx.stamp)
    await windows.close(tx, window)
    tx.after_commit(partial(_save_memory, persona=await people.persona(tx, window.persona_id), warnings=tx.warnings))


async def _save_memory(tavern: Tavern, persona: Persona, warnings: list[str]) -> None:
    warnings += await writes.save(tavern, persona, _("Save memory at the end of a session"))
