"""The fault run at any size: python -m tests.bench.faults [--kills 200] [--messages 10000] [--no-guard]."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from tests.support import fault_run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--kills", type=int, default=200)
parser.add_argument("--messages", type=int, default=10_000)
parser.add_argument("--no-guard", action="store_true", help="keep second copies, so that the run must fail")
arguments = vars(parser.parse_args())
options = ["no-guard"] if arguments.pop("no_guard") else []
with tempfile.TemporaryDirectory() as folder:
    result = asyncio.run(fault_run.run(Path(folder), options=options, **arguments))
print(result)
sys.exit(bool(result["faults"]))
