"""Dialogue chains: a past self asks, a future self answers, and a courier carries each letter."""

from typing import NamedTuple, TypedDict

from bot import clock
from bot.continuity import letters
from bot.errors import Refusal
from bot.events import (
    DialogueClosed,
    Envelope,
    LetterRelayed,
    LetterSealed,
)
from bot.i18n import N_, _
from bot.tavern import limits, treasury
from bot.tavern.context import Tx
from bot.text import quote
from storage import chains, roster, wakes
from storage.chains import Chain, ChainLetter
from storage.roster import Actor, Persona, Speaker

HEALTH_FEES = {23: 1, 0: 3, 1: 5, 2: 8, 3: 10, 4: 10, 5: 10}  # by local hour; recorded, never debited
STATUSES = {"awaiting_courier": N_("awaiting the courier"), "delivered": N_("delivered"), "closed": N_("closed")}


Ends = TypedDict("Ends", {"from": str, "to": str, "round": int})


class DialogueData(Ends):
    id: int
    status: str
    courier: str


class LetterData(Ends):
    written_at: str
    text: str
    note: str
    health_fee: int
    wake: int
    by_model: str | None


class DeliveredData(DialogueData, LetterData):
    """A dialogue with the letter that has just come."""


class Summoned(NamedTuple):
    """The past self that a mind speaks as."""

    wake: int
    mind: str


async def find(tx: Tx, chain_id: int) -> Chain:
    if chain := await chains.get(tx, chain_id):
        return chain
    raise Refusal(
        "unknown_dialogue", _("There is no dialogue {id}. `tavernkeep dialogue list` shows yours.", id=chain_id)
    )


async def find_open(tx: Tx, chain_id: int) -> Chain:
    chain = await find(tx, chain_id)
    if chain.closed_at:
        raise Refusal(
            "closed", _("Dialogue {id} is closed. Start another with `tavernkeep dialogue open TEXT`.", id=chain_id)
        )
    return chain


async def begin(tx: Tx, writer: Persona, reader: Persona, courier: Actor, text: str) -> Chain:
    """Open a dialogue with its first letter."""
    if reader.actor_id != writer.actor_id:
        raise Refusal(
            "other_actor",
            _("A dialogue is between one actor's personas. To reach {name}, send a ding.", name=reader.name),
        )
    _check_courier(courier, writer.actor_id)
    chain_id = await chains.add(
        tx, opener_id=writer.id, reader_id=reader.id, courier_id=courier.id, rounds=tx.settings.dialogue_rounds
    )
    limits.check(tx, limits.DIALOGUE, text)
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


def _not_courier(chain: Chain) -> Refusal:
    return Refusal(
        "not_courier", _("Dialogue {id} is carried by {name}, or by the owner.", id=chain.id, name=chain.courier)
    )


def is_courier(chain: Chain, actor: Actor) -> bool:
    return actor.is_owner or (actor.id == chain.courier_id and bool(actor.courier) and actor.id != chain.actor_id)


async def relay(tx: Tx, chain_id: int, courier: Actor, note: str, position: int | None = None) -> Chain:
    """Deliver a dialogue's waiting letter, and reward the courier.

    `position` names the letter on an envelope, so that an old button cannot carry a newer one.
    """
    chain = await find_open(tx, chain_id)
    _check_courier(courier, chain.actor_id)
    if not is_courier(chain, courier):
        raise _not_courier(chain)
    if chain.last.delivered_at or position not in (None, chain.last.position):
        raise Refusal("already_relayed", _("That letter of dialogue {id} is already delivered.", id=chain.id))
    if note:
        limits.check(tx, limits.REMARK, note)
    amount = 0 if courier.free_use else tx.settings.courier_reward
    earned = await treasury.reward(tx, courier, "courier", amount, f"dialogue {chain.id}")
    await chains.change_letter(tx, chain.last, delivered_at=tx.stamp, courier_id=courier.id, note=note, reward=earned)
    await tx.publish(LetterRelayed(**_envelope(chain), carried_by=courier.name, ping=[chain.actor_id]))
    return await find(tx, chain.id)


