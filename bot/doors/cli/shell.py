"""The command line."""

import asyncio
import os
import re
import socket
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from bot import commands
from bot.core import settings
from bot.core.errors import EXPECTED, Refusal, Unfinished, UsageError, explain, not_read, without_advice
from bot.core.i18n import _, sentences
from bot.core.operations import Call, Door, Result
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.doors import output
from bot.doors.cli import agents_shell
from bot.doors.dispatch import Answer, Request, dispatch
from bot.doors.grammar.commands import CommandLine, Help, Menu, Program, take_name, usage_error
from bot.doors.stdin import read_stdin
from storage.errors import Unreadable
from storage.files import textfiles

Programs = Mapping[str, Program]
DONE_BUT_NOT_SHOWN = DONE_IN_PART = 3  # not 1, because exit status 1 promises that nothing was changed
KEEP_FROM_STARTING = ("storage", "no_tavern", "newer_database", "bad_setting")
FILE_NAME = re.compile(r"[^\n\0]{1,250}\.(?:md|txt|json)")


def main(words: list[str], programs: Programs) -> int:
    output.use_utf8()
    json_wanted = "--json" in words[: words.index("--") if "--" in words else None]
    try:
        return _main(words, programs, json_wanted)
    except BrokenPipeError:
        output.abandon_stdout()
        return 1
    except KeyboardInterrupt:
        return 130


def _main(words: list[str], programs: Programs, json_wanted: bool) -> int:
    try:
        if words == ["--version"]:
            from importlib.metadata import version

            output.say(f"tavernkeep {version('tavernkeep')}")
            return 0
        with suppress(Refusal):  # An unreadable settings file is reported later, by the command that needs it.
            settings.use_language()
        line = Menu(Door.CLI, programs).parse(words or ["help"])
        if isinstance(line, Help):
            output.show(Result(line.text, {"help": line.text}), json_wanted=json_wanted)
            return 0
        _check_not_sandboxed()
        _read_texts(line)
        line.require_all()
        if line.command.name in programs:
            return int(line.command.function(line, **line.arguments))
        return run(line, line.command.name, line.arguments)
    except BrokenPipeError:
        raise
    except EXPECTED as error:
        output.show_refusal(_with_way_out_of_sandbox(explain(error)), json_wanted=json_wanted)
        if isinstance(error, Unfinished):
            return DONE_IN_PART
        # To a harness, 2 means "block the prompt", which a hook must never do.
        return 2 if isinstance(error, UsageError) and take_name(list(words)) != ["hook"] else 1


def _check_not_sandboxed() -> None:
    """Refuse where a thread cannot wake the event loop, as in Codex's sandbox on Linux. Any command would hang."""
    if sys.platform == "win32":
        return
    try:
        first, second = socket.socketpair()
        with first, second:
            first.send(b"\0")
    except PermissionError:
        raise Refusal("sandbox", sentences(_("tavernkeep cannot run inside this sandbox."), _use_the_tools())) from None


def _with_way_out_of_sandbox(refusal: Refusal) -> Refusal:
    """Under Codex, add advice to use MCP to a storage or file error. Codex's sandbox may write only to the project."""
    if refusal.code in ("storage", "file") and "CODEX_THREAD_ID" in os.environ:
        return Refusal(refusal.code, sentences(without_advice(refusal.message), _use_the_tools()))
    return refusal


def _use_the_tools() -> str:
    return _("Use the tavernkeep MCP tools instead, which run outside the sandbox.")


def _read_texts(line: CommandLine) -> None:
    dashes = [each.name for each in line.command.parameters if each.is_text and line.arguments.get(each.name) == "-"]
    if len(dashes) > 1:
        raise usage_error(line.command, _("Only one text can come from standard input."))
    source = str(line.file)
    try:
        if line.file:
            line.fill_text(_read_whole(textfiles.read_text(line.file)), "--file")
        source = _("standard input")
        for name in dashes:
            line.arguments[name] = _read_whole(read_stdin())
    except (Unreadable, OSError) as error:
        raise Refusal(explain(error).code, not_read(source, error)) from None


def _read_whole(text: str) -> str:
    """Return the text without the line end that `echo` and editors add.

    An empty pipe is refused: it is a mistake, not "no text".
    """
    if not text.strip():
        raise Refusal("empty", _("{what} is empty. Give some text.", what=_("The message")))
    return text.removesuffix("\n")


def _names_of_files(line: CommandLine) -> list[str]:
    texts = [line.arguments.get(each.name, "") for each in line.command.parameters if each.is_text]
    return [
        _("{path} was taken as the text itself. For what is in that file, use --file.", path=text)
        for text in texts
        if FILE_NAME.fullmatch(text) and os.path.isfile(text)
    ]


def ticket_of(line: CommandLine, found: settings.Settings) -> Ticket:
    return Ticket(Door.CLI, name=line.name, pinned_to=found.pinned_to, request_id=line.request_id, file=line.file)


def run(line: CommandLine, name: str, arguments: dict[str, Any]) -> int:
    """Run an operation, print its answer, and return the exit status."""
    try:
        return asyncio.run(_run(line, name, arguments))
    except EXPECTED as error:
        # If `doctor` itself cannot start, it reports the cause as its finding.
        if name != "doctor" or (refusal := explain(error)).code not in KEEP_FROM_STARTING:
            raise
        problem = without_advice(refusal.message)
        output.show(Result(f"✗ {problem}", {"ok": False, "problems": [problem]}), json_wanted=line.json)
        return 1


async def _run(line: CommandLine, name: str, arguments: dict[str, Any]) -> int:
    call = Call(commands.get(name), arguments)

    async def show(answer: Answer) -> None:
        answer.raise_if_refused()
        output.show(answer.result, json_wanted=answer.json)

    async with Tavern(settings.load()) as tavern:
        warnings = _names_of_files(line) + settings.passed_over(tavern.settings)
        ticket = ticket_of(line, tavern.settings)
        if name != "who":  # It is the same for everybody, and a window that is nobody may need its names.
            ticket = await agents_shell.ticket_in(tavern, ticket)
        request = Request(ticket, call, line.json, warnings)
        if name == "chat" and "prompt" not in arguments:
            from bot.doors import chat

            return DONE_IN_PART if await chat.run(tavern, request) else 0
        try:
            answer = await dispatch(tavern, request, show)
        except OSError as error:  # Printing the answer failed. The operation's own errors arrive as refusals.
            if not call.operation.writes:
                raise
            output.abandon_stdout()
            output.say(_("It was done, but its result could not be shown: {error}", error=error), sys.stderr)
            return DONE_BUT_NOT_SHOWN
    return 0 if answer.result.ok else DONE_IN_PART if answer.result.is_partial else 1
