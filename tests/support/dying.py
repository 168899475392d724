"""Run a command, and die by SIGKILL at one point: dying.py before|after MODULE:FUNCTION WORD..."""

import os
import pkgutil
import signal
import sys

from bot import main

when, target, *words = sys.argv[1:]
module, _colon, path = target.partition(":")
holder_name, _dot, name = path.rpartition(".")
holder = pkgutil.resolve_name(f"{module}:{holder_name}")
original = getattr(holder, name)


def dying(*arguments, **options):
    if when == "after":
        original(*arguments, **options)
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


setattr(holder, name, dying)
sys.argv[1:] = words
sys.exit(main.main())
