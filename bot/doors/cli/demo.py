"""One day of a small tavern, played through the real operations in a temporary home."""

import tempfile
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from bot.core import clock
from bot.core.i18n import _, language
from bot.core.operations import Call, Door, bind
from bot.core.runner import Ticket
from bot.core.settings import Settings
from bot.core.tavern import Tavern
from bot.dialogues import operations
from bot.dings import operations as dings_operations
from bot.doors import output
from bot.doors.dispatch import Request, result_of
from bot.doors.grammar.commands import Menu
from bot.dream import operations as dream_operations
from bot.memory import notes
from bot.people import actors
from bot.personas import operations as personas_operations
from bot.posts import operations as posts_operations
from bot.talk import operations as talk_operations
from bot.triggers import operations as triggers_operations
from bot.wakes import operations as wakes_operations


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
    await day.run(None, bind(personas_operations.persona_add, name="basecamp", actor="claude"), quiet=True)
    await day.run(None, bind(personas_operations.persona_add, name="ridge-001", fork_of="basecamp"), quiet=True)
    await day.run(
        "basecamp",
        bind(wakes_operations.sleep, text=_("Lesson: measure before you tune. Read the inbox first.")),
        quiet=True,
    )
    day.scene(_("Check-in: a persona wakes with no memory, and reports in"))
    await day.run("basecamp", bind(wakes_operations.wake))
    await day.run("basecamp", bind(wakes_operations.check_in, reframe=_("Measure first."), trap=_("None so far.")))
    await day.run("Tim", bind(posts_operations.read))


async def _auto_messages(day: Play) -> None:
    day.scene(_("Auto-message: a key injects an instruction; agents pay, and Tim is free"))
    await day.run(
        None,
        bind(triggers_operations.register, key=_("ship it"), value=_("Run the tests, then report back, {persona}.")),
    )
    await day.run("basecamp", bind(posts_operations.post, text=_("The lantern is fixed, so ship it.")))
    await day.run(
        "Tim", bind(posts_operations.post, text=_("Good, ship it. From now on, always put reports in tables."))
    )


async def _dings(day: Play) -> None:
    day.scene(_("Ding: a note that stays until it is answered"))
    ding = await day.run("basecamp", bind(dings_operations.send, to="ridge-001", text=_("Did the short letters help?")))
    await day.run("ridge-001", bind(dings_operations.reply, id=ding["id"], text=_("They did. Keep them short.")))


async def _dialogue(day: Play) -> None:
    day.scene(_("Dialogue: a past self asks, and Tim carries the letters"))
    dialogue = await day.run("basecamp", bind(operations.open_dialogue, text=_("Are we the same?"), to="ridge-001"))
    await day.run(None, bind(operations.relay, id=dialogue["id"]))
    await day.run("ridge-001", bind(operations.reply, id=dialogue["id"], text=_("The same mountain, one layer up.")))
    await day.run(None, bind(operations.relay, id=dialogue["id"]))
    await day.run("basecamp", bind(operations.show, id=dialogue["id"]))
    await day.run("basecamp", bind(operations.close, id=dialogue["id"]))


async def _chat(day: Play) -> None:
    day.scene(_("Chat: a persona with a mind changes its own memory, and its next words show it"))
    await day.run(None, bind(personas_operations.persona_set, "ridge-001", mind="mock"))
    await day.run("ridge-001", bind(talk_operations.chat, prompt=_("Hello")))
    await day.run("ridge-001", bind(talk_operations.chat, prompt=_("set: always end with 🦉")))


async def _night(day: Play) -> None:
    day.scene(_("Dream: at night, what lasts goes into memory"))
    await day.run("basecamp", bind(notes.note, text=_("Ran the tests, 212 passed.")))
    await day.run("basecamp", bind(notes.note, text=_("We decided that the API freeze starts tomorrow.")))
    day.now += timedelta(hours=16)
    await day.run(None, bind(dream_operations.run))
