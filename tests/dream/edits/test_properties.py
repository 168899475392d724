from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from bot.dream.edits import document
from bot.dream.edits.document import Documents
from bot.dream.edits.draft import Change, Draft, Unfit

PATHS = ["MEMORY.md", "LEARN.md", "memory/people/tim.md"]
FACTS = [f"fact {number}" for number in range(6)]
LINES = st.sampled_from(
    [*(f"- {fact}" for fact in FACTS), "prose 文字 ", "", "## Heading", "# Title", "| a | b |", "```", "<!-- note -->"]
)
FILES = st.dictionaries(
    st.sampled_from(PATHS),
    st.builds(
        lambda mark, lines, last: mark + "".join(text + end for text, end in lines) + last,
        st.sampled_from(["", "\ufeff"]),
        st.lists(st.tuples(LINES, st.sampled_from(["\n", "\r\n"])), min_size=1, max_size=12),
        LINES,
    ),
)
CHANGES = st.lists(
    st.tuples(
        st.sampled_from(["add", "supersede", "move", "mark_stale"]), st.permutations(PATHS), st.sampled_from(FACTS)
    ),
    max_size=8,
)


def applied(files, wishes):
    draft = Draft(files, "2026-03-10", [])
    for number, (op, (file, other, _third), entry) in enumerate(wishes):
        line = f"- new {number}" if op in ("add", "supersede") else ""
        try:
            draft.apply(
                Change(op, file, "" if op == "add" else entry, line, other if op == "move" else "", reason="why")
            )
        except Unfit:
            continue
    draft.lift_other_marks()
    return draft


@given(FILES, CHANGES)
def test_no_plan_changes_a_line_that_it_does_not_name(files, wishes):
    draft = applied(files, wishes)
    for path, text in files.items():
        named = {change.entry for change in draft.changes if change.file == path}
        after = iter(draft.documents.text(path).splitlines(keepends=True))
        for line in text.splitlines(keepends=True):
            if line.strip() and not (document.bare(line) and document.bare(line) in named):
                assert any(each == line or (not line.endswith("\n") and each.rstrip("\r\n") == line) for each in after)
    said = [
        Counter(document.bare(line) for text in texts for line in text.splitlines())
        for texts in (files.values(), map(draft.documents.text, draft.documents.pages))
    ]
    assert all(said[0][fact] == said[1][fact] for fact in FACTS)


@given(FILES, CHANGES)
def test_a_new_line_is_an_entry_that_the_next_dream_finds(files, wishes):
    draft = applied(files, wishes)
    later = Documents({path: draft.documents.text(path) for path in draft.documents.pages})
    for change in draft.changes:
        if change.line:
            assert change.line in [entry.first for entry in later.entries(change.file)]


@given(FILES, CHANGES)
def test_rollback_restores_memory_byte_for_byte(files, wishes):
    dreamed = applied(files, wishes).documents
    later = Documents({path: dreamed.text(path) for path in dreamed.pages})
    assert later.undo(dreamed.steps) == []
    assert {path: later.text(path) for path in later.pages if later.text(path)} == files
