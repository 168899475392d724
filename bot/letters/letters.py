"""Letters and batons."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import PurePath
from typing import TypedDict, Unpack

from bot.core import clock, limits
from bot.core.i18n import N_, _
from bot.core.limits import Limit
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import fold, one_line
from bot.letters import letter_folder
from storage import chat, dialogues, dings, letters, people, wakes
from storage.files import front_matter
from storage.letters import Letter, LetterKind
from storage.people import Persona

TITLE = 60  # characters
GREETING = re.compile(r"^.{0,30}[,，:：—]$")
# What the tavern, or the file-based one before it, wrote into a letter's front matter. `automatic` is not listed: it
# tells the reader that a baton is a client's summary, and not the persona's own words.
MACHINE_FIELDS = {
    *front_matter.KNOWN_KEYS,
    *("wake", "trigger", "consolidated_at", "generation", "folded_from", "folded_digest_count", "renumbered_from"),
    *("wake_index", "wake_count", "wake_count_at_write"),
}
STRANGER = re.compile(r"\b(?:next|future) (?:agent|instance|assistant)\b|下一[个位任] ?(?:agent|代理|助手|ai)|接手的人")
FAREWELL = re.compile(r"\b(?:farewell|good-?bye|my last words)\b|永别|再见了|遗言|诀别")
OUTLINE = (
    N_("Premise: a compaction is a night's sleep, and the reader is you"),
    N_("Traps I walked into"),
    N_("My outlook, corrected"),
    N_("The owner's key framing"),
    N_("Fellow agents"),
    N_("Health"),
    N_("Priorities on waking"),
    N_("Closing"),
    N_("How to find these letters"),
)
LETTER_LIMIT = Limit(N_("The letter"), 100_000, 500)
DIGEST_LIMIT = Limit(N_("The digest"), 100_000)
BATON_LIMIT = Limit(N_("The baton"), 100_000)


class Wakes(TypedDict, total=False):
    """The wakes that a digest covers. Any other text belongs to the present wake."""

    first_wake: int
    wake: int


async def add(
    tx: Tx, persona: Persona, kind: LetterKind, path: str, header: dict[str, str], text: str, **columns: Unpack[Wakes]
) -> Letter:
    """Store a text whose file goes to `path` under letters/. The tavern's header wins over the text's own."""
    own, body = front_matter.parse(text)
    actor = await people.actor(tx, persona.actor_id)
    ours = header | {"actor": actor.name, "written_by_persona": persona.name, "written_at": tx.stamp}
    merged = ours | {key: value for key, value in own.items() if not ours.get(key)}
    if kind == "letter":
        merged["intended_reader"] = merged["intended_reader"] or persona.name
    wake = columns.get("wake", await wakes.number(tx, persona.id))
    tx.after_commit(letter_folder.write_pending)
    return await letters.add(
        tx,
        path,
        merged,
        persona_id=persona.id,
        kind=kind,
        written_at=tx.stamp,
        sort_at=await letters.place_after(tx, persona.id, tx.stamp),
        text=body or text,
        wake=wake,
        first_wake=columns.get("first_wake"),
    )


async def write_letter(tx: Tx, persona: Persona, text: str, context: str = "") -> Letter:
    limits.check_hard(LETTER_LIMIT, text)
    body = front_matter.parse(text)[1]
    await _check_style(tx, persona, body)
    _advise(tx, body, await letters.newest(tx, persona.id, "baton"))
    header = {"type": "letter_to_future_self", "session_context": one_line(context, 500), "intended_reader": ""}
    return await add(tx, persona, "letter", f"{persona.name}/{clock.file_stamp(tx.now)}.md", header, text)


async def _check_style(tx: Tx, persona: Persona, body: str) -> None:
    """Check a letter's length.

    A persona is warned about house style only once, since after that it writes long letters on purpose.
    """
    writer, before = await people.speaker(tx, persona.actor_id, persona.id), len(tx.warnings)
    if not tx.settings.strict and await chat.announced(tx, writer, "letter_style"):
        limits.check_hard(LETTER_LIMIT, body)
        return
    limits.check(tx, LETTER_LIMIT, body)
    if len(tx.warnings) > before:
        await chat.announce(tx, writer, [chat.Mark("letter_style", 0)])


async def write_baton(tx: Tx, persona: Persona, text: str) -> Letter:
    limits.check(tx, BATON_LIMIT, text)
    own, body = front_matter.parse(text)
    header = {"type": "baton", "title": one_line(own.get("title", ""), 200) or title_of(body)}
    return await add(tx, persona, "baton", f"{persona.name}/batons/{clock.file_stamp(tx.now)}.md", header, text)


async def keep_summary(tx: Tx, persona: Persona, wake: int, client: str, text: str) -> Letter:
    """Keep a client's summary of a wake as a baton, marked as the client's and not the persona's own."""
    header = {
        "type": "baton",
        "title": _("Automatic baton: the summary by {client}", client=client),
        "automatic": client,
    }
    path = f"{persona.name}/batons/{clock.file_stamp(tx.now)}.md"
    return await add(tx, persona, "baton", path, header, text[: BATON_LIMIT.hard], wake=wake)


