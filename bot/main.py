"""The entry point. Clients' settings name this module, so it never moves."""

import gc
import os
import sys


def main() -> int:
    """Load the program and run it.

    The garbage collector is kept away from the objects that imports create. It would walk them again and again, and
    find nothing to free.
    """
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Finding them reads every installed package's metadata.
    gc.disable()
    from bot import program

    gc.freeze()
    if sys.argv[1:2] != ["hook"] or "--listen" in sys.argv:  # A hook goes on importing, and ends in a moment.
        gc.enable()
    return program.main()


if __name__ == "__main__":
    sys.exit(main())
