"""The waiter: a hook that runs beside an open window, and wakes it when news comes while it is idle.

The nudge is always the same words. The news itself comes through the prompt hook, as quotes.
"""

import asyncio
import os
import shutil
import sys
from contextlib import suppress

import psutil

from bot.core import processes, settings, typed
from bot.core.errors import Refusal, explain
from bot.core.i18n import _
from bot.core.tavern import Tavern
from bot.core.text import one_line
from bot.dings import timed
from bot.doors import output
from bot.doors.clients import codex_terminals, hook, moments
from bot.doors.clients.arrival import Entry
from bot.people import presence
from bot.wakes import window_personas, windows
from bot.wakes.moment import Moment
from storage import conversations, jobs
from storage.conversations import Window
from storage.errors import Busy
from storage.files import locks

REWAKE = 2  # the exit status that wakes Claude Code
CHECK_SECONDS, OPENING_SECONDS, QUEUE_SECONDS = 1, 20, 30


async def run(entry: Entry) -> int:
    """Wait beside the window of the event on standard input, and return the exit status. A fault wakes nobody."""
    try:
        name, event = hook.read_event(None)
        moment = hook.protocol_of(entry.client).read(name, event)
        clients = _codex_terminals(moments.text_of(event, "cwd")) if entry.client == "codex" else _claude_process()
        if moment is None or moment.attended is False or clients is None:  # A headless run would wait for us.
            return 0
        async with Tavern(settings.load()) as tavern:
            if window := await _opened(tavern, moment, entry.persona):
                async with locks.holding(presence.waiter_lock(tavern.settings, window), 0.5):
                    return await _wait(tavern, window, clients)
    except Busy:
        pass  # The window already has a waiter.
    except Exception as error:
        output.say(f"tavernkeep: {explain(error).message}", sys.stderr)
    return 0


async def _opened(tavern: Tavern, moment: Moment, given: str | None) -> Window | None:
    """Return the window once it is open. The hook that opens it starts at the same moment as the waiter."""
    with suppress(TimeoutError):
        async with asyncio.timeout(OPENING_SECONDS):
            while True:
                version = tavern.database.version()
                async with tavern.read() as tx:
                    window = await window_personas.present(tx, moment, given)
                if window and not window.ended_at:
                    return window if window.attended else None
                await tavern.database.changed(version, OPENING_SECONDS)
    return None


async def _wait(tavern: Tavern, window: Window, clients: list[psutil.Process]) -> int:
    while all(map(processes.is_alive, clients)):
        await timed.deliver_due(tavern)
        version = tavern.database.version()
        async with tavern.read() as tx:
            now = await conversations.window(tx, window.persona_id, window.name)
            if now is None or now.ended_at:
                break
            is_due = bool(await windows.nudges_due(tx, now))
        if is_due and await _claim(tavern, window):
            if now.client != "codex":
                output.say(_nudge(), sys.stderr)
                return REWAKE
            await _queue_to_codex(tavern, window)
        await tavern.database.changed(version, CHECK_SECONDS)
    return 0


async def _claim(tavern: Tavern, window: Window) -> bool:
    async with tavern.write() as tx:
        return await windows.claim_nudge(tx, window.persona_id, window.name)


def _nudge() -> str:
    return f"{typed.SIGN} " + _("There is news for you in the tavern. If it is not shown here, call the wait tool.")


async def _queue_to_codex(tavern: Tavern, window: Window) -> None:
    """Have Codex start a turn. A failure is kept for `doctor`, and ends the waiter."""
    program = running.exe() if (running := codex_terminals.above()) else shutil.which("codex") or "codex"
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    try:
        words = ("queue", "--thread", window.name, "--message", _nudge())
        process = await asyncio.create_subprocess_exec(program, *words, stdin=nowhere, stdout=nowhere, stderr=pipe)
        _output, errors = await asyncio.wait_for(process.communicate(), QUEUE_SECONDS)
        if process.returncode:
            raise OSError(errors.decode(errors="replace"))
    except OSError as error:
        problem = _("Codex could not be woken by `codex queue`: {why}", why=one_line(str(error) or repr(error), 300))
        async with tavern.write() as tx:
            await jobs.set_aside(tx, "codex queue", tx.stamp, problem)
        raise Refusal("not_woken", problem) from error


def _claude_process() -> list[psutil.Process]:
    """Return Claude Code's process, which the waiter must not outlive. A killed Claude Code sends no SessionEnd."""
    return [psutil.Process(int(os.environ.get("CLAUDE_PID") or os.getppid()))]


def _codex_terminals(folder: str) -> list[psutil.Process] | None:
    """Return the processes that the waiter must not outlive, or None if no terminal shows the window.

    Codex's daemon keeps a window for a minute after its terminal closes, and would run a turn in it unseen. Nothing
    tells which terminal shows which window, so the waiter ends when any likely terminal closes. The next Stop hook
    starts a new waiter.
    """
    codex = codex_terminals.above()
    if not codex or codex_terminals.is_terminal(codex):
        return [codex or psutil.Process(os.getppid())]
    return codex_terminals.likely(folder) or None
