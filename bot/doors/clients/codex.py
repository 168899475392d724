"""Codex, from developers.openai.com/codex: mcp, hooks and skills."""

import operator
from typing import Any

from bot.core import typed
from bot.core.i18n import _
from bot.doors.clients import entries, moments
from bot.doors.clients.entries import NAME, Client, Connection, Obstacle, put
from bot.doors.clients.moments import Event, text_of
from bot.upkeep import hook_files
from bot.wakes.moment import Moment

CLIENT = "codex"
ADD_CONTEXT = ("SessionStart", "UserPromptSubmit", "PostToolUse")


def setup(connection: Connection) -> Client:
    """Return the set-up. Codex cuts a hook's context at about 10,000 bytes unless additionalContextLimit is 0."""
    handler = {"type": "command", "command": connection.hook_line(CLIENT), "timeout": entries.HOOK_SECONDS}
    wanted = {event: {"hooks": [handler | {"additionalContextLimit": 0}]} for event in ADD_CONTEXT}
    wanted |= {event: {"hooks": [handler]} for event in ("Stop", "PostCompact")}
    wanted["SessionEnd"] = {"hooks": [handler | {"timeout": 3}]}  # the longest that Codex allows here
    if connection.listen:
        line = connection.hook_line(CLIENT, "--listen")
        wanted["Stop"]["hooks"].append(handler | {"command": line, "timeout": entries.WAITER_SECONDS, "async": True})
    # Without `required`, the first prompt may go out before the tools are there.
    server = connection.server | {"tool_timeout_sec": 150, "required": True}
    server["default_tools_approval_mode"] = "approve" if connection.approve else None

    defaults = ("tool_timeout_sec", "required", "default_tools_approval_mode")

    def edit(settings: Any) -> None:
        put(settings, "mcp_servers", NAME, server, remove=connection.remove, defaults=defaults)
        entries.put_hooks(settings, wanted, remove=connection.remove)

    steps = [
        _("Start the agent in that folder, and trust the folder when it asks."),
        _('Accept "Hooks need review", and again after each `connect`. Until then `codex exec` skips them in silence.'),
    ]
    switches = (("features", "hooks"), ("features", "codex_hooks"), ("mcp_servers", NAME, "enabled"))
    obstacles = [Obstacle(hook_files.CODEX, keys, operator.not_) for keys in switches]
    return Client(
        {hook_files.CODEX: edit}, f".agents/skills/{NAME}/SKILL.md", steps=steps, can_listen=True, obstacles=obstacles
    )


def read(name: str, event: Event) -> Moment | None:
    if event.get("agent_id"):  # A subagent is not the persona.
        return None
    window, transcript = moments.window_of(event), text_of(event, "transcript_path")
    if name == "SessionStart":
        source, attended = event.get("source"), _is_attended(transcript)
        return Moment("start", window, transcript, attended, resumed=source == "resume", compacted=source == "compact")
    if name == "PostCompact":
        return Moment("compacted", window, summary=_summary(transcript))
    return {
        "UserPromptSubmit": Moment("prompt", window, text=typed.words(text_of(event, "prompt"))),
        "PostToolUse": Moment("tool", window, text=text_of(event, "tool_name")),
        "Stop": Moment("stop", window, held=bool(event.get("stop_hook_active"))),
        "SessionEnd": Moment("end", window),
    }.get(name)


def _is_attended(transcript: str) -> bool:
    for entry, _following in moments.last_lines(transcript, b'"session_meta"'):
        if entry.get("type") == "session_meta" and isinstance(payload := entry.get("payload"), dict):
            return payload.get("originator") != "codex_exec"
    return True


def _summary(transcript: str) -> str:
    """Return the newest summary, without the line in which Codex introduces it. A server-side compaction has none."""
    for entry, _following in moments.last_lines(transcript, b'"compacted"'):
        if entry.get("type") == "compacted" and isinstance(payload := entry.get("payload"), dict):
            message = text_of(payload, "message")
            return message.partition("\n")[2] if message.startswith("Another language model") else message
    return ""


def reply(name: str, moment: Moment, text: str) -> Event:
    return {"decision": "block", "reason": text} if moment.kind == "stop" else moments.context(name, text)


PROTOCOL = moments.Protocol(read, reply)
