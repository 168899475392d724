"""A coding agent as a mind. It runs headless in an empty folder, and gets the chat and our tools as text."""

import asyncio
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic_ai.messages import ModelResponse

from bot.minds import headless
from bot.minds.choice import PROGRAMS
from bot.minds.exchange import TOO_LONG, MindError, MindRequest, Overflow, readable
from storage.files import textfiles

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
    described = [
        {"name": each.name, "description": each.description, "parameters": each.parameters_json_schema}
        for each in request.tools
    ]
    tools = [TOOLS, *map(_line, described)] if described else []
    return "\n\n".join([request.system, *tools, *([SCHEMA, _line(request.schema)] if request.schema else [])])


async def reply(client: str, request: MindRequest) -> ModelResponse:
    with tempfile.TemporaryDirectory(prefix="tavernkeep-mind-", ignore_cleanup_errors=True) as scratch:
        folder, system = Path(scratch) / "empty", Path(scratch) / "system.md"
        folder.mkdir()
        system.write_text(_system(request), encoding="utf-8", errors="replace")
        launch = headless.LAUNCHES[client](folder, system)
        prompt = "\n".join([HISTORY, *map(_line, readable(request.history))])
        with _lent(launch.lent):
            if launch.before:
                await _run(PROGRAMS[client], launch.before, folder, "")
            return await _run(PROGRAMS[client], launch, folder, prompt)


@contextmanager
def _lent(copies: Mapping[Path, Path]) -> Iterator[None]:
    """Copy the user's sign-in for one run. If the run renews it, copy it back, since the old one then stops working."""
    try:
        before = {path: path.read_bytes() for path in copies if path.is_file()}
        for path, data in before.items():
            textfiles.write_atomic(copies[path], data, durable=False, private=True)
        try:
            yield
        finally:
            for path in (each for each in before if each.name in headless.SIGN_INS and copies[each].is_file()):
                if (now := copies[path].read_bytes()) != before[path] == path.read_bytes():
                    textfiles.write_atomic(path.resolve(), now, private=True)
    except OSError as error:
        raise MindError(str(error)) from None


async def _run(program: str, launch: headless.Launch, folder: Path, prompt: str) -> ModelResponse:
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
        kind = Overflow if TOO_LONG.search(said) else MindError
        raise kind(said or f"exit status {process.returncode}") from None


def _kill_with_children(pid: int) -> None:
    """Kill a client that has run out of time, with its children. The process we started is often only a launcher."""
    import psutil

    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for each in [*parent.children(recursive=True), parent]:
            with suppress(psutil.Error):
                each.kill()
