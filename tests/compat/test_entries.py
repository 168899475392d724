"""A project that a release has connected goes on working, and connecting it again doubles nothing."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.support.driver import ROOT, environment

ENTRIES = json.loads((Path(__file__).parent / "released/entries.json").read_text(encoding="utf-8"))
# The event that brings the brief, under each client's own name for it.
FIRST_EVENTS = {
    "claude-code": "SessionStart",
    "codex": "SessionStart",
    "gemini": "BeforeAgent",
    "cursor": "sessionStart",
    "antigravity": "PreInvocation",
}


@pytest.fixture
def connected(t, tmp_path):
    """Write a client's released entries into a project, and return the project."""

    def write(client, edit=lambda text: text):
        for name, text in ENTRIES[client].items():
            (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(edit(text).replace("PYTHON", sys.executable).replace("THE_HOME", t.home.as_posix()))
        return tmp_path / "project"

    return write


def commands(value, keys=()):
    """Yield each command in some settings, as the keys that lead to it and its words."""
    if isinstance(value, dict) and "command" in value:
        line = value["command"]
        yield keys, [line, *value["args"]] if "args" in value else line if isinstance(line, list) else shlex.split(line)
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from commands(each, (*keys, key))


def commands_in(project, client):
    texts = {name: (project / name).read_text() for name in ENTRIES[client]}
    return list(commands({name: (tomllib if "toml" in name else json).loads(text) for name, text in texts.items()}))


@pytest.mark.parametrize("client", FIRST_EVENTS)
def test_its_hook_gives_the_brief(connected, client):
    project, name = connected(client), FIRST_EVENTS[client]
    [line] = [words for keys, words in commands_in(project, client) if name in keys]
    event = {"hook_event_name": name, "session_id": "one", "conversationId": "one"}
    done = subprocess.run(line, input=json.dumps(event), capture_output=True, cwd=project, encoding="utf-8")
    assert "You are ridge" in done.stdout


@pytest.mark.parametrize("client", ENTRIES)
async def test_its_server_speaks_as_the_persona(connected, client, tmp_path):
    [line] = [words for _keys, words in commands_in(connected(client), client) if "mcp" in words]
    server = StdioServerParameters(command=line[0], args=line[1:], env=environment(tmp_path / "other"), cwd=ROOT)
    async with Client(server) as session:
        assert "You are ridge" in (await session.call_tool("wake", {})).content[0].text


def without_client(text):
    """Return Claude Code's entries as `tavernkeep hook` with no --client."""
    return re.sub(r'"bot.hook",\s*"--client",\s*"claude-code"', '"bot.main", "hook"', text)


@pytest.mark.parametrize(("client", "edit"), [*((each, str) for each in ENTRIES), ("claude-code", without_client)])
def test_connecting_again_leaves_one_entry_in_each_place(t, connected, in_process, client, edit):
    project = connected(client, edit)
    before = [keys for keys, _words in commands_in(project, client)]
    assert in_process(t.home, "connect", client, "--as", "meadow", "--dir", project).returncode == 0
    after = commands_in(project, client)
    places = [keys for keys, _words in after]
    assert set(before) <= set(places)
    first_hooks = [keys[:3] for keys, words in after if "--part" not in words]
    assert len(first_hooks) == len(set(first_hooks))
    assert 'TAVERN_AS": ' not in "".join((project / name).read_text() for name in ENTRIES[client])
    assert not [words for _keys, words in after if "ridge" in words]


def test_a_hook_with_no_client_is_claude_codes(connected):
    project = connected("claude-code", without_client)
    [line] = [words for keys, words in commands_in(project, "claude-code") if "SessionStart" in keys]
    assert "--client" not in line
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "one"})
    done = subprocess.run(line, input=event, capture_output=True, cwd=project, encoding="utf-8")
    assert "You are ridge" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
