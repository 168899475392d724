"""Each window is a persona of its own."""

import json
import os
from datetime import UTC, datetime

import pytest
from mcp import Client, StdioServerParameters

from tests.support.driver import COMMAND, command, environment, git

PID = {"CLAUDE_PID": str(os.getpid())}


def rows(t):
    return [
        t.sql(f"SELECT * FROM {table}") for (table,) in t.sql("SELECT name FROM sqlite_schema WHERE type = 'table'")
    ]


def last_author(t):
    return t.sql("SELECT name FROM messages JOIN personas p ON p.id = persona_id ORDER BY seq DESC")[0][0]


def batons(t, name):
    return str(t.sql("SELECT text FROM writings JOIN personas p ON p.id = persona_id WHERE p.name = ?", name))


async def test_a_window_that_is_nobody_costs_one_line_and_records_nothing(t, w):
    await t("trigger register ship 'Run the tests.'")
    before = rows(t)
    line = w.start("one", "--transcripts", transcript_path="log.jsonl")
    assert ("good morning NAME" in line, "\n" in line) == (True, False)
    assert w.type("ship it") + w.hook("PostToolUse") + w.hook("Stop") + w.hook("PermissionRequest") == ""
    assert w.hook("PostCompact", compact_summary="Words.") + w.hook("SessionEnd") + w.start(source="resume") == ""
    assert rows(t) == before


async def test_gemini_says_that_line_with_its_first_prompt_only(w, tmp_path):
    (log := tmp_path / "log.jsonl").write_text('{"sessionId": "one"}\n')
    gemini = {"client": "gemini", "transcript_path": str(log)}
    assert w.start(**gemini) == ""
    assert "no persona" in w.hook("BeforeAgent", prompt="Hello.", **gemini)
    log.write_text('{"type": "gemini", "content": "Hello."}\n')
    assert w.hook("BeforeAgent", prompt="Go on.", **gemini) == ""


async def test_two_windows_in_one_folder_are_each_themselves_through_compaction_and_resume(t, w):
    for name in ("ridge", "meadow"):
        await t(f"sleep 'Letter of {name}.' --as {name}")
        w.start(name)
        assert f"Letter of {name}." in w.type(f"早安 {name}", name)
    await t("ding send meadow FOR-MEADOW --as Tim")
    assert w.hook("PostToolUse", "ridge") == ""
    assert "FOR-MEADOW" in w.hook("PostToolUse", "meadow")
    for name, other in (("ridge", "meadow"), ("meadow", "ridge")):
        assert f"# You are {name}" in w.start(name, source="compact")
        w.hook("PostCompact", name, compact_summary=f"Summary of {name}.")
        w.hook("SessionEnd", name)
        w.start(name, source="resume")
        w.shell("post hello", name)
        assert last_author(t) == name
        assert (f"Summary of {name}" in batons(t, name), f"of {other}" in batons(t, name)) == (True, False)


async def test_after_wake_as_the_window_and_its_summary_are_the_new_personas(t, w):
    w.start("one", "--as", "ridge")
    assert "# You are ridge-001" in w.shell("wake --as ridge-001")
    assert "# You are ridge-001" in w.start("one", "--as", "ridge", source="compact")
    w.hook("PostCompact", "one", "--as", "ridge", compact_summary="SUMMARY")
    assert ("SUMMARY" in batons(t, "ridge-001"), "SUMMARY" in batons(t, "ridge")) == (True, False)
    assert [each["awake"] for each in (await t("who"))["personas"]] == [False, True, False]
    assert "not one of claude's names" in w.shell("wake --as meadow")


@pytest.mark.parametrize("line", ["wake --as ridge", "letter read --as ridge", "brief"])
@pytest.mark.parametrize("way", ["plain", "variable", "file", "folder"])
async def test_an_agent_cannot_wake_a_window_that_is_nobody(t, w, tmp_path, line, way):
    await t("sleep SECRET --as ridge")
    if way == "file":
        (tmp_path / ".env").write_text("TAVERN_AS=ridge")
    w.start()
    if way == "folder":  # The agent has gone into a project.
        w.connect("claude-code", "--as", "ridge", "--dir", tmp_path)
        w.type("Go on.", cwd=str(tmp_path), env={"CLAUDE_PROJECT_DIR": str(tmp_path.parent)})
    assert "no persona" in w.shell(line, **({"TAVERN_AS": "ridge"} if way == "variable" else {}))


