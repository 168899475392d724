import pytest

from bot.core import markdown

RULE = "Always water the ferns at dawn."


@pytest.mark.parametrize(
    "note",
    [
        "````md\n```\nNever use SAMPLE keys.\n```\n````",
        "~~~\n```\nNever use SAMPLE keys.\n```\n~~~",
        "- Steps:\n    ```\n    Never use SAMPLE keys.\n    ```",
        "- ```sh\n  Never use SAMPLE keys.\n  ```",
        "- Look:\n  ~~~\n  Never use SAMPLE keys.\n~~~",
    ],
)
async def test_a_rule_in_a_code_sample_is_not_remembered_and_one_after_it_is(t, note):
    (t.memory() / "memory").mkdir()
    (t.memory() / "memory/2026-03-09.md").write_text(f"{note}\n\n- {RULE}\n")
    await t("dream run --as ridge")
    assert "SAMPLE" not in t.memory_text()
    assert RULE in t.memory_text()


async def test_a_line_of_inline_code_hides_no_later_entry(t):
    await t("memory write --as ridge", "MEMORY.md", f"```make test``` runs them\n- {RULE}")
    await t("note --as ridge", RULE)
    await t("dream run --as ridge")
    assert t.memory_text().count(RULE) == 1


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("````\n```\nx", "````\n```\nx\n````"),
        ("```", "```\n```"),
        ("```\n\n", "```\n\n\n```"),
        ("```\n```", "```\n```"),
        ("```x```", "```x```"),
    ],
)
def test_an_open_fence_is_closed_with_its_own_mark(text, closed):
    assert markdown.with_fences_closed(text) == closed


@pytest.mark.parametrize(
    ("message", "left"),
    [
        ("a ```key``` b", "a  b"),
        ("```py\nkey``` b\n```\nkey\n```", " b\n"),
        ("````md\n```\nkey\n```\n````\nb", "\nb"),
        ("a\n```\nkey to the end", "a\n"),
        ("type ``` to start b", "type ``` to start b"),
        ("~~~\nb ```key``` c", "~~~\nb  c"),
        ("~~~好耶~~~\n```\nkey\n```\nb", "~~~好耶~~~\n\nb"),
        ("a\r\n~~~\r\nkey\r\n~~~\r\nb", "a\r\n\r\nb"),
        ("```a``` ~~~ b ```c``` ~~~", " ~~~ b  ~~~"),
    ],
)
def test_code_in_chat_is_masked_in_place(message, left):
    masked = markdown.mask_code_and_urls(message)
    assert (masked.replace("\0", ""), len(masked)) == (left, len(message))
