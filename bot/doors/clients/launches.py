"""How a window's client was launched: its TAVERN_AS, its process and its folder."""

import os

from bot.core.tavern import Tx
from bot.wakes.moment import Launch
from storage import conversations


def own_name() -> str | None:
    """Return this process's TAVERN_AS. A .env file does not count, since any cloned repository can have one."""
    return os.environ.get("TAVERN_AS", "").strip() or None


def folder_of(client: str, current: str) -> str:
    """Return the folder in which a window was opened. Claude Code's current folder follows its agent's `cd`."""
    return (os.environ.get("CLAUDE_PROJECT_DIR") if client == "claude-code" else None) or current


async def find(tx: Tx, client: str, folder: str, new_window: str | None = None) -> Launch:
    """Return the launch of this hook's or server's window. `new_window` is the window's id, at its first start."""
    if client == "codex":
        from bot.doors.clients import codex_terminals  # psutil is slow to load.

        taken = {each.process for each in await conversations.open_windows(tx) if each.name != new_window}
        return codex_terminals.launch_of(new_window, folder, taken, own_name())
    if client == "gemini":
        from bot.core import processes

        return Launch(own_name(), parent.pid if (parent := processes.client()) else None)
    pid = os.environ.get("CLAUDE_PID", "") if client == "claude-code" else ""
    return Launch(own_name(), int(pid) if pid.isdecimal() and len(pid) < 10 else None)
