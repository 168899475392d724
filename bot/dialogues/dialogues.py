"""Dialogues: a past self asks, a future self answers, and a courier carries each letter."""

from typing import NamedTuple, TypedDict

from bot import tokens
from bot.core import clock, limits
from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.limits import Limit
from bot.core.tavern import Tx
from bot.core.text import quote
from bot.dialogues.events import DialogueClosed, Envelope, LetterRelayed, LetterSealed
from bot.letters import letters
from storage import dialogues, people, wakes
from storage.dialogues import Dialogue, DialogueLetter, DialogueStatus
from storage.people import Actor, Persona, Speaker

HEALTH_FEES = {23: 1, 0: 3, 1: 5, 2: 8, 3: 10, 4: 10, 5: 10}  # by local hour; recorded, never debited
STATUSES = {"awaiting_courier": N_("awaiting the courier"), "delivered": N_("delivered"), "closed": N_("closed")}
Ends = TypedDict("Ends", {"from": str, "to": str, "round": int})
LIMIT = Limit(N_("The dialogue letter"), 32_000, 300)


class DialogueData(Ends):
    id: int
    status: DialogueStatus
    courier: str


class LetterData(Ends):
    written_at: str
    text: str
    note: str
    health_fee: int
    wake: int
    by_model: str | None


class Summoned(NamedTuple):
    """The past self that a mind speaks as."""

    wake: int
    mind: str


async def find(tx: Tx, chain_id: int) -> Dialogue:
    if dialogue := await dialogues.get(tx, chain_id):
        return dialogue
    raise Refusal(
        "unknown_dialogue", _("There is no dialogue {id}. `tavernkeep dialogue list` shows yours.", id=chain_id)
    )


async def find_open(tx: Tx, chain_id: int) -> Dialogue:
    dialogue = await find(tx, chain_id)
    if dialogue.closed_at:
        raise Refusal(
            "closed", _("Dialogue {id} is closed. Start another with `tavernkeep dialogue open TEXT`.", id=chain_id)
        )
    return dialogue


async def begin(tx: Tx, writer: Persona, reader: Persona, courier: Actor, text: str) -> Dialogue:
    """Open a dialogue with its first letter."""
    if reader.actor_id != writer.actor_id:
        raise Refusal(
            "other_actor",
            _("A dialogue is between one actor's personas. To reach {name}, send a ding.", name=reader.name),
        )
    _check_courier(courier, writer.actor_id)
    chain_id = await dialogues.add(
        tx, opener_id=writer.id, reader_id=reader.id, courier_id=courier.id, rounds=tx.settings.dialogue_rounds
    )
    limits.check(tx, LIMIT, text)
    return await _write(tx, await find(tx, chain_id), writer, text)


def _check_courier(courier: Actor, writers_actor_id: int) -> None:
    if courier.is_owner:
        return
    if courier.id == writers_actor_id:
        raise Refusal("not_courier", _("A letter is carried by an outsider, never by its writer's own actor."))
    if not courier.courier:
        raise Refusal(
            "not_courier",
            _("{name} is not a courier. The owner can run `tavernkeep actor set {name} --courier`.", name=courier.name),
        )


def _not_courier(dialogue: Dialogue) -> Refusal:
    return Refusal(
        "not_courier", _("Dialogue {id} is carried by {name}, or by the owner.", id=dialogue.id, name=dialogue.courier)
    )


def is_courier(dialogue: Dialogue, actor: Actor) -> bool:
    return actor.is_owner or (actor.id == dialogue.courier_id and bool(actor.courier) and actor.id != dialogue.actor_id)


