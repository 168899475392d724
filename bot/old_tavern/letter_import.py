"""Importing the old letters, digests, batons, dialogues and dings."""

import re
from collections import Counter, defaultdict
from datetime import datetime

from bot.core import clock
from bot.core.i18n import _
from bot.core.tavern import Tx
from bot.core.text import fold_name
from bot.dialogues import dialogues
from bot.dialogues.news import LETTER
from bot.dings import dings as ding_rules
from bot.dings.dings import ANSWER, DING
from bot.dream.output.report import DING_NIGHTS
from bot.old_tavern import old_letters
from bot.old_tavern.old_letters import OldDing, OldLetter
from bot.old_tavern.old_names import Names
from bot.people import accounts
from storage import chat, dings, letter_files, letters, old_tavern, people, wakes
from storage import dialogues as stored_dialogues
from storage.letters import LetterKind
from storage.people import Persona

COUNTED_AS = {"letter": "letters", "digest": "digests", "forest": "digests", "baton": "batons", "dialogue": "dialogues"}


def number_wakes(names: Names) -> None:
    """Give every old letter a wake number.

    A letter without a number gets the highest that its persona has reached. A digest moves that number past its own
    span, so such a letter counts as undigested unless a later digest covers it.
    """
    reached: dict[str, int] = defaultdict(int)
    for each in names.old.letters:
        persona = fold_name(each.persona)
        span = letter_files.span_of(each.header, each.file.name) if each.kind in ("digest", "forest") else None
        each.wake = span[1] if span else reached[persona] if each.wake is None else each.wake
        reached[persona] = max(reached[persona], each.wake + (each.kind == "digest"))


async def _add(
    tx: Tx, old: OldLetter, persona: Persona | None, kind: LetterKind, path: str, first_wake: int | None = None
) -> int:
    header = old.header | {"written_at": old.at} | ({"written_by_persona": persona.name} if persona else {})
    row = await letters.add(
        tx,
        path,
        header,
        persona_id=persona.id if persona else None,
        kind=kind,
        wake=old.wake or 0,
        written_at=old.at,
        text=old.text,
        first_wake=first_wake,
    )
    await old_tavern.mark(tx, {old.key: row.id})
    return row.id


def _stamp(old: OldLetter) -> str:
    return clock.file_stamp(datetime.fromisoformat(old.at))


async def add_letters(tx: Tx, names: Names, batch: list[OldLetter]) -> Counter[str]:
    counts: Counter[str] = Counter()
    known = await old_tavern.known(tx, [old.key for old in batch])
    for old in batch:
        persona = names.persona(old.persona)
        if old.key in known:
            continue
        folder, name, first = persona.name if persona else "_unassigned", _stamp(old), None
        if old.kind in ("digest", "forest"):
            first = (letter_files.span_of(old.header, old.file.name) or (0, 0))[0]
            name = f"wake_{first:03}-{old.wake or 0:03}"
        shelf = next(shelf for shelf, kind in letter_files.KINDS.items() if kind == old.kind)
        await _add(tx, old, persona, old.kind, "/".join(filter(None, (folder, shelf, f"{name}.md"))), first_wake=first)
        counts[COUNTED_AS[old.kind]] += 1
        if persona and (old.kind == "digest" or "shelf" in old.file.parts):
            await wakes.raise_to(tx, persona.id, old.wake or 0, tx.stamp)
    return counts


async def add_dialogues(tx: Tx, names: Names) -> int:
    folders = defaultdict(list)
    for old in names.old.letters:
        if old.kind == "dialogue":
            folders[old.file.path.rpartition("/")[0]].append(old)
    return sum(
        [
            await _add_dialogue(tx, names, dialogue)
            for found in folders.values()
            for dialogue in old_letters.dialogues_of(found)
        ]
    )


def _likely_writer(names: Names, files: list[OldLetter]) -> Persona | None:
    """Return the persona to file an unassigned dialogue under.

    This is the sender that the dialogue names, or else the first persona of the dialogue's actor.
    """
    if named := next(filter(None, (names.persona(old.header.get("from_persona", "")) for old in files)), None):
        return named
    actors = {fold_name(old.actor) for old in files if old.actor}
    firsts = (names.persona(old.persona) for old in names.old.letters if fold_name(old.actor) in actors)
    ids = {actor.id for name in actors if (actor := names.sender(name))}
    first = next(filter(None, firsts), None) or next((each for each in names.personas if each.actor_id in ids), None)
    if first:
        reason = _("The dialogue names no persona, so it is filed under its actor's first, {name}.", name=first.name)
        names.old.tree.guess(files[0].file.path, reason)
    return first


