"""Claude Code, from code.claude.com/docs/en: mcp, hooks, settings and skills."""

import json
import os
import time
from functools import partial
from pathlib import Path
from typing import Any

from bot.core import typed
from bot.core.i18n import _
from bot.doors.clients import entries, moments
from bot.doors.clients.entries import NAME, Approval, Client, Connection, Files, Obstacle, put
from bot.doors.clients.moments import Event, text_of
from bot.lessons import actions
from bot.upkeep import hook_files
from bot.wakes.moment import Moment, Wait
from storage.blocks import Reason

CLIENT = "claude-code"
EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "PreCompact", "PostCompact", "SessionEnd")
FAILURE = "PostToolUseFailure"
ACTING_TOOLS = "Bash|PowerShell|Edit|MultiEdit|NotebookEdit|Write"
WAITS = ("PermissionRequest", "StopFailure")
PROJECT_FILES = Files(hook_files.CLAUDE_CODE, ".mcp.json", ".claude/skills")
PARTS = 6  # hooks for one brief. Five hold the default budget only if its lines are short.
CONTEXT_SIZES = (200_000, 1_000_000)  # the models' context sizes, in tokens
# Tokens to keep free. With fewer than 23,000 left in the context, putting off a compaction ends the agent's turn.
RESERVE = 25_000
# An automatic compaction below this many tokens means that the model has refused the prompt, so putting it off would
# end the turn. The exception is a user who has configured compaction through a CLAUDE...COMPACT variable.
EARLIEST = 150_000
TRANSCRIPT_LAG = 0.3  # seconds to wait for Claude Code to write the latest step to the transcript


def setup(connection: Connection) -> Client:
    """Return the set-up for Claude Code.

    A hook that has `args` runs without a shell. Every hook sets a timeout, since SessionEnd otherwise gets only 1.5 s.
    """

    def handler(*words: str, timeout: int = entries.HOOK_SECONDS) -> dict[str, Any]:
        command, *arguments = connection.hook(CLIENT, *words)
        return {"type": "command", "command": command, "args": arguments, "timeout": timeout}

    waiter = handler("--listen", timeout=entries.WAITER_SECONDS)
    waiter |= {"asyncRewake": True, "rewakeMessage": f"{NAME}:", "rewakeSummary": NAME}
    wanted: dict[str, Any] = {event: {"hooks": [handler()]} for event in (*EVENTS, FAILURE, *WAITS)}
    wanted["PreToolUse"] = {"matcher": ACTING_TOOLS, "hooks": [handler(timeout=entries.BEFORE_CALL_SECONDS)]}
    for event in ("SessionStart", "UserPromptSubmit"):  # A greeting brings the brief with a prompt.
        later = [handler("--part", str(number)) for number in range(2, PARTS + 1)]
        wanted[event] = {"hooks": [handler("--parts", str(PARTS)), *later]}
    for event in ("SessionStart", "Stop") if connection.listen else ():
        wanted[event]["hooks"].append(waiter)

    files = _user_files() if connection.is_for_user else PROJECT_FILES

    def servers(settings: Any) -> None:
        put(settings, "mcpServers", NAME, {"type": "stdio", **connection.server(CLIENT)}, remove=connection.remove)

    def hooks(settings: Any) -> None:
        was_connected = hook_files.runs_our_hook(str(settings.get("hooks")))
        entries.put_hooks(settings, wanted, remove=connection.remove)
        if was_connected or not connection.remove:
            _set_variables(settings, connection, was_connected=was_connected)

    approvals = [Approval(files.hooks, ("permissions", "allow"), f"mcp__{NAME}")]
    if not connection.is_for_user:
        approvals.append(Approval(files.hooks, ("enabledMcpjsonServers",), NAME))
    return Client(
        {files.servers: servers, files.hooks: hooks},
        f"{files.skills}/{NAME}/SKILL.md",
        files.hooks,
        approvals,
        [entries.trust_step(connection)],
        can_listen=True,
        obstacles=[
            Obstacle(file, keys, applies)
            for file in ([files.hooks] if connection.is_for_user else [files.hooks, ".claude/settings.json"])
            for keys, applies in (
                (("disableAllHooks",), bool),
                (("disabledMcpjsonServers",), entries.names_us),
                (("permissions", "deny"), entries.names_us),
            )
        ],
    )


def _user_files() -> Files:
    folder = entries.user_folder("CLAUDE_CONFIG_DIR", ".claude")
    servers = ".claude.json" if not os.environ.get("CLAUDE_CONFIG_DIR") else f"{folder}/.claude.json"
    return Files(f"{folder}/settings.json", servers, f"{folder}/skills")


