"""Commits that real git makes in a shared working tree, as the hooks report them."""

import json
import os
import subprocess

import pytest

GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}
COMMIT = "git commit --allow-empty"


@pytest.fixture
def run(w):
    """Run a command in the project, as a persona's window or as nobody's. Return what the model is told."""
    for persona in ("ridge", "meadow"):
        w.start(persona, env={"TAVERN_AS": persona})

    def run(persona, command, **fields):
        done = subprocess.run(command, shell=True, cwd=w.project, env=os.environ | GIT, capture_output=True, text=True)
        outcome = (
            {"error": done.stderr + done.stdout} if done.returncode else {"tool_response": {"stdout": done.stdout}}
        )
        event = "PostToolUseFailure" if done.returncode else "PostToolUse"
        fields |= {"tool_name": "Bash", "tool_input": {"command": command}, **outcome}
        return persona and w.hook(event, persona, env={"TAVERN_AS": persona}, **fields)

    run(None, "git init -b main")
    return run


def noted(t):
    return t.sql("SELECT name, subject FROM commits JOIN personas ON id = persona_id WHERE NOT is_amended ORDER BY 2")


async def test_two_personas_in_one_tree_are_told_apart_and_each_sees_only_its_own(t, w, run):
    run("ridge", f"{COMMIT} -m '1 修好閥門'")
    run(None, f"{COMMIT} -m '2 by hand'")
    run("meadow", f"{COMMIT} -q -m '3 換油封'")
    run("ridge", "git commit -m 'nothing is staged'")
    run("ridge", "git log --grep commit")
    assert noted(t) == [("ridge", "1 修好閥門"), ("meadow", "3 換油封")]
    for command in ("brief", "letter draft"):
        said = (await t(f"{command} --as ridge"))["said"]
        assert ("修好閥門" in said, "換油封" in said) == (True, False)
    assert [(await t(f"today --as {name}"))["happened"]["commits"] for name in ("Tim", "meadow")] == [
        {"meadow": 1, "ridge": 1},
        {},
    ]
    assert t.sql("SELECT * FROM messages WHERE tag = 'commit'") == []
    assert not [each for each in (w.project / ".git/hooks").iterdir() if each.suffix != ".sample"]
    await t("letter write done --as ridge")
    assert "修好閥門" not in (await t("brief --as ridge"))["said"]


async def test_a_pull_and_a_rebase_count_for_nobody_and_an_amendment_once(t, run):
    run(None, f"{COMMIT} -m base && git clone . ../other && git -C ../other commit --allow-empty -m theirs")
    run("ridge", f"{COMMIT} -m draft")
    run("ridge", f"{COMMIT} --amend -m mine")
    run("meadow", "git pull --rebase ../other main && echo commit")
    run("meadow", "git rebase --force-rebase HEAD~1; git commit -q -m theirs")
    assert noted(t) == [("ridge", "mine")]


async def test_one_in_another_folder_by_a_script_or_by_a_subagent_is_noted(t, w, run):
    run("ridge", "git init -q ../lib && cd ../lib && git commit --allow-empty -q -m 'a lib'")
    (w.project / "ship.sh").write_text(f"{COMMIT} -m 'b script'")
    run("ridge", "sh ship.sh")
    run("ridge", f"{COMMIT} -m 'c helper'", agent_id="helper")
    run("ridge", f"{COMMIT} -m 'd then a failure' && false")
    assert [subject[0] for _name, subject in noted(t)] == list("abcd")


async def test_a_trailer_ends_only_a_todo_that_the_persona_holds(t, run):
    await t("todo add seal --for meadow --as ridge")
    assert "do not hold" in run("ridge", f"{COMMIT} -m one -m 'Tavern-Todo: 1'")
    assert "To-do 1 is done." in run("meadow", f"{COMMIT} -m 'private words' -m 'Tavern-Todo: 1'")
    told = await t("wait --timeout 0 --as ridge")
    assert [each["status"] for each in told["todos"]] == ["done"]
    assert "private words" not in json.dumps(told)


async def test_a_project_that_announces_posts_each_commit_as_mere_text(t, w, run):
    await t("trigger register ship value")
    w.connect("claude-code", "--dir", w.project, "--as", "ridge", "--announce-commits")
    run("meadow", f"{COMMIT} -m '@all ship it'")
    run("meadow", f"git init -q ../lib && cd ../lib && {COMMIT} -m elsewhere")
    [posted] = (await t("read --tag commit --as ridge"))["messages"]
    assert (posted["text"].endswith(": @all ship it"), posted["fired"]) == (True, [])
    assert t.sql("SELECT * FROM mentions") == []
    w.connect("claude-code", "--dir", w.project, "--as", "ridge")
    run("meadow", f"{COMMIT} -m quiet")
    assert len(t.sql("SELECT * FROM messages WHERE tag = 'commit'")) == 1


async def test_a_topic_comes_up_at_a_prompt_that_bears_on_it(t, w, run):
    await t("topic write pump --kind pitfall --as ridge", "幫浦的油封裝反會漏水，凹槽要朝向葉輪。")
    env = {"TAVERN_AS": "meadow"}
    assert "凹槽" not in w.type("今天天氣如何？", "meadow", env=env)
    assert "凹槽" in w.type("幫浦漏水了，請檢查油封有沒有裝反。", "meadow", env=env)


async def test_an_orders_end_comes_with_the_next_news_and_keeps_nobody_from_stopping(t, w, run):
    env = {"TAVERN_AS": "ridge"}
    await t("checkin --reframe a --trap b --as ridge")
    await t("post '@ridge 自由時間' --until 1h --as Tim")
    assert "自由時間" in w.type("go", "ridge", env=env)
    w.answer("Stop", "ridge", env=env)
    t.sql("UPDATE messages SET until = strftime('%Y-%m-%dT%H:%M:%fZ') WHERE until IS NOT NULL")
    assert w.answer("Stop", "ridge", env=env) == {}
    assert "has ended" in w.hook("PostToolUse", "ridge", env=env, tool_name="Read")