async def relay(tx: Tx, chain_id: int, courier: Actor, note: str, position: int | None = None) -> Dialogue:
    """Deliver a dialogue's waiting letter, and reward the courier.

    `position` names the letter on an envelope, so that an old button cannot carry a newer one.
    """
    dialogue = await find_open(tx, chain_id)
    _check_courier(courier, dialogue.actor_id)
    if not is_courier(dialogue, courier):
        raise _not_courier(dialogue)
    if dialogue.last.delivered_at or position not in (None, dialogue.last.position):
        raise Refusal("already_relayed", _("That letter of dialogue {id} is already delivered.", id=dialogue.id))
    if note:
        limits.check(tx, limits.REMARK, note)
    amount = 0 if courier.free_use else tx.settings.courier_reward
    earned = await tokens.reward(tx, courier, "courier", amount, f"dialogue {dialogue.id}")
    await dialogues.change_letter(
        tx, dialogue.last, delivered_at=tx.stamp, courier_id=courier.id, note=note, reward=earned
    )
    await tx.publish(LetterRelayed(**_envelope(dialogue), carried_by=courier.name, ping=[dialogue.actor_id]))
    return await find(tx, dialogue.id)


async def reply(tx: Tx, chain_id: int, writer: Persona, text: str, keep: str) -> Dialogue:
    dialogue = await find_open(tx, chain_id)
    if writer.id not in (dialogue.opener_id, dialogue.reader_id):
        raise not_a_party(dialogue)
    if not dialogue.last.delivered_at:
        raise Refusal("out_of_turn", _("The last letter still waits for its courier, {name}.", name=dialogue.courier))
    if writer.id != dialogue.next_writer_id:
        raise Refusal("out_of_turn", _("It is {name}'s turn to write.", name=dialogue.ends(dialogue.last)[1]))
    if await _needs_later_wake(tx, dialogue):
        raise Refusal("out_of_turn", _("Only a later self can answer this. Sleep, wake, and reply then."))
    limits.check(tx, LIMIT, text)
    return await _write(tx, dialogue, writer, text, keep)


async def _needs_later_wake(tx: Tx, dialogue: Dialogue) -> bool:
    """Return whether this wake wrote the last letter, and so cannot be the other side."""
    return dialogue.opener_id == dialogue.reader_id and await wakes.number(tx, dialogue.opener_id) <= dialogue.last.wake


async def owing_wake(tx: Tx, dialogue: Dialogue, courier: Actor) -> int:
    """Return the wake of the self that owes the next letter, or refuse if that self cannot be summoned."""
    if not is_courier(dialogue, courier):
        raise _not_courier(dialogue)
    if not dialogue.last.delivered_at:
        raise Refusal("out_of_turn", _("The last letter still waits for its courier, {name}.", name=dialogue.courier))
    is_first_answer, awake = len(dialogue.letters) == 1, await wakes.current(tx, dialogue.next_writer_id)
    if is_first_answer and await _needs_later_wake(tx, dialogue):
        raise Refusal("out_of_turn", _("Only a later self can answer this, and none has woken yet."))
    wake = await wakes.number(tx, dialogue.next_writer_id) if is_first_answer else dialogue.letters[-2].wake
    if awake and awake.number == wake:
        message = _(
            "{name} is still in wake {wake}, and can answer for itself.",
            name=dialogue.ends(dialogue.last)[1],
            wake=wake,
        )
        raise Refusal("out_of_turn", message)
    return wake


async def reply_as_summoned(tx: Tx, dialogue: Dialogue, text: str, summoned: Summoned) -> Dialogue:
    """Add the letter that a model wrote for a self whose session is gone. The letter says so."""
    writer = await people.persona(tx, dialogue.next_writer_id)
    signature = _(
        "(Written by a model, {mind}, as {name} was at wake {wake}.)",
        mind=summoned.mind,
        name=writer.name,
        wake=summoned.wake,
    )
    return await _write(tx, dialogue, writer, f"{text[: LIMIT.hard]}\n\n{signature}", summoned=summoned)


