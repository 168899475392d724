"""The fault run: python -m tests.bench.faults [--kills 200] [--messages 10000] [--command-kills 800] [--no-guard]."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from tests.support import fault_run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=200, help="of the bot")
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument(
        "--command-kills", type=int, default=800, help="of dreams, memory commands, backups and restores"
    )
    parser.add_argument("--no-guard", action="store_true", help="keep second copies, so that the run must fail")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [fault_run.kill_commands(folder, seed=given.seed, kills=given.command_kills)]
        print(results[-1], flush=True)
        if given.kills:
            options = ["no-guard"] if given.no_guard else []
            run = fault_run.run(
                Path(folder), seed=given.seed, kills=given.kills, messages=given.messages, options=options
            )
            results.append(asyncio.run(run))
            print(results[-1])
    return any(result["faults"] for result in results)


if __name__ == "__main__":  # Each forked bot imports this module again.
    sys.exit(main())
