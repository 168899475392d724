"""The file-based tavern's command lines, translated into tavernkeep's operations."""

import asyncio
import re
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from bot.core import refusals, settings
from bot.core.errors import UsageError
from bot.core.i18n import _, listed
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.core.tavern import Tavern, Tx
from bot.core.text import fold_name
from bot.doors.cli import agents_shell
from bot.doors.stdin import read_stdin
from bot.old_tavern.old_records import tag_of
from storage import chat, old_tavern, people
from storage.files import textfiles

T = TypeVar("T")
LAST_MESSAGES = 20
# In the file-based tavern these arguments name a queue and a login. tavernkeep has neither, and ignores them.
OBSOLETE = ("agent-id", "session_token")
TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False, "optional": False}


@dataclass(frozen=True)
class Translation:
    """A command line of the file-based tavern, as a tavernkeep operation with its arguments and speaker."""

    operation: str
    arguments: dict[str, Any]
    speaker: str | None
    actor: str | None = None  # the actor that the command line names as the speaker's owner


class _Given(dict[str, str]):
    """Arguments that are used up one by one, so that none is ignored."""

    def need(self, name: str) -> str:
        if name not in self:
            raise UsageError(_("{what} is missing.", what=name))
        return self.pop(name)

    def truth(self, name: str, default: bool = False) -> bool:
        value = self.pop(name, str(default)).lower()
        if value not in TRUTH:
            raise UsageError(_("{name} is true or false.", name=name))
        return TRUTH[value]

    def number(self, name: str) -> int | None:
        value = self.pop(name, None)
        if value is not None and not re.fullmatch(r"[0-9]{1,12}", value):
            raise UsageError(_("{name} is a whole number.", name=name))
        return None if value is None else int(value)

    def choice(self, name: str, choices: tuple[str, ...]) -> dict[str, str]:
        if self.get(name, choices[0]) not in choices:
            raise UsageError(_("{name} is one of: {choices}.", name=name, choices=listed(choices)))
        return {name: self.pop(name)} if name in self else {}


def translate(words: list[str], pairs: list[str], options: dict[str, str], caller: str | None = None) -> Translation:
    """Translate an old command line. `caller` is the name that was given with --as."""
    given = _Given(options)
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or name in given:
            raise UsageError(_("--arg takes name=value, and each name once."))
        given[name] = value
    _read_long_values(given)
    if words == ["run", "AutoMessage"]:
        found = _auto_message(given)
    elif words == ["run", "Tavern"]:
        found = _tavern(given, caller)
    elif words in (["ding", "send"], ["ding", "reply"], ["ding", "list"]):
        found = _ding(words[1], given)
    else:
        raise UsageError(
            _("The old commands are `run Tavern`, `run AutoMessage`, `ding send`, `ding reply` and `ding list`.")
        )
    if given:
        raise refusals.bad_argument(next(iter(given)))
    return replace(found, actor=_account(found.actor))


def _read_long_values(given: _Given) -> None:
    """Fill in `--arg-stdin NAME` and `--arg-file NAME=PATH`, which let an agent pass a text without shell quoting."""
    if name := given.pop("arg-stdin", None):
        given[name] = read_stdin()
    if pair := given.pop("arg-file", None):
        name, equals, path = pair.partition("=")
        if not equals:
            raise UsageError(_("--arg-file takes name=path."))
        given[name] = textfiles.read_text(Path(path))


def _look_up(query: Callable[[Tx], Awaitable[T]]) -> T:
    async def run() -> T:
        async with Tavern(settings.load()) as tavern, tavern.read() as tx:
            return await query(tx)

    return asyncio.run(run())


def _account(name: str | None) -> str | None:
    """Return an imported account's name in tavernkeep. It differs if the import gave the old name to a persona."""
    actor = _look_up(lambda tx: old_tavern.account(tx, fold_name(name))) if name else None
    return actor.name if actor else name