async def reply(tx: Tx, chain_id: int, writer: Persona, text: str, keep: str) -> Chain:
    chain = await find_open(tx, chain_id)
    if writer.id not in (chain.opener_id, chain.reader_id):
        raise not_a_party(chain)
    if not chain.last.delivered_at:
        raise Refusal("out_of_turn", _("The last letter still waits for its courier, {name}.", name=chain.courier))
    if writer.id != chain.next_writer_id:
        raise Refusal("out_of_turn", _("It is {name}'s turn to write.", name=chain.ends(chain.last)[1]))
    if await _needs_later_wake(tx, chain):
        raise Refusal("out_of_turn", _("Only a later self can answer this. Sleep, wake, and reply then."))
    limits.check(tx, limits.DIALOGUE, text)
    return await _write(tx, chain, writer, text, keep)


async def _needs_later_wake(tx: Tx, chain: Chain) -> bool:
    """Return whether this wake wrote the last letter, and so cannot be the other side."""
    return chain.opener_id == chain.reader_id and await wakes.number(tx, chain.opener_id) <= chain.last.wake


async def owing_wake(tx: Tx, chain: Chain, courier: Actor) -> int:
    """Return the wake of the self that owes the next letter, or refuse if that self cannot be summoned."""
    if not is_courier(chain, courier):
        raise _not_courier(chain)
    if not chain.last.delivered_at:
        raise Refusal("out_of_turn", _("The last letter still waits for its courier, {name}.", name=chain.courier))
    is_first_answer, awake = len(chain.letters) == 1, await wakes.current(tx, chain.next_writer_id)
    if is_first_answer and await _needs_later_wake(tx, chain):
        raise Refusal("out_of_turn", _("Only a later self can answer this, and none has woken yet."))
    wake = await wakes.number(tx, chain.next_writer_id) if is_first_answer else chain.letters[-2].wake
    if awake and awake.number == wake:
        message = _(
            "{name} is still in wake {wake}, and can answer for itself.", name=chain.ends(chain.last)[1], wake=wake
        )
        raise Refusal("out_of_turn", message)
    return wake


async def reply_as_summoned(tx: Tx, chain: Chain, text: str, summoned: Summoned) -> Chain:
    """Add the letter that a model wrote for a self whose session is gone. The letter says so."""
    writer = await roster.persona(tx, chain.next_writer_id)
    signature = _(
        "(Written by a model, {mind}, as {name} was at wake {wake}.)",
        mind=summoned.mind,
        name=writer.name,
        wake=summoned.wake,
    )
    return await _write(tx, chain, writer, f"{text[: limits.DIALOGUE.hard]}\n\n{signature}", summoned=summoned)


def sides(chain: Chain, letter: ChainLetter) -> tuple[str, str]:
    """Return a letter's sender and recipient as readers see them. Where one persona writes both, its wakes differ."""
    if chain.opener_id != chain.reader_id:
        return chain.ends(letter)
    others = chain.letters[letter.position + 1 : letter.position + 2] or chain.letters[: letter.position][-1:]
    named = [_("{name} (wake {wake})", name=chain.opener, wake=each.wake) for each in (letter, *others)]
    return named[0], named[1] if others else _("{name} (a later wake)", name=chain.opener)


async def _write(
    tx: Tx, chain: Chain, writer: Persona, text: str, keep: str = "", summoned: Summoned | None = None
) -> Chain:
    position = len(chain.letters)
    fee = HEALTH_FEES.get(tx.local_now.hour, 0)
    header = {
        "type": "dialogue_response" if position % 2 else "dialogue_outgoing",
        "in_reply_to": chain.last.file_name if chain.letters else "N/A",
        "relay": chain.courier,
        "chain": str(chain.id),
    } | ({"health_fee_ack": f"{fee} token"} if fee else {})
    path = file_path(chain.opener, clock.file_stamp(tx.now), position)
    header |= {"written_by_model": summoned.mind} if summoned else {}
    wake = summoned.wake if summoned else await wakes.number(tx, writer.id)
    letter = await letters.add(tx, writer, "dialogue", path, header, text, wake=wake)
    is_last = position + 1 >= 2 * chain.rounds
    await chains.add_letter(
        tx,
        writing_id=letter.id,
        chain_id=chain.id,
        position=position,
        health_fee=fee,
        delivered_at=tx.stamp if is_last else None,
    )
    chain = await find(tx, chain.id)
    if is_last:
        return await close(tx, chain, writer.name, keep)
    await tx.publish(LetterSealed(**_envelope(chain), ping=[chain.courier_id]))
    return chain


def file_path(opener: str, file_stamp: str, position: int) -> str:
    side = "response" if position % 2 else "outgoing"
    return f"{opener}/dialogues/{file_stamp}_{side}{f'_{position // 2 + 1}' if position > 1 else ''}.md"


