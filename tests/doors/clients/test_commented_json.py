import json

from hypothesis import given
from hypothesis import strategies as st

from bot.doors.clients import commented_json

WORDS = st.sampled_from(["a", "b", "// no", "/* no */", ",]", '"', "字"])
VALUES = st.recursive(
    WORDS | st.integers(2, 4) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=3)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2]), st.randoms())
def test_any_change_gives_the_wanted_value_and_keeps_every_comment_outside_a_replaced_one(old, new, indent, chance):
    lines = json.dumps(old, indent=indent).split("\n")
    text = "\n".join(line + chance.choice(["", " // mine, }", " /* mine ] */"]) for line in lines)
    edited = commented_json.rewritten(text, new)
    assert commented_json.loads(edited) == new
    assert commented_json.rewritten(text, {}).count("mine") == text.count("mine")


@given(OBJECTS.filter(bool), VALUES, st.sampled_from([None, 2, "\t"]))
def test_adding_and_removing_a_member_leaves_the_text_as_it_was(old, value, indent):
    text = json.dumps(old, indent=indent)
    assert commented_json.rewritten(commented_json.rewritten(text, old | {"ours": value}), old) == text
