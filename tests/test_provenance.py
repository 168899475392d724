"""`memory why` names the write that put an entry there, and its command removes that entry alone."""

import pytest

from tests.support.driver import git

RULE = "We decided to fire the kiln on Fridays."


async def why(t, text):
    [entry] = (await t("memory why --as ridge", text))["entries"]
    return entry


def head(t):
    return git(t.memory(), "rev-parse", "HEAD").stdout.strip()


@pytest.mark.parametrize("in_one_write", [False, True])
@pytest.mark.parametrize("word", ["apples", "beans", "cress"])
async def test_its_command_removes_that_entry_and_leaves_the_others(t, word, in_one_write):
    words = ["apples", "beans", "cress"]
    if in_one_write:
        await t("memory write MEMORY.md --as ridge", "".join(f"- Sow {each}.\n" for each in words))
    for each in [] if in_one_write else words:
        await t("remember --as ridge", f"Sow {each}.\nWater them.")
    await t((await why(t, word))["undo"])
    assert [each for each in words if each in t.memory_text()] == [each for each in words if each != word]


async def test_a_commit_can_be_reverted_from_between_later_entries(t):
    commits = []
    for word in ("apples", "beans", "cress"):
        await t("remember --as ridge", f"Sow {word}.")
        commits.append(head(t))
    for commit, left in ((commits[1], ["apples", "cress"]), (commits[0], ["cress"])):
        await t(f"memory revert {commit} --as ridge")
        assert [each for each in ("apples", "beans", "cress") if each in t.memory_text()] == left
    assert "## Remembered" in t.memory_text()
    await t.refused("not_found", f"memory revert {commits[2]} --entry ffffff --as ridge")


@pytest.mark.parametrize("before", ["note", "dated note", "rollback", "removal", "request"])
async def test_it_names_the_write_that_put_the_entry_there(t, before):
    if before == "request":
        await t("post --as Tim", f"@ridge remember this: {RULE}")
        assert (await why(t, "kiln"))["author"] == "Tim"
        await t((await why(t, "kiln"))["undo"])
    elif before == "dated note":
        await t("memory write memory/log/2026-03-01.md --as ridge", f"- {RULE}")
    else:
        await t("note --as ridge", RULE)
    if before in ("rollback", "removal"):
        await t("dream run --force --as ridge")
        assert (await why(t, "kiln"))["dream"] == 1
        await t("dream rollback --as ridge" if before == "rollback" else "memory revert --as ridge")
    t.later(minutes=1)
    await t("remember --as ridge", RULE)
    found = await why(t, "kiln")
    assert (found["commit"], found["dream"], found["source"]) == (head(t), None, None)


async def test_an_entry_that_is_moved_keeps_its_commit(t):
    await t("memory write MEMORY.md --as ridge", f"- {RULE}")
    first = head(t)
    (t.memory() / "LEARN.md").write_text(f"- {RULE}\n")
    (t.memory() / "MEMORY.md").write_text("# Memory\n")
    await t("memory commit --as ridge")
    assert (await why(t, "kiln"))["commit"] == first


async def test_one_entry_of_a_dream_can_be_removed_alone(t):
    await t("post '@ridge from now on, put reports in tables.' --as Tim")
    await t("post '@ridge from now on, answer in Chinese.' --as Tim")
    await t("dream run --force --as ridge")
    [entry] = (await t("memory why tables --as ridge"))["entries"]
    await t(entry["remove"])
    assert ("tables" in t.memory_text(), "Chinese" in t.memory_text()) == (False, True)
