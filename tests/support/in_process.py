"""The command line, without the second that a child process takes to start."""

import gc
import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

from bot import main
from tests.support.driver import environment


def run(home, *words, feed="", env=None):
    stdin, stdout, stderr = (io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (feed.encode(), b"", b""))
    argv = ["tavernkeep", *map(str, words)]
    with (
        patch.dict(os.environ, environment(home) | (env or {}), clear=True),
        patch.multiple(sys, argv=argv, stdin=stdin, stdout=stdout, stderr=stderr),
        patch.object(gc, "freeze"),
        ThreadPoolExecutor(1) as pool,  # The program runs an event loop of its own.
    ):
        status = pool.submit(main.main).result()
    stdout.seek(0)
    stderr.seek(0)
    done = subprocess.CompletedProcess(argv, status, stdout.read(), stderr.read())
    assert "Traceback" not in done.stderr, done.stderr
    return done
