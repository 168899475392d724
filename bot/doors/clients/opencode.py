"""opencode 1, from opencode.ai/docs: MCP servers, permissions and skills. It runs no commands as hooks."""

import operator
from typing import Any

from bot.core.i18n import _
from bot.doors.clients import entries
from bot.doors.clients.entries import NAME, Approval, Client, Connection, Obstacle, put

CLIENT = "opencode"


def setup(connection: Connection) -> Client:
    """Return the set-up. In opencode, tools need no approval unless the user's own rules ask for one."""
    server = {"type": "local", "command": connection.server_command(CLIENT), "enabled": True}

    def edit(settings: Any) -> None:
        put(settings, "mcp", NAME, server, remove=connection.remove, defaults=("enabled",))

    folder = f"{entries.user_folder('XDG_CONFIG_HOME', '.config')}/opencode" if connection.is_for_user else ".opencode"
    file = f"{folder}/opencode.json" if connection.is_for_user else "opencode.json"
    steps = [_("Start the agent. It has no hooks, so it calls `wake` by itself, or when you say so.")]
    approval = Approval(file, ("permission",), f"{NAME}_*", "allow")
    obstacles = [
        Obstacle(file, ("mcp", NAME, "enabled"), operator.not_),
        Obstacle(file, ("tools", f"{NAME}_*"), operator.not_),
        Obstacle(file, ("permission", f"{NAME}_*"), lambda rule: rule == "deny"),
    ]
    return Client({file: edit}, f"{folder}/skills/{NAME}/SKILL.md", "", [approval], steps, obstacles=obstacles)
