"""What waits for a reader: each item with enough text to decide on, and with its next steps."""

import re
from datetime import datetime
from itertools import zip_longest
from typing import Literal, TypedDict

from bot.chat import reading
from bot.chat.questions import Question
from bot.core import clock
from bot.core.i18n import _, listed
from bot.core.printed import Command, command
from bot.core.tavern import Tx
from bot.core.text import one_line
from bot.dialogues import dialogues
from bot.dialogues.news import to_carry
from bot.dings import dings
from storage import chat, dreams, imported_chat, people, todos
from storage import dings as stored_dings
from storage.people import Speaker

Kind = Literal["ding", "envelope", "dream", "question", "answer", "todo", "report", "inbox"]
SIGNS = {
    "ding": "🔔",
    "envelope": "✉️",
    "dream": "🌙",
    "question": "❓",
    "answer": "💬",
    "report": "🌙",
    "todo": "📋",
    "inbox": "📥",
}
OPENING, CLOSING, AFTER_THE_ASK = 80, 180, 100  # characters of a long text's excerpt
UNCUT = 340  # A cut would save a shorter text too little.

# `text` is an excerpt. `next`, `show` and `dismiss` are commands.
Waiting = TypedDict(
    "Waiting",
    {
        "kind": str,
        "id": str,
        "from": str | None,
        "at": str | None,
        "text": str,
        "whole_text": str,
        "next": str,
        "show": str | None,
        "dismiss": str | None,
    },
)


def _plain(text: str) -> str:
    return " ".join(re.sub(r"(?m)\*\*|^ *#{1,6} ", "", text).split())


def excerpt(text: str, end: int | None = None) -> str:
    """Return a text as one line. Of a long one that is its opening, and what leads up to the position `end`."""
    whole, kept = _plain(text), _plain(text[:end])
    if len(kept) <= UNCUT:
        return one_line(whole, UNCUT + 1)
    return f"{kept[:OPENING]} … {kept[-CLOSING:]}{'' if kept == whole else ' …'}"


def _item(
    kind: Kind,
    ref: object,
    sender: str | None,
    at: str | None,
    text: str,
    step: Command,
    *,
    show: Command | None = None,
    dismiss: Command | None = None,
    gist: str | None = None,
) -> Waiting:
    return {
        "kind": kind,
        "id": str(ref),
        "from": sender,
        "at": at,
        "text": gist or excerpt(text),
        "whole_text": text,
        "next": step.line,
        "show": show.line if show else None,
        "dismiss": dismiss.line if dismiss else None,
    }


def is_cut(item: Waiting) -> bool:
    return item["text"] != _plain(item["whole_text"])


def heading(item: Waiting, now: datetime) -> str:
    """Return an item's sign, with whom it is from and its age."""
    origin = [item["from"] and one_line(item["from"], 30), item["at"] and clock.ago(item["at"], now)]
    return f"{SIGNS[item['kind']]} {listed(filter(None, origin))}".strip()


def in_turns(items: list[Waiting]) -> list[Waiting]:
    """Let the kinds take turns, so that many items of one kind hide no other kind. What was imported comes last."""
    *by_kind, imported = [[item for item in items if item["kind"] == kind] for kind in SIGNS]
    return [item for turn in zip_longest(*by_kind) for item in turn if item] + imported


async def items(tx: Tx, reader: Speaker, asked: list[Question], since: str, recently: str) -> list[Waiting]:
    """Return what waits for the reader. Items that hold up somebody else come first. Answers count from `recently`."""
    return [
        *await _dings(tx, reader),
        *await _envelopes(tx, reader),
        *(await _held_dreams(tx) if reader.actor.is_owner else []),
        *map(_question, asked),
        *await _answers(tx, reader, recently),
        *await _todos(tx, reader),
        *await _reports(tx, since),
        *await _old_inbox(tx, reader),
    ]


