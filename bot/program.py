"""The program: wires the parts together and starts the servers."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any, Literal

from bot import calls
from bot.core import settings
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.operations import Door, Group
from bot.core.tavern import Tavern
from bot.doors import output
from bot.doors.cli import programs, shell
from bot.doors.grammar.commands import CommandLine, Menu, Program
from storage.errors import Busy
from storage.files import locks

log = logging.getLogger("bot.main")


def run(line: CommandLine, *, headless: bool = False) -> int:
    """Run the bot: the Discord channel and the stand-ins. Without a token, chat in the terminal."""
    from bot.core import logs

    found = programs.as_owner(line)
    if found.discord_token and not found.channel_id:
        raise Refusal("bad_setting", _("There is a Discord token but no TAVERN_CHANNEL_ID. `tavernkeep init` sets it."))
    in_terminal = not headless and not found.discord_token
    for warning in settings.local_overrides(found) + settings.passed_over(found):
        output.say(f"⚠️ {warning}", sys.stderr)
    if not found.discord_token:
        output.say(_("There is no Discord token, so this tavern is local. `tavernkeep init` connects one."))
    logs.start(found, to_terminal=not in_terminal)
    asyncio.run(_serve(found, in_terminal=in_terminal))
    return 0


async def _serve(found: settings.Settings, *, in_terminal: bool) -> None:
    from bot.jobs import timetable

    async with Tavern(found, may_create=True) as tavern, AsyncExitStack() as stack:
        await calls.ensure_owner(tavern, rename_owner=True)
        try:
            if not in_terminal:  # A terminal may be opened beside a running bot.
                await stack.enter_async_context(locks.holding(tavern.bot_lock, 1))
        except Busy:
            raise Refusal(
                "already_running", _("A bot is already running on {path}. Stop it first.", path=found.home)
            ) from None
        parts = [_until_signal(), timetable.keep(tavern)]
        if in_terminal:
            from bot.doors import terminal

            parts.append(terminal.run(tavern))
        elif found.discord_token:
            from bot.channel import connection
            from cogs.loading import COGS

            parts.append(connection.serve(tavern, COGS))
        log.info("Started on %s", found.home)
        await _until_one_ends(parts)
        log.info("Stopped")


async def _until_one_ends(parts: list[Coroutine[Any, Any, None]]) -> None:
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        done, _pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


async def _until_signal() -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        try:
            loop.add_signal_handler(number, stop.set)
        except NotImplementedError:  # Windows
            with suppress(ValueError):
                signal.signal(number, lambda *_details: loop.call_soon_threadsafe(stop.set))
    await stop.wait()


def completion(line: CommandLine, shell: Literal["bash", "zsh", "fish", "powershell"]) -> int:
    """Print the script for shell completion. In bash: eval "$(tavernkeep completion bash)"."""
    return _complete(f"{shell}_source")


def _complete(instruction: str) -> int:
    from bot.doors.cli import completion as cli_completion

    return cli_completion.complete(Menu(Door.CLI, PROGRAMS), instruction)


PROGRAMS = {
    **programs.PROGRAMS,
    "run": Program(run, Group.SETUP, "run --headless"),
    "completion": Program(completion, Group.SETUP, "completion bash", leads=False),
}


def main() -> int:
    if instruction := os.environ.get("_TAVERNKEEP_COMPLETE"):
        return _complete(instruction)
    return shell.main(sys.argv[1:], PROGRAMS)