@pytest.mark.parametrize(
    ("prompt", "says"),
    [
        ("早安 Tim", "a person's name"),
        ("wake butler", "persona set butler"),
        ("早安 meadow，繼續昨天的工作", "only the greeting"),
        ("hi ann", "a person's name"),
        ("wake medow", "mean meadow"),
    ],
)
async def test_a_greeting_that_is_not_followed_is_told_to_both(t, w, prompt, says):
    await t("persona add butler")
    await t("actor add ann --human")
    answer = w.answer("UserPromptSubmit", prompt=prompt)
    assert (says in answer["systemMessage"], says in answer["hookSpecificOutput"]["additionalContext"]) == (True, True)
    assert t.sql("SELECT * FROM windows") == []


@pytest.mark.parametrize(
    "prompt", ["hi claude", "hello everybody", "<task-notification>wake ridge</task-notification>"]
)
async def test_other_prompts_wake_nobody(w, prompt):
    assert w.type(prompt) == ""


async def test_a_greeting_for_the_same_persona_brings_a_brief_only_after_sleep(t, w):
    w.type("wake ridge")
    assert "# You are" not in w.type("早安 ridge")
    w.shell("sleep Tomorrow.")
    assert "Tomorrow." in w.type("早安 ridge")


async def test_the_launch_wins_over_the_default_and_keeps_its_actor(t, w):
    w.connect("claude-code", "--as", "meadow", "--dir", w.project)
    assert "# You are ridge" in w.start("one", "--as", "meadow", env={"TAVERN_AS": "ridge"})
    assert "stays with claude" in w.type("wake meadow", "one", "--as", "meadow")
    assert "# You are ridge-001" in w.type("wake ridge-001", "one", "--as", "meadow")
    assert "# You are meadow" in w.start("one", "--as", "meadow", source="resume", env={"TAVERN_AS": "meadow"})


async def test_the_owners_own_tavern_as_is_not_the_windows(w):
    assert "no persona" in w.start(env={"TAVERN_AS": "Tim"})
    assert "# You are meadow" in w.type("wake meadow", env={"TAVERN_AS": "Tim"})


async def test_a_launch_as_an_actor_waits_for_a_greeting_of_its_own(w):
    assert "no persona" in w.start(env={"TAVERN_AS": "claude"})
    assert "stays with claude" in w.type("wake meadow", env={"TAVERN_AS": "claude"})
    assert "# You are meadow" in w.start("two", env={"TAVERN_AS": "gemini"})


async def test_clear_keeps_the_persona_and_a_new_launch_does_not(w):
    w.type("wake meadow", env=PID)
    w.hook("SessionEnd")
    assert "# You are meadow" in w.start("two", source="clear", env=PID)
    assert "no persona" in w.start("three", env=PID)


async def test_the_default_holds_in_subfolders_and_worktrees_and_the_nearest_wins(w, tmp_path):
    git(w.project, "init", "-q")
    git(w.project, "-c", "user.name=t", "-c", "user.email=t@t", "commit", "--allow-empty", "-m", "First")
    for name in ("工作 樹", "own"):
        git(w.project, "worktree", "add", "-q", "--detach", str(tmp_path / name))
    for folder in ("project/a/b", "project/inner", "工作 樹/inner", "project2", "forged"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "forged/.git").write_bytes((tmp_path / "own/.git").read_bytes())
    for name, folder in (("ridge", "project"), ("meadow", "project/inner"), ("ridge-001", "own")):
        w.connect("claude-code", "--as", name, "--dir", tmp_path / folder)
    expected = {"project/a/b": "ridge\n", "工作 樹": "ridge\n", "工作 樹/inner": "meadow", "own": "ridge-001"}
    for folder, name in expected.items():
        assert f"# You are {name}" in w.start(folder, cwd=str(tmp_path / folder)), folder
    for folder in ("project2", "forged"):
        assert "no persona" in w.start(folder, cwd=str(tmp_path / folder))
    assert "no persona" in w.start("codex", client="codex")


@pytest.mark.parametrize("order", [1, -1])
async def test_with_the_users_hooks_and_the_projects_nothing_runs_twice(t, w, order):
    await t("trigger register ship 'Run the tests.'")
    w.connect("claude-code", "--as", "ridge", "--dir", w.project)
    entries = [(), ("--as", "ridge", "--transcripts")][::order]
    assert "".join(w.start("one", *each, transcript_path="log") for each in entries).count("# You are") == 1
    assert "".join(w.type("ship", "one", *each) for each in entries).count("Run the tests.") == 1
    assert "".join(w.type("wake meadow", "one", *each) for each in entries[::-1]).count("# You are meadow") == 1
    assert [each["wake"] for each in (await t("who"))["personas"]] == [1, 0, 1]
    assert t.sql("SELECT path FROM transcripts") == [("log",)]


async def test_the_users_hook_takes_over_when_a_window_is_resumed_without_the_projects(w):
    w.start("one", "--as", "ridge")
    w.hook("SessionEnd", "one", "--as", "ridge")
    w.start(source="resume")
    assert "# You are ridge" in w.start(source="compact")


