"""`connect` and its removal leave every setting of the user's meaning what it did."""

import json
import tomllib

import pytest

from bot.doors.clients import entries, settings_file

CLAUDE = ".claude/settings.local.json"
DOTTED = 'mcp_servers.docs.command = "docs-mcp"\nmcp_servers.docs.args = ["-v"]\nsandbox_mode = "read-only"\n'


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def connect(t, in_process, project):
    def run(client, files=(), *options):
        for name, content in dict(files).items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(content if isinstance(content, str) else json.dumps(content))
        project.mkdir(exist_ok=True)
        return in_process(t.home, "connect", client, "--as", "ridge", "--dir", project, *options)

    return run


def read(project, name):
    return settings_file.parse(project / name, (project / name).read_text())


@pytest.mark.parametrize(
    "text",
    [
        DOTTED,
        'hooks.Stop = [{hooks = [{type = "command", command = "say"}]}]\nsandbox_mode = "read-only"\n',
        'mcp_servers = {docs = {command = "x"}}\nmodel = "x"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n',
    ],
)
async def test_toml_means_the_same_after_each_step_or_is_left_alone(project, connect, text):
    before, file = tomllib.loads(text), ".codex/config.toml"
    done = connect("codex", {file: text})
    if done.returncode:
        assert text != DOTTED
        assert ("would change its meaning" in done.stderr, (project / file).read_text()) == (True, text)
        assert [path.name for path in project.iterdir()] == [".codex"]
        return
    after = read(project, file)
    assert after["mcp_servers"].pop("tavernkeep")["args"][-1].endswith("home")
    assert all(after[key] == value for key, value in before.items() if key != "hooks")
    assert connect("codex", (), "--remove").returncode == 0
    assert read(project, file) == before


@pytest.mark.parametrize(
    ("client", "files"),
    [
        (
            "cursor",
            {
                ".cursor/cli.json": {"permissions": {"allow": [], "deny": ["Shell(rm)"]}},
                ".cursor/mcp.json": {"mcpServers": {}},
            },
        ),
        ("cursor", {".cursor/cli.json": {"permissions": {"allow": [], "deny": []}}}),
        ("cursor", {".cursor/hooks.json": {"version": 1, "hooks": {}}}),
        ("claude-code", {CLAUDE: {"permissions": {"allow": []}, "env": {}, "hooks": {"Stop": []}}, ".mcp.json": {}}),
        ("claude-code", {CLAUDE: {"hooks": {"PreCompact": None, "SessionStart": None}, "permissions": None}}),
        ("gemini", {".gemini/settings.json": {"hooks": None, "mcpServers": {}}}),
        ("opencode", {"opencode.json": {"permission": {"*": "ask", "tavernkeep_*": "ask"}}}),
        ("opencode", {"opencode.json": {"permission": {"tavernkeep_*": "allow"}}}),
        ("opencode", {"opencode.json": {"permission": {"tavernkeep_post": "deny"}}}),
    ],
)
async def test_the_users_blanks_and_rules_are_as_they_were_after_a_removal(project, connect, client, files):
    assert connect(client, files).returncode == connect(client).returncode == 0
    if client == "opencode":
        assert read(project, "opencode.json")["permission"] == files["opencode.json"]["permission"]
    elif client != "cursor":
        assert "bot.hook" in str(read(project, next(iter(files)))["hooks"]["SessionStart"])
    assert connect(client, (), "--remove").returncode == 0
    assert {name: read(project, name) for name in files} == files


async def test_cursors_permissions_get_both_lists_that_it_requires(project, connect):
    connect("cursor")
    assert read(project, ".cursor/cli.json") == {"permissions": {"allow": ["Mcp(tavernkeep:*)"], "deny": []}}
    connect("cursor", (), "--remove")
    assert list(project.iterdir()) == []


async def test_an_event_of_another_shape_is_named_and_nothing_is_written(project, connect):
    done = connect("claude-code", {CLAUDE: {"hooks": {"SessionStart": "say hello"}}})
    assert (done.returncode, "hooks.SessionStart" in done.stderr, (project / ".mcp.json").exists()) == (1, True, False)


async def test_a_choice_that_the_user_made_in_our_entry_outlives_a_reconnection(project, connect):
    connect("gemini")
    settings = read(project, ".gemini/settings.json")
    settings["mcpServers"]["tavernkeep"]["trust"] = False
    connect("gemini", {".gemini/settings.json": settings})
    assert read(project, ".gemini/settings.json") == settings


@pytest.mark.parametrize(
    ("client", "file", "content", "named"),
    [
        ("claude-code", CLAUDE, {"disableAllHooks": True}, "disableAllHooks"),
        ("claude-code", ".claude/settings.json", {"disabledMcpjsonServers": ["tavernkeep"]}, "disabledMcpjsonServers"),
        ("gemini", ".gemini/settings.json", {"mcp": {"excluded": ["tavernkeep"]}}, "mcp.excluded"),
        ("gemini", ".gemini/settings.json", {"mcp": {"allowed": ["docs"]}}, "mcp.allowed"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
    ],
)
async def test_a_setting_that_shuts_us_out_is_named_each_time(connect, client, file, content, named):
    assert f"1. Change {named} in {file}" in connect(client, {file: content}).stdout
    assert named in connect(client).stdout


async def test_an_edit_that_would_lose_a_setting_writes_nothing(project, connect, monkeypatch):
    monkeypatch.setattr(entries, "put_hooks", lambda settings, *_more, **_options: settings.pop("model"))
    done = connect("claude-code", {CLAUDE: {"model": "mine"}})
    assert (done.returncode, read(project, CLAUDE), (project / ".mcp.json").exists()) == (1, {"model": "mine"}, False)


async def test_a_toml_file_with_no_last_newline_is_connected_and_removed(project, connect):
    text = '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype="command"\ncommand="echo hi"'
    assert connect("codex", {".codex/config.toml": text}).returncode == connect("codex", (), "--remove").returncode == 0
    assert read(project, ".codex/config.toml") == tomllib.loads(text)
