"""A post carries neither the tavern's private files nor its keys."""

import pytest

from tests.support.driver import hear

TOKEN = "MTAw.the-bots.own-token"


@pytest.fixture
async def run(t, in_process):
    (t.home / ".env").write_text(f"TAVERN_DISCORD_TOKEN={TOKEN}\nOPENAI_API_KEY=sk-another-providers\n")
    await t("letter write Mine. --as meadow")
    await t("letter write Mine. --as ridge")
    await t("memory write memory/sealed/plan.md Mine. --as ridge")
    await t("dialogue open Sealed. --as ridge")
    in_process(t.home, "view", "--no-open")
    return lambda *words, **options: in_process(t.home, *words, "--as", "ridge", **options)


async def test_the_tavern_s_files_are_refused_however_they_are_reached(t, run, tmp_path):
    (tmp_path / "link.md").symlink_to(t.home / "letters/meadow/_latest.md")
    inside = [".env", "view.html", "letters/meadow/_latest.md", "memory/meadow/persona.md", "attachments/../.env"]
    inside += ["memory/ridge/memory/sealed/plan.md", next(t.home.glob("letters/ridge/dialogues/*.md"))]
    (t.home / "attachments").mkdir()
    for path in [*(t.home / each for each in inside), tmp_path / "link.md"]:
        for words in (
            ("post", "see", "--attach", path),
            ("post", "--file", path),
            ("ding", "send", "Tim", "--file", path),
        ):
            assert run(*words).returncode == 1, words
    assert "private files" in run("post", "see", "--attach", t.home / "tavern.db").stderr
    assert t.sql("SELECT * FROM messages") == t.sql("SELECT * FROM dings") == []


async def test_a_persona_may_post_its_own_letter_and_any_attachment(t, run):
    assert run("post", "see", "--attach", t.home / "letters/ridge/_latest.md").returncode == 0
    assert run("post", "again", "--attach", next(t.home.glob("attachments/*"))).returncode == 0


async def test_a_key_is_refused_in_any_text_and_any_copy(t, run, tmp_path):
    bearer = (await t("actor key claude"))["key"]
    for key in (TOKEN, "sk-another-providers", bearer):
        (tmp_path / "copy.txt").write_text(f"key={key}", encoding="utf-16")
        for words in (("post", "-"), ("post", "see", "--attach", "copy.txt"), ("todo", "add", "--anyone", "-")):
            done = run(*words, feed=f"It is {key}.")
            assert (done.returncode, "one of its keys" in done.stderr) == (1, True), words
        await hear(t, f"Pasted in Discord: {key}")
        assert not t.holds(key)
