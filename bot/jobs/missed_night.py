"""Running a missed night without the bot. A hook, an MCP server or `today` starts the night in the background.

The night belongs to the home, and not to the window that happened to start it. So it runs in the home, with the
settings of the home's .env, and with only those variables that describe the machine.
"""

import asyncio
import logging
import os
import re
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from bot.core import clock, env_file, i18n, settings
from bot.core.errors import EXPECTED, explain
from bot.core.settings import Settings
from bot.core.tavern import Tavern, Tx
from bot.jobs import schedule
from storage import health, jobs
from storage.errors import Busy
from storage.files import locks
from storage.files.home import nightly_backup

log = logging.getLogger(__name__)

MODULE = "bot.jobs.missed_night"
LONGEST_PAUSE = timedelta(hours=1)  # after a failure
OF_THE_MACHINE = re.compile(
    r"HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|(?:DY)?LD_\w+|SSL_CERT_(?:FILE|DIR)"
    r"|(?:HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS"
    # Windows
    r"|SYSTEM(?:ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|TE?MP|USER(?:NAME|DOMAIN|PROFILE)|HOME(?:DRIVE|PATH)"
    r"|(?:LOCAL)?APPDATA|PROGRAM(?:DATA|W6432|FILES(?:\(X86\))?)|PROCESSOR_ARCHITECTURE",
    re.IGNORECASE,
)


def lock_of(home: Path) -> Path:
    return home / "locks" / "missed-night.lock"


async def start_if_due(tavern: Tavern) -> bool:
    """Start the latest night if it was missed and no other process will run it. Return whether it was started.

    An expected error is only logged, so that the caller's own command does not fail.
    """
    home = tavern.settings.home
    try:
        async with tavern.read() as tx:
            if not await _is_due(tx, settings.of_home(home)):
                return False
        if locks.is_held(tavern.bot_lock) or locks.is_held(lock_of(home)):
            return False
        import shutil  # Most calls start nothing.

        from storage.files import background

        variables = environment(home)
        if not shutil.which("git", path=variables["PATH"]):  # The night would be lost. Another window may have git.
            return False
        background.start([sys.executable, "-E", "-P", "-m", MODULE, str(home)], home, variables)
    except EXPECTED as error:  # The caller has its own answer. `doctor` fails if the backups stop.
        log.warning("The night could not be started: %s", explain(error).message)
        return False
    return True


async def _is_due(tx: Tx, of_home: Settings) -> bool:
    if (night := schedule.last_night(of_home, tx.now)) is None:
        return False
    if await schedule.dreams_are_due(tx, night):
        return not await _is_pausing(tx, "night")
    if nightly_backup(of_home.home, night.date()).exists():
        return False
    first_use = (await health.times_of_use(tx))[0]
    return bool(first_use and first_use < clock.stamp(night)) and not await _is_pausing(tx, "backup")


async def _is_pausing(tx: Tx, job: str) -> bool:
    """Return whether a job has failed, and it is too soon for its next try."""
    timer = await jobs.timer(tx, job)
    return bool(timer and timer.failures and tx.stamp < timer.due_at <= clock.stamp(tx.now + LONGEST_PAUSE))


def environment(home: Path) -> dict[str, str]:
    """Return the night's variables: the machine's, and those that the home's .env has for other programs."""
    of_the_machine = {name: value for name, value in os.environ.items() if OF_THE_MACHINE.fullmatch(name)}
    in_home = {
        name: value for name, value in env_file.read_all(home / ".env").items() if name not in settings.VARIABLES
    }
    path = os.pathsep.join(each for each in os.get_exec_path() if not _is_in_the_project(Path(each)))
    return of_the_machine | {"PATH": path} | in_home


def _is_in_the_project(folder: Path) -> bool:
    """Return whether a folder on the PATH lies in the project, which could put its own `git` or `claude` there."""
    here = Path.cwd()
    system = os.environ.get("SYSTEMROOT")  # where an administrator's shell starts, on Windows
    is_project = not (
        here == here.parent or Path.home().is_relative_to(here) or (system and here.is_relative_to(system))
    )
    return not folder.is_absolute() or (is_project and folder.is_relative_to(here))


async def run(found: Settings) -> None:
    """Make the latest night's backup and dreams, unless another process is already making them."""
    from bot.chat import attachments
    from bot.core import logs
    from bot.jobs import night, supervisor

    i18n.use(found.language)
    with suppress(Busy):
        # Wait up to a second for the lock, since a process that only checks the lock also holds it briefly.
        async with locks.holding(lock_of(found.home), 1), Tavern(found) as tavern:
            logs.start(found, to_terminal=False)
            work = {"deleted-files": attachments.remove_dropped, "backup": night.back_up, "night": night.run_if_due}
            for name, job in work.items():
                await supervisor.run_once(tavern, supervisor.Job(name, job, LONGEST_PAUSE))


if __name__ == "__main__":
    asyncio.run(run(settings.of_home(Path(sys.argv[1]))))
