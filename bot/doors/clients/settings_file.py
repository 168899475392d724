"""Editing a client's settings file, and proving that the user's own settings still mean the same."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from bot.core.i18n import _
from bot.doors.clients import commented_json, entries
from bot.doors.clients.entries import NAME, Edit
from storage.files import memory_folder, textfiles

FAULTS = (ValueError, TypeError, AttributeError, TOMLKitError, RecursionError)  # of a file that cannot be merged
OUR_KEYS = (NAME, "TAVERN_AS", "TAVERN_HOME")
Blank = tuple[Sequence[str], Any]  # the keys to an empty list, an empty table or a null, and that value


def read(path: Path) -> str:
    return memory_folder.exact_text(textfiles.read_bytes(path, 10 * textfiles.MEGABYTE)) if path.exists() else ""


def parse(path: Path, text: str) -> Any:
    text = text.lstrip("\ufeff")
    return tomllib.loads(text) if path.suffix == ".toml" else commented_json.loads(text)


def blanks(settings: Any, keys: Sequence[str] = ()) -> Iterator[Blank]:
    """Yield the empty values in the settings, with their keys. Removing our entries must not remove these values."""
    if settings in (None, [], {}) or keys == ("version",):  # Cursor's `version`, which `connect` also writes
        yield keys, settings
    elif isinstance(settings, dict):
        for key, value in settings.items():
            yield from blanks(value, (*keys, key))


def edited(path: Path, old: str, edit: Edit, own_blanks: Sequence[Blank]) -> str:
    """Return a file's text after an edit, or nothing if the file is to go. Raise one of FAULTS if it is not safe."""
    plain = old.lstrip("\ufeff").replace("\r\n", "\n")

    def whole_edit(settings: Any) -> Any:
        edit(settings)
        for keys, value in own_blanks:
            if keys and keys[-1] not in (entries.lookup(settings, keys[:-1]) or {}) and _was_there(before, keys):
                entries.container(settings, keys[:-1])[keys[-1]] = value
        return settings

    before = parse(path, plain)
    wanted = whole_edit(parse(path, plain))
    if wanted == before:
        return old
    texts = (
        _toml_texts(plain, whole_edit) if path.suffix == ".toml" else iter([commented_json.rewritten(plain, wanted)])
    )
    new = next((text for text in texts if _reads_as(path, text, wanted)), None)
    if new is None or _users_part(wanted) != _users_part(before):
        raise ValueError(_("a setting of yours would change its meaning"))
    if new.strip() == "{}" and not any(not keys for keys, _value in own_blanks):
        return ""
    return new.replace("\n", "\r\n") if "\r\n" in old else new


def _was_there(settings: Any, keys: Sequence[str]) -> bool:
    return keys[-1] in (entries.lookup(settings, keys[:-1]) or {})


def _reads_as(path: Path, text: str, wanted: Any) -> bool:
    try:
        return bool(parse(path, text) == wanted)
    except ValueError:
        return False


def _toml_texts(text: str, edit: Edit) -> Iterator[str]:
    """Yield two candidates for the edited text: tomlkit's edit, and then the old text with our tables appended.

    The second is a fallback, since tomlkit can misplace our tables among dotted keys.
    """
    document = tomlkit.parse(
        text.rstrip("\n") + "\n" if text else ""
    )  # Else a table that is added runs into the last line.
    edit(document)
    new = tomlkit.dumps(document)
    # tomlkit counts a comment just below our table as part of the table, and would remove both.
    lost = [comment for comment in re.findall(r"^\s*(#.*)", text, re.MULTILINE) if comment not in new]
    yield "\n".join([new.rstrip("\n"), *lost]).lstrip("\n") + ("\n" if new.strip() or lost else "")
    edit(ours := tomlkit.document())
    yield f"{text.rstrip()}\n\n{tomlkit.dumps(ours)}"


def _users_part(value: Any) -> Any:
    """Return the settings without our entries and without empty values. Our edits must not change this part."""
    if isinstance(value, dict):
        kept = {key: _users_part(each) for key, each in value.items() if not _is_our_key(key, each)}
        is_emptied_group = isinstance(value.get("hooks"), list) and value["hooks"] and not kept["hooks"]
        return {} if is_emptied_group else {key: each for key, each in kept.items() if each not in (None, [], {})}
    if isinstance(value, list):
        items = (_users_part(each) for each in value if not _is_our_item(each))
        return [each for each in items if each not in (None, [], {})]
    return value


def _is_our_key(key: str, value: Any) -> bool:
    return key in OUR_KEYS or (key, value) in ((f"{NAME}_*", "allow"), ("version", 1))


def _is_our_item(item: Any) -> bool:
    return entries.names_us([item]) or (isinstance(item, dict) and "command" in item and entries.is_ours(item))