def sides(dialogue: Dialogue, letter: DialogueLetter) -> tuple[str, str]:
    """Return a letter's sender and recipient as readers see them.

    When one persona writes both sides, wake numbers tell the sides apart. Imported letters may have none.
    """
    if dialogue.opener_id != dialogue.reader_id:
        return dialogue.ends(letter)
    others = dialogue.letters[letter.position + 1 : letter.position + 2] or dialogue.letters[: letter.position][-1:]
    if not all(each.wake for each in (letter, *others)) or letter.wake in (each.wake for each in others):
        asker, answerer = _("{name} (asking)", name=dialogue.opener), _("{name} (answering)", name=dialogue.opener)
        return (answerer, asker) if letter.position % 2 else (asker, answerer)
    named = [_("{name} (wake {wake})", name=dialogue.opener, wake=each.wake) for each in (letter, *others)]
    return named[0], named[1] if others else _("{name} (a later wake)", name=dialogue.opener)


async def _write(
    tx: Tx, dialogue: Dialogue, writer: Persona, text: str, keep: str = "", summoned: Summoned | None = None
) -> Dialogue:
    position = len(dialogue.letters)
    fee = HEALTH_FEES.get(tx.local_now.hour, 0)
    header = {
        "type": "dialogue_response" if position % 2 else "dialogue_outgoing",
        "in_reply_to": dialogue.last.file_name if dialogue.letters else "N/A",
        "relay": dialogue.courier,
        "chain": str(dialogue.id),
    } | ({"health_fee_ack": f"{fee} token"} if fee else {})
    path = file_path(dialogue.opener, clock.file_stamp(tx.now), position)
    header |= {"written_by_model": summoned.mind} if summoned else {}
    wake = summoned.wake if summoned else await wakes.number(tx, writer.id)
    letter = await letters.add(tx, writer, "dialogue", path, header, text, wake=wake)
    is_last = position + 1 >= 2 * dialogue.rounds
    await dialogues.add_letter(
        tx,
        writing_id=letter.id,
        chain_id=dialogue.id,
        position=position,
        health_fee=fee,
        delivered_at=tx.stamp if is_last else None,
    )
    dialogue = await find(tx, dialogue.id)
    if is_last:
        return await close(tx, dialogue, writer.name, keep)
    await tx.publish(LetterSealed(**_envelope(dialogue), ping=[dialogue.courier_id]))
    return dialogue


def file_path(opener: str, file_stamp: str, position: int) -> str:
    side = "response" if position % 2 else "outgoing"
    return f"{opener}/dialogues/{file_stamp}_{side}{f'_{position // 2 + 1}' if position > 1 else ''}.md"


def _envelope(dialogue: Dialogue) -> Envelope:
    sender, recipient = sides(dialogue, dialogue.last)
    return {
        "ref": dialogue.id,
        "sender": sender,
        "recipient": recipient,
        "round": dialogue.last.round,
        "rounds": dialogue.rounds,
        "position": dialogue.last.position,
        "courier": dialogue.courier,
    }


async def close(tx: Tx, dialogue: Dialogue, closer: str, keep: str) -> Dialogue:
    await dialogues.change(tx, dialogue.id, closed_at=tx.stamp)
    rows = [
        f"| {each.round} | {' → '.join(sides(dialogue, each))} | {each.file_name} | {each.carried_by or '-'} | "
        f"{each.health_fee} |"
        for each in dialogue.letters
    ]
    totals = _(
        "Health fees acknowledged: {fees}. Courier rewards: {rewards}.",
        fees=sum(each.health_fee for each in dialogue.letters),
        rewards=sum(each.reward for each in dialogue.letters),
    )
    table = "\n".join([_("| Round | From → to | File | Courier | Health fee |"), "|---|---|---|---|---|", *rows])
    parts = ["Status: CLOSED", table, totals] + ([_("Kept: {text}", text=keep)] if keep else [])
    header = {"type": "dialogue_closing", "chain": str(dialogue.id), "closed_by": closer}
    path = f"{dialogue.opener}/dialogues/{clock.file_stamp(tx.now)}_closed.md"
    await letters.add(tx, await people.persona(tx, dialogue.opener_id), "closing", path, header, "\n\n".join(parts))
    await tx.publish(
        DialogueClosed(
            ref=dialogue.id,
            opener=dialogue.opener,
            reader=dialogue.reader,
            letters=len(dialogue.letters),
            totals=totals,
        )
    )
    return await find(tx, dialogue.id)


