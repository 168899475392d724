"""Finding the window that a command or an MCP call comes from, and so who makes the call.

| Client | Its shell is known by | Its MCP call is known by |
|---|---|---|
| Claude Code | the session's id | the client's process, since the server keeps the id from before a /clear |
| Codex | the thread's id | the thread's id, in the call |
| Gemini CLI | the client's process | the client's process |
| The others | a variable, with no window | nothing |
"""

import os
from dataclasses import replace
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
SHELL_IDS = (CLAUDE_SESSION, "CODEX_THREAD_ID", "CODEX_SESSION_ID")  # A Codex subagent has a thread of its own.


async def of_shell(tx: Tx, ticket: Ticket, marked: list[str]) -> Ticket:
    """Return the ticket of a command that runs in the shell of the `marked` clients."""
    if window := await _shells_window(tx, marked):
        return await _as_window(tx, ticket, window, is_in_shell=True)
    connected, for_user = await clients.connected(tx), await clients.for_user(tx)
    if not (client := next((each for each in marked if each in connected), None)):
        return ticket
    persona = None
    # Hooks that run in every folder have found this window to be nobody. A `cd` or a variable cannot change that.
    if not (client in for_user and client in WITH_OWN_WINDOWS):
        default = await projects.default_persona(tx, client, os.getcwd())
        persona = await window_personas.first(tx, Origin(Launch(launches.own_name()), default))
    name = persona.name if persona else None
    agent = Agent(client, name, is_in_shell=True, is_nobody=client in for_user and not persona)
    launched = await window_personas.launched_as(tx, ticket.pinned_to) if not (name or agent.is_nobody) else None
    return replace(ticket, pinned_to=launched.name if launched else name, agent=agent)


async def _shells_window(tx: Tx, marked: list[str]) -> Window | None:
    """Return the shell's window. A client that another agent started has that agent's variables too, and is newer."""
    found = await conversations.present(tx, [os.environ[name] for name in SHELL_IDS if name in os.environ])
    if "gemini" in marked:
        from bot.core import processes  # psutil is slow to load.

        found += filter(None, [await window_personas.of_process(tx, processes.ancestors(), "gemini")])
    return max(found, key=lambda each: each.opened_at, default=None)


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
    return replace(ticket, pinned_to=name, agent=Agent(client, name, is_nobody=persona is None))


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
    return replace(ticket, pinned_to=name, agent=Agent(window.client, name, window.name, is_in_shell))