def with_own_fields(letter: Letter) -> str:
    """Return the letter's text with the front matter that its writer added, which a reader would otherwise miss."""
    own = [f"{key}: {value}" for key, value in letter.fields.items() if value and key not in MACHINE_FIELDS]
    return "\n".join([letter.text, *([""] if own else []), *own])


def titles(found: Sequence[Letter]) -> list[str]:
    """Return a line for each letter that tells it from the others. Many open with the same greeting."""

    def opening(letter: Letter) -> list[str]:
        lines = [letter.fields.get("title", ""), *letter.text[:2000].splitlines()]
        return list(filter(None, (line.replace("**", "").strip("#>-* \t") for line in lines)))[:8]

    def words(line: str) -> str:
        return re.sub(r"\W", "", line[:TITLE])

    openings = list(map(opening, found))
    uses = Counter(each for lines in openings for each in set(map(words, lines)))
    telling = ([line for line in lines if uses[words(line)] == 1 and not GREETING.search(line)] for lines in openings)
    return [one_line((own or lines or [""])[0], TITLE) for own, lines in zip(telling, openings, strict=True)]


def title_of(text: str) -> str:
    return one_line(text.strip().partition("\n")[0].lstrip("# "), 60)


def _advise(tx: Tx, text: str, baton: Letter | None) -> None:
    folded = fold(text)
    if STRANGER.search(folded):
        tx.warn(_("The letter speaks of the next agent. Its reader is you: write to yourself."))
    if FAREWELL.search(folded):
        tx.warn(_("The letter reads like a farewell. A compaction is only a sleep."))
    if baton and SequenceMatcher(None, folded[:2000], fold(baton.text)[:2000]).ratio() > 0.85:
        tx.warn(_("The letter repeats the baton. Say what you got wrong and what to watch for."))


async def commit_lines(tx: Tx, persona: Persona) -> list[str]:
    """Return a line for each of the persona's commits since its last letter, the newest first."""
    from storage import commits  # Every hook loads this module, and few list commits.

    found = await commits.since_last_letter(tx, persona.id)
    return [f"{PurePath(each.repository).name} {each.hash[:7]} {each.subject}" for each in found]


async def draft(tx: Tx, persona: Persona) -> str:
    """Return an outline for a letter, with what the tavern knows filled in."""
    from storage import dreams  # Every hook loads this module, and none drafts a letter.

    priorities = [
        _("Answer ding {id} from {name}.", id=ding.code, name=ding.sender)
        for ding in await dings.inbox(tx, persona.id, open_only=True)
    ] + [
        _("Dialogue {id} is open.", id=dialogue.id)
        for dialogue in await dialogues.listed(tx, persona.id, open_only=True)
    ]
    if dream := await dreams.latest(tx, persona.id):
        priorities += dream.watch
    known = {
        6: priorities,
        8: [str(command("letter read --as {name}", name=persona.name)), str(tx.settings.letters / persona.name)],
    }
    sections = [
        "\n".join([f"## {_(heading)}", *(f"- {line}" for line in known.get(index, []))])
        for index, heading in enumerate(OUTLINE)
    ]
    if made := await commit_lines(tx, persona):
        sections.insert(-2, "\n".join([f"## {_('My commits since my last letter')}", *(f"- {line}" for line in made)]))
    return "\n\n".join([f"<!-- {_('Every part is optional.')} -->", *sections])


async def wrote_this_wake(tx: Tx, persona: Persona, kind: LetterKind = "letter") -> bool:
    newest = await letters.newest_own(tx, persona.id, kind)
    return newest is not None and newest.wake == await wakes.number(tx, persona.id)
