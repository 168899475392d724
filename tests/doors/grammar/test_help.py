import shlex

import pytest

from bot.core import i18n
from bot.core.operations import FAMILIES, Door
from bot.doors.grammar import text_commands
from bot.doors.grammar.commands import Menu, Program
from bot.program import PROGRAMS

MENU = Menu(Door.CLI, PROGRAMS)


def listed(text):
    return [line.split()[0] for line in text.splitlines() if line.startswith("  ")]


def test_every_command_is_in_exactly_one_group():
    words = {name.split()[0] for name in MENU.everything()}
    assert sorted(listed(MENU.overview(whole=True))) == sorted(words)
    assert "Other commands" not in MENU.overview(whole=True)
    assert FAMILIES.keys() == {name.split()[0] for name in MENU.everything() if " " in name}


def test_help_shows_the_commands_of_every_day_and_says_where_the_rest_is():
    short = MENU.parse(["--help"]).text
    assert len(listed(short)) == 20
    assert {"init", "today", "wake", "lesson"} < set(listed(short))
    assert "`tavernkeep --help --all`" in short
    for words in (["--help", "--all"], ["--all", "-h"], ["help", "--all"]):
        assert {"backup", "legacy", *listed(short)} < set(listed(MENU.parse(words).text))


def test_a_command_in_no_group_still_shows():
    def toast(line):
        """Raise a toast."""

    menu = Menu(Door.CLI, {"toast": Program(toast)})
    assert "Other commands:\n  toast      Raise a toast." in menu.overview(whole=True)
    assert menu.parse(["toast", "--help"]).text == "Usage: toast\n\nRaise a toast."


def test_another_door_lists_only_its_own_commands():
    words = listed(Menu(Door.TEXT).overview())
    assert "post" in words
    assert not set(words) & {*PROGRAMS, "backup"}


def test_every_command_has_an_example():
    assert [name for name, command in MENU.everything().items() if not command.example] == []


@pytest.mark.parametrize("language", i18n.LANGUAGES)
def test_each_help_ends_in_an_example_that_parses(language):
    i18n.use(language)
    for name in MENU.everything():
        program, *words = shlex.split(MENU.parse([*name.split(), "--help"]).text.splitlines()[-1])
        line = MENU.parse(words)
        if line.file:
            line.fill_text("{}", "--file")
        line.require_all()
        assert (program, line.command.name) == ("tavernkeep", name)


@pytest.mark.parametrize("language", i18n.LANGUAGES)
def test_an_example_means_the_same_in_the_channel(language):
    i18n.use(language)
    for command in Menu(Door.TEXT).everything().values():
        if line := command.example:
            typed = text_commands.parse(f"!{line}")
            given = {key: str(value).strip('"') for key, value in typed.line.arguments.items()}
            assert given == {key: str(value) for key, value in MENU.parse(shlex.split(line)).arguments.items()}
            assert (typed.line.name, typed.warnings) == (None, [])
