"""What scripts and agents rely on: all that the user docs of the last release show. New things are allowed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from bot import api
from bot.core import settings
from tests.compat import interface, scenario
from tests.support import generated
from tests.support.driver import COMMAND, ROOT, command, environment

GONE = ("lesson mistakes",)  # Each has its upgrade step in the changelog.


def released(name):
    found = json.loads((Path(__file__).parent / "released" / name).read_text(encoding="utf-8"))
    return (
        {key: value for key, value in found.items() if not key.startswith(GONE)} if isinstance(found, dict) else found
    )


def in_a_child(module, folder, *words):
    """Return the JSON that a module prints when it is run."""
    line = [sys.executable, "-m", module.__name__, *words]
    env = environment(folder / "home") | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(line, cwd=folder, env=env, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def broken_fields(before, now):
    return [
        f"{line}: {path} was {kind}, and is {found or 'gone'}"
        for line, fields in before.items()
        for path, kind in fields.items()
        if (found := now.get(line, {}).get(path)) != kind
    ]


def test_every_released_json_field_is_still_there_with_its_type(tmp_path):
    fields = released("json_fields.json")
    for paths in fields.values():
        paths.pop("warnings[]", None)  # A line need not go on warning.
    broken = broken_fields(fields, in_a_child(scenario, tmp_path))
    assert not broken, "\n".join(broken)


def test_a_lost_or_retyped_field_is_reported_and_a_new_one_is_not():
    before = dict(scenario.fields({"seq": 1, "fired": [{"key": "ship", "free": True}]}))
    now = dict(scenario.fields({"seq": 1, "fired": [{"free": 1}], "new": None}))
    assert broken_fields({"post": before}, {"post": now}) == [
        "post: fired[].key was string, and is gone",
        "post: fired[].free was boolean, and is integer",
    ]


def test_the_scenario_covers_every_released_command_that_prints_json():
    lines = [f"{line} " for line in released("json_fields.json")]
    left_out = {name for name in released("commands.json") if not any(line.startswith(f"{name} ") for line in lines)}
    assert left_out == scenario.WITHOUT_JSON


def test_every_released_command_still_exists_with_its_options(tmp_path):
    commands = released("commands.json")
    now = in_a_child(interface, tmp_path, *commands)
    assert [name for name in commands if now[name] is None] == []
    assert [f"{name} {each}" for name, options in commands.items() for each in options if each not in now[name]] == []


async def test_every_released_mcp_tool_still_takes_its_arguments_and_needs_no_more(tmp_path):
    command(tmp_path / "home", "actor", "add", "claude")
    tools = await interface.mcp_tools(COMMAND, environment(tmp_path / "home"))
    for name, before in released("mcp_tools.json").items():
        assert name in tools
        assert before["arguments"].items() <= tools[name]["arguments"].items(), name
        assert set(tools[name]["required"]) <= set(before["required"]), name


def test_every_released_setting_is_still_read_and_has_its_default(tmp_path):
    shown = released("settings.json")
    assert set(shown) <= set(settings.VARIABLES)
    del shown["TAVERN_BRIEF_BUDGET"]  # The changelog has its new default.
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in shown.items()))
    assert settings.of_home(tmp_path).model_dump() == settings.of_home(tmp_path / "new").model_dump() | {
        "home": tmp_path
    }


async def test_the_released_python_interface_works(t):
    async with api.open_tavern(t.home) as tavern:
        posted = await tavern.call("post", text="The lantern is fixed.", as_="ridge", request_id="one")
        found = await tavern.call("recall", query="lantern", from_="ridge", as_="meadow")
        with pytest.raises(api.Refusal) as refused:
            await tavern.call("pay", name="Tim", amount=500, as_="ridge")
    assert isinstance(posted, api.Result)
    assert (posted.data["seq"], posted.warnings, posted.ok) == (1, [], True)
    assert "The lantern is fixed." in found.text
    assert (refused.value.code, bool(refused.value.message)) == ("insufficient_tokens", True)


def test_every_released_error_code_is_still_given():
    assert set(released("error_codes.json")) <= generated.error_codes()
