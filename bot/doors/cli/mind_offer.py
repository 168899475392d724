"""Asking the owner, once, whether the coding agent that is being connected may also dream for its persona."""

from bot import calls
from bot.core.i18n import _, sentences
from bot.core.operations import Door, NoData, Result
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.core.text import fold
from bot.doors.cli import setup
from bot.minds import choice
from bot.people import names
from storage import people

MAKERS = {"claude-code": "Anthropic", "codex": "OpenAI", "gemini": "Google"}
YES = ("y", "yes", "是", "好", "要", "可以")


async def offer(tavern: Tavern, name: str, client: str, *, is_wanted: bool, may_ask: bool) -> Result[NoData]:
    """Make the client the persona's mind if the owner has said so, or now says so. Otherwise only say how."""
    async with tavern.read() as tx:
        persona = await names.find_persona(tx, name)
        has_mind = bool(await choice.of(tx, persona, for_dream=True))
    if not (is_wanted or has_mind or persona.was_offered_mind) and may_ask and client in MAKERS:
        is_wanted = fold(setup.ask(_question(tavern, persona.name, client), "")) in YES
        async with tavern.write() as tx:
            await people.change(tx, persona, was_offered_mind=True)
    if not is_wanted:
        advice = sentences(_("Dreams are far better with a mind."), choice.how_to_set(persona.name))
        return Result("" if has_mind or persona.was_offered_mind else advice, NoData())
    done = await calls.call(tavern, Ticket(Door.CLI), "persona set", name=persona.name, mind=client)
    text = _(
        "{client} now dreams for {name}. To stop that: `tavernkeep persona set {name} --mind none`.",
        client=client,
        name=persona.name,
    )
    return Result(text, NoData(), done.warnings)


def _question(tavern: Tavern, name: str, client: str) -> str:
    return _(
        "Each night {name} dreams, and a model keeps far more of what matters than the built-in rules do.\n"
        "{client} can be that model. It then uses your own plan or key: usually a call or two a night, and at most "
        "{calls} calls and {tokens:,} tokens a day. {name}'s letters, notes and memory go to {maker}, or to whoever "
        "runs your {client}'s model.\n"
        "May {client} dream for {name}? (y/N)",
        name=name,
        client=client,
        calls=tavern.settings.mind_calls_per_day,
        tokens=tavern.settings.mind_tokens_per_day,
        maker=MAKERS[client],
    )
