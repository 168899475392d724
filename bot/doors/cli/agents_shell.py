"""The ticket of a command line, which in a coding agent's shell is that of the agent's window."""

import os

from bot.core.runner import Ticket
from bot.core.tavern import Tavern

# The variables that a client sets only for its agent's commands. Editors set others, such as CLAUDECODE, in the
# person's own terminal too.
MARKS = {
    "claude-code": ("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION"),
    "codex": ("CODEX_THREAD_ID",),
    "gemini": ("GEMINI_CLI",),
    "cursor": ("CURSOR_AGENT",),
    "antigravity": ("ANTIGRAVITY_AGENT",),
    "opencode": ("OPENCODE",),
}


def marked_clients() -> list[str]:
    """Return the clients in whose shell this process runs."""
    found = [client for client, names in MARKS.items() if any(map(os.environ.get, names))]
    # opencode's built-in terminal has OPENCODE too.
    return [client for client in found if not (client == "opencode" and os.environ.get("OPENCODE_TERMINAL"))]


async def ticket_in(tavern: Tavern, ticket: Ticket) -> Ticket:
    if not (marked := marked_clients()) or not (tavern.settings.home / "tavern.db").exists():
        return ticket
    from bot.doors.clients import agents  # The owner's commands start sooner without it.

    async with tavern.read() as tx:
        return await agents.of_shell(tx, ticket, marked)