def _set_variables(settings: Any, connection: Connection, *, was_connected: bool) -> None:
    """Give the agent's shell the home. A project's TAVERN_AS goes, since it would override that of every launch."""
    home = connection.home.as_posix()
    wanted = {"TAVERN_HOME": home} | ({} if connection.is_for_user else {"TAVERN_AS": connection.persona})
    for variable, value in wanted.items():
        if not was_connected and entries.lookup(settings, ("env", variable)) not in (None, value):
            raise ValueError(_("it sets {name} itself", name=variable))
    if was_connected and not connection.is_for_user:
        put(settings, "env", "TAVERN_AS", None, remove=True)
    put(settings, "env", "TAVERN_HOME", home, remove=connection.remove)


def read(name: str, event: Event) -> Moment | None:
    window, transcript = moments.window_of(event), text_of(event, "transcript_path")
    if name in WAITS:
        return Moment("blocked", window, wait=_wait(name, event))
    if name == "PreToolUse":
        return moments.before_call(event, window, partial(_answer_of, event))
    failed = moments.failure(CLIENT, event) if name == FAILURE and not event.get("is_interrupt") else None
    ran = actions.that_may_commit(event)
    if event.get("agent_id"):  # A subagent is not the persona, and gets only lessons. Its commits are the persona's.
        return Moment("action", window, call=failed, ran=ran) if failed or ran else None
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"
    if name == "SessionStart":
        source = text_of(event, "source")
        return Moment("start", window, transcript, attended, source, compacted=source == "compact")
    if name == "PreCompact":
        return (
            Moment("compacting", window, has_space=_has_space(transcript)) if event.get("trigger") == "auto" else None
        )
    return {
        "UserPromptSubmit": Moment("prompt", window, transcript, attended, text=typed.words(text_of(event, "prompt"))),
        "PostToolUse": Moment("tool", window, text=text_of(event, "tool_name"), ran=ran),
        FAILURE: Moment("tool", window, call=failed, ran=ran),
        "Stop": Moment("stop", window, attended=attended, held=bool(event.get("stop_hook_active"))),
        "PostCompact": Moment("compacted", window, compacted=True, summary=_summary(event)),
        "SessionEnd": Moment("end", window),
    }.get(name)


def _answer_of(event: Event) -> str:
    """Return the id of the model's message that has made a call, or nothing if the transcript does not show it."""
    transcript, call = text_of(event, "transcript_path"), text_of(event, "tool_use_id")
    if subagent := text_of(event, "agent_id"):
        transcript = f"{transcript.removesuffix('.jsonl')}/subagents/agent-{subagent}.jsonl"
    for lag in (0, TRANSCRIPT_LAG) if call and os.path.isfile(transcript) else ():
        time.sleep(lag)
        for entry, _following in moments.last_lines(transcript, json.dumps(call).encode()):
            if entry.get("type") == "assistant" and isinstance(message := entry.get("message"), dict):
                return text_of(message, "id")
    return ""


def _wait(name: str, event: Event) -> Wait:
    if name == "StopFailure":
        reason: Reason = "rate_limit" if event.get("error") == "rate_limit" else "error"
        return Wait(reason, detail=text_of(event, "last_assistant_message") or text_of(event, "error"))
    tool, pid = text_of(event, "tool_name"), os.environ.get("CLAUDE_PID")
    status_file = Path.home() / entries.user_folder("CLAUDE_CONFIG_DIR", ".claude") / "sessions" / f"{pid}.json"
    return Wait(
        "question" if tool == "AskUserQuestion" else "permission",
        tool,
        moments.request_in(event.get("tool_input")) or tool,
        text_of(event, "transcript_path"),
        str(status_file) if pid else "",
    )


def _summary(event: Event) -> str:
    return moments.inside("summary", text_of(event, "compact_summary"))


def _has_space(transcript: str) -> bool | None:
    """Return whether the context has room for another step, or None if the transcript does not tell.

    No hook event gives the context's size. So this takes the last token usage in the transcript, and adds one token for
    every four bytes logged after it. An API error since that usage counts as no room.
    """
    time.sleep(TRANSCRIPT_LAG)
    for entry, following in moments.last_lines(transcript, b'"usage"'):
        if entry.get("isApiErrorMessage"):
            return False
        if isinstance(message := entry.get("message"), dict) and isinstance(usage := message.get("usage"), dict):
            used = sum(count for name, count in usage.items() if name.endswith("_tokens") and isinstance(count, int))
            size = next((size for size in CONTEXT_SIZES if used <= size), 0)
            is_early = used < EARLIEST and not any("COMPACT" in name for name in os.environ if "CLAUDE" in name)
            return used + following // 4 < size - RESERVE and not is_early
    return None


def reply(name: str, moment: Moment, text: str) -> Event:
    """Return the hook's answer.

    At a stop, added context is enough to keep the agent going. `block` would do so too, but shows the user an error.
    """
    if name == "PreToolUse":
        return moments.hold(name, text)
    return {"decision": "block", "reason": text} if moment.kind == "compacting" else moments.context(name, text)


PROTOCOL = moments.Protocol(read, reply)
