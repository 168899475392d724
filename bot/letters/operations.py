"""Letters, digests and batons."""

import asyncio
from typing import NotRequired, TypedDict

from bot.core.errors import Refusal
from bot.core.i18n import N_, _, sentences
from bot.core.operations import Caller, Group, Needs, Result, Text, declare_family, operation
from bot.core.tavern import Tavern, Tx
from bot.letters import anticipation, digests, letters
from bot.minds import choice
from bot.people import names
from bot.recall import search_index
from bot.todos import todos
from storage import letters as stored_letters
from storage.letters import Letter, LetterKind


class Kept(TypedDict):
    id: int
    written_at: str
    wake: int
    path: str


class KeptDigest(Kept):
    kind: LetterKind


class WithText(Kept):
    text: str


class Opened(WithText):
    header: dict[str, str]


class Listed(Kept):
    title: str


class Letters(TypedDict):
    letters: list[Listed]


class Outline(TypedDict):
    text: str
    questions: NotRequired[list[anticipation.Question]]


class Due(TypedDict):
    due: bool
    kind: LetterKind | None
    first_wake: NotRequired[int]
    last_wake: NotRequired[int]
    texts: list[WithText]
    old_todos: NotRequired[list[todos.TodoData]]


def _data(tx: Tx, letter: Letter) -> Kept:
    return {
        "id": letter.id,
        "written_at": letter.written_at,
        "wake": letter.wake,
        "path": str(tx.settings.letters / letter.path),
    }


async def _find(
    tx: Tx, persona_id: int | None, kinds: tuple[LetterKind, ...], letter_id: int | None, missing: str
) -> Result[Opened]:
    """Return one of this persona's own texts, or refuse.

    Another persona's text gets the same refusal as a text that does not exist.
    """
    found = (
        await stored_letters.newest(tx, persona_id, kinds[0])
        if letter_id is None
        else await stored_letters.get(tx, letter_id)
    )
    if found is None or found.persona_id != persona_id or found.kind not in kinds:
        raise Refusal("not_found", missing)
    return Result(
        f"[{tx.local(found.written_at)}]\n{letters.with_own_fields(found)}",
        Opened(**_data(tx, found), text=found.text, header=found.fields),
    )


async def _letterbox(tx: Tx, caller: Caller) -> int | None:
    """Return the id of the persona whose letters the caller reads, or None.

    None is for the owner speaking without a persona, who reads the imported letters that belong to no persona.
    """
    return None if caller.is_the_owner else (await names.require_persona(tx, caller)).id


declare_family("letter", Group.AGENT, N_("Letters to your future self:"))


