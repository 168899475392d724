"""Where each coding agent keeps its hooks in a project folder. `connect` writes these files; `doctor` reads them."""

import re
from pathlib import Path

from storage.errors import Unreadable
from storage.files import textfiles

CLAUDE_CODE = ".claude/settings.local.json"  # The local one, since the entries name paths of this machine.
CODEX = ".codex/config.toml"
GEMINI = ".gemini/settings.json"
CURSOR = ".cursor/hooks.json"
ANTIGRAVITY = ".agents/hooks.json"
BY_CLIENT = {"claude-code": CLAUDE_CODE, "codex": CODEX, "gemini": GEMINI, "cursor": CURSOR, "antigravity": ANTIGRAVITY}
OUR_HOOK = re.compile(r"""\b(?:bot\.hook|(?:bot\.main|tavernkeep(?:\.exe)?)[\s'",]+hook)\b""")  # in a line or in a list


def runs_our_hook(text: str) -> bool:
    """Return whether a command runs our hook.

    Every spelling of the command counts. If one were missed, a second entry would be added, and each event would be
    answered twice.
    """
    return bool(OUR_HOOK.search(text))


def has_our_hook(path: Path) -> bool:
    return runs_our_hook(_text_of(path))


def has_our_entry(path: Path) -> bool:
    return has_our_hook(path) or (path.stem == "opencode" and "bot.main" in _text_of(path))


def _text_of(path: Path) -> str:
    try:
        return textfiles.read_text(path, 10 * textfiles.MEGABYTE)
    except (OSError, Unreadable):
        return ""
