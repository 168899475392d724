import json
import re
import shlex
import subprocess
import tomllib

import pytest

from bot.doors.clients import commented_json, entries
from bot.upkeep import hook_files
from tests.support.driver import command, environment

THEIRS = {
    "claude-code": {
        ".mcp.json": {"mcpServers": {"theirs": {"command": "x"}}},
        ".claude/settings.local.json": {
            "env": {"A": "字"},
            "permissions": {"allow": ["Bash(ls)"]},
            "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
        },
    },
    "gemini": {".gemini/settings.json": '// mine\n{\n\t"theme": "dark", /* why */\n\t"list": [1, 2] // last\n}\n'},
    "codex": {
        ".codex/config.toml": '# my comment\nmodel = "x"  # why\n\n[mcp_servers.theirs]\ncommand = "x"\n\n'
        '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "say done"  # mine\n'
    },
    "cursor": {".cursor/mcp.json": {"mcpServers": {"theirs": {"command": "x"}}}},
    "antigravity": {".agents/mcp_config.json": {"mcpServers": {"theirs": {"command": "x"}}}},
    "opencode": {"opencode.jsonc": '{\n  // mine\n  "permission": {\n    "*": "ask",\n  },\n}\n'},
}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.fixture(params=THEIRS)
def client(request):
    return request.param


@pytest.fixture
def project(tmp_path, client):
    """A folder in which the user has already set the client up."""
    project = tmp_path / "my project"
    for name, content in THEIRS[client].items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(
            content if isinstance(content, str) else json.dumps(content, indent=4, ensure_ascii=False) + "\n",
            encoding="utf-8",
        )
    return project


@pytest.fixture
def connect(t, in_process, client, project):
    return lambda *options: in_process(t.home, "connect", client, "--as", "ridge", "--dir", project, *options)


async def test_a_dry_run_shows_the_change_and_writes_nothing(project, connect):
    before = contents(project)
    assert "tavernkeep" in connect("--dry-run").stdout
    assert contents(project) == before


async def test_connect_adds_the_skill_and_the_server(t, client, project):
    command(t.home, "connect", client, "--as", "ridge", "--dir", project)
    connected = contents(project)
    assert any(name.endswith("tavernkeep/SKILL.md") and "ridge" not in text for name, text in connected.items())
    settings = connected[next(iter(THEIRS[client]))]
    settings = tomllib.loads(settings) if client == "codex" else commented_json.loads(settings)
    server = settings[{"codex": "mcp_servers", "opencode": "mcp"}.get(client, "mcpServers")]["tavernkeep"]
    assert server.get("args", server["command"])[-4:] == ["--as", "ridge", "--home", t.home.as_posix()]


async def test_connecting_again_changes_nothing(connect):
    connect()
    assert "nothing to change" in connect().stdout


async def test_removing_leaves_the_users_files_as_they_were(project, connect):
    before = contents(project)
    connect()
    assert contents(project) != before
    connect("--remove")
    assert contents(project) == before


def hook_command(project, client):
    """The command of the start event, as the client would run it."""
    if client == "claude-code":
        handler = json.loads((project / ".claude/settings.local.json").read_bytes())["hooks"]["SessionStart"][-1][
            "hooks"
        ][0]
        return [handler["command"], *handler["args"]]
    text = contents(project)[next(iter(THEIRS[client]))]
    settings = tomllib.loads(text) if client == "codex" else commented_json.loads(text)
    return ["sh", "-c", settings["hooks"]["SessionStart"][-1]["hooks"][0]["command"]]


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])
def test_the_hook_needs_no_quotes_and_is_not_shadowed(tmp_path, in_process, client, project):
    home = tmp_path / "Tim's 酒館 $HOME"
    in_process(home, "persona", "add", "小梅")
    (project / "bot").mkdir()
    (project / "bot/__init__.py").write_text("raise SystemExit('the wrong bot')")
    in_process(home, "connect", client, "--as", "小梅", "--dir", project, "--transcripts")
    name = "BeforeAgent" if client == "gemini" else "SessionStart"
    line, event = hook_command(project, client), {"hook_event_name": name, "transcript_path": "log.jsonl"}
    env = environment(tmp_path / "other") | {"PYTHONPATH": "."}
    done = subprocess.run(line, input=json.dumps(event).encode(), capture_output=True, cwd=project, env=env)
    assert "You are 小梅" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert client == "claude-code" or re.fullmatch(r"[\w ./:-]+", line[2].partition(" -E ")[2], re.ASCII)


