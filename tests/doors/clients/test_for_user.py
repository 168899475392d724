"""`connect --user`, and `init`, which runs it."""

import json

import pytest

from bot.doors import stdin
from tests.doors.clients.test_connect import contents

THEIRS = {
    "claude-code": {
        ".claude.json": '{\n  "projects": {},\n  "primaryApiKey": "sk-ant-api03-%s"\n}\n' % ("aB3dE6gH9j" * 5)
    },
    "codex": {".codex/config.toml": '# mine\nmodel = "x"\n\n[hooks.state."a:stop:0:0"]\ntrusted_hash = "1"\n'},
    "gemini": {".gemini/settings.json": '{\n  // mine\n  "theme": "dark"\n}\n'},
    "cursor": {
        ".cursor/cli-config.json": '{\n  "version": 1,\n  "permissions": {\n    "allow": [],\n    "deny": []\n  }\n}\n'
    },
    "antigravity": {".gemini/config/mcp_config.json": '{\n  "mcpServers": {}\n}\n'},
    "opencode": {".config/opencode/opencode.jsonc": '{\n  "theme": "dark"\n}\n'},
}


@pytest.mark.parametrize("client", THEIRS)
async def test_it_names_no_persona_prints_little_and_is_undone_whole(t, w, client):
    w.connect("claude-code", "--user", "--remove")
    for name, text in THEIRS[client].items():
        (w.user / name).parent.mkdir(parents=True, exist_ok=True)
        (w.user / name).write_text(text)
    dry_run = w.connect(client, "--user", "--dry-run")
    assert ("+++" in dry_run, "aB3dE6gH9j" in dry_run, contents(w.user)) == (True, False, THEIRS[client])
    assert len(w.connect(client).splitlines()) <= 10
    written = "".join(contents(w.user).values())
    assert ("bot.main" in written, "--as" in written, "ridge" in written) == (True, False, False)
    assert "nothing to change" in w.connect(client)
    assert f"{client} is connected for every folder" in (await t("doctor"))["said"]
    w.connect(client, "--user", "--remove")
    assert contents(w.user) == THEIRS[client]


async def test_a_projects_connect_prints_little_too(w):
    assert len(w.connect("claude-code", "--as", "ridge", "--dir", w.project).splitlines()) <= 10


@pytest.mark.parametrize(
    ("client", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
async def test_it_follows_a_client_that_keeps_its_settings_elsewhere(w, tmp_path, client, variable, file):
    w.command("connect", client, "--user", env={variable: str(tmp_path / "別處")})
    assert "bot.main" in contents(tmp_path / "別處")[file]


async def test_doctor_finds_that_the_hooks_are_lost(t, w):
    (w.user / ".claude/settings.json").write_text("{}")
    assert "connect claude-code --user" in " ".join((await t("doctor"))["problems"])


@pytest.mark.parametrize("options", [["--user", "--as", "ridge"], ["--user", "--dir", "."], ["--as", "ridge"]])
async def test_it_is_for_the_user_or_for_a_project(w, options):
    assert "--user" in w.command("connect", "codex", *options).stderr


@pytest.fixture
def init(in_process, tmp_path):
    (tmp_path / "user").mkdir()
    users = dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path / "user"))
    return lambda *words, feed="": in_process(tmp_path / "new", *words, feed=feed, env=users)


def test_init_asks_for_a_persona_and_clients_and_says_what_to_type(init):
    done = init("init", feed="Tim\nzh-TW\nAsia/Taipei\n\n小梅\nClaude Code，codex\n")
    assert (done.returncode, done.stdout.count("`早安 小梅`")) == (0, 2)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "早安 小梅"}
    assert "你是 小梅" in str(json.loads(init("hook", feed=json.dumps(event)).stdout))
    assert "persona" not in init("init", "--language", "en").stderr


def test_init_from_a_script_connects_only_what_it_is_told_to(init, tmp_path):
    (tmp_path / "user/.claude.json").write_text("{}")
    assert json.loads(init("init", "--json", feed="\n" * 9).stdout)["persona"] is None
    assert contents(tmp_path / "user") == {".claude.json": "{}"}


@pytest.mark.parametrize("option", [["--persona", "a/b"], ["--connect", "emacs"]])
def test_init_refuses_a_wrong_answer_before_it_changes_anything(init, tmp_path, option):
    assert init("init", *option).returncode != 0
    assert not (tmp_path / "new").exists()


def test_a_client_that_cannot_be_connected_holds_up_no_other(init, tmp_path):
    (tmp_path / "user/.claude.json").write_text("{broken")
    done = init("init", "--persona", "claude", "--connect", "claude-code,gemini", "--json")
    assert (done.returncode, json.loads(done.stdout)["connected"]) == (3, ["gemini"])
    assert "claude" in init("persona", "list").stdout


def mind_of(done):
    return json.loads(done.stdout)["personas"][0]["mind"]


@pytest.mark.parametrize(
    ("answer", "mind"), [("", "none"), ("\n", "none"), ("n\n", "none"), ("Y\n", "codex"), ("好\n", "codex")]
)
def test_init_asks_whether_the_client_may_dream_and_enter_means_no(init, answer, mind):
    done = init("init", "--persona", "fern", "--connect", "cursor,codex", feed="\n" * 4 + answer)
    assert all(words in done.stderr for words in ("your own plan", "letters", "OpenAI"))
    assert mind_of(init("who", "--json")) == mind


async def test_connect_asks_only_at_a_terminal_and_only_once(w, tmp_path, monkeypatch):
    line = ["connect", "gemini", "--as", "ridge", "--dir"]
    assert "May gemini dream" not in w.command(*line, w.project, feed="y\n").stderr
    monkeypatch.setattr(stdin, "is_terminal", lambda: True)
    assert "May gemini dream" in w.command(*line, tmp_path, feed="\n").stderr
    assert "May gemini dream" not in w.command(*line, w.user, feed="y\n").stderr
    assert mind_of(w.command("who", "--json")) == "none"


@pytest.mark.parametrize(
    ("client", "more", "variables", "mind"),
    [
        ("codex", [], {}, "codex"),
        ("codex", ["--dry-run"], {}, "none"),
        ("cursor", [], {}, "none"),
        ("codex", [], {"TAVERN_AS": "ridge"}, "none"),
    ],
)
async def test_the_owner_says_yes_with_an_option(w, client, more, variables, mind):
    w.command("connect", client, "--as", "ridge", "--dir", w.project, "--mind", *more, env=variables)
    assert (mind_of(w.command("who", "--json")), bool(contents(w.project))) == (mind, mind != "none")
