"""Codex, from developers.openai.com/codex: mcp, hooks and skills."""

import operator
import re
from functools import partial
from typing import Any
from urllib.parse import unquote

from bot.core import typed
from bot.core.i18n import _
from bot.doors.clients import entries, moments
from bot.doors.clients.entries import NAME, Client, Connection, Obstacle, put
from bot.doors.clients.moments import Event, text_of
from bot.lessons import actions
from bot.lessons.actions import Ran
from bot.lessons.holding import Call
from bot.upkeep import hook_files
from bot.wakes.moment import Moment, Wait

CLIENT = "codex"
ADD_CONTEXT = ("SessionStart", "UserPromptSubmit", "PostToolUse")
QUESTION_TOOL = "request_user_input"


def setup(connection: Connection) -> Client:
    """Return the set-up. Codex cuts a hook's context at about 10,000 bytes unless additionalContextLimit is 0."""
    handler = {"type": "command", "command": connection.hook_line(CLIENT), "timeout": entries.HOOK_SECONDS}
    wanted: dict[str, dict[str, Any]] = {
        event: {"hooks": [handler | {"additionalContextLimit": 0}]} for event in ADD_CONTEXT
    }
    wanted |= {event: {"hooks": [handler]} for event in ("Stop", "PostCompact", "PermissionRequest")}
    wanted["PreToolUse"] = {
        "matcher": f"Bash|apply_patch|{QUESTION_TOOL}",
        "hooks": [handler | {"additionalContextLimit": 0, "timeout": entries.BEFORE_CALL_SECONDS}],
    }
    for event in ("SessionEnd", "Interrupt"):
        wanted[event] = {"hooks": [handler | {"timeout": 3}]}  # the longest that Codex allows here
    if connection.listen:
        line = connection.hook_line(CLIENT, "--listen")
        wanted["Stop"]["hooks"].append(handler | {"command": line, "timeout": entries.WAITER_SECONDS, "async": True})
    # Without `required`, the first prompt may go out before the tools are there.
    server = connection.server(CLIENT) | {"tool_timeout_sec": 150, "required": True, "env_vars": ["TAVERN_AS"]}
    server["default_tools_approval_mode"] = "approve" if connection.approve else None

    defaults = ("tool_timeout_sec", "required", "env_vars", "default_tools_approval_mode")

    def edit(settings: Any) -> None:
        put(settings, "mcp_servers", NAME, server, remove=connection.remove, defaults=defaults)
        entries.put_hooks(settings, wanted, remove=connection.remove)

    steps = [
        entries.trust_step(connection),
        _('Accept "Hooks need review", and again after each `connect`. Until then `codex exec` skips them in silence.'),
    ]
    switches = (("features", "hooks"), ("features", "codex_hooks"), ("mcp_servers", NAME, "enabled"))
    file = f"{entries.user_folder('CODEX_HOME', '.codex')}/config.toml" if connection.is_for_user else hook_files.CODEX
    obstacles = [Obstacle(file, keys, operator.not_) for keys in switches]
    return Client(
        {file: edit}, f".agents/skills/{NAME}/SKILL.md", file, steps=steps, can_listen=True, obstacles=obstacles
    )


def read(name: str, event: Event) -> Moment | None:
    window, transcript = moments.window_of(event), text_of(event, "transcript_path")
    tool = text_of(event, "tool_name")
    if name == "PermissionRequest" or (name == "PreToolUse" and tool == QUESTION_TOOL):
        request = moments.request_in(event.get("tool_input")) or tool
        return Moment(
            "blocked", window, wait=Wait("question" if tool == QUESTION_TOOL else "permission", tool, request)
        )
    if name == "PreToolUse":
        return moments.before_call(event, window, partial(_newest_answer, transcript))
    failed, ran = _outcome(event) if name == "PostToolUse" else (None, None)
    if event.get("agent_id"):  # A subagent is not the persona, and gets only lessons.
        return Moment("action", window, call=failed, ran=ran) if failed or ran else None
    if name == "SessionStart":
        source, attended = text_of(event, "source"), _is_attended(transcript)
        return Moment("start", window, transcript, attended, source, compacted=source == "compact")
    if name == "PostCompact":
        return Moment("compacted", window, summary=_summary(transcript))
    return {
        "UserPromptSubmit": Moment("prompt", window, transcript, text=typed.words(text_of(event, "prompt"))),
        "PostToolUse": Moment("tool", window, text=tool, call=failed, ran=ran),
        "Interrupt": Moment("dismissed", window),
        "Stop": Moment("stop", window, held=bool(event.get("stop_hook_active"))),
        "SessionEnd": Moment("end", window),
    }.get(name)


def _newest_answer(transcript: str) -> str:
    """Return the id of the first call in the model's newest answer. Its calls are all logged before any result."""
    first = ""
    for entry, _following in moments.last_lines(transcript, b'"call_id"'):
        if entry.get("type") == "response_item" and isinstance(payload := entry.get("payload"), dict):
            if not text_of(payload, "type").endswith("_output"):
                first = text_of(payload, "call_id")
            elif first:
                break
    return first


def _outcome(event: Event) -> tuple[Call | None, Ran | None]:
    """Return the call unless it has ended well, and its command if that may have made a commit.

    Only the transcript has a command's exit code and its folder.
    """
    failed, ran, call = moments.failure(CLIENT, event), actions.that_may_commit(event), text_of(event, "tool_use_id")
    lines = moments.last_lines(text_of(event, "transcript_path"), call.encode()) if (failed or ran) and call else ()
    items = (entries.lookup(each, ("payload", "item")) for each, _following in lines)
    item = next((each for each in items if isinstance(each, dict) and "exit_code" in each), {})
    if ran and item:
        ran.folder = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(text_of(item, "cwd").removeprefix("file://")))
        ran.has_failed = bool(item["exit_code"])
    return None if item.get("exit_code") == 0 else failed, ran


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
    if name == "PreToolUse":
        return moments.hold(name, text)
    return {"decision": "block", "reason": text} if moment.kind == "stop" else moments.context(name, text)


PROTOCOL = moments.Protocol(read, reply, holds=lambda _moment, _text: True)