def _tavern(given: _Given, caller: str | None) -> Translation:
    op = given.choice("op", ("post", "read", "catchup")).get("op") or given.need("op")
    senders = [given.pop(name) for name in ("sender", "sender_id", "agent_id", "agent") if name in given]
    if len(set(senders)) > 1:
        raise UsageError(_("--arg takes name=value, and each name once."))
    sender, persona, room = next(iter(senders), None), given.pop("persona", None), given.pop("room", chat.LIVE_ROOM)
    for name in OBSOLETE:
        given.pop(name, None)
    if given.number("wait-reply") and op == "post":
        sys.stderr.write(_("A post does not wait for its answer. Run `tavernkeep wait` for that.") + "\n")
    if room != chat.LIVE_ROOM and op != "read":
        raise UsageError(_("Imported rooms can only be read. Use room=tavern."))
    if op == "post" and not (persona or sender):
        given.need("sender")
    if op == "read" and not (persona or sender or caller or settings.load().pinned_to or _is_an_agents()):
        owner = _look_up(people.owner)  # A legacy `read` names no reader. Reading as the owner leaves no trace.
        sender = owner.name if owner else settings.load().owner
    arguments = _post(given) if op == "post" else _read(given, room) if op == "read" else {"catch_up": True}
    operation = "post" if op == "post" else "read"
    return Translation(operation, arguments, persona or _account(sender), sender if persona else None)


def _post(given: _Given) -> dict[str, Any]:
    text = given.need("body")
    # A ref is only a path to look at, so it goes into the text. To send the file itself, use `post --attach`.
    text += "".join(f"\n📎 {path.strip()}" for path in given.pop("refs", "").split("|") if path.strip())
    found = {"text": text, "reply_to": given.number("reply_to"), "tag": tag_of(given.pop("meta", ""))}
    return {name: value for name, value in found.items() if value is not None}


def _read(given: _Given, room: str) -> dict[str, Any]:
    """Return the arguments that read the messages after `since_seq`, or else the latest messages.

    The reader's cursor does not move.
    """
    limit, since = given.number("limit") or given.number("tail"), given.number("since_seq")
    if since is None:
        limit = count = limit or LAST_MESSAGES
        since = _look_up(lambda tx: old_tavern.seq_before_last(tx, room, count))
    return {"since": since, "room": room} | ({"limit": limit} if limit else {})


def _auto_message(given: _Given) -> Translation:
    op = given.choice("op", ("register", "unregister", "fire", "list", "reset", "status")).get("op") or given.need("op")
    speaker = (
        given.need("actor")
        if op in ("fire", "reset", "status")
        else given.pop("registered_by", None) or given.pop("actor", None)
    )
    arguments: dict[str, Any] = given.choice("scope", ("session", "global")) if op in ("register", "list") else {}
    if op == "register":
        arguments |= {"key": given.need("key"), "value": given.need("value")}
    elif op == "unregister":
        arguments = {"key": given.need("key"), "confirm": given.truth("confirm")}
    elif op == "fire":
        arguments = {"text": given.need("text"), "skip_fee": given.truth("skip_fee")}
    elif op == "reset":
        arguments = {"keys": [key.strip() for key in given.pop("keys", "").split(",") if key.strip()]}
    return Translation(f"trigger {op}", arguments, _account(speaker))


def _ding(verb: str, given: _Given) -> Translation:
    actor = given.pop("actor", None)
    arguments: dict[str, Any]
    if verb == "send":
        context = given.pop("session-context", "")
        text = given.need("body") + (f"\n({context})" if context else "")
        # In the file-based tavern, a ding is private unless it is broadcast.
        arguments = {
            "to": given.need("to"),
            "text": text,
            "no_reply": not given.truth("expects-reply", True),
            "private": not given.truth("broadcast"),
        }
    elif verb == "reply":
        arguments = {"id": given.need("ding-id"), "text": given.need("body")}
    else:
        arguments = {"unread_only": given.truth("unread-only")}
    return Translation(f"ding {verb}", arguments, given.need("from" if verb == "send" else "persona"), actor)


def _is_an_agents() -> bool:
    return bool(_look_up(lambda tx: agents_shell.ticket_in(tx.tavern, Ticket(Door.CLI))).agent)
