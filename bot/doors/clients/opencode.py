"""opencode 1, from opencode.ai/docs: MCP servers, permissions and skills. It runs no commands as hooks."""

import operator
from typing import Any

from bot.core.i18n import _
from bot.doors.clients.entries import NAME, Approval, Client, Connection, Obstacle, put

FILE = "opencode.json"


def setup(connection: Connection) -> Client:
    """Return the set-up. In opencode, tools need no approval unless the user's own rules ask for one."""
    server = {"type": "local", "command": connection.command("mcp"), "enabled": True}

    def edit(settings: Any) -> None:
        put(settings, "mcp", NAME, server, remove=connection.remove, defaults=("enabled",))

    steps = [_("Start the agent in that folder. It has no hooks, so it calls `wake` by itself, or when you say so.")]
    approval = Approval(FILE, ("permission",), f"{NAME}_*", "allow")
    obstacles = [
        Obstacle(FILE, ("mcp", NAME, "enabled"), operator.not_),
        Obstacle(FILE, ("tools", f"{NAME}_*"), operator.not_),
        Obstacle(FILE, ("permission", f"{NAME}_*"), lambda rule: rule == "deny"),
    ]
    return Client({FILE: edit}, f".opencode/skills/{NAME}/SKILL.md", [approval], steps, obstacles=obstacles)