@operation(
    "letter write",
    example=N_('letter write "Measure before you tune." --as ridge'),
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def letter_write(tx: Tx, caller: Caller, text: Text, *, context: str = "") -> Result[Kept]:
    """Write to your future self: what you got wrong, what to watch for, what to do first."""
    letter = await letters.write_letter(tx, caller.me, text, context)
    return Result(_("Letter {id} is kept.", id=letter.id), _data(tx, letter))


@operation("letter read", example="letter read --as ridge", needs=Needs.NAME, private=True, long=True)
async def letter_read(tx: Tx, caller: Caller, id: int | None = None) -> Result[Opened]:
    """Read one of your letters, the latest by default."""
    return await _find(
        tx,
        await _letterbox(tx, caller),
        ("letter",),
        id,
        _("You have no such letter. `tavernkeep letter list` shows yours."),
    )


@operation("letter list", example="letter list --as ridge", needs=Needs.NAME, private=True)
async def letter_list(tx: Tx, caller: Caller) -> Result[Letters]:
    """List your letters, newest first."""
    found = await stored_letters.listed(tx, await _letterbox(tx, caller), "letter")
    titled = list(zip(found, letters.titles(found), strict=True))
    lines = [f"{each.id}  {tx.local(each.written_at)}  {title}" for each, title in titled]
    data = [Listed(**_data(tx, each), title=title) for each, title in titled]
    return Result(
        "\n".join(lines) or _("You have no letter yet. Leave one with `tavernkeep sleep TEXT`."), Letters(letters=data)
    )


@operation("letter draft", example="letter draft --as ridge", needs=Needs.PERSONA, private=True, slow=True)
async def draft_letter(tavern: Tavern, caller: Caller, *, anticipate: bool = False) -> Result[Outline]:
    """Get an outline for a letter, with what the tavern knows filled in.

    --anticipate works out what your next self will ask, and answers what has a source. Your mind does that, if you
    have one.
    """
    if anticipate:
        return await _anticipated(tavern, caller)
    async with tavern.read() as tx:
        text = await letters.draft(tx, caller.me)
    return Result(text, Outline(text=text))


async def _anticipated(tavern: Tavern, caller: Caller) -> Result[Outline]:
    await search_index.index_rows(tavern)
    warnings = await search_index.index_files(tavern, caller.me)
    async with tavern.read() as tx:
        grounds, mind = await anticipation.gather(tx, caller, caller.me), await choice.of(tx, caller.me)
    questions = anticipation.without_a_mind(grounds)
    if mind and mind.can_judge:
        try:
            await asyncio.to_thread(anticipation.add_notes, tavern, caller.me, grounds)
            questions = await anticipation.with_a_mind(tavern, caller.me, mind, grounds)
        except Refusal as refusal:
            warnings.append(sentences(refusal.message, _("These questions were found without it.")))
    text = anticipation.letter(questions)
    return Result(text, Outline(text=text, questions=questions), warnings)


declare_family("digest", Group.AGENT, N_("Many letters in one:"))


@operation("digest due", example="digest due --as ridge", needs=Needs.PERSONA, private=True, long=True)
async def digest_due(tx: Tx, caller: Caller) -> Result[Due]:
    """Get the letters or digests that are due to be condensed."""
    span = await digests.due(tx, caller.me)
    if span is None:
        return Result(_("No digest is due."), Due(due=False, kind=None, texts=[]))
    parts = [f"## {tx.local(each.written_at)}\n{letters.with_own_fields(each)}" for each in span.texts]
    if old := await digests.old_todos(tx, caller.me):
        parts += [digests.ask_about(old), *(todos.line(tx, each) for each in old)]
    parts.append(
        _(
            "Condense these, wakes {first} to {last}. Next: `tavernkeep digest write TEXT`.",
            first=span.first_wake,
            last=span.last_wake,
        )
    )
    texts = [WithText(**_data(tx, each), text=each.text) for each in span.texts]
    return Result(
        "\n\n".join(parts),
        Due(
            due=True,
            kind=span.kind,
            first_wake=span.first_wake,
            last_wake=span.last_wake,
            texts=texts,
            old_todos=list(map(todos.data, old)),
        ),
    )


@operation(
    "digest write",
    example=N_('digest write "In these ten wakes I learnt to measure first." --as ridge'),
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def digest_write(tx: Tx, caller: Caller, text: Text, *, forest: bool = False) -> Result[KeptDigest]:
    """Store the digest that is due. --forest stores a digest of digests before it is due."""
    digest = await digests.write(tx, caller.me, text, forest=forest)
    span = {"first": digest.first_wake, "last": digest.wake}
    title = (
        _("Digest of digests, wakes {first} to {last}", **span)
        if digest.kind == "forest"
        else _("Digest, wakes {first} to {last}", **span)
    )
    if await digests.due(tx, caller.me):
        title += "\n" + _("A digest is due: `tavernkeep digest due`.")
    return Result(_("Kept: {text}", text=title), KeptDigest(**_data(tx, digest), kind=digest.kind))


@operation("digest read", example="digest read --as ridge", needs=Needs.PERSONA, private=True, long=True)
async def digest_read(
    tx: Tx, caller: Caller, id: int | None = None, *, forest: bool = False, parent: bool = False
) -> Result[Opened]:
    """Read your newest digest, your digest of digests (--forest), or a fork's parent's digest (--parent)."""
    persona_id = (caller.me.parent_id or -1) if parent else caller.me.id
    kinds: tuple[LetterKind, ...] = ("forest", "digest") if forest else ("digest", "forest")
    return await _find(
        tx, persona_id, kinds, id, _("There is no such digest. `tavernkeep digest due` says when one is due.")
    )


declare_family("baton", Group.AGENT, N_("Open threads, for the next wake:"))


@operation(
    "baton write",
    example=N_('baton write "The pump is half done." --as ridge'),
    needs=Needs.PERSONA,
    writes=True,
    private=True,
)
async def baton_write(tx: Tx, caller: Caller, text: Text) -> Result[Kept]:
    """Leave the facts for your next session: open threads and commits. The first line is its title."""
    baton = await letters.write_baton(tx, caller.me, text)
    return Result(_("Kept: {text}", text=baton.fields["title"]), _data(tx, baton))


@operation("baton read", example="baton read --as ridge", needs=Needs.PERSONA, private=True, long=True)
async def baton_read(tx: Tx, caller: Caller, id: int | None = None) -> Result[Opened]:
    """Read your latest baton."""
    return await _find(
        tx, caller.me.id, ("baton",), id, _("You have no such baton. `tavernkeep baton write TEXT` leaves one.")
    )