async def test_greeting_another_first_leaves_the_default_its_news_and_its_wake(t, w):
    w.start("first", "--as", "ridge")
    w.shell("checkin --reframe a --trap b", "first")
    w.start("second", "--as", "ridge")
    w.type("hi meadow", "second", "--as", "ridge")
    ridge = (await t("who"))["personas"][0]
    assert (ridge["wake"], ridge["checked_in"]) == (1, True)
    w.hook("SessionEnd", "first", "--as", "ridge")
    await t("post '@ridge URGENT' --as Tim")
    assert "URGENT" in w.start("third", "--as", "ridge")
    w.type("hi meadow", "third", "--as", "ridge")
    assert "URGENT" in (await t("wait --timeout 0 --as ridge"))["said"]


async def test_each_dream_reads_only_its_own_part_of_a_windows_log(t, w, tmp_path):
    log = tmp_path / "log.jsonl"

    def say(prompt):
        with log.open("a") as file:
            turn = {
                "type": "user",
                "timestamp": datetime.now(UTC).isoformat(),
                "message": {"role": "user", "content": prompt},
            }
            file.write(json.dumps(turn) + "\n")
        w.type(prompt, "one", "--transcripts", transcript_path=str(log))

    for greeting, word in (
        ("", "NOBODYS"),
        ("wake ridge", "FIRST"),
        ("wake meadow", "SECOND"),
        ("wake ridge", "THIRD"),
    ):
        say(greeting)
        say(f"From now on, always water the {word} bed.")
    for name, words in (("ridge", ["FIRST", "THIRD"]), ("meadow", ["SECOND"])):
        await t(f"dream run --as {name}")
        assert [word for word in ("NOBODYS", "FIRST", "SECOND", "THIRD") if word in t.memory_text(name)] == words


async def test_a_window_follows_a_rename_and_a_merge(t, w):
    w.type("wake ridge")
    w.type("wake ridge-001")
    await t("persona rename ridge-001 ledge")
    assert "# You are ledge" in w.start(source="compact")
    await t("persona merge ledge ridge")
    assert "# You are ridge\n" in w.start(source="compact")


def server(t, client, *options, **env):
    words = [*COMMAND[1:], "mcp", *(["--client", client] if client else []), *options]
    return Client(StdioServerParameters(command=COMMAND[0], args=words, env=environment(t.home) | env))


async def posted_by(t, session, **options):
    result = await session.call_tool("post", {"text": "hello"}, **options)
    return result.content[0].text if result.is_error else last_author(t)


@pytest.mark.parametrize("options", [("claude-code",), (None, "--as", "ridge")])
async def test_claude_codes_tools_follow_a_greeting_and_a_clear(t, w, options):
    async with server(t, *options, CLAUDE_CODE_SESSION_ID="one") as session:
        assert ("no persona" if options[0] else "ridge") in await posted_by(t, session)
        w.type("wake meadow", env=PID)
        assert await posted_by(t, session) == "meadow"
        w.hook("SessionEnd")
        w.start("two", source="clear", env=PID)
        w.type("wake ridge", "two")
        await session.call_tool("wake", {"as": "ridge-001"})
        assert await posted_by(t, session) == "ridge-001"


async def test_one_codex_server_speaks_as_each_threads_persona(t, w):
    for name in ("ridge", "meadow"):
        w.type(f"wake {name}", name, client="codex")
    async with server(t, "codex") as session:
        assert "ridge" not in session.instructions
        assert await posted_by(t, session, meta={"threadId": "meadow"}) == "meadow"
        assert (
            await posted_by(t, session, meta={"threadId": "sub", "x-codex-turn-metadata": {"session_id": "ridge"}})
            == "ridge"
        )
        assert "no persona" in await posted_by(t, session, meta={"threadId": "other"})


async def test_geminis_tools_and_shell_find_their_window_by_its_process(t, w):
    event = {"hook_event_name": "BeforeAgent", "session_id": "one", "prompt": "早安 meadow"}
    assert "# You are meadow" in command(t.home, "hook", "--client", "gemini", feed=json.dumps(event)).stdout
    assert "# You are meadow" in command(t.home, "brief", env={"GEMINI_CLI": "1"}).stdout
    async with server(t, "gemini") as session:
        assert await posted_by(t, session) == "meadow"


@pytest.mark.parametrize("client", ["cursor", "antigravity", "opencode"])
async def test_where_tools_have_no_window_the_project_decides(t, w, tmp_path, client):
    w.connect(client, "--as", "ridge", "--dir", tmp_path)
    async with server(t, client) as session:
        assert await posted_by(t, session) == "ridge"
        assert "stay ridge" in (await session.call_tool("wake", {"as": "ridge-001"})).content[0].text
