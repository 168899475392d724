"""Finding the window that a command or an MCP call comes from, and so who makes the call.

| Client | Its shell is known by | Its MCP call is known by |
|---|---|---|
| Claude Code | the session's id | the client's process, since the server keeps the id from before a /clear |
| Codex | the thread's id | the thread's id, in the call |
| Gemini CLI | the client's process | the client's process |
| The others | a variable, with no window | nothing |
"""

import os
from typing import Any

from bot.core.operations import WITH_OWN_WINDOWS, Agent
from bot.core.runner import Ticket
from bot.core.tavern import Tx
from bot.doors.clients import launches, projects
from bot.wakes import window_personas
from bot.wakes.moment import Launch
from bot.wakes.window_personas import Origin
from storage import clients, conversations, people
from storage.conversations import Window

CLAUDE_SESSION = "CLAUDE_CODE_SESSION_ID"
# A subagent of Codex has a thread of its own, in its window's session.
SHELL_IDS = {"claude-code": (CLAUDE_SESSION,), "codex": ("CODEX_THREAD_ID", "CODEX_SESSION_ID")}


async def of_shell(tx: Tx, ticket: Ticket, marked: list[str]) -> Ticket:
    """Return the ticket of a command that runs in the shell of one of the `marked` clients."""
    connected = await clients.connected(tx)
    # An agent that starts a client which is not set up stays responsible for it.
    client = next((each for each in _innermost_first(marked) if each in connected), None)
    if client is None:
        return ticket
    if window := await _shells_window(tx, client):
        return await _as_window(tx, ticket, window, is_in_shell=True)
    if client in WITH_OWN_WINDOWS and client in await clients.for_user(tx):
        # Its hooks run in every folder, and have found it to be nobody. A `cd` or a variable cannot change that.
        return ticket._replace(agent=Agent(client, None, is_in_shell=True, can_be_greeted=True))
    launch = Launch(launches.own_name())
    default = await projects.default_persona(tx, client, os.getcwd())
    speaker = await window_personas.first(tx, Origin(launch, default)) or await window_personas.launched_as(
        tx, launch.name
    )
    name = speaker.name if speaker else None
    return ticket._replace(pinned_to=name, agent=Agent(client, name, is_in_shell=True))


def _innermost_first(marked: list[str]) -> list[str]:
    """Sort the clients by how near their processes are. A client that an agent starts has the agent's variables too."""
    if len(marked) == 1:
        return marked
    from bot.core import processes  # psutil is slow to load.

    programs = processes.programs_above()
    places = {
        client: next(
            (place for place, names in enumerate(programs) if client.partition("-")[0] in names), len(programs)
        )
        for client in marked
    }
    # Claude Code, the first of them, is the one that most often starts others.
    return sorted(marked, key=lambda client: (places[client], -marked.index(client)))


async def _shells_window(tx: Tx, client: str) -> Window | None:
    if client == "gemini":
        from bot.core import processes

        return await window_personas.of_process(tx, processes.ancestors(), client)
    ids = [os.environ[name] for name in SHELL_IDS.get(client, ()) if name in os.environ]
    return next(iter(await conversations.present(tx, ids)), None)


async def of_tool_call(tx: Tx, ticket: Ticket, client: str | None, meta: dict[str, Any]) -> Ticket:
    """Return the ticket of an MCP call over stdio. `ticket` has the server's --as, which is only the default."""
    threads = _threads_in(meta)
    if window := await _servers_window(tx, client, threads):
        return await _as_window(tx, ticket, window, is_in_shell=False)
    if client is None:
        return ticket
    folder = launches.folder_of(client, os.getcwd())
    launch = await launches.find(tx, client, folder)
    default = await projects.default_persona(tx, client, folder, ticket.pinned_to)
    persona = await window_personas.first(tx, Origin(launch, default))
    name = persona.name if persona else None
    return ticket._replace(pinned_to=name, agent=Agent(client, name, can_be_greeted=client in WITH_OWN_WINDOWS))


def _threads_in(meta: dict[str, Any]) -> list[str]:
    """Return the ids that Codex sends with a call: its thread, and the session that a subagent's thread belongs to."""
    turn = meta.get("x-codex-turn-metadata")
    found = [meta.get("threadId"), turn.get("session_id") if isinstance(turn, dict) else None]
    return [each for each in found if isinstance(each, str)]


async def _servers_window(tx: Tx, client: str | None, threads: list[str]) -> Window | None:
    from bot.core import processes

    if threads:
        return next(iter(await conversations.present(tx, threads)), None)
    if (parent := processes.client()) and (window := await window_personas.of_process(tx, [parent.pid], client)):
        return window
    named = [os.environ[CLAUDE_SESSION]] if client in (None, "claude-code") and CLAUDE_SESSION in os.environ else []
    return next((each for each in await conversations.present(tx, named) if not each.ended_at), None)


async def _as_window(tx: Tx, ticket: Ticket, window: Window, *, is_in_shell: bool) -> Ticket:
    name = (await people.persona(tx, window.persona_id)).name
    return ticket._replace(pinned_to=name, agent=Agent(window.client, name, window.name, is_in_shell))
