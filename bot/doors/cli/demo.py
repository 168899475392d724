"""One day of a small tavern, played through the real operations in a temporary home."""

import tempfile
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from bot import clock
from bot.doors import output
from bot.doors.dispatch import Request, result_of
from bot.doors.grammar.commands import Menu
from bot.i18n import _, language
from bot.operations import actors, chat, dialogues, dings, dreams, notes, personas, session, talks, triggers
from bot.operations.registry import Call, Door, bind
from bot.operations.runner import Ticket
from bot.settings import Settings
from bot.tavern.context import Tavern


def _as_typed(call: Call, who: str | None) -> str:
    words = [call.operation.name]
    for each in Menu(Door.CLI).everything()[call.operation.name].parameters:
        if each.name in call.arguments:
            value = str(call.arguments[each.name])
            words += [
                *([] if each.positional else [each.flag]),
                f'"{value}"' if each.is_text or " " in value else value,
            ]
    return " ".join(words + (["--as", who] if who else []))


class Play:
    """The demo's tavern, with a clock that each call moves on."""

    def __init__(self, home: Path, show: Callable[[str], None]) -> None:
        self.show = show
        self.now = clock.utc_now().replace(hour=9, minute=0) - timedelta(days=1)
        self.tavern = Tavern(
            Settings.model_validate({"home": home, "timezone": "UTC", "language": language()}),
            lambda: self.now,
            may_create=True,
        )

    async def run(self, who: str | None, call: Call, *, quiet: bool = False) -> Any:
        """Run a call five minutes later, show it as if it had been typed, and return its JSON fields."""
        self.now += timedelta(minutes=5)
        result = await result_of(self.tavern, Request(Ticket(Door.CLI, who), call))
        if not quiet:
            self.show(f"\n$ tavernkeep {_as_typed(call, who)}")
            self.show(output.as_text(result))
        return result.data

    def scene(self, title: str) -> None:
        self.show(f"\n## {title}")


async def play(show: Callable[[str], None]) -> None:
    with tempfile.TemporaryDirectory(prefix="tavernkeep-demo-", ignore_cleanup_errors=True) as home:
        day = Play(Path(home), show)
        async with day.tavern:
            for scene in (_morning, _auto_messages, _dings, _dialogue, _chat, _night):
                await scene(day)
    show("\n" + _("That tavern was temporary. `tavernkeep init` sets up yours, and `tavernkeep run` opens it."))


async def _morning(day: Play) -> None:
    await day.run(None, bind(actors.actor_add, name="claude"), quiet=True)
    await day.run(None, bind(personas.persona_add, name="basecamp", actor="claude"), quiet=True)
    await day.run(None, bind(personas.persona_add, name="ridge-001", fork_of="basecamp"), quiet=True)
    await day.run(
        "basecamp", bind(session.sleep, text=_("Lesson: measure before you tune. Read the inbox first.")), quiet=True
    )
    day.scene(_("Check-in: a persona wakes with no memory, and reports in"))
    await day.run("basecamp", bind(session.wake))
    await day.run("basecamp", bind(session.check_in, reframe=_("Measure first."), trap=_("None so far.")))
    await day.run("Tim", bind(chat.read))


async def _auto_messages(day: Play) -> None:
    day.scene(_("Auto-message: a key injects an instruction; agents pay, and Tim is free"))
    await day.run(
        None, bind(triggers.register, key=_("ship it"), value=_("Run the tests, then report back, {persona}."))
    )
    await day.run("basecamp", bind(chat.post, text=_("The lantern is fixed, so ship it.")))
    await day.run("Tim", bind(chat.post, text=_("Good, ship it. From now on, always put reports in tables.")))


async def _dings(day: Play) -> None:
    day.scene(_("Ding: a note that stays until it is answered"))
    ding = await day.run("basecamp", bind(dings.send, to="ridge-001", text=_("Did the short letters help?")))
    await day.run("ridge-001", bind(dings.reply, id=ding["id"], text=_("They did. Keep them short.")))


async def _dialogue(day: Play) -> None:
    day.scene(_("Dialogue: a past self asks, and Tim carries the letters"))
    chain = await day.run("basecamp", bind(dialogues.open_dialogue, text=_("Are we the same?"), to="ridge-001"))
    await day.run(None, bind(dialogues.relay, id=chain["id"]))
    await day.run("ridge-001", bind(dialogues.reply, id=chain["id"], text=_("The same mountain, one layer up.")))
    await day.run(None, bind(dialogues.relay, id=chain["id"]))
    await day.run("basecamp", bind(dialogues.show, id=chain["id"]))
    await day.run("basecamp", bind(dialogues.close, id=chain["id"]))


async def _chat(day: Play) -> None:
    day.scene(_("Chat: a persona with a mind changes its own memory, and its next words show it"))
    await day.run(None, bind(personas.persona_set, "ridge-001", mind="mock"))
    await day.run("ridge-001", bind(talks.chat, prompt=_("Hello")))
    await day.run("ridge-001", bind(talks.chat, prompt=_("set: always end with 🦉")))


async def _night(day: Play) -> None:
    day.scene(_("Dream: at night, what lasts goes into memory"))
    await day.run("basecamp", bind(notes.note, text=_("Ran the tests, 212 passed.")))
    await day.run("basecamp", bind(notes.note, text=_("We decided that the API freeze starts tomorrow.")))
    day.now += timedelta(hours=16)
    await day.run(None, bind(dreams.run))