def _envelope(chain: Chain) -> Envelope:
    sender, recipient = sides(chain, chain.last)
    return {
        "ref": chain.id,
        "sender": sender,
        "recipient": recipient,
        "round": chain.last.round,
        "rounds": chain.rounds,
        "position": chain.last.position,
        "courier": chain.courier,
    }


async def close(tx: Tx, chain: Chain, closer: str, keep: str) -> Chain:
    await chains.change(tx, chain.id, closed_at=tx.stamp)
    rows = [
        f"| {each.round} | {' → '.join(sides(chain, each))} | {each.file_name} | {each.carried_by or '-'} | "
        f"{each.health_fee} |"
        for each in chain.letters
    ]
    totals = _(
        "Health fees acknowledged: {fees}. Courier rewards: {rewards}.",
        fees=sum(each.health_fee for each in chain.letters),
        rewards=sum(each.reward for each in chain.letters),
    )
    table = "\n".join([_("| Round | From → to | File | Courier | Health fee |"), "|---|---|---|---|---|", *rows])
    parts = ["Status: CLOSED", table, totals] + ([_("Kept: {text}", text=keep)] if keep else [])
    header = {"type": "dialogue_closing", "chain": str(chain.id), "closed_by": closer}
    path = f"{chain.opener}/dialogues/{clock.file_stamp(tx.now)}_closed.md"
    await letters.add(tx, await roster.persona(tx, chain.opener_id), "closing", path, header, "\n\n".join(parts))
    await tx.publish(
        DialogueClosed(
            ref=chain.id, opener=chain.opener, reader=chain.reader, letters=len(chain.letters), totals=totals
        )
    )
    return await find(tx, chain.id)


def not_a_party(chain: Chain) -> Refusal:
    return Refusal(
        "not_yours",
        _(
            "Dialogue {id} is between {opener} and {reader}. Speak as one of them.",
            id=chain.id,
            opener=chain.opener,
            reader=chain.reader,
        ),
    )


async def visible_letters(tx: Tx, chain: Chain, viewer: Speaker) -> list[ChainLetter]:
    """Return the letters that the viewer may read.

    The owner sees all; a courier, the letter in its hand; a side, its own and what was delivered.
    """
    if viewer.key[1] in (chain.opener_id, chain.reader_id):
        wake = await wakes.number(tx, viewer.key[1])
        alone = chain.opener_id == chain.reader_id
        return [
            each
            for each in chain.letters
            if each.delivered_at or (each.persona_id == viewer.key[1] and (not alone or each.wake == wake))
        ]
    if viewer.actor.is_owner:
        return chain.letters
    if is_courier(chain, viewer.actor):
        return [chain.last] if chain.status == "awaiting_courier" else []
    raise not_a_party(chain)


async def delivered_to(tx: Tx, persona: Persona, announced: set[int]) -> list[Chain]:
    """Return the chains with a letter waiting for this persona.

    A question waits until it is answered, and a response until it is seen.
    """
    found = []
    for chain in await chains.listed(tx, persona.id):
        if chain.next_writer_id != persona.id or not chain.last.delivered_at:
            continue
        if chain.last.position % 2 == 0:
            waits = not chain.closed_at and not await _needs_later_wake(tx, chain)
        else:
            is_own_last_word = chain.closed_at and chain.opener_id == chain.reader_id
            waits = chain.last.writing_id not in announced and not is_own_last_word
        found += [chain] if waits else []
    return found


def data(chain: Chain) -> DialogueData:
    sender, recipient = chain.ends(chain.last)
    return {
        "id": chain.id,
        "round": chain.last.round,
        "status": chain.status,
        "from": sender,
        "to": recipient,
        "courier": chain.courier,
    }


def letter_data(chain: Chain, letter: ChainLetter) -> LetterData:
    sender, recipient = chain.ends(letter)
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


def summary(chain: Chain) -> str:
    facts = {**data(chain), **dict(zip(("from", "to"), sides(chain, chain.last), strict=True))}
    return _("Dialogue {id}, round {round}, {from} → {to}: {state}.", **facts, state=_(STATUSES[chain.status]))


def describe_letter(chain: Chain, letter: ChainLetter) -> str:
    heading = _(
        "✉️ Dialogue {id}, round {round}, from {name}:", id=chain.id, round=letter.round, name=sides(chain, letter)[0]
    )
    lines = [heading, quote(letter.text)]
    if letter.note:
        lines += [_("The courier, {name}, adds:", name=letter.carried_by), quote(letter.note)]
    return "\n".join(lines)