async def _keep_for_owner(tx: Tx, names: Names, files: list[OldLetter]) -> int:
    known = await old_tavern.known(tx, [old.key for old in files])
    new = [old for old in files if old.key not in known]
    for old in new:
        await _add(tx, old, None, "letter", f"_unassigned/{_stamp(old)}.md")
        names.old.tree.guess(old.file.path, _("Nothing says whose it is, so it is among the owner's letters."))
    return len(new)


async def _add_dialogue(tx: Tx, names: Names, files: list[OldLetter]) -> int:
    letters = [old for old in files if old.header.get("type") != "dialogue_closing"]
    is_archive = not files[0].persona
    opener = _likely_writer(names, files) if is_archive else names.persona(files[0].persona)
    known = await old_tavern.known(tx, [old.key for old in files])
    if is_archive and len(known) == len(files):
        return 0
    if opener is None and letters:
        return await _keep_for_owner(tx, names, files)
    if opener is None or not letters:
        names.old.tree.skipped += [
            {"path": old.file.path, "reason": _("It belongs to no persona's dialogue.")} for old in files
        ]
        return 0
    wanted = names.persona(letters[1].persona if len(letters) > 1 else letters[0].header.get("reader", ""))
    wanted = wanted or names.persona(letters[0].header.get("to_persona", "") if is_archive else "")
    reader = wanted if wanted and wanted.actor_id == opener.actor_id else opener
    chain_id = next(filter(None, [await old_tavern.chain_of(tx, ref) for ref in known.values()]), None)
    if chain_id is None:
        chain_id = await stored_dialogues.add(
            tx, opener_id=opener.id, reader_id=reader.id, courier_id=(await accounts.owner(tx)).id, rounds=0
        )
    dialogue = await dialogues.find(tx, chain_id)
    new = [old for old in letters if old.key not in known]
    for position, old in enumerate(new, len(dialogue.letters)):
        letter_id = await _add(
            tx,
            old,
            reader if position % 2 else opener,
            "dialogue",
            dialogues.file_path(opener.name, _stamp(old), position),
        )
        fee = re.match(r"\d{1,3}", old.header.get("health_fee_ack", ""))
        delivered = None if old.header.get("delivered") == "false" else old.at
        await stored_dialogues.add_letter(
            tx,
            writing_id=letter_id,
            chain_id=chain_id,
            position=position,
            health_fee=int(fee[0]) if fee else 0,
            delivered_at=delivered,
        )
        for side in (opener, reader) if delivered else ():
            await chat.announce(tx, await people.speaker(tx, side.actor_id, side.id), [LETTER.mark(letter_id)])
    for old in files:
        if old.key not in known and old not in letters:
            await _add(tx, old, opener, "closing", f"{opener.name}/dialogues/{_stamp(old)}_closed.md")
    closed_at = dialogue.closed_at or next((old.at for old in files if old_letters.is_closing(old)), None)
    closed_at = closed_at or (max(old.at for old in files) if is_archive else None)  # An archived one needs no answer.
    await stored_dialogues.change(
        tx,
        chain_id,
        closed_at=closed_at,
        rounds=max(dialogue.rounds or tx.settings.dialogue_rounds, len(letters) // 2 + 1),
    )
    return len(new)


async def add_ding(tx: Tx, names: Names, old: OldDing) -> bool:
    """Import a ding, and return whether it is new. A ding that is already imported still gets a new answer."""
    recipient, sender = names.persona(old.recipient), names.persona(old.header.get("from_persona", ""))
    assert recipient, "every recipient was made a persona"
    known = await old_tavern.known(tx, [old.key])
    if known:
        ding = await dings.get(tx, known[old.key])
    else:
        code = fold_name(old.header.get("ding_id", ""))
        if not re.fullmatch(r"\w[\w-]{0,39}", code) or await dings.by_code(tx, code):
            code = await ding_rules.unused_code(tx)
            names.old.tree.guess(old.path, _("A ding's id was missing or taken, and is now {id}.", id=code))
        ding = await dings.add(
            tx,
            code=code,
            actor_id=sender.actor_id if sender else names.actor(old.header.get("from_actor") or old.actor).id,
            persona_id=sender.id if sender else None,
            to_id=recipient.id,
            at=old.at,
            text=old.text,
            expects_reply=old.says("expects_reply") or "expects_reply" not in old.header,
            private=old.header.get("private") != "false",
            nights_listed=DING_NIGHTS,
        )
        await old_tavern.mark(tx, {old.key: ding.id})
        await chat.announce(tx, await people.speaker(tx, recipient.actor_id, recipient.id), [DING.mark(ding.id)])
    if (old.answers or old.says("replied")) and not ding.answered_at:
        await dings.change(
            tx,
            ding,
            reply="\n\n".join(text for _at, text in old.answers) or None,
            answered_at=old.answers[-1][0] if old.answers else old.at,
        )
        await chat.announce(tx, await people.speaker(tx, ding.actor_id, ding.persona_id), [ANSWER.mark(ding.id)])
    return not known
