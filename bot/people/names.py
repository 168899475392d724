"""Which names are allowed, and finding whom a name means."""

import re
import unicodedata

from bot.core import hints, limits
from bot.core.errors import Refusal
from bot.core.i18n import _, listed, sentences
from bot.core.tavern import Tx
from bot.core.text import did_you_mean, fold, fold_name, nearest, one_line
from storage import people
from storage.people import Actor, Persona, Speaker

EVERYBODY = ("all", "同事們", "同事们", "everyone", "here")
# A persona's name is a folder on Windows too, and has to survive `@name` and `[persona: name]`.
FORBIDDEN = '<>:"/\\|?*@[]`'
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
LONGEST_FOLDER_BYTES = 240
ACCOUNT = re.compile(r"<@!?([0-9]{1,20})>")  # how Discord writes a mention
RETIRING = re.compile(r"(?<![a-z])(old|final|alpha)(?![a-z])|过去的|旧版|最终版")


def is_legal(name: str, *, spaces: bool) -> bool:
    folded = fold_name(name)
    return bool(
        folded
        and name == name.strip()
        and len(name) <= limits.NAME.hard
        and len(name.encode("utf-8", "replace")) <= LONGEST_FOLDER_BYTES
        and not any(char in FORBIDDEN or unicodedata.category(char)[0] == "C" for char in folded)
        and not any(char.isspace() and not (spaces and char == " ") for char in folded)
        and folded[0] not in ".-_!"
        and folded[-1] != "."
        and folded not in EVERYBODY
        and not DEVICE.fullmatch(folded)
    )


def legal_form(wanted: str, fallback: str) -> str:
    """Return the nearest allowed name to one that came from outside."""
    kept = ("-" if fold_name(char) in FORBIDDEN or unicodedata.category(char)[0] in "CZ" else char for char in wanted)
    name = re.sub("-+", "-", "".join(kept))[:56].strip(".-_!")
    return name if is_legal(name, spaces=False) else fallback


def check_legal(name: str, *, spaces: bool) -> None:
    limits.check_hard(limits.NAME, name)
    if not is_legal(name, spaces=spaces):
        message = _(
            "{name!r} cannot be a name. Start with a letter or digit, leave out spaces and {characters}, "
            "and avoid reserved words such as all and con.",
            name=name,
            characters=FORBIDDEN,
        )
        raise Refusal("bad_name", message)


async def check_new(tx: Tx, name: str, *, spaces: bool) -> None:
    check_legal(name, spaces=spaces)
    if await lookup(tx, name):
        raise Refusal("name_taken", _("The name {name} is taken. Choose another.", name=name))


async def unused(tx: Tx, wanted: str) -> str:
    """Return the wanted name, with a number after it if it is taken."""
    name, number = wanted, 1
    while await lookup(tx, name):
        number += 1
        name = f"{wanted}-{number}"
    return name


async def lookup(tx: Tx, name: str) -> Speaker | None:
    """Return whom a name means. It may have an @ before it, or be a Discord mention."""
    if account := ACCOUNT.fullmatch(name.strip()):
        actor = await people.by_discord_id(tx, int(account[1]))
        return Speaker(actor) if actor else None
    return await people.find(tx, fold_name(name).removeprefix("@"))


async def find(tx: Tx, name: str) -> Speaker:
    if found := await lookup(tx, name):
        return found
    message = _("Nobody is called {name}.", name=one_line(name))
    suggestion = did_you_mean(nearest(name, (known.name for known in await people.names(tx))))
    advice = await hints.if_empty(tx) or [_("`tavernkeep who` lists everybody.")]
    raise Refusal("unknown_name", sentences(message, suggestion, *advice))


async def find_actor(tx: Tx, name: str) -> Actor:
    return (await find(tx, name)).actor


async def find_persona(tx: Tx, name: str) -> Persona:
    return await require_persona(tx, await find(tx, name))


async def require_persona(tx: Tx, speaker: Speaker) -> Persona:
    if speaker.persona:
        return speaker.persona
    if own := listed(persona.name for persona in await people.personas(tx, speaker.actor.id)):
        message = _("{name} is an actor, and this needs a persona. Name one of: {own}.", name=speaker.name, own=own)
    elif speaker.actor.is_owner and (everybody := listed(persona.name for persona in await people.personas(tx))):
        message = _(
            "{name} is an actor, and this needs a persona. Name one of: {own}.", name=speaker.name, own=everybody
        )
    else:
        message = _(
            "{name} has no persona yet. Make one with `tavernkeep persona add NAME --actor {name}`.", name=speaker.name
        )
    raise Refusal("persona_needed", message)


async def find_recipient(tx: Tx, name: str) -> Speaker:
    """Return whom a ding or a to-do is left for.

    An agent that has personas reads only as a persona, so its actor's name is refused.
    """
    found = await find(tx, name)
    if not found.actor.human and await people.personas(tx, found.actor.id):
        await require_persona(tx, found)
    if found.persona and found.persona.retired_at:
        tx.warn(retired(found.persona))
    return found


def retired(persona: Persona) -> str:
    return _("{name} is retired, and reads this only if it wakes again.", name=persona.name)


async def warn_if_retiring(tx: Tx, name: str) -> None:
    """Warn if the name retires or ranks a self, as "old" and "final" do."""
    if RETIRING.search(fold(name)):
        taken = [re.fullmatch(r"ridge-(\d+)", known.folded) for known in await people.names(tx)]
        following = max((int(match[1]) for match in taken if match), default=0) + 1
        tx.warn(
            _(
                "{name} retires or ranks a self. A mountain name, such as {better}, does not.",
                name=name,
                better=f"ridge-{following:03}",
            )
        )
