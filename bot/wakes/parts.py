"""Giving a brief in parts, where a door cannot hold it whole. Each part ends with how to get the next."""

import json
import os
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import NamedTuple

from bot.core import clock, hints
from bot.core.i18n import _
from bot.core.operations import Caller, Door
from bot.core.tavern import Tx
from bot.core.text import width
from storage import brief_parts, chat
from storage.brief_parts import Part
from storage.chat import Mark

KEPT_FOR = timedelta(hours=1)
FRAME = 250  # what a part's first and last lines take, in characters


class Room(NamedTuple):
    """How much one answer of a door holds."""

    limit: int
    size: Callable[[str], int]

    def holds(self, text: str) -> bool:
        return self.size(text) <= self.limit


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


IN_A_HOOK = Room(9950, width)  # Claude Code passes on 10,000 characters whole, and counts an emoji as two.
IN_A_RESULT = Room(28_000, _bytes)  # Claude Code cuts a shell's output at 30,000 characters, and Codex at about 40 kB.
IN_DISCORD = Room(9000, width)  # Much more would be sent as a file, which a bot may not read.


def room_of(door: Door) -> Room:
    return IN_DISCORD if door in Door.TEXT | Door.SLASH else IN_A_RESULT


def reader_of(caller: Caller) -> str:
    return caller.agent.window if caller.agent and caller.agent.window else f"door {caller.door.name}"


def split(text: str, room: Room) -> list[str]:
    """Cut a text between lines. Only a line that no part could hold is cut itself."""
    limit = room.limit - room.size("字" * FRAME)
    texts, used = [""], 0
    for piece in (piece for line in text.splitlines(keepends=True) for piece in _pieces(line, limit, room)):
        if used + room.size(piece) > limit:
            texts, used = [*texts, ""], 0
        texts[-1], used = texts[-1] + piece, used + room.size(piece)
    return [each.strip("\n") for each in texts if each.strip()]


def _pieces(line: str, limit: int, room: Room) -> Iterator[str]:
    """Yield a line whole, or else in short pieces that fill each part."""
    step = len(line) if room.size(line) <= limit else 100
    return (line[start : start + step] for start in range(0, len(line), step))


def of(tx: Tx, caller: Caller, reader: str, text: str, room: Room, news: dict[Mark, str]) -> list[Part]:
    """Return a brief's parts. `news` has the text of each item of news that the brief shows."""
    texts, found, start = split(text, room), [], 0
    ends = {mark: text.find(shown) + len(shown.rstrip()) for mark, shown in news.items()}
    for number, each in enumerate(texts, 1):
        end = text.index(each, start) + len(each)
        marks = [mark for mark, place in ends.items() if start < place <= end]
        opening = _("(Your brief, part {number} of {count})", number=number, count=len(texts)) + "\n"
        body = each if number == 1 else opening + each
        ending = _ending(number, len(texts), caller.door)
        found.append(
            Part(caller.me.id, reader, number, tx.stamp, body, ending, json.dumps(marks), caller.door is Door.HOOK)
        )
        start = end
    return found


def _ending(number: int, count: int, door: Door) -> str:
    if number == count:
        return ""
    facts = {"number": number, "count": count, "step": hints.step("brief --part {next}", next=number + 1)}
    if door is Door.HOOK:
        return _("(That was part {number} of {count}. If the next part has not come, get it with {step}.)", **facts)
    return _("(That was part {number} of {count}. Get the next part before you go on: {step}.)", **facts)


def joined(some: list[Part]) -> str:
    """Return parts that follow each other as one answer."""
    return "\n\n".join(filter(None, [*(part.text for part in some), *(part.ending for part in some[-1:])]))


async def keep(tx: Tx, persona_id: int, reader: str, found: list[Part]) -> None:
    await brief_parts.remove_older(tx, clock.stamp(tx.now - KEPT_FOR))
    await brief_parts.replace(tx, persona_id, reader, found)


async def kept(tx: Tx, caller: Caller, number: int) -> Part | None:
    """Return a part of the brief that the caller was last given.

    A tool call may not be known as its window's, so an agent can also ask for a part that any hook has begun.
    """
    is_agent = caller.door in Door.CLI | Door.MCP and not (caller.agent and caller.agent.window)
    found = await brief_parts.numbered(tx, caller.me.id, number)
    found = [each for each in found if each.reader == reader_of(caller) or (each.by_hook and is_agent)]
    return next((each for each in found if each.by_hook or each.at >= clock.stamp(tx.now - KEPT_FOR)), None)


async def note_sent(tx: Tx, caller: Caller, part: Part) -> None:
    await brief_parts.mark_sent(tx, part, os.getpid())
    await chat.announce(tx, caller, [Mark(*each) for each in json.loads(part.marks)])
