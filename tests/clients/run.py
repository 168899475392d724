"""Run the checks with real coding agents, cut off from the network: `python -m tests.clients.run [pytest args]`.

They get a network namespace with only loopback and an empty environment, so that no client can reach a real
model or key. They also get a process namespace, so that no daemon or waiter outlives them.
"""

import os
import shutil
import socket
import sys
from pathlib import Path

from tests.clients import install

HERE = Path(__file__).parent
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
MARK = "TAVERNKEEP_CLIENTS_ISOLATED"
LONGEST_RUN = 3600


def require_isolation():
    """Refuse to go on, unless `start_isolated` started this process and it has no way out."""
    if MARK not in os.environ or [name for _index, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("Real clients run only through `python -m tests.clients.run`.")


def tool(name):
    return shutil.which(name, path=SYSTEM_PATH) or sys.exit(f"These checks need Linux with `{name}`.")


def isolated(command):
    """Return the command, wrapped in its namespaces. The shell stays as the first process, to reap orphans."""
    user = [] if os.getuid() == 0 else ["--map-root-user"]
    unshare = [tool("unshare"), *user, "--net", "--pid", "--mount-proc", "--kill-child"]
    shell = [tool("sh"), "-c", f'{tool("ip")} link set lo up && "$@"; exit $?', "sh"]
    return [tool("timeout"), "--foreground", "--signal=KILL", str(LONGEST_RUN), *unshare, *shell, *command]


def start_isolated(arguments):
    """Replace this process with Python, run with these arguments inside the namespaces."""
    if not install.is_installed():
        sys.exit("Run `python -m tests.clients.install` first.")
    for needed in ("git", "tmux"):
        tool(needed)
    command = isolated([sys.executable, *arguments])
    environment = {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", "TAVERNKEEP_CLIENTS": str(install.FOLDER), MARK: "1"}
    os.chdir(HERE.parents[1])
    os.execve(command[0], command, environment)


if __name__ == "__main__":
    options = ["-o", "python_files=check_*.py", "-o", "testpaths=tests/clients", "-p", "no:cacheprovider"]
    start_isolated(["-m", "pytest", *options, *sys.argv[1:]])