async def _dings(tx: Tx, reader: Speaker) -> list[Waiting]:
    show = command("ding list --unread-only")
    return [
        _item("ding", each.code, each.sender, each.at, each.text, command(dings.next_step(each)), show=show)
        for each in await stored_dings.received(tx, reader, open_only=True)
    ]


async def _envelopes(tx: Tx, reader: Speaker) -> list[Waiting]:
    return [
        _item(
            "envelope",
            each.id,
            None,
            each.last.written_at,
            dialogues.summary(each),
            command("dialogue relay {id}", id=each.id),
            show=command("dialogue show {id}", id=each.id),
        )
        for each in await to_carry(tx, reader)
    ]


async def _held_dreams(tx: Tx) -> list[Waiting]:
    return [
        _item(
            "dream",
            dream.number,
            persona.name,
            dream.at,
            _("Dream {number} is held for your say.", number=dream.number),
            command("dream approve {number} --as {name}", number=dream.number, name=persona.name),
            show=command("dream show {number} --diff --as {name}", number=dream.number, name=persona.name),
            dismiss=command("dream reject {number} --as {name}", number=dream.number, name=persona.name),
        )
        for persona in await people.personas(tx)
        for dream in await dreams.listed(tx, persona.id, ("held",))
    ]


def _question(question: Question) -> Waiting:
    message, (_start, end) = question
    rest_of_line = message.text[end:].partition("\n")[0]
    line = message.text[:end].rpartition("\n")[2].strip("* ")
    announces_more = not rest_of_line.strip("* ") and (line.startswith("#") or line.endswith((":", "：")))
    return _item(
        "question",
        message.seq,
        message.author,
        message.at,
        message.text,
        command("post --reply-to {seq} TEXT", seq=message.seq),
        show=reading.showing(message.seq),
        dismiss=command("dismiss {seq}", seq=message.seq),
        gist=excerpt(message.text, end + (AFTER_THE_ASK if announces_more else min(len(rest_of_line), AFTER_THE_ASK))),
    )


async def _answers(tx: Tx, reader: Speaker, since: str) -> list[Waiting]:
    return [
        _item(
            "answer",
            each.code,
            each.recipient,
            each.answered_at,
            _("To “{ding}”: {answer}", ding=one_line(each.text, 40), answer=each.reply),
            command("ding list --sent"),
        )
        for each in await stored_dings.new_replies(tx, reader)
        if (each.answered_at or "") >= since
    ]


async def mark_answers_seen(tx: Tx, reader: Speaker, shown: list[Waiting]) -> None:
    seen = [await stored_dings.by_code(tx, item["id"]) for item in shown if item["kind"] == "answer"]
    await chat.announce(tx, reader, [dings.ANSWER.mark(ding.id) for ding in seen if ding])


async def _todos(tx: Tx, reader: Speaker) -> list[Waiting]:
    return [
        _item(
            "todo",
            each.id,
            each.giver,
            each.at,
            each.text,
            command("todo done {id}", id=each.id),
            show=command("todo show {id}", id=each.id),
            dismiss=command("todo drop {id}", id=each.id),
        )
        for each in await todos.held_by(tx, reader)
    ]


async def _reports(tx: Tx, since: str) -> list[Waiting]:
    return [
        _item("report", each.seq, None, each.at, each.text, reading.showing(each.seq), gist=_gist_of_report(each.text))
        for each in await dreams.reports_since(tx, since)
    ]


def _gist_of_report(report: str) -> str:
    """Return a dream report as one line: its title, then any failure, and then the rest."""
    title, *lines = filter(None, report.splitlines())
    ordered = [title.removeprefix("🌙 "), *sorted(lines, key=lambda line: not line.startswith("❌"))]
    return one_line(" · ".join(ordered), CLOSING)


async def _old_inbox(tx: Tx, reader: Speaker) -> list[Waiting]:
    if not (count := await imported_chat.count_old_inbox(tx, reader)):
        return []
    text = _("Imported messages that still wait for you: {count}.", count=count)
    return [_item("inbox", "", None, None, text, command("read --inbox"), dismiss=command("read --inbox --catch-up"))]
