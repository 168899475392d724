"""To-dos, lessons and waiting messages."""

import re

import pytest

from tests.support.driver import CASES

BOXES = "LETTERS/basecamp/_keys_open.md"
TODOS = """SELECT text, status, coalesce(p.name, a.name), shared, note FROM todos
    LEFT JOIN actors a ON a.id = owner_actor_id LEFT JOIN personas p ON p.id = owner_persona_id
    ORDER BY todos.id"""


async def test_boxes_are_private_and_tasks_are_shared_each_with_its_state(empty, source):
    await empty("import", source)
    assert empty.sql(TODOS) == [
        ("把燈籠的測試補完", "open", "basecamp", 0, ""),
        ("Oil the hinges", "done", "basecamp", 0, ""),
        ("Trim the wick (workshop/T1)", "done", "gemini", 1, "Trimmed."),
        ("Sweep the forge (workshop/T2)", "open", None, 1, ""),
    ]


async def test_boxes_are_read_however_they_are_typed(empty, put):
    file = put(BOXES, "*\u00a0[X] one\n1. [] two\n   goes on\n  - [-] three\n- [a](link)\n- [ ] \nprose\n- [ ] two")
    await empty("import", file.parent)
    assert [row[:2] for row in empty.sql(TODOS)] == [
        ("one", "done"),
        ("two\ngoes on", "open"),
        ("three", "dropped"),
        ("two", "open"),
    ]


@pytest.mark.parametrize(
    ("kinds", "state"),
    [
        (["claim", "release"], ("open", None)),
        (["claim", "done", "reopen"], ("open", "meadow")),
        (["claim", "review_request", "reject"], ("open", "meadow")),
        (["force_reclaim", "cancel"], ("dropped", "meadow")),
    ],
)
async def test_a_task_is_as_its_last_events_left_it(empty, source, put, kinds, state):
    for number, kind in enumerate(kinds):
        event = {"ts": f"2026-05-13T00:0{number}:00Z", "actor": "meadow", "type": f"task_{kind}", "task_id": "T2"}
        put(f"ROOMS/workshop/events/2026-05-13/{9 - number}.json", event)
    await empty("import", source)
    assert empty.sql(TODOS)[-1][1:3] == state


async def test_a_box_that_is_ticked_at_the_source_is_done_and_not_doubled(empty, source, put):
    await empty("import", source)
    put(BOXES, "- [x] 把燈籠的測試補完 <!-- 2026-06-02T08:00:00.000001Z -->，好了")
    assert (await empty("import", source))["also"]["todos"] == 0
    assert empty.sql(TODOS)[0][:2] == ("把燈籠的測試補完，好了", "done")


async def test_a_todo_that_was_ended_here_stays_so(empty, source, put):
    await empty("import", source)
    await empty("todo drop 1 --as basecamp")
    put(BOXES, "- [ ] reworded <!-- 2026-06-02T08:00:00.000001Z -->")
    await empty("import", source)
    assert empty.sql(TODOS)[0][:2] == ("把燈籠的測試補完", "dropped")


async def test_lessons_of_every_shape_come_whole(empty, source):
    await empty("import", source)
    assert [(each["author"], each["text"]) for each in (await empty("lesson list"))["lessons"]] == [
        ("basecamp", "A green run is not a finished job"),
        ("claude-da-xiaojie", "Read the log before the code.\ncategory: workflow"),
        ("meadow", "Soot hides cracks\nid: L2\nfix: Wipe the chimney first.\ntags: glass, soot"),
    ]


async def test_a_long_lesson_is_not_cut_and_a_broken_line_is_named(empty, put):
    file = put("Lessons/lessons.jsonl", '{"body": "' + "long " * 500 + 'end"}\n{"body": \n{}')
    result = await empty("import", file.parent)
    assert [each["reason"][:7] for each in result["skipped"]] == ["Line 2:", "Line 3:"]
    [lesson] = (await empty("lesson list"))["lessons"]
    assert (lesson["author"], len(lesson["text"])) == ("unknown", 2503)


async def test_an_inbox_waits_under_the_new_numbers_without_its_archive_or_task_notices(empty, source, put):
    put("ROOMS/tavern/inbox/Tim.md", "## [seq=1] hi\n## [seq=3] T2 ready\nspec: tasks/T2.md\n## [seq=99] gone")
    put("ROOMS/tavern/inbox/Tim_archive.md", "## [seq=4] dealt with")
    await empty("post 'already here' --as Tim")
    result = await empty("import", source)
    assert sorted(empty.sql("SELECT persona_id > 0, seq FROM old_inbox")) == [(0, 2), (1, 3)]
    assert "does not have: 1" in result["skipped"][-1]["reason"]


async def test_an_inbox_that_was_cleared_at_the_source_waits_no_more(empty, source, put):
    await empty("import", source)
    put("ROOMS/tavern/inbox/basecamp.md", "<!-- inbox cleared -->")
    await empty("import", source)
    assert empty.sql("SELECT is_read FROM old_inbox") == [(1,)]


def entry(kind, day, text, status="active"):
    header = (
        f"title: {kind} title\ntype: {kind}\nstatus: {status}\ncreated_at: 2026-06-{day}\ncreated_by: Myth@basecamp"
    )
    return f"---\n{header}\n---\n{text}"


async def test_work_memory_becomes_topics_with_their_history_and_comes_in_once(empty, source, put):
    put("WorkMemory/pump/_topic.md", "---\ntitle: 幫浦\nstatus: active\n---\n")
    put("WorkMemory/pump/_index.md", "made from the others")
    put("WorkMemory/pump/state_a.md", entry("state", 11, "first", "superseded"))
    put("WorkMemory/pump/state_b.md", entry("state", 12, "second"))
    put("WorkMemory/pump/knowhow_a.md", entry("knowhow", 10, "see the manual"))
    put("WorkMemory/kiln/_topic.md", "---\nstatus: archived\n---\n")
    assert [(await empty("import", source))["also"]["work"] for _again in range(2)] == [2, 0]
    shown = await empty("topic show pump")
    assert (shown["about"], shown["state"]["author"], shown["state"]["at"][:10]) == ("幫浦", "basecamp", "2026-06-12")
    assert [[each["text"].split()[-1] for each in shown[part]] for part in ("entries", "history")] == [
        ["manual"],
        ["first"],
    ]
    assert [each["name"] for each in (await empty("topic list"))["topics"]] == ["pump"]
    empty.later(days=200)
    await empty("topic write pump here --as basecamp")
    put("WorkMemory/pump/state_c.md", entry("state", 13, "third"))
    await empty("import", source)
    assert (await empty("topic show pump"))["state"]["text"] == "here"


async def test_the_owner_can_run_the_command_that_shows_an_imported_lesson(empty):
    await empty("import", CASES / "old-tavern")
    [line, *_others] = re.findall("`tavernkeep (memory show [^`]+)`", (await empty("lesson list"))["said"])
    assert (await empty(line))["said"]