def test_a_program_with_a_space_is_quoted_for_its_shell():
    assert entries.program_word("C:/Tim's Apps/python.exe", windows=True) == "& 'C:/Tim''s Apps/python.exe'"
    assert shlex.split(entries.program_word("/Tim's Apps/python", windows=False)) == ["/Tim's Apps/python"]


APPROVALS = {
    "claude-code": '"mcp__tavernkeep"',
    "codex": 'default_tools_approval_mode = "approve"',
    "gemini": '"trust": true',
    "cursor": "Mcp(tavernkeep:*)",
    "opencode": '"tavernkeep_*": "allow"',
}


@pytest.mark.parametrize("client", APPROVALS)
async def test_our_tools_are_approved_unless_that_is_declined(client, project, connect):
    assert "What is left for you:\n1. " in connect().stdout
    assert APPROVALS[client] in "".join(contents(project).values())
    assert "Approve the tavern's tools" in connect("--no-approve").stdout
    assert APPROVALS[client] not in "".join(contents(project).values())


@pytest.mark.parametrize("client", ["claude-code"])
async def test_an_approval_of_the_users_own_stays(project, connect):
    (project / ".claude/settings.local.json").write_text('{"permissions": {"allow": ["mcp__tavernkeep"]}}')
    before = contents(project)
    for options in ([], [], ["--remove"]):
        connect(*options)
    assert contents(project) == before


@pytest.mark.parametrize("client", ["claude-code"])
async def test_the_first_releases_hook_is_replaced(project, connect):
    old = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "python -P -m bot.main hook --as ridge"}]}]}}
    (project / ".claude/settings.local.json").write_text(json.dumps(old))
    connect()
    assert "bot.main hook" not in contents(project)[".claude/settings.local.json"]


@pytest.mark.parametrize("client", ["codex"])
async def test_a_skill_that_two_clients_share_stays_for_the_other(t, in_process, project, connect):
    connect()
    in_process(t.home, "connect", "antigravity", "--as", "ridge", "--dir", project)
    connect("--remove")
    assert ".agents/skills/tavernkeep/SKILL.md" in contents(project)


@pytest.mark.parametrize("client", ["gemini"])
async def test_a_client_that_cannot_be_woken_refuses_to_listen(connect):
    assert "cannot be woken" in connect("--listen").stderr


@pytest.mark.parametrize("client", ["codex"])
async def test_doctor_says_when_a_hook_last_ran(t, in_process, connect):
    connect()
    assert "ridge in codex: its hook has never run" in in_process(t.home, "doctor").stdout
    in_process(t.home, "hook", "--client", "codex", "--as", "ridge", feed='{"hook_event_name": "SessionStart"}')
    assert "ridge in codex: its hook last ran just now" in in_process(t.home, "doctor").stdout


@pytest.mark.parametrize(
    "text",
    ["{broken", '{"a": 1, "a": 2}', '{"hooks": []}', "[]", '{"env": {"TAVERN_AS": "x"}}'],
)
async def test_a_file_that_cannot_be_merged_is_left_alone(t, tmp_path, in_process, text):
    (tmp_path / "project/.claude").mkdir(parents=True)
    (tmp_path / "project/.claude/settings.local.json").write_text(text)
    assert in_process(t.home, "connect", "claude-code", "--as", "ridge", "--dir", "project").returncode == 1
    assert contents(tmp_path / "project") == {".claude/settings.local.json": text}


@pytest.mark.parametrize("client", [each for each in THEIRS if each != "opencode"])
async def test_doctor_finds_a_project_that_has_lost_its_hooks(t, connect, client, project):
    connect()
    assert (await t("doctor"))["ok"]
    (project / hook_files.BY_CLIENT[client]).unlink()
    assert "has lost its hooks" in (await t("doctor"))["problems"][0]
    connect("--remove")
    assert (await t("doctor"))["ok"]


@pytest.mark.parametrize("client", ["codex"])
async def test_doctor_sends_nobody_to_a_project_that_is_gone(t, connect, project):
    connect()
    project.rename(project.with_name("elsewhere"))
    found = await t("doctor")
    assert (found["ok"], "Start the agent" in found["said"]) == (True, False)
    assert "is gone" in " ".join(found["warnings"])


@pytest.mark.parametrize("client", ["codex"])
async def test_connect_says_whom_it_replaces_and_whose_rights_it_gives(t, in_process, connect, project):
    assert connect().stderr == ""
    await t("persona add butler")
    warnings = in_process(t.home, "connect", "codex", "--as", "butler", "--dir", project).stderr
    assert "was connected as ridge" in warnings
    assert "the owner's rights" in warnings
