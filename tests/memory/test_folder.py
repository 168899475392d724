import asyncio
import shutil

import pytest

from tests.support.driver import git

VALID = "\ufeff---\r\nname: 風格\r\ndescription: how: I write\r\n---\r\nBriefly.\r\n"


@pytest.mark.parametrize(
    "path",
    [
        "../x.md",
        "/tmp/x.md",
        "..\\x.md",
        "C:x.md",
        ".git/hooks/x.md",
        "memory/.x/y.md",
        "x.txt",
        "con.md",
        "link/x.md",
        "MEMORY.md/x.md",
        "MEMORY.md.proposed",
    ],
)
async def test_a_path_that_leaves_the_folder_is_refused(t, tmp_path, path):
    (t.memory() / "link").symlink_to(tmp_path)
    await t.refused("bad_path", "memory write --as ridge", path, VALID)
    assert not (tmp_path / "x.md").exists()


async def test_a_file_from_a_windows_editor_is_valid(t):
    await t("memory write --as ridge", "風格.md", VALID)
    assert 'description="how: I write"' in (await t("prompt --as ridge"))["text"]


async def test_bad_front_matter_is_refused_with_the_file_and_the_fix(t):
    for text in ("plain", "---\nname: x\ndescription: y\nnever closed", "---\nname: x\ndescription:\n---\nbody"):
        assert "new.md: It needs" in await t.refused("invalid_memory", "memory write --as ridge", "new.md", text)


async def test_one_core_file_has_a_size_limit(t):
    assert "25,600" in await t.refused("invalid_memory", "memory write --as ridge", "LEARN.md", "x" * 26_000)


async def test_all_core_files_together_have_a_size_limit(t):
    for name in ("LEARN.md", "SOUL.md"):
        await t("memory write --as ridge", name, "x" * 24_000)
    assert "65,536" in await t.refused("invalid_memory", "memory write --as ridge", "USER.md", "x" * 20_000)


async def test_a_fork_starts_with_its_parents_identity(t):
    await t("memory write --as ridge", "persona.md", VALID)
    await t("remember private --as ridge")
    await t("persona add fork --fork-of ridge")
    prompt = (await t("prompt --as fork"))["text"]
    assert "Briefly." in prompt
    assert "private" not in prompt


async def test_the_tavern_commits_only_its_own_change_and_runs_no_hook(t):
    (t.memory() / ".git/hooks/post-commit").write_text("#!/bin/sh\ntouch ran\n")
    (t.memory() / ".git/hooks/post-commit").chmod(0o755)
    (t.memory() / "LEARN.md").write_text("staged")
    git(t.memory(), "add", "LEARN.md")
    await t("note first --as ridge")
    await t("note first --as ridge")
    assert git(t.memory(), "status", "--porcelain").stdout == "A  LEARN.md\n"
    assert (t.memory() / "memory/2026-03-10.md").read_text() == "# 2026-03-10\n\n- first\n- first\n"


async def test_appending_keeps_a_files_encoding_and_line_ends(t):
    (t.memory() / "MEMORY.md").write_bytes("# 記憶\r\n- old".encode("utf-16"))
    await t("remember new --as ridge")
    assert (t.memory() / "MEMORY.md").read_bytes().decode(
        "utf-16"
    ) == "# 記憶\r\n- old\r\n\r\n## Remembered\r\n\r\n- new (2026-03-10)\r\n"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("last", ["- old", "- old\n  ```sh\n  # a comment\n\n  ```", "```\n# a comment\n```"])
async def test_remember_adds_to_its_section_though_another_follows(t, last, end):
    page = "# Memory\n\n## Remembered\n\n" + last + "\n{}\n## From dreams\n\n- dreamt\n"
    (t.memory() / "MEMORY.md").write_text(page.format(""), newline=end)
    for _repeat in range(2):
        await t("remember new --as ridge")
    assert (t.memory() / "MEMORY.md").read_bytes() == page.format("- new (2026-03-10)\n").replace("\n", end).encode()


@pytest.mark.parametrize("lost", ["", ".git"])
async def test_memory_that_has_vanished_is_not_replaced_in_passing(t, lost):
    await t("remember 'the gate opens inward' --as ridge")
    shutil.rmtree(t.memory() / lost)
    for line in ("turn begin", "note x", "remember x", "memory show"):
        await t.refused("memory_gone", f"{line} --as ridge")
    assert not (await t("doctor"))["ok"]
    assert (await t("doctor --repair"))["ok"]
    assert ("inward" in (await t("turn begin --as ridge"))["prompt"]) == bool(lost)


@pytest.mark.parametrize("first", ["```py\nx = 1", "Look:\n~~~\nx", "## Project Alpha\nworked on it"])
async def test_one_note_does_not_colour_the_next(t, first):
    await t("note --as ridge", first)
    await t("note --as ridge", "We decided to use Postgres.")
    await t("dream run --as ridge")
    assert "- We decided to use Postgres." in t.memory_text()


async def test_a_request_that_is_repeated_while_it_runs_is_done_once(t):
    await t("remember oops --as ridge")
    first, second = await asyncio.gather(*(t("memory revert --request-id r1 --as ridge") for _call in range(2)))
    assert first == second
    assert "oops" not in t.memory_text()
    assert list((t.home / "locks").glob("request-*")) == []
