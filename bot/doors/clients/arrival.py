"""The first step with any hook event: finding out which persona its window is, and recording what the event tells."""

from typing import NamedTuple

from bot.core.errors import Refusal
from bot.core.operations import WITH_OWN_WINDOWS, Caller, Door, Needs
from bot.core.runner import Ticket
from bot.core.tavern import Tx
from bot.doors.clients import launches, projects
from bot.people import identity
from bot.triggers import firing
from bot.wakes import blocked, hooks, window_personas, windows
from bot.wakes.moment import Launch, Moment
from bot.wakes.window_personas import Origin
from storage import conversations, people, wakes
from storage.conversations import Scope, Window


class Entry(NamedTuple):
    """The options of the hook's entry in a client's settings."""

    client: str
    persona: str | None  # its --as, which only a project's entry has
    transcripts: bool = False

    @property
    def scope(self) -> Scope:
        return "project" if self.persona else "user"


class Arrival(NamedTuple):
    caller: Caller | None = None  # None if this hook has nothing more to do as a persona
    is_nobody: bool = False
    owes_brief: bool = False
    refusal: str = ""  # why a greeting was not followed


async def note(tx: Tx, entry: Entry, moment: Moment) -> Arrival:
    if await window_personas.is_answered_elsewhere(tx, moment.window, entry.scope):
        for each in await conversations.present(tx, [moment.window]):  # The other entry may lack these.
            await _add_transcript(tx, entry, moment, each)
            if moment.kind in ("blocked", "dismissed"):
                await blocked.note(tx, each, moment)
        return Arrival()
    window, launch = await _settled(tx, entry, moment)
    found = await _noted(tx, entry, moment, window) if window else Arrival(is_nobody=True)
    if moment.kind != "prompt" or entry.client not in WITH_OWN_WINDOWS:
        return found
    try:
        persona = await window_personas.greeted(tx, moment.text, window, launch)
    except Refusal as refusal:
        return found._replace(refusal=refusal.message)
    if persona is None:
        return found
    if window and window.persona_id == persona.id:  # Its brief is in the context, unless it has slept since.
        return found._replace(owes_brief=found.owes_brief or not await wakes.current(tx, persona.id))
    if window := window and await conversations.window_by_id(tx, window.id):
        await windows.undo_start(tx, window)
    changed = await window_personas.change_to(tx, persona, moment.window, window)
    # An earlier summary is not this persona's.
    await conversations.change(tx, changed, summary_mark=moment.summary_mark, owes_brief=True)
    if window is None:
        pinned = bool(await window_personas.launched_as(tx, launch.name))
        await conversations.change(tx, changed, process=launch.process, pinned=pinned)
    return await _noted(tx, entry, moment, changed)


async def _settled(tx: Tx, entry: Entry, moment: Moment) -> tuple[Window | None, Launch]:
    """Return the event's window, or None if it is nobody, and its launch if the event may follow a new one."""
    window = await window_personas.present(tx, moment, entry.persona)
    # Gemini CLI can resume a window with no event before the prompt.
    is_launch = (moment.kind in ("start", "forgot") and not moment.compacted) or (
        moment.kind == "prompt" and entry.client == "gemini"
    )
    if window and not is_launch:
        return window, Launch()
    launch = await launches.find(tx, entry.client, moment.folder, moment.window if moment.is_fresh else None)
    default = None if window else await projects.default_persona(tx, entry.client, moment.folder, entry.persona)
    return await window_personas.settle(tx, moment, window, Origin(launch, default, entry.scope), entry.client), launch


async def _noted(tx: Tx, entry: Entry, moment: Moment, window: Window) -> Arrival:
    name = (await people.persona(tx, window.persona_id)).name
    caller = await identity.identify(tx, Ticket(Door.HOOK, name), Needs.PERSONA)
    await firing.note_activity(tx, caller, counted=False)
    await conversations.change(tx, window, scope=entry.scope, folder=window.folder or moment.folder)
    await _add_transcript(tx, entry, moment, window)
    return Arrival(caller, owes_brief=await hooks.note(tx, caller, moment, entry.client))


async def _add_transcript(tx: Tx, entry: Entry, moment: Moment, window: Window) -> None:
    """Register the transcript at any event, since a resumed Gemini CLI names the right file only after its start."""
    if entry.transcripts and moment.transcript:
        await conversations.add_transcript(tx, window.persona_id, moment.transcript, window.id)
