"""Whether a cue applies to an action. Case, spacing and the kind of slash in a path do not count.

No pattern becomes a regular expression, so a match takes one pass over the text. The quick hook uses this module, so
it imports next to nothing.
"""

import os
from collections.abc import Iterable, Sequence

from bot.lessons.actions import Action


def plain(kind: str, text: str) -> str:
    if kind == "file":
        return text.strip().replace("\\", "/").casefold()
    return " ".join(text.replace("\\\r\n", " ").replace("\\\n", " ").casefold().split())


def _pieces(kind: str, pattern: str) -> list[str]:
    """Return the stretches of a pattern between its wildcards. A space at either end of a command's counts."""
    if kind == "file":
        return _glob(pattern).replace("?", "*").replace("/", "*").split("*")
    text = plain(kind, f"|{pattern}|")[1:-1]
    return text.split("*") if kind == "command" else [text.strip()]


def _holds_in_order(text: str, pieces: Iterable[str]) -> bool:
    place = 0
    for piece in pieces:
        if (place := text.find(piece, place)) < 0:
            return False
        place += len(piece)
    return True


def _glob(pattern: str) -> str:
    """Return a file pattern in full. `*.sql` counts in any folder, and `docs/` for all that is under it."""
    glob = plain("file", os.path.expanduser(pattern) if pattern[:2] in ("~/", "~\\") else pattern).removeprefix("./")
    return f"**/{glob}" if glob.startswith("*") and "/" not in glob else f"{glob}**" if glob.endswith("/") else glob


def _fits(glob: str, path: str) -> bool:
    from fnmatch import fnmatchcase  # Few actions get this far.

    names, reached = path.strip("/").split("/"), {0}
    for part in glob.strip("/").replace("[", "[[]").split("/"):  # Brackets are part of many a file's name.
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {place + 1 for place in reached if place < len(names) and fnmatchcase(names[place], part)}
    return len(names) in reached or (bool(reached) and not {"*", "?"} & set(part))  # A folder, named in full.


def prepared(actions: Iterable[Action], folder: str) -> list[Action]:
    """Return the actions as cues are matched against them. A relative path counts from `folder`."""
    return [
        (kind, plain(kind, _whole_path(text, folder)) if kind == "file" else f" {plain(kind, text)} ")
        for kind, text in actions
    ]


def _whole_path(path: str, folder: str) -> str:
    path = path.replace("\\", "/")
    return os.path.normpath(path if path[1:3] == ":/" else os.path.join(folder.replace("\\", "/"), path))


def any_may_apply(known: Sequence[tuple[str, str]], actions: Iterable[Action], folder: str) -> bool:
    """Return whether one of these cues may apply. A false alarm is harmless, since `applies` then decides."""
    found = prepared(actions, folder) if known else []
    return any(_may_apply(kind, pattern, found) for kind, pattern in known)


def _may_apply(kind: str, pattern: str, actions: Sequence[Action]) -> bool:
    texts = [text for each, text in actions if each == kind]
    return bool(texts) and any(_holds_in_order(text, _pieces(kind, pattern)) for text in texts)


def applies(kind: str, pattern: str, actions: Sequence[Action], roots: Sequence[str]) -> bool:
    """Return whether a cue applies to one of these prepared actions, in a project with one of these roots."""
    if not _may_apply(kind, pattern, actions):
        return False
    starts = ["", *(plain("file", root).rstrip("/") + "/" for root in roots)]
    paths = (text.removeprefix(start) for each, text in actions if each == kind for start in starts)
    return kind != "file" or any(_fits(_glob(pattern), path) for path in paths)


def roots_of(folder: str, actions: Iterable[Action], projects: Iterable[str]) -> list[str]:
    """Return where paths count from: the connected projects, and the repositories of the folder and of the files."""
    files = [_whole_path(text, folder) for kind, text in actions if kind == "file"]
    return [*projects, _repository(folder) or folder, *filter(None, map(_repository, files))] if files else []


def _repository(path: str) -> str:
    while not os.path.lexists(os.path.join(path, ".git")):
        if path == (path := os.path.dirname(path)) or "\0" in path:
            return ""
    return path
