"""Antigravity, from antigravity.google/docs: hooks and MCP. This module is untested with the real client.

Antigravity has no event for a compaction, and gives no prompt's text. No lesson holds a call in it: its hook before a
tool has no answer that leaves the decision to the user, and a hook that fails denies the call.
"""

import re
from typing import Any

from bot.core import typed
from bot.core.i18n import _
from bot.doors.clients import entries, moments
from bot.doors.clients.entries import NAME, Client, Connection, put
from bot.doors.clients.moments import Event
from bot.wakes.moment import Moment

CLIENT = "antigravity"
EVENTS = ("PreInvocation", "Stop")  # Older Antigravity has no SessionStart, and its hook input names no event.
HAS_FINISHED = ("model_stop", "no_tool_call")  # termination reasons, from Antigravity's docs and its users' reports


def program_word(path: str, *, windows: bool) -> str:
    """Return a program's path for Antigravity's shell.

    On Windows, Antigravity uses cmd.exe and passes quotes on as part of the program's name.
    """
    if not windows:
        return path if re.fullmatch(r"[\w./-]+", path) else '"' + re.sub(r'(["$`\\])', r"\\\1", path) + '"'
    folder, _slash, name = path.replace("/", "\\").rpartition("\\")
    if re.fullmatch(r"[\w.:\\-]+", folder):
        return f"{folder}\\{name}"
    # An unquoted program path cannot have a space, but the folder after `pushd` can.
    return "pushd " + re.sub(r"([&()^%!])", r"^\1", folder) + f"&& .\\{name}"


def setup(connection: Connection) -> Client:
    wanted = {
        event: {
            "type": "command",
            "command": connection.hook_line(CLIENT, "--event", event, program=program_word),
            "timeout": entries.HOOK_SECONDS,
        }
        for event in EVENTS
    }

    def servers(settings: Any) -> None:
        put(settings, "mcpServers", NAME, connection.server(CLIENT), remove=connection.remove)

    def hooks(settings: Any) -> None:
        entries.put_hooks(settings, wanted, remove=connection.remove, section=NAME)

    steps = [entries.trust_step(connection), _("Allow `mcp(tavernkeep/*)` in Antigravity's own permissions.")]
    folder = ".gemini/config" if connection.is_for_user else ".agents"
    edits = {f"{folder}/mcp_config.json": servers, f"{folder}/hooks.json": hooks}
    return Client(dict(edits), f"{folder}/skills/{NAME}/SKILL.md", f"{folder}/hooks.json", steps=steps)


def read(name: str, event: Event) -> Moment | None:
    window = moments.window_of(event, "conversationId")
    reason = (moments.text_of(event, "terminationReason") or "model_stop").lower()
    return {
        "PreInvocation": Moment("tool" if event.get("invocationNum") else "prompt", window, may_be_first=True),
        "Stop": Moment("stop", window, held=reason not in HAS_FINISHED),
    }.get(name)


def reply(name: str, moment: Moment, text: str) -> Event:
    if moment.kind == "stop":
        return {"decision": "continue", "reason": text}
    return {"injectSteps": [{"userMessage": f"{typed.SIGN}\n{text}"}]}


PROTOCOL = moments.Protocol(read, reply, silence=lambda name: {"decision": "stop"} if name == "Stop" else {})
