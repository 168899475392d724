"""Edited letters, and the dialogues that belong to no persona."""

import pytest

LETTER = "LETTERS/meadow/20260601T000000Z.md"
ARCHIVE = "LETTERS/_unassigned/dialogues"


async def test_an_edited_letter_is_updated_and_can_be_edited_back(empty, source, put):
    for text, updated in [("First", 0), ("Second", 1), ("First", 1)]:
        put(LETTER, text)
        assert (await empty("import", source))["updated"] == updated
        assert (await empty("letter read --as meadow"))["text"] == text
    await empty("wake --as meadow")
    assert len((await empty("letter list --as meadow"))["letters"]) == 2
    assert (empty.home / "letters/meadow/20260601T000000Z.md").read_text().endswith("First\n")


@pytest.mark.parametrize("read_in", [False, True])
async def test_a_letter_that_was_also_edited_here_stays(empty, source, put, read_in):
    put(LETTER, "First")
    await empty("import", source)
    (empty.home / "letters/meadow/20260601T000000Z.md").write_text("Mine")
    if read_in:
        await empty("wake --as meadow")
    put(LETTER, "Theirs")
    assert "edited there and here" in (await empty("import", source))["skipped"][-1]["reason"]
    await empty("wake --as meadow")
    assert empty.sql("SELECT text FROM writings WHERE written_at LIKE '2026-06-01%'") == [("Mine",)]


async def test_another_letter_in_the_same_file_is_a_new_one(empty, source, put):
    for day in (1, 2):
        put("LETTERS/meadow/today.md", f"---\nwritten_at: 2026-06-0{day}T00:00Z\n---\nDay {day}")
        await empty("import", source)
    assert len((await empty("letter list --as meadow"))["letters"]) == 3


async def test_unassigned_dialogues_are_closed_and_the_owner_reads_them(empty, source, put):
    put(f"{ARCHIVE}/20260501T100000Z_outgoing.md", "Who asks?")
    put(f"{ARCHIVE}/20260501T020000Z_outgoing.md", "---\nactor: gemini\n---\nAnother question")
    put(
        f"{ARCHIVE}/20260501T010000Z_response.md", "---\nactor: claude-code\nin_reply_to: 2026-05-01T10:00Z\n---\nI do."
    )
    put(f"{ARCHIVE}/20260501T030000Z_musing.md", "Signed by nobody")
    for new in (6, 0):
        assert (await empty("import", source))["imported"]["dialogues"] == new
    shown = [
        await empty("dialogue show", str(each["id"]))
        for each in (await empty("dialogue list"))["dialogues"]
        if each["status"] == "closed"
    ]
    assert [[letter["text"] for letter in each["letters"]] for each in shown] == [
        ["Another question"],
        ["Who asks?", "I do."],
    ]
    assert "Signed by nobody" in str(await empty("letter list --as Tim"))
