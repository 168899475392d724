"""An agent's shell is never the owner."""

import pytest

from bot.api import Refusal, open_tavern

MARKS = {
    "claude-code": {"CLAUDE_CODE_SESSION_ID": "one"},
    "codex": {"CODEX_THREAD_ID": "one"},
    "gemini": {"GEMINI_CLI": "1"},
    "cursor": {"CURSOR_AGENT": "1"},
    "antigravity": {"ANTIGRAVITY_AGENT": "1"},
    "opencode": {"OPENCODE": "1"},
}
OWNERS = [
    "actor add x",
    "pause",
    "post hi --as Tim",
    "grant claude 5 --as Tim",
    "view --no-open",
    "init",
    "restore --in-place",
    "run",
    "connect codex --user",
    "connect codex --as meadow --dir .",
]


@pytest.mark.parametrize("client", MARKS)
@pytest.mark.parametrize("where", ["user", "project", "another project"])
async def test_in_any_client_that_is_set_up(t, w, tmp_path, client, where):
    w.connect("claude-code", "--user", "--remove")
    w.connect(
        client,
        *{
            "user": [],
            "project": ["--as", "ridge", "--dir", tmp_path],
            "another project": ["--as", "ridge", "--dir", w.project],
        }[where],
    )
    before = t.dump()
    for line in OWNERS:
        done = w.command(*line.split(), env=MARKS[client] | {"TAVERN_AS": "Tim"})
        assert (done.returncode, "use your own terminal" in done.stderr) == (1, True), (line, done.stderr)
    assert t.dump() == before
    assert w.command("who", env=MARKS[client]).returncode == 0
    assert w.command("post", "hi", "--as", "ridge", env=MARKS[client]).returncode == (where != "project")


@pytest.mark.parametrize("persona", ["ridge", "butler"])
async def test_in_a_window_that_has_a_persona_even_the_owners(t, w, persona):
    await t("persona add butler")
    w.start("one", "--as", persona)
    for line in [*OWNERS, "letter read --as meadow"]:
        assert "use your own terminal" in w.shell(line), line
    assert "Posted" in w.shell("post hi")


@pytest.mark.parametrize(
    "variables",
    [
        {"CLAUDECODE": "1", "CLAUDE_CODE_SSE_PORT": "1"},
        {"GEMINI_CLI_IDE_SERVER_PORT": "1"},
        {"CURSOR_TRACE_ID": "1"},
        {"OPENCODE": "1", "OPENCODE_TERMINAL": "1"},
        MARKS["codex"],
    ],
)
async def test_an_editors_terminal_and_a_client_that_is_not_set_up_are_the_owners(w, variables):
    for client in ("gemini", "cursor", "opencode"):
        w.connect(client)
    assert w.command("actor", "add", "x", env=variables).returncode == 0


async def test_a_script_that_the_agent_runs_is_the_agent_too(t, w, monkeypatch):
    w.type("wake ridge")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    async with open_tavern(t.home) as tavern:
        with pytest.raises(Refusal, match="own terminal"):
            await tavern.call("pause")


async def test_a_client_that_an_agent_has_started_is_its_own_window(w):
    w.connect("codex")
    w.type("wake ridge")
    assert "no persona" in w.shell("brief", CODEX_THREAD_ID="inner")
    w.type("wake meadow", "inner", client="codex")
    w.hook("SessionEnd")
    w.start(source="resume")
    assert "# You are meadow" in w.shell("brief", CODEX_THREAD_ID="inner")
