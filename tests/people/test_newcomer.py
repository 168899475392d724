"""The mistakes of a first day, each of which names its cause or the next step."""

import pytest

from bot.core.errors import UsageError
from bot.core.operations import Door
from bot.doors.grammar.commands import Menu


async def test_a_tavern_in_use_is_not_called_empty(t):
    assert (await t("today"))["warnings"] == []


async def test_a_persona_added_out_of_order_is_given_the_missing_step(t):
    assert "`tavernkeep actor add NAME`" in await t.refused("unknown_name", "persona add brook --actor codex")
    await t("persona add brook")
    assert "`tavernkeep persona set brook --actor claude`" in await t.refused(
        "name_taken", "persona add brook --actor claude"
    )


async def test_the_owner_is_told_to_name_a_persona(t):
    assert "ridge, ridge-001, meadow" in await t.refused("persona_needed", "dream rollback --as Tim")
    await t("note --as ridge", "The pump is on port 8443.")
    assert "--as PERSONA" in (await t("recall 8443 --as Tim"))["warnings"][0]


def test_a_command_without_its_second_word_lists_them():
    with pytest.raises(UsageError, match="`ding send`"):
        Menu(Door.CLI).parse(["ding", "ridge", "hello"])


async def test_remember_keeps_a_secret_and_warns_of_it(t):
    assert "secret" in (await t("remember --as ridge", "The wifi password is swordfish."))["warnings"][0]
    assert "swordfish" in t.memory_text()


async def test_a_report_points_to_the_entries_that_it_does_not_show(t):
    await t("note --as ridge", "\n".join(f"- Lesson: bed {number} floods in week {number * 7}." for number in range(5)))
    assert (
        "And 2 more: `tavernkeep dream show --diff --as ridge`" in (await t("dream run --force --as ridge"))["report"]
    )


async def test_an_unknown_name_in_a_mistyped_home_says_that_the_tavern_is_new(empty):
    assert "check TAVERN_HOME" in await empty.refused("unknown_name", "wake --as ridge")


async def test_an_unknown_name_in_a_tavern_in_use_points_to_who(t):
    assert (await t.refused("unknown_name", "wake --as zzz")).endswith("zzz. `tavernkeep who` lists everybody.")
