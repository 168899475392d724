"""Gathering all that is new since the last dream."""

import asyncio
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo

from bot.chat import mentions
from bot.core import audience, dates, markdown
from bot.core.audience import Viewer
from bot.core.errors import explain
from bot.core.markdown import QUOTED_LINES
from bot.core.tavern import Tx
from bot.dream.language import statements
from bot.dream.language.statements import Source, SourceKind
from bot.memory import entries, layout, writes
from bot.people.names import EVERYBODY
from bot.wakes import checkin
from storage import dialogues, dings, dreams, old_tavern, people, wakes
from storage import letters as stored_letters
from storage.chat import Message
from storage.dialogues import Dialogue
from storage.dings import Ding
from storage.errors import Unreadable
from storage.files import front_matter, textfiles
from storage.files.memory_folder import MemoryFolder, OutsideFolder
from storage.letters import Letter
from storage.people import Name, Persona, Speaker


@dataclass
class Gathered:
    """The sources gathered so far.

    `before` says how far earlier dreams read each source, and `progress` how far this dream has read.
    """

    before: dict[str, str]
    zone: tzinfo
    sources: list[Source] = field(default_factory=list)
    progress: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)

    def add(
        self, source_id: str, kind: SourceKind, when: date | str, text: str, author: str = "", marker: str = ""
    ) -> None:
        day = datetime.fromisoformat(when).astimezone(self.zone).date() if isinstance(when, str) else when
        if (text := statements.without_injections(text)).strip():
            self.sources.append(Source(source_id, kind, day, text, author, marker or source_id))

    def add_if_new(self, source_id: str, kind: SourceKind, when: str, text: str, author: str = "") -> None:
        if self.before.get(source_id) != (marker := textfiles.fingerprint(text)[:12]):
            self.progress[source_id] = marker
            self.add(source_id, kind, when, text, author)


def _unquoted(text: str) -> str:
    """Return a post without its persona tag and its quoted lines.

    The quoted lines may be a guest's words, or a dream's.
    """
    return QUOTED_LINES.sub("", checkin.split_tag(text)[1])


async def from_rows(tx: Tx, persona: Persona, gathered: Gathered) -> None:
    """Gather the letters, chat, dings and dialogues. There may be thousands, so the work runs in a thread.

    Imported rows are left out, because they are years of history and not news.
    """
    speaker = Speaker(await people.actor(tx, persona.actor_id), persona)
    old = {kind: await old_tavern.refs(tx, kind) for kind in ("letter", "ding", "dialogue")}
    letters = [each for each in await stored_letters.listed(tx, persona.id, "letter") if each.id not in old["letter"]]
    chat = await dreams.chat_for(tx, persona, int(gathered.before.get("chat", 0)))
    sent_and_got = await dings.inbox(tx, persona.id, open_only=False) + await dings.sent(tx, speaker)
    gathered.progress["wake"] = str(await wakes.number(tx, persona.id))
    await asyncio.to_thread(_from_letters, letters, gathered)
    await asyncio.to_thread(_from_chat, chat, await people.names(tx), persona, gathered)
    await asyncio.to_thread(
        _from_dings, [each for each in sent_and_got if each.id not in old["ding"]], persona, gathered
    )
    await asyncio.to_thread(_from_dialogues, await dialogues.listed(tx, persona.id), old["dialogue"], persona, gathered)


async def from_history(tx: Tx, persona: Persona, gathered: Gathered) -> None:
    """Gather the imported letters and digests."""
    for kind in ("letter", "digest"):
        imported = await old_tavern.refs(tx, kind)
        found = [each for each in await stored_letters.listed(tx, persona.id, kind) if each.id in imported]
        await asyncio.to_thread(_from_letters, found, gathered)


def _from_letters(newest_first: list[Letter], gathered: Gathered) -> None:
    for letter in reversed(newest_first):
        gathered.add_if_new(f"letter:{letter.id}", "letter", letter.written_at, letter.text)


