"""The pre-commit hook of a memory folder: refuses a commit that would make the core invalid."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from bot.core import settings
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.text import printable
from bot.memory.audit import examine_blobs
from storage.files.history import History


def main() -> int:
    root = Path.cwd()
    os.environ["TAVERN_HOME"] = str(root.parent.parent)
    with suppress(Refusal):  # Only the language is wanted.
        settings.load()
    # `git commit -a` stages into an index of its own, and names it here.
    history = History(root, root / ".git", os.environ.get("GIT_INDEX_FILE"))
    problems = examine_blobs(history, history.staged(), adopted=False).problems
    if problems:
        message = "\n".join([_("Memory is not valid, so nothing was committed."), *problems.values(), ""])
        sys.stderr.buffer.write(printable(message).encode("utf-8"))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
