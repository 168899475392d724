"""Changing a JSON file that may have comments, while leaving every other character of it as it is."""

import json
import re
from typing import Any, NamedTuple

from bot.core.i18n import _

STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|(//[^\n]*|/\*.*?\*/)', re.DOTALL)
STRING_OR_LAST_COMMA = re.compile(r'"(?:[^"\\\n]|\\.)*"|(,)(?=\s*[\]}])')
GAP = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    """Where an object's member or a list's item stands."""

    start: int
    value: int
    end: int


def _blanked(text: str, pattern: re.Pattern[str]) -> str:
    return pattern.sub(lambda found: re.sub(r"\S", " ", found[0]) if found[1] else found[0], text)


def _plain(text: str) -> str:
    """Return the text as strict JSON. Comments and trailing commas become spaces, so no position shifts."""
    return _blanked(_blanked(text, STRING_OR_COMMENT), STRING_OR_LAST_COMMA)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) != len(pairs):
        raise ValueError(_("a key is there twice"))
    return dict(pairs)


def loads(text: str) -> Any:
    return json.loads(_plain(text).strip() or "{}", object_pairs_hook=_unique_keys)


def rewritten(text: str, wanted: Any) -> str:
    """Return the text, changed as little as it takes to hold `wanted`."""
    text = text if _plain(text).strip() else f"{text.rstrip()}\n{{}}\n".lstrip()
    found = re.search(r"\n([ \t]+)\S", _plain(text))
    indent = found[1] if found else "  "
    while (now := loads(text)) != wanted:
        text = _one_change(text, len(text) - len(_plain(text).lstrip()), now, wanted, indent)
    return text


def _members(plain: str, start: int) -> tuple[list[Member], int]:
    """Return the members of the container at `start`, and where its closing bracket is."""

    def skip(position: int) -> int:
        return next(GAP.finditer(plain, position)).end()

    members, position, decoder = [], skip(start + 1), json.JSONDecoder()
    while plain[position] not in "]}":
        value = skip(decoder.raw_decode(plain, position)[1]) if plain[start] == "{" else position
        members.append(Member(position, value, decoder.raw_decode(plain, value)[1]))
        position = skip(members[-1].end)
    return members, position


def _one_change(text: str, start: int, now: Any, wanted: Any, indent: str) -> str:
    """Return the text with the first difference between two objects, or two lists, removed."""
    members, closing = _members(_plain(text), start)
    keys: list[Any] = list(now) if isinstance(now, dict) else list(range(len(now)))
    for key, member in zip(keys, members, strict=True):
        is_wanted = key in wanted if isinstance(now, dict) else key < len(wanted)
        if is_wanted and now[key] == wanted[key]:
            continue
        if not is_wanted or (isinstance(now, list) and wanted[key] in now[key + 1 :]):
            return _without(text, members, member, start, closing)
        if type(now[key]) is type(wanted[key]) and isinstance(now[key], dict | list):
            return _one_change(text, member.value, now[key], wanted[key], indent)
        return text[: member.value] + _dumped(wanted[key], indent, _margin(text, member.start)) + text[member.end :]
    key = next(each for each in wanted if each not in now) if isinstance(now, dict) else len(now)
    margin = _margin(text, start)
    new = (f"{_dumped(key, '', '')}: " if isinstance(now, dict) else "") + _dumped(wanted[key], indent, margin + indent)
    end = len(text[:closing].rstrip())
    has_comma = not members or "," in _blanked(text, STRING_OR_COMMENT)[members[-1].end : closing]
    head = text[:end] if has_comma else f"{text[: members[-1].end]},{text[members[-1].end : end]}"
    tail = text[end:] if members or end < closing else f"\n{margin}{text[end:]}"
    return f"{head}\n{margin}{indent}{new}{',' * bool(members and has_comma)}{tail}"


def _without(text: str, members: list[Member], member: Member, start: int, closing: int) -> str:
    """Return the text without a member and one comma. The comments inside the member stay."""
    visible = _blanked(text, STRING_OR_COMMENT)
    following = next((each.start for each in members if each.start > member.start), closing)
    comma = visible.find(",", member.end, following)
    comma = comma if comma >= 0 or member == members[0] else visible.rfind(",", start, member.start)
    comments = [found[1] for found in STRING_OR_COMMENT.finditer(text, member.start, member.end) if found[1]]
    kept = "".join(f"\n{_margin(text, member.start)}{comment}" for comment in comments)
    head, tail = text[: member.start], text[member.end :]
    if comma >= member.end:
        tail = text[member.end : comma] + text[comma + 1 :]
    elif comma >= 0:
        head = text[:comma] + text[comma + 1 : member.start]
    if len(members) == 1 and not (head[start + 1 :] + kept + tail[: tail.index(text[closing])]).strip():
        return head[: start + 1] + tail.lstrip()
    # A // comment before the member, or kept from inside it, must still end with a line break.
    last_line = (head.rstrip() + kept).rpartition("\n")[2]
    is_open = any((found[1] or "").startswith("//") for found in STRING_OR_COMMENT.finditer(last_line))
    is_open = is_open and not tail.lstrip(" \t").startswith("\n")
    return head.rstrip() + kept + "\n" * is_open + tail


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _dumped(value: Any, indent: str, margin: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent).replace("\n", f"\n{margin}")
