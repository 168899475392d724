"""Reading the old tavern's JSON: messages with their tags and files, ledger entries, the registry and triggers.

It also holds the helpers that the other readers share, for bad files, numbers, times and JSON Lines.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bot.core import clock, dates, limits
from bot.core.i18n import _
from bot.old_tavern.old_tree import LARGEST_LOG, OldFile, Skip, Tree, lower_keys, parse_object, text_of
from storage.chat import MessageKind
from storage.files.textfiles import fingerprint

LARGEST_NUMBER = 10**12
MESSAGE_KINDS: dict[str, MessageKind] = {"system": "notice", "notice": "notice", "checkin": "checkin"}
SIGNS = {"credit": 1, "debit": -1, "audit": 0}
ISO_TIME = re.compile(r"20\d\d-\d\d-\d\dT[012]\d:\d\d:\d\d\.\d{3}Z", re.ASCII)
Tick = Callable[[], None]
# Finds the tag in `tag:a;b:c` and in JSON.
# The old tavern split JSON at its first colon, so its records have keys such as `{"tag"`.
TAG = re.compile(r"""(?:^|[{;,])\s*["']?tag["']?\s*[:=]\s*["']?([^"',;{}]*)""", re.IGNORECASE)


@dataclass(slots=True)
class OldMessage:
    path: str
    room: str
    seq: int | None
    at: str
    sender: str
    sender_name: str
    persona: str
    kind: MessageKind
    reply_to: int | None
    text: str
    key: str = ""
    tag: str | None = None
    refs: tuple[tuple[str, str], ...] = ()  # each file's path and label


@dataclass(frozen=True, slots=True)
class OldEntry:
    key: str
    at: str
    account: str
    kind: str
    amount: int
    cause: str


@contextmanager
def skipping(tree: Tree, path: str, where: str = "") -> Iterator[None]:
    """Record a `Skip` raised inside the block and go on, so that one bad file never stops an import."""
    try:
        yield
    except Skip as skip:
        tree.skip(path, f"{where}{skip}")


def whole_number(value: Any) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"\s*#?\d{1,12}(\.0*)?\s*", value):
        value = float(value.replace("#", ""))
    is_whole = (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and 0 <= value < LARGEST_NUMBER
        and value == int(value)
    )
    return int(value) if is_whole else None


def time_of(tree: Tree, file: OldFile, value: Any) -> str:
    """Return a record's time, or failing that the time in its file's path."""
    # Nearly all times have this form, and the lenient parser is slow.
    if isinstance(value, str) and ISO_TIME.fullmatch(value):
        with suppress(ValueError):
            datetime.fromisoformat(value)
            return value
    if isinstance(value, int | float) and 1e8 < value < 1e13:
        return clock.stamp(dates.from_epoch(value))
    if isinstance(value, str) and (moment := dates.find_moment(value)):
        return clock.stamp(moment)
    day = file.path.rpartition("/")[0].rpartition("/")[2]
    time_in_name = f"{day}T{file.name[:6]}" if re.match(r"\d{6}_", file.name) else day
    if moment := dates.best_moment(value if isinstance(value, str) else "", time_in_name):
        tree.guess(file.path, _("It has no usable time, so {time} was taken.", time=clock.stamp(moment)))
        return clock.stamp(moment)
    raise Skip(_("It has no time that can be read."))


def room_of(file: OldFile) -> str:
    return "tavern" if file.parts["room"].lower() == "tavern" else file.parts["room"]


def lines_of(tree: Tree, file: OldFile) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each record of a JSON Lines file as a pair: its "Line N: " prefix for the report, and the record."""
    lines = []
    with skipping(tree, file.path):
        lines = tree.text(file, LARGEST_LOG).split("\n")
    for number, line in enumerate(lines, 1):
        where = _("Line {number}: ", number=number)
        with skipping(tree, file.path, where):
            if line.strip():
                yield where, lower_keys(parse_object(line.lstrip("\ufeff")))


def _refs(listed: Any) -> tuple[tuple[str, str], ...]:
    if not listed:
        return ()
    each_ref = listed if isinstance(listed, list) else [listed]
    records = [lower_keys(each) if isinstance(each, dict) else {"path": each} for each in each_ref]
    return tuple((path, text_of(each, "label")) for each in records if (path := text_of(each, "path").strip()))


def _message(tree: Tree, file: OldFile, record: dict[str, Any], seq: int | None) -> OldMessage:
    if not isinstance(record.get("body") or "", str | int) or not record.keys() & {"body", "sender_id", "kind"}:
        raise Skip(_("It has no {field}.", field="body"))
    kind = text_of(record, "kind").lower()
    return OldMessage(
        file.path,
        room_of(file),
        seq or None,
        time_of(tree, file, record.get("ts")),
        text_of(record, "sender_id").strip(),
        text_of(record, "sender_name").strip(),
        text_of(record, "sender_persona").strip(),
        MESSAGE_KINDS.get(kind, "chat"),
        whole_number(record.get("reply_to")),
        text_of(record, "body"),
        tag=tag_of(record.get("meta")),
        refs=_refs(record.get("refs")),
    )


def messages(tree: Tree, tick: Tick) -> list[OldMessage]:
    numbered: list[OldMessage] = []
    unnumbered: list[OldMessage] = []
    logged: list[OldMessage] = []
    for file in tree.files["message"]:
        tick()
        with skipping(tree, file.path):
            message = _message(tree, file, tree.record(file), whole_number(file.stem))
            (numbered if message.seq else unnumbered).append(message)
    for file in tree.files["log"]:
        tick()
        for where, record in lines_of(tree, file):
            with skipping(tree, file.path, where):
                logged.append(_message(tree, file, record, whole_number(record.get("seq"))))
    return _distinct(numbered + unnumbered, logged)


def _distinct(*forms: list[OldMessage]) -> list[OldMessage]:
    """Return the messages, each once.

    A message is identified by its room, time and text. So it counts once even if it is both a file and a log line.
    """
    found: dict[str, OldMessage] = {}
    for form in forms:
        repeats: Counter[str] = Counter()
        for message in form:
            identity = fingerprint(f"{message.room}\0{message.at}\0{message.text}")
            repeats[identity] += 1
            # The time comes first, so that a batch's keys lie together in their index.
            message.key = f"message {message.at} {identity} {repeats[identity]}"
            first = found.setdefault(message.key, message)
            first.seq = first.seq or message.seq
    return sorted(found.values(), key=lambda message: (message.room, message.at, message.seq or 0, message.path))


def entries(tree: Tree, tick: Tick) -> list[OldEntry]:
    found: dict[str, OldEntry] = {}
    for file in tree.files["entry"]:
        tick()
        with skipping(tree, file.path):
            entry = _entry(tree, file, tree.record(file))
            found[entry.key] = entry
    return sorted(found.values(), key=lambda entry: (entry.at, -entry.amount, entry.key))


def _entry(tree: Tree, file: OldFile, record: dict[str, Any]) -> OldEntry:
    kind, account = text_of(record, "type").strip().lower(), text_of(record, "account_id").strip()
    amount = 0 if kind == "audit" else whole_number(record.get("amount"))
    if kind not in SIGNS:
        raise Skip(_("Its type is not credit, debit or audit."))
    if amount is None:
        raise Skip(_("Its amount is not a positive whole number."))
    if not account:
        raise Skip(_("It has no {field}.", field="account_id"))
    at, signed = time_of(tree, file, record.get("ts")), SIGNS[kind] * amount
    key = f"entry {at} " + fingerprint(f"{file.name}\0{at}\0{signed}\0{account.casefold()}")
    return OldEntry(
        key, at, account, text_of(record, "source_kind") or kind, signed, text_of(record, "source_ref") or file.name
    )


def table(tree: Tree, kind: str, key: str) -> dict[str, str]:
    """Return one name-to-name table of the registry, or of an export's manifest."""
    found: dict[str, str] = {}
    for file in tree.files[kind]:
        try:
            listed = tree.record(file).get(key)
        except Skip as skip:
            if not any(each["path"] == file.path for each in tree.skipped):
                tree.skip(file.path, str(skip))
            continue
        if isinstance(listed, dict):
            found |= {text_of({"": name}, ""): text_of(listed, name) for name in listed if text_of(listed, name)}
    return found


def personas(tree: Tree) -> dict[str, dict[str, Any]]:
    """Return the personas' records by name. Their folder holds other JSON too, so only files with an `agent` count."""
    found = {}
    for file in tree.files["persona"]:
        with skipping(tree, file.path):
            text = tree.text(file)
            if not text.lstrip().startswith("[") and text_of(record := lower_keys(parse_object(text)), "agent"):
                found[file.stem] = record
    return found


def triggers(tree: Tree) -> list[tuple[str, str, dict[str, Any]]]:
    """Return each trigger's file, key and record."""
    found = []
    for file in tree.files["triggers"]:
        with skipping(tree, file.path):
            for key, record in parse_object(tree.text(file)).items():
                record = lower_keys(record) if isinstance(record, dict) else {"value": record}
                found.append((file.path, text_of({"": key}, ""), record))
    return found


def tag_of(meta: Any) -> str | None:
    """Return the tag in a message's `meta`, which is an object or text."""
    if isinstance(meta, dict):
        pairs = (f"{key}:{value}" for key, value in meta.items() if "tag" in key.lower() and isinstance(value, str))
        meta = ";".join(pairs)
    found = TAG.search(meta) if isinstance(meta, str) else None
    words = re.findall(r"[\w.:/+-]+", found[1].casefold()) if found else []
    return "-".join(words)[: limits.TAG.hard] or None
