"""A coding agent as a mind. It runs headless in an empty folder, and gets the chat and our tools as text."""

import asyncio
import json
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bot.minds import headless
from bot.minds.choice import PROGRAMS
from bot.minds.exchange import MindError, MindReply, MindRequest, ToolCall, json_in

IN_A_MIND = "TAVERNKEEP_IN_A_MIND"  # tells a globally installed hook to do nothing inside a mind's run
HISTORY = "The conversation so far, one JSON message a line. Write only the assistant's next message, as plain text."
TOOLS = (
    'To use one of the tools below, reply with nothing but {"tool": NAME, "arguments": {...}}. '
    "Its result comes as the next message."
)
SCHEMA = "Reply with nothing but one JSON object that fits this schema:"


def _line(value: object) -> str:
    """Return one line of JSON with each @ escaped. The coding agents would read @name as a file to attach."""
    return json.dumps(value, ensure_ascii=False).replace("@", "\\u0040")


def _system(request: MindRequest) -> str:
    tools = [TOOLS, *map(_line, request.tools)] if request.tools else []
    return "\n\n".join([request.system, *tools, *([SCHEMA, _line(request.schema)] if request.schema else [])])


async def reply(client: str, request: MindRequest) -> MindReply:
    with tempfile.TemporaryDirectory(prefix="tavernkeep-mind-", ignore_cleanup_errors=True) as scratch:
        folder, system = Path(scratch) / "empty", Path(scratch) / "system.md"
        folder.mkdir()
        system.write_text(_system(request), encoding="utf-8", errors="replace")
        launch = headless.LAUNCHES[client](folder, system)
        prompt = "\n".join([HISTORY, *map(_line, request.history)])
        if launch.before:
            await _run(PROGRAMS[client], launch.before, folder, "")
        found = await _run(PROGRAMS[client], launch, folder, prompt)
    return _with_call(found) if request.tools else found


def _with_call(found: MindReply) -> MindReply:
    wanted = json_in(found.text) if found.text.lstrip().startswith(("{", "```")) else None
    if not wanted or not isinstance(wanted.get("tool"), str) or not isinstance(wanted.get("arguments", {}), dict):
        return found
    call = ToolCall(id=f"call_{os.urandom(6).hex()}", name=wanted["tool"], arguments=wanted.get("arguments", {}))
    return replace(found, text="", calls=[call])


async def _run(program: str, launch: headless.Launch, folder: Path, prompt: str) -> MindReply:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("TAVERN_", "DISCORD_"))}
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            shutil.which(program) or program,
            *launch.arguments,
            cwd=folder,
            env=environment | launch.variables | {IN_A_MIND: "1"},
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
        )
    except OSError as error:
        raise MindError(str(error)) from None
    try:
        output, errors = await process.communicate(prompt.encode("utf-8", "replace"))
    finally:
        if process.returncode is None:
            _kill_with_children(process.pid)
            await process.wait()
    try:
        return launch.read(output.decode("utf-8", "replace"))
    except MindError as error:
        said = str(error) or errors.decode("utf-8", "replace").strip()[-300:]
        raise MindError(said or f"exit status {process.returncode}") from None


def _kill_with_children(pid: int) -> None:
    """Kill a client that has run out of time, with its children. The process we started is often only a launcher."""
    import psutil

    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for each in [*parent.children(recursive=True), parent]:
            with suppress(psutil.Error):
                each.kill()
