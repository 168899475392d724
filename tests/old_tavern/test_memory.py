"""Constitutions and topic files."""

import pytest

from bot.core import audience
from bot.memory import layout

CONSTITUTION = "LETTERS/ridge-001/_constitution.md"
FRAGMENT = "fragments/lesson_green-is-not-done.md"


def memory(t, path, persona="basecamp"):
    return (t.home / "memory" / persona / path).read_text(encoding="utf-8")


async def test_topic_files_are_found_by_their_persona_alone_and_room_notes_by_all(empty, source):
    await empty("import", source)
    assert "Counts the matches" in (await empty("recall matches --as basecamp"))["hits"][0]["text"]
    assert (await empty("recall matches --as meadow"))["hits"] == []
    assert "left seam" in (await empty("recall bellows --as meadow"))["hits"][0]["text"]


async def test_dated_files_become_topics_and_make_no_dream(empty, source, put):
    for day in range(1, 8):
        put(
            f"LETTERS/basecamp/relationship/Tim/events/2026060{day}T000000Z.md",
            f"---\nat: day {day}\n---\nTim prefers tea.",
        )
        put(f"LETTERS/basecamp/fragments/May {day}, 2026.md", "We decided to move the forge.")
    await empty("import", source)
    paths = [
        each.relative_to(empty.home / "memory/basecamp").as_posix()
        for each in empty.home.glob("memory/basecamp/memory/**/*.md")
    ]
    assert len(paths) == 12
    assert all(map(layout.is_topic, paths))
    assert memory(empty, "memory/relationship/Tim.md").count("Tim prefers tea.\n\n(at: day") == 7
    assert (await empty("dream run --as basecamp"))["status"] == "skipped"


async def test_an_open_lesson_is_the_personas_own_until_it_is_learnt(empty, source, put):
    await empty("import", source)
    assert empty.sql("SELECT path, text, first_times FROM lessons WHERE is_own") == [
        (f"memory/{FRAGMENT}", "A green run is not a finished job", 3)
    ]
    put(f"LETTERS/basecamp/{FRAGMENT}", "---\ntype: lesson\nstatus: internalized\n---\nLearnt.")
    await empty("import", source)
    assert empty.sql("SELECT * FROM lessons WHERE is_own AND retired_at IS NULL") == []
    assert memory(empty, f"memory/{FRAGMENT}").endswith("Learnt.\n")


async def test_a_topic_that_was_changed_here_stays_and_the_new_text_goes_beside_it(empty, source, put):
    await empty("import", source)
    (empty.home / "memory/basecamp/memory/relationship/meadow.md").write_text("Mine.")
    put("LETTERS/basecamp/relationship/meadow.md", "Theirs.")
    assert "meadow-imported-2.md" in (await empty("import", source))["said"]
    assert [memory(empty, f"memory/relationship/{name}.md") for name in ("meadow", "meadow-imported-2")] == [
        "Mine.",
        "Theirs.\n",
    ]


async def test_a_topic_that_was_deleted_here_does_not_come_back(empty, source):
    await empty("import", source)
    (file := empty.home / "memory/basecamp/memory/relationship/meadow.md").unlink()
    await empty("import", source)
    assert not file.exists()


async def test_a_constitution_replaces_the_older_identity_which_is_kept(empty, source, put):
    await empty("import", source)
    for text in ("First words.", "Amended words."):
        put(CONSTITUTION, text)
        await empty("import", source)
        assert memory(empty, "persona.md", "ridge-001").endswith(f"---\n\n{text}\n")
    assert "Terse" in memory(empty, "memory/archive/identity.md", "ridge-001")


async def test_an_identity_that_was_changed_here_stays(empty, source, put):
    await empty("import", source)
    own = memory(empty, "persona.md", "ridge-001") + "And now more.\n"
    (empty.home / "memory/ridge-001/persona.md").write_text(own, encoding="utf-8")
    put(CONSTITUTION, "From the old tavern.")
    assert "not in persona.md" in (await empty("import", source))["said"]
    assert memory(empty, "persona.md", "ridge-001") == own
    assert memory(empty, "memory/archive/constitution.md", "ridge-001") == "From the old tavern.\n"


async def test_an_overlong_constitution_gives_a_valid_identity_and_is_kept_whole(empty, source, put):
    text = "\n".join(f"第 {number} 條：先量再改。" for number in range(3000))
    put(CONSTITUTION, text)
    await empty("import", source)
    prompt = (await empty("prompt --as ridge-001"))["text"]
    assert "第 0 條" in prompt
    assert "。\n\nThis goes on in memory/archive/constitution.md." in prompt
    assert memory(empty, "memory/archive/constitution.md", "ridge-001") == text + "\n"
    assert (await empty("doctor"))["ok"]


async def test_a_merged_personas_constitution_does_not_become_the_others(empty, source):
    await empty("import", source)
    await empty("persona merge basecamp ridge-001")
    assert set((await empty("import", source))["also"].values()) == {0}
    assert "Terse" in memory(empty, "persona.md", "ridge-001")


def add_the_self(put):
    put("AwakenInit/personas/fern.json", {"agent": "claude", "layer_role": "蕨類的守護者"})
    for day, words in (
        (4, "她認錯很快。"),
        (9, "她會先查成因。\n\n## 私帳\n<!-- private:below-this-line -->\n我欠她一次。"),
    ):
        sketch = (
            f"---\nabout: meadow\nat: 2026-08-0{day}T16:00:00Z\nheadline: 第{day}天\n---\n# meadow — by fern\n\n{words}"
        )
        put(f"LETTERS/fern/sketchbook/2026080{day}T160000Z__about_meadow.md", sketch)


async def test_the_role_and_the_sketches_reach_the_brief(empty, source, put):
    add_the_self(put)
    await empty("import", source)
    await empty("post '@meadow hello' --as fern")
    brief = (await empty("wake --as fern"))["brief"]
    wanted = ["蕨類的守護者", "Your view of meadow", "(2026-08-04) 第4天", "她認錯很快。", "我欠她一次。"]
    assert sorted(wanted, key=brief.index) == wanted
    assert audience.public_part(memory(empty, "memory/people/meadow.md", "fern")).endswith("她認錯很快。")


@pytest.mark.parametrize("has_written", [False, True])
async def test_importing_again_adds_them_and_overwrites_nothing(empty, source, put, has_written):
    put("AwakenInit/personas/fern.json", {"agent": "claude"})
    await empty("import", source)
    own = {"persona.md": "---\nname: fern\ndescription: Me\n---\nMY OWN\n", "memory/people/meadow.md": "- MY OWN\n"}
    for path, text in own.items() if has_written else ():
        await empty("memory write --as fern", path, text)
    add_the_self(put)
    await empty("import", source)
    await empty("post '@meadow hello' --as fern")
    brief = (await empty("wake --as fern"))["brief"]
    assert (brief.count("MY OWN"), "蕨類" in brief, "她認錯很快。" in brief) == (2 * has_written, not has_written, True)
    assert not any((await empty("import", source))["imported"].values())


async def test_a_role_never_replaces_a_constitution(empty, source, put):
    await empty("import", source)
    before = memory(empty, "persona.md")
    put("AwakenInit/personas/basecamp.json", {"agent": "claude", "layer_role": "ROLE"})
    await empty("import", source / "AwakenInit")
    assert memory(empty, "persona.md") == before
