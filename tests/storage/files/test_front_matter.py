import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.files import front_matter
from tests.support import properties


@pytest.mark.parametrize(
    ("text", "header", "body"),
    [
        (
            "\ufeff\r\n---\r\nA-Key: no\r\n\r\nid: 0123\r\nat: 16:00\r\ncontent: a: b #1\r\n---\r\nx",
            {"a_key": "no", "id": "0123", "at": "16:00", "content": "a: b #1"},
            "x",
        ),
        ('---\na: 1\n---\n\n---\na: 2\nb: "the "lantern" day"\n---\nx', {"a": "1\n2", "b": 'the "lantern" day'}, "x"),
        ("---\nactor: a\nactor: b\n---\n---\nactor: c\n---\nx", {"actor": "a"}, "x"),
        ("---\nfirst\ntype: t\n# Traps\n---\nx", {"type": "t", "comments": "first\n# Traps"}, "x"),
        ("---\na: |\n  one\n  two\n---\nx\n---\ny", {"a": "one\ntwo"}, "x\n---\ny"),
        ("---\nJust prose between rules.\n---\nx", {}, "---\nJust prose between rules.\n---\nx"),
        ("---\nRule: never on Friday\n---\nx", {}, "---\nRule: never on Friday\n---\nx"),
        ("---\ntype: x\n---\n---\n## Traps\ntrap: one\n---\ny", {"type": "x"}, "---\n## Traps\ntrap: one\n---\ny"),
        ("---\nname: z\ntags: [\n  a,\n]\n---\nx", {"name": "z", "tags": "[\n  a,\n]"}, "x"),
        ("x\r\r\ny\rz", {}, "x\n\ny\nz"),
        ("---\na: never closed", {}, "---\na: never closed"),
    ],
)
def test_untidy_front_matter_is_read_as_its_writer_meant_it(text, header, body):
    assert front_matter.parse(text) == (header, body)


@given(
    st.lists(
        st.sampled_from(["---\n", "a: ", "\n", '"', "'", "|", "&x ", "*x", "[", "no", "字", " ", "\\", "null"])
        | st.text(max_size=3),
        max_size=20,
    ).map("".join)
)
def test_any_text_survives_rendering_and_parsing(text):
    properties.front_matter_round_trip(text)
