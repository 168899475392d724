"""Windows that wait for a person: at a permission prompt, at a question, or after an error of their provider.

Every client reports when such a wait begins. None reports at once that a prompt was approved, and only Codex that it
was dismissed. So each look at a block also checks the client's files and processes.
"""

import json
import os
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple, TypedDict

from bot.chat import messages
from bot.core import clock
from bot.core.events import Notice
from bot.core.i18n import N_, _
from bot.core.operations import Caller, Door
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from bot.people import accounts
from bot.wakes.moment import Moment, Wait
from storage import blocks, conversations, people
from storage.blocks import Block, Reason
from storage.conversations import Window
from storage.files import textfiles

ALERT_AFTER = timedelta(minutes=2)
LONGEST_DETAIL = 500
REASONS = {
    "permission": N_("waits for a permission"),
    "question": N_("waits for an answer"),
    "rate_limit": N_("has stopped on a rate limit"),
    "error": N_("has stopped on an error"),
}
ANSWERS_IN_A_TRANSCRIPT = ("user", "call-started", "info")  # the types of line that follow an approval or a dismissal
COMMAND_TOOLS = ("Bash", "apply_patch", "exec", "edit")  # Once approved, these end at once, or show as a process.


class BlockedData(TypedDict):
    reason: Reason
    since: str


class Blocked(NamedTuple):
    """A window that waits."""

    window: Window
    block: Block
    is_certain: bool  # False if the client would give no sign of an answer

    def data(self) -> BlockedData:
        return BlockedData(reason=self.block.reason, since=self.block.since)

    def folder_for(self, reader: Caller | None) -> str:
        """Return the window's folder: its path on the command line, and elsewhere only its name."""
        return self.window.folder if reader and reader.door is Door.CLI else Path(self.window.folder).name

    def describe(self, tx: Tx, reader: Caller | None) -> str:
        text = _(
            "{reason} in {folder} ({client}), since {at}, {age}",
            reason=_(REASONS[self.block.reason]),
            folder=one_line(self.folder_for(reader), 200) or "?",
            client=self.window.client,
            at=tx.local(self.block.since),
            age=clock.ago(self.block.since, tx.now),
        )
        return text if self.is_certain else _("{text}, unless it was answered since", text=text)


async def note(tx: Tx, window: Window, moment: Moment) -> None:
    """Record that a window has begun to wait, or has moved on."""
    known = await blocks.get(tx, window.id)
    if moment.wait:
        block = _block(tx, window, moment.wait)
        is_same = known and (known.reason, known.detail) == (block.reason, block.detail) and _waits(window, known)
        if not is_same:  # The user's hooks and the project's both report it.
            await blocks.save(tx, block)
    elif known and not (
        moment.kind in ("tool", "action") and _status(known) == "waiting"
    ):  # A tool beside the waiting one.
        await blocks.remove(tx, window.id)


def _block(tx: Tx, window: Window, wait: Wait) -> Block:
    from bot.core import secrets  # Its patterns are slow to compile.

    detail = secrets.without_secrets(tx.settings.without_secrets(wait.detail[: 20 * LONGEST_DETAIL]))
    return Block(
        window_id=window.id,
        reason=wait.reason,
        since=tx.stamp,
        tool=wait.tool,
        detail=one_line(detail, LONGEST_DETAIL),
        transcript=wait.transcript,
        transcript_size=os.path.getsize(wait.transcript) if os.path.isfile(wait.transcript) else 0,
        status_file=wait.status_file,
    )


async def listed(tx: Tx, persona_id: int | None = None) -> list[Blocked]:
    """Return the windows that still wait, the longest wait first."""
    found = [
        (await conversations.window_by_id(tx, each.window_id), each) for each in await blocks.listed(tx, persona_id)
    ]
    return [
        Blocked(window, block, bool(waits)) for window, block in found if (waits := _waits(window, block)) is not False
    ]


def _waits(window: Window, block: Block) -> bool | None:
    """Return whether the window still waits, or None if its client gives no sign."""
    from bot.core import processes  # psutil is slow to load.

    client = processes.running(window.process, window.seen_at) if window.process else None
    if window.process and not client:
        return False
    if block.reason in ("rate_limit", "error"):  # Going on takes a prompt, which is an event.
        return True
    if status := _status(block):
        return status == "waiting"
    if window.client != "codex" and _is_answered_in_transcript(block):
        return False
    if window.client == "claude-code" or block.reason == "question":
        return True
    if processes.runs_a_command(client, block.since, window.name if window.client == "codex" else None):
        return False
    shows_dismissal = window.client == "codex" or block.transcript_size > 0
    return True if client and shows_dismissal and block.tool in COMMAND_TOOLS else None


def _status(block: Block) -> str | None:
    """Return what Claude Code says of itself in its status file: waiting, busy or idle."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads(Path(block.status_file).read_bytes())["status"])
    return None


def _is_answered_in_transcript(block: Block) -> bool:
    if not os.path.isfile(block.transcript):
        return False
    with suppress(OSError), open(block.transcript, "rb") as file:
        file.seek(block.transcript_size)
        for line in file.read(textfiles.MEGABYTE).splitlines():
            with suppress(ValueError, RecursionError, AttributeError):
                if json.loads(line).get("type") in ANSWERS_IN_A_TRANSCRIPT:
                    return True
    return False


async def alert(tavern: Tavern) -> None:
    """Tell the owner, once, of each window that has surely waited for long. The channel never gets the command."""
    async with tavern.read() as tx:
        latest = clock.stamp(tx.now - ALERT_AFTER)
        due = [each for each in await listed(tx) if each.is_certain and each.block.since <= latest]
    for each in (each for each in due if not each.block.alerted):
        async with tavern.write() as tx:
            if await blocks.get(tx, each.window.id) == each.block:
                await blocks.save(tx, each.block._replace(alerted=True))
                persona = await people.persona(tx, each.window.persona_id)
                text = "⏸️ " + _("{name} {state}.", name=persona.name, state=each.describe(tx, None))
                await messages.notice(tx, text)
                await tx.publish(Notice(text=text, ping=[(await accounts.owner(tx)).id]))
