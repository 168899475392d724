import pytest

from bot.dream.edits.document import Documents
from bot.memory import writes

OPEN_BLOCK = "# Memory\n~~~~sh\nmake\n"


def with_entries(text, *additions):
    documents = Documents({"MEMORY.md": text})
    for heading, line in additions:
        documents.append("MEMORY.md", "Memory", heading, [line])
    return documents


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## Tools\n```sh\n# build\nmake\n```\n\n## B\n", "## Tools\n```sh\n# build\nmake\n```\n- new\n\n## B\n"),
        ("```\n## Tools\n```\n", "```\n## Tools\n```\n\n## Tools\n- new\n"),
        (OPEN_BLOCK, f"{OPEN_BLOCK}~~~~\n\n## Tools\n- new\n"),
    ],
    ids=["a comment is no heading", "nor is a sample", "an open block is closed"],
)
def test_a_dream_puts_no_entry_inside_a_code_block(before, after):
    assert with_entries(before, ("Tools", "- new")).text("MEMORY.md") == after


def test_entries_for_sections_in_turn_each_reach_the_end_of_their_own():
    documents = with_entries("## A\n- a\n\n## B\n- b\n", ("B", "- 1"), ("B", "- 2"), ("A", "- 3"), ("B", "- 4"))
    assert documents.text("MEMORY.md") == "## A\n- a\n- 3\n\n## B\n- b\n- 1\n- 2\n- 4\n"


def test_a_rollback_keeps_a_code_block_closed_if_entries_have_followed_it():
    dreamed = with_entries(OPEN_BLOCK, ("Tools", "- new"))
    later = Documents({"MEMORY.md": dreamed.text("MEMORY.md") + "- later\n"})
    later.undo(dreamed.steps)
    assert [entry.says for entry in later.entries("MEMORY.md")] == ["later"]


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("## Remembered\n```sh\n# build\n```\n", "- new\n"),
        ("```\n## Remembered\n```\n", "\n## Remembered\n\n- new\n"),
        ("## Remembered\r\n```sh\r\nmake", "\r\n```\r\n- new\r\n"),
    ],
    ids=["a comment is no heading", "nor is a sample", "an open block is closed"],
)
def test_remember_puts_no_line_inside_a_code_block(before, added):
    assert writes.appended(before, "- new", "## Remembered", once=False) == before + added