def _from_dings(found: list[Ding], persona: Persona, gathered: Gathered) -> None:
    for ding in found:
        mine = ding.persona_id == persona.id
        if ding.sender_role != "guest" or mine:
            gathered.add_if_new(f"ding:{ding.code}", "ding", ding.at, ding.text, "" if mine else ding.sender)
        if ding.reply and ding.answered_at and (ding.recipient_role != "guest" or not mine):
            gathered.add_if_new(
                f"answer:{ding.code}", "ding", ding.answered_at, ding.reply, ding.recipient if mine else ""
            )


def _from_dialogues(found: list[Dialogue], imported: set[int], persona: Persona, gathered: Gathered) -> None:
    for dialogue in found:
        for each in dialogue.letters:
            is_open = Viewer.OWN.may_see(audience.of_dialogue_letter(carried=bool(each.delivered_at)))
            if is_open and each.writing_id not in imported:
                author = "" if each.persona_id == persona.id else dialogue.ends(each)[0]
                gathered.add_if_new(f"dialogue:{each.writing_id}", "dialogue", each.written_at, each.text, author)


def _from_chat(chat: list[tuple[Message, bool]], known: list[Name], persona: Persona, gathered: Gathered) -> None:
    names = {name.folded: name for name in known}
    mine = {
        key
        for key, name in names.items()
        if name.actor_id == persona.actor_id and name.persona_id in (None, persona.id)
    }
    for message, mentions_me in chat:
        gathered.progress["chat"] = str(message.id)
        source_id = f"{message.room}:{message.seq}"
        if message.persona_id == persona.id:
            # A check-in repeats the letter, and the tavern wrote the rest of it.
            text = _unquoted(message.text) if message.kind == "chat" else "-"
            gathered.add(source_id, "post", message.at, text, marker="chat")
        elif (mentions_me or _is_for(message, set(names), mine)) and not entries.asked_to_remember(message.text):
            gathered.add(source_id, "owner", message.at, _unquoted(message.text), message.actor or "", "chat")


def _is_for(message: Message, known: set[str], mine: set[str]) -> bool:
    """Return whether the message is addressed to this persona, to all, or to nobody in particular."""
    is_named = bool(set(mentions.parse(message.text, known)[0]) & (mine | set(EVERYBODY)))
    return is_named or mentions.opens_with(message, mine) or mentions.is_to_nobody(message, known)


def from_notes(folder: MemoryFolder, gathered: Gathered) -> None:
    gathered.skipped += writes.passed_over(folder)
    for path in filter(layout.is_note, folder.paths()):
        try:
            text = textfiles.decode(folder.data(path) or b"")
            modified = datetime.fromtimestamp(folder.locate(path).stat().st_mtime, gathered.zone).date()
        except (OSError, Unreadable, OutsideFolder) as error:
            gathered.skipped.append(f"{path}: {explain(error).message}")
            continue
        marker = f"{len(text)} {textfiles.fingerprint(text)[:12]}"
        if gathered.before.get(path) != marker:
            gathered.progress[path] = marker
            header, body = front_matter.split(text) or ({}, text)
            title = text.lstrip().partition("\n")[0]
            day = dates.find_day(path) or dates.find_day(header.get("date", "")) or dates.find_day(title) or modified
            gathered.add(path, "note", day, _unread_part(text, gathered.before.get(path)) or body)


def _unread_part(text: str, marker: str | None) -> str | None:
    """Return what was appended to a note, below the heading that it falls under.

    Return None if the note is new or was rewritten.
    """
    length, _space, fingerprint = (marker or "0 none").partition(" ")
    read = text[: int(length)]
    if textfiles.fingerprint(read)[:12] != fingerprint:
        return None
    read = read[: read.rfind("\n") + 1]
    headings = [line for line in markdown.prose_lines(read) if line.startswith("#")]
    dated = [line for line in headings[:-1] if dates.find_day(line)]
    return "\n".join([*dated[-1:], *headings[-1:], text[len(read) :]])