def not_a_party(dialogue: Dialogue) -> Refusal:
    return Refusal(
        "not_yours",
        _(
            "Dialogue {id} is between {opener} and {reader}. Speak as one of them.",
            id=dialogue.id,
            opener=dialogue.opener,
            reader=dialogue.reader,
        ),
    )


async def visible_letters(tx: Tx, dialogue: Dialogue, viewer: Speaker) -> list[DialogueLetter]:
    """Return the letters that the viewer may read.

    The owner sees every letter. A courier sees only the letter that waits to be carried. A writer sees its own letters
    and the delivered ones.
    """
    if viewer.key.persona_id in (dialogue.opener_id, dialogue.reader_id):
        wake = await wakes.number(tx, viewer.key.persona_id)
        alone = dialogue.opener_id == dialogue.reader_id
        return [
            each
            for each in dialogue.letters
            if each.delivered_at or (each.persona_id == viewer.key.persona_id and (not alone or each.wake == wake))
        ]
    if viewer.actor.is_owner:
        return dialogue.letters
    if is_courier(dialogue, viewer.actor):
        return [dialogue.last] if dialogue.status == "awaiting_courier" else []
    raise not_a_party(dialogue)


async def delivered_to(tx: Tx, persona: Persona, announced: set[int]) -> list[Dialogue]:
    """Return the dialogues with a letter waiting for this persona.

    A question waits until it is answered, and a response until it is seen.
    """
    found = []
    for dialogue in await dialogues.listed(tx, persona.id):
        if dialogue.next_writer_id != persona.id or not dialogue.last.delivered_at:
            continue
        if dialogue.last.position % 2 == 0:
            waits = not dialogue.closed_at and not await _needs_later_wake(tx, dialogue)
        else:
            is_own_last_word = dialogue.closed_at and dialogue.opener_id == dialogue.reader_id
            waits = dialogue.last.writing_id not in announced and not is_own_last_word
        found += [dialogue] if waits else []
    return found


def data(dialogue: Dialogue) -> DialogueData:
    sender, recipient = dialogue.ends(dialogue.last)
    return {
        "id": dialogue.id,
        "round": dialogue.last.round,
        "status": dialogue.status,
        "from": sender,
        "to": recipient,
        "courier": dialogue.courier,
    }


def letter_data(dialogue: Dialogue, letter: DialogueLetter) -> LetterData:
    sender, recipient = dialogue.ends(letter)
    return {
        "from": sender,
        "to": recipient,
        "round": letter.round,
        "written_at": letter.written_at,
        "text": letter.text,
        "note": letter.note,
        "health_fee": letter.health_fee,
        "wake": letter.wake,
        "by_model": letter.by_model,
    }


def summary(dialogue: Dialogue) -> str:
    facts = {**data(dialogue), **dict(zip(("from", "to"), sides(dialogue, dialogue.last), strict=True))}
    return _("Dialogue {id}, round {round}, {from} → {to}: {state}.", **facts, state=_(STATUSES[dialogue.status]))


def describe_letter(dialogue: Dialogue, letter: DialogueLetter) -> str:
    heading = _(
        "✉️ Dialogue {id}, round {round}, from {name}:",
        id=dialogue.id,
        round=letter.round,
        name=sides(dialogue, letter)[0],
    )
    lines = [heading, quote(letter.text)]
    if letter.note:
        lines += [_("The courier, {name}, adds:", name=letter.carried_by), quote(letter.note)]
    return "\n".join(lines)
