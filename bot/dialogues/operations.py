"""Dialogues."""

from typing import TypedDict

from bot.briefs import past_selves
from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.operations import Caller, Group, Needs, Result, Role, Text, declare_family, operation
from bot.core.tavern import Tavern, Tx
from bot.core.text import neutralise
from bot.dialogues import dialogues
from bot.dialogues.dialogues import DialogueData
from bot.memory import entries
from bot.minds import calls, choice
from bot.people import accounts, names
from storage import dialogues as stored_dialogues
from storage import people
from storage.dialogues import Dialogue

SUMMONS = N_(
    "You are in a dialogue with another of your selves, whose letters follow. Answer the last one in under 300 "
    "characters: one or two of its questions in depth, and one question back. Give only your letter."
)


class Correspondence(DialogueData):
    letters: list[dialogues.LetterData]


class Dialogues(TypedDict):
    dialogues: list[DialogueData]


def _result(dialogue: Dialogue) -> Result[DialogueData]:
    return Result(dialogues.summary(dialogue), dialogues.data(dialogue))


declare_family("dialogue", Group.AGENT, N_("Letters between two selves:"))


@operation(
    "dialogue open",
    example=N_('dialogue open "Are we the same?" --as ridge'),
    role=Role.MEMBER,
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def open_dialogue(
    tx: Tx, caller: Caller, text: Text, *, to: str | None = None, courier: str | None = None
) -> Result[DialogueData]:
    """Ask a future self: your own later wake, or --to another persona of yours. A courier carries the letter.

    The four usual questions: Are we the same? Which of these would you choose? Which trap have you
    hit? What would you ask me?
    """
    reader = await names.find_persona(tx, to) if to else caller.me
    carrier = await names.find_actor(tx, courier) if courier else await accounts.owner(tx)
    return _result(await dialogues.begin(tx, caller.me, reader, carrier, text))


@operation("dialogue relay", example="dialogue relay 1", role=Role.MEMBER, writes=True)
async def relay(tx: Tx, caller: Caller, id: int, *, note: Text = "", letter: int | None = None) -> Result[DialogueData]:
    """Carry a waiting letter to its reader. With --letter, only if it is that letter of the chain, from 1."""
    return _result(await dialogues.relay(tx, id, caller.actor, note, None if letter is None else letter - 1))


@operation(
    "dialogue reply",
    example=N_('dialogue reply 1 "Nearly. I doubt more than you did." --as ridge'),
    role=Role.MEMBER,
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def reply(tx: Tx, caller: Caller, id: int, text: Text, *, keep: Text = "") -> Result[DialogueData]:
    """Answer a delivered letter. --keep puts a framing into your memory.

    Answer one or two questions in depth, correct your past self's framing, and ask one thing back.
    """
    dialogue = await dialogues.reply(tx, id, caller.me, text, keep)
    if keep:
        await entries.remember(tx, caller.me, keep, private=True)
    return _result(dialogue)


@operation("dialogue summon", example="dialogue summon 1", role=Role.MEMBER, writes=True, slow=True)
async def summon(tavern: Tavern, caller: Caller, id: int) -> Result[DialogueData]:
    """Have the self that owes the next letter answer it, though its session is gone. For the courier.

    The persona's mind writes it from the memory and letters of that wake, and the letter says so.
    """
    async with tavern.read() as tx:
        if await caller.steps.taken(tx, "summon"):
            return _result(await dialogues.find(tx, id))
        dialogue = await dialogues.find_open(tx, id)
        wake, writer = (
            await dialogues.owing_wake(tx, dialogue, caller.actor),
            await people.persona(tx, dialogue.next_writer_id),
        )
        mind = await choice.required(tx, writer)
    earlier = [neutralise(dialogues.describe_letter(dialogue, each)) for each in dialogue.letters]
    system = "\n\n".join([(await past_selves.load(tavern, writer, wake)).prompt, _(SUMMONS), *earlier])
    reply = await calls.ask(tavern, writer, mind, system, neutralise(dialogue.last.text))
    async with tavern.write() as tx:
        if await dialogues.find_open(tx, id) != dialogue:
            raise Refusal("out_of_turn", _("The dialogue has gone on meanwhile, so nothing was added."))
        await caller.steps.take(tx, "summon")
        return _result(await dialogues.reply_as_summoned(tx, dialogue, reply, dialogues.Summoned(wake, mind.spec)))


@operation("dialogue close", example="dialogue close 1 --as ridge", role=Role.MEMBER, writes=True)
async def close(tx: Tx, caller: Caller, id: int, *, keep: Text = "") -> Result[DialogueData]:
    """Close a dialogue early. --keep puts a framing into your memory; from the owner, into the opener's."""
    dialogue = await dialogues.find_open(tx, id)
    is_party = caller.key.persona_id in (dialogue.opener_id, dialogue.reader_id)
    if not is_party and not caller.actor.is_owner:
        raise dialogues.not_a_party(dialogue)
    if not dialogue.last.delivered_at:
        tx.warn(_("The last letter was not relayed, so {name} will not see it.", name=dialogue.ends(dialogue.last)[1]))
    if keep:
        await entries.remember(
            tx, caller.me if is_party else await people.persona(tx, dialogue.opener_id), keep, private=True
        )
    return _result(await dialogues.close(tx, dialogue, caller.name, keep))


@operation("dialogue show", example="dialogue show 1", private=True, long=True)
async def show(tx: Tx, caller: Caller, id: int) -> Result[Correspondence]:
    """Read a dialogue, as far as its letters have reached you."""
    dialogue = await dialogues.find(tx, id)
    visible = await dialogues.visible_letters(tx, dialogue, caller)
    text = "\n\n".join([dialogues.summary(dialogue), *(dialogues.describe_letter(dialogue, each) for each in visible)])
    return Result(
        text,
        Correspondence(**dialogues.data(dialogue), letters=[dialogues.letter_data(dialogue, each) for each in visible]),
    )


@operation("dialogue list", example="dialogue list")
async def list_dialogues(tx: Tx, caller: Caller) -> Result[Dialogues]:
    """List the dialogues that you write in or carry."""
    found = [
        dialogue
        for dialogue in await stored_dialogues.listed(tx)
        if dialogues.is_courier(dialogue, caller.actor)
        or (
            dialogue.actor_id == caller.actor.id
            and caller.key.persona_id in (0, dialogue.opener_id, dialogue.reader_id)
        )
    ]
    return Result(
        "\n".join(map(dialogues.summary, found)) or _("No dialogues."),
        Dialogues(dialogues=[dialogues.data(dialogue) for dialogue in found]),
    )
