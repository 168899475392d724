"""The file of a project folder in which each coding agent has its hooks. `connect` writes it, and `doctor` reads it."""

from pathlib import Path

from storage import textfiles
from storage.errors import Unreadable

CLAUDE_CODE = ".claude/settings.local.json"  # The local one, since the entries name paths of this machine.
CODEX = ".codex/config.toml"
GEMINI = ".gemini/settings.json"
CURSOR = ".cursor/hooks.json"
ANTIGRAVITY = ".agents/hooks.json"
BY_CLIENT = {"claude-code": CLAUDE_CODE, "codex": CODEX, "gemini": GEMINI, "cursor": CURSOR, "antigravity": ANTIGRAVITY}


def has_our_hook(path: Path) -> bool:
    return _holds(path, "bot.hook")


def has_our_entry(path: Path) -> bool:
    return has_our_hook(path) or (path.stem == "opencode" and _holds(path, "bot.main"))


def _holds(path: Path, module: str) -> bool:
    try:
        return module in textfiles.read_text(path, 10 * textfiles.MEGABYTE)
    except (OSError, Unreadable):
        return False
