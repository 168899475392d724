"""The audience of a message: whom it is for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.core.i18n import _, listed, sentences
from bot.core.markdown import mask_code_and_urls, mask_quotes, with_stars
from bot.core.tavern import Tx
from bot.core.text import did_you_mean, fold_name, goes_on, is_word_character, nearest
from bot.people.names import ACCOUNT, EVERYBODY, legal_form, retired
from storage import people
from storage.chat import Message
from storage.people import Name, Speaker

UNKNOWN = re.compile(r"\w[\w-]{0,63}")
PACKAGE = re.compile(r"[a-z0-9_.-]{1,64}/([a-z0-9][a-z0-9_-]{0,63})")
MOST_WARNINGS, MOST_ACCOUNTS = 10, 100


@dataclass
class Audience:
    """Readers as (actor id, persona id or 0), each with whether it was named and not just one of all."""

    readers: dict[tuple[int, int], bool] = field(default_factory=dict)
    personas: list[str] = field(default_factory=list)
    named: list[tuple[int, int]] = field(default_factory=list)


async def with_names(tx: Tx, text: str, strangers: Mapping[int, str] | None = None) -> str:
    """Return the text with each Discord mention of an actor as its `@name`.

    A mention of any other account keeps its `<@id>` form, and its name from `strangers` is put before it. Writing
    `@name` would be wrong, since somebody in the tavern may have the same name.
    """
    if "<@" not in text:
        return text
    visible = mask_code_and_urls(text.replace("<@", "@@"))
    found = [each for each in ACCOUNT.finditer(text) if visible[each.start()] != "\0"][:MOST_ACCOUNTS]
    for account in reversed(found):
        before, after, number = text[: account.start()], text[account.end() :], int(account[1])
        if actor := await people.by_discord_id(tx, number):
            opening, closing = (" " * bool(re.match(r"[\w/-]", each, re.ASCII)) for each in (before[-1:], after))
            text = f"{before}{opening}@{actor.name}{closing}{after}"
        elif strangers is None:
            tx.warn(_("@{name} reaches nobody.", name=number))
        elif number in strangers:
            text = f"{before}`{legal_form(strangers[number], '?')}` {account[0]}{after}"
    return text


def parse(text: str, known: set[str]) -> tuple[list[str], list[str]]:
    """Return the known and the unknown names after an @ in the writer's own words, folded."""
    return _names_in(mask_quotes(text, mask_code_and_urls(text)), known)


def _names_in(masked: str, known: set[str]) -> tuple[list[str], list[str]]:
    text = with_stars(fold_name(masked))
    longest_first = sorted(known | set(EVERYBODY), key=len, reverse=True)
    found: dict[str, None] = {}
    unknown: dict[str, None] = {}
    for at in re.finditer(r"(?<![<\\])@(?=[^\s@])", text):
        start = at.end()
        if (at.start() and is_word_character(text[at.start() - 1])) or _is_package(text, start, known):
            continue
        if name := next((name for name in longest_first if _is_at(text, start, name)), None):
            found[name] = None
        elif word := UNKNOWN.match(text, start):
            unknown[word[0].rstrip("-")] = None
    return list(found), list(unknown)


def _is_package(text: str, start: int, known: set[str]) -> bool:
    """Return whether a name such as @scope/package starts here. A tavern name after the slash makes it a mention."""
    package = PACKAGE.match(text, start)
    return bool(package and package[1] not in known)


def _is_at(text: str, start: int, name: str) -> bool:
    if not text.startswith(name, start):
        return False
    after = text[start + len(name) : start + len(name) + 2]
    if after.startswith("-"):  # ridge-002 is not ridge
        return not (after[1:] and is_word_character(after[1]))
    return not goes_on(text, start + len(name))


async def audience(tx: Tx, speaker: Speaker, text: str, also: list[tuple[int, int]]) -> Audience:
    """Return whom the text reaches, and warn of unknown names.

    `also` lists further readers to count as named, such as the author of the message that is replied to.
    """
    if not also and not any(sign in text for sign in "@＠﹫"):
        return Audience()
    names = {name.folded: name for name in await people.names(tx)}
    found, unknown = parse(text, set(names))
    _warn(tx, text, names, found, unknown)
    named = [_key(names[name]) for name in found if name in names] + also
    result = Audience(named=list(dict.fromkeys(named)))
    personas = {persona.id: persona for persona in await people.personas(tx)}
    for key in dict.fromkeys(map(_key, names.values())):
        direct, persona = key in named or (key[0], 0) in named, personas.get(key[1])
        if persona and persona.retired_at:  # Only its own name reaches it.
            if key not in named:
                continue
            tx.warn(retired(persona))
        if key != speaker.key and (direct or set(found) & set(EVERYBODY)):
            result.readers[key] = direct
            result.personas += [persona.name] if persona else []
    return result


def _warn(tx: Tx, text: str, names: dict[str, Name], found: list[str], unknown: list[str]) -> None:
    for word in unknown[:MOST_WARNINGS]:
        suggestion = nearest(word, (name.name for name in names.values()), close=True)
        tx.warn(sentences(_("@{name} reaches nobody.", name=word), did_you_mean(suggestion)))
    if quoted := [name for name in _names_in(mask_code_and_urls(text), set(names))[0] if name not in found]:
        shown = listed(f"@{names[name].name if name in names else name}" for name in quoted[:MOST_WARNINGS])
        tx.warn(_("{names} is only quoted, and so reaches nobody.", names=shown))


def _key(name: Name) -> tuple[int, int]:
    return name.actor_id, name.persona_id or 0


def is_to_nobody(message: Message, known: set[str]) -> bool:
    """Return whether a message is to nobody in particular: no reply, no @name, and no known name at its start.

    `known` has the tavern's folded names. A name that nobody has still means somebody, such as a bot of the server's.
    """
    is_addressed = opens_with(message, known) or any(parse(message.text, known))
    return not is_addressed and message.reply_to is None and "<@" not in message.text


def opens_with(message: Message, names: set[str]) -> bool:
    """Return whether a message starts with one of these folded names, as people address each other without an @."""
    start = fold_name(message.text[:200])
    return any(_is_at(start, 0, name) for name in names)
