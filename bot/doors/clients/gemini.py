"""Gemini CLI, from google-gemini/gemini-cli: docs/tools/mcp-server.md, docs/hooks and docs/cli/skills.md."""

import operator
import os
from functools import partial
from typing import Any

from bot.core import typed
from bot.core.text import width
from bot.doors.clients import entries, moments
from bot.doors.clients.entries import NAME, Client, Connection, Obstacle, put
from bot.doors.clients.moments import Event, text_of
from bot.lessons import actions
from bot.wakes.moment import Moment, Wait
from storage.files import textfiles

CLIENT = "gemini"
EVENTS = ("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "Notification", "SessionEnd")
# A subagent's events look like the main agent's. They are recognised by coming between this tool's start and end.
SUBAGENT_TOOL = "invoke_agent"
ACTING_TOOLS = "run_shell_command|replace|write_file"
RESULT_BYTES, RESULT_CHARACTERS = 65_000, 39_500  # Gemini cuts at 64 KiB, and a command's output at 40,000 characters.


def setup(connection: Connection) -> Client:
    """Return the set-up. A hook's timeout is in milliseconds, and the ten-minute tool timeout is enough for `wait`."""
    line, timeout = connection.hook_line(CLIENT), 1000 * entries.HOOK_SECONDS
    group = {"hooks": [{"type": "command", "name": NAME, "command": line, "timeout": timeout}]}
    before = [group["hooks"][0] | {"timeout": 1000 * entries.BEFORE_CALL_SECONDS}]
    wanted = dict.fromkeys(EVENTS, group) | {
        "BeforeTool": {"matcher": f"{SUBAGENT_TOOL}|{ACTING_TOOLS}", "hooks": before}
    }
    server = connection.server(CLIENT) | {"trust": connection.approve or None}

    def edit(settings: Any) -> None:
        put(settings, "mcpServers", NAME, server, remove=connection.remove, defaults=("trust",))
        entries.put_hooks(settings, wanted, remove=connection.remove)

    folder = f"{entries.user_folder('GEMINI_CLI_HOME', '.') if connection.is_for_user else '.'}/.gemini".removeprefix(
        "./"
    )
    file = f"{folder}/settings.json"
    obstacles = [
        Obstacle(file, ("mcp", "excluded"), entries.names_us),
        Obstacle(file, ("mcp", "allowed"), lambda names: bool(names) and not entries.names_us(names)),
        Obstacle(file, ("hooksConfig", "enabled"), operator.not_),
        Obstacle(file, ("hooksConfig", "disabled"), entries.names_us),
    ]
    steps = [entries.trust_step(connection)]
    return Client({file: edit}, f"{folder}/skills/{NAME}/SKILL.md", file, steps=steps, obstacles=obstacles)


def read(name: str, event: Event) -> Moment | None:
    window, transcript = moments.window_of(event), text_of(event, "transcript_path")
    tool, source = text_of(event, "tool_name"), text_of(event, "source")
    if name == "BeforeTool" and tool != SUBAGENT_TOOL:
        action = moments.before_call(event, window, partial(_answer_of, event))
        return action and (
            _with_snapshot(action._replace(transcript=transcript)) if os.path.isfile(transcript) else action
        )
    prompt = typed.words(text_of(event, "prompt"))  # Headless, Gemini puts other start hooks' output before it.
    moment = {
        # The brief waits for the first prompt, since Gemini drops a start hook's output after /clear and at a resume.
        # Headless, Gemini joins that output to the user's prompt, and a resume then drops the prompt too.
        "SessionStart": None if source == "resume" else Moment("forgot", window, transcript, source=source),
        "BeforeAgent": Moment("prompt", window, transcript, text=prompt, may_be_first=True),
        "BeforeTool": Moment("subagent", window),
        "AfterTool": Moment(
            "tool",
            window,
            transcript,
            text=tool,
            result_size=_result_size(event),
            ends_subagent=tool == SUBAGENT_TOOL,
            call=moments.failure(CLIENT, event),
            ran=actions.that_may_commit(event),
        ),
        "AfterAgent": Moment("stop", window, transcript, held=bool(event.get("stop_hook_active"))),
        "Notification": _blocked(window, event),
        "SessionEnd": Moment("end", window, transcript),
    }.get(name)
    return (
        _with_snapshot(moment) if moment and moment.kind != "forgot" and os.path.isfile(moment.transcript) else moment
    )


def _answer_of(event: Event) -> str:
    """Return the id of the model's newest answer, if the transcript shows that it has made this call."""
    for entry, _following in moments.last_lines(text_of(event, "transcript_path"), b'"gemini"'):
        if entry.get("type") == "gemini":
            calls = entry["toolCalls"] if isinstance(entry.get("toolCalls"), list) else []
            has_call = any(entries.lookup(each, ["args"]) == event.get("tool_input") for each in calls)
            return text_of(entry, "id") if has_call else ""
    return ""


def _blocked(window: str, event: Event) -> Moment | None:
    if event.get("notification_type") != "ToolPermission":
        return None
    details = event["details"] if isinstance(event.get("details"), dict) else {}
    kind, request = text_of(details, "type"), moments.request_in(details) or text_of(event, "message")
    wait = Wait("question" if kind == "ask_user" else "permission", kind, request, text_of(event, "transcript_path"))
    return Moment("blocked", window, wait=wait)


def _result_size(event: Event) -> int:
    response = event.get("tool_response")
    content = response.get("llmContent") if isinstance(response, dict) else response
    return len(str(content or "").encode("utf-8", "replace"))


def holds(moment: Moment, text: str) -> bool:
    """Return whether an answer arrives whole. After a tool it joins the tool's result, which Gemini cuts as one."""
    escaped = text.replace("<", "&lt;").replace(">", "&gt;")
    fits_bytes = moment.result_size + len(escaped.encode("utf-8", "replace")) <= RESULT_BYTES
    return moment.kind != "tool" or (fits_bytes and moment.result_size + width(escaped) <= RESULT_CHARACTERS)


def opens_context(moment: Moment) -> bool:
    """Return whether this is the first prompt, as the transcript shows. Without a transcript, the start must do."""
    if not os.path.isfile(moment.transcript):
        return moment.kind == "forgot"
    answers = (
        each for each, _following in moments.last_lines(moment.transcript, b'"gemini"') if each.get("type") == "gemini"
    )
    return moment.kind == "prompt" and next(answers, None) is None


def _with_snapshot(moment: Moment) -> Moment:
    """Add the transcript's newest summary. Gemini has no event for a compaction, so a new summary is the only sign."""
    moment = moment._replace(transcript_mark=f"{os.path.getsize(moment.transcript)} {moment.transcript}")
    for entry, _following in moments.last_lines(moment.transcript, b"</state_snapshot>"):
        content = entry.get("content")
        parts = [{"text": content}] if isinstance(content, str) else content if isinstance(content, list) else []
        text = "".join(text_of(part, "text") for part in parts if isinstance(part, dict))
        if entry.get("type") == "user" and text.rstrip(" \n`").endswith("</state_snapshot>"):
            mark = textfiles.fingerprint(text_of(entry, "id") + text)
            return moment._replace(summary=moments.inside("state_snapshot", text), summary_mark=mark)
    return moment


def reply(name: str, moment: Moment, text: str) -> Event:
    if moment.kind in ("stop", "action"):
        return {"decision": "block" if moment.kind == "stop" else "deny", "reason": f"{typed.SIGN} {text}"}
    return moments.context(name, text)


PROTOCOL = moments.Protocol(read, reply, holds=holds, opens_context=opens_context)
