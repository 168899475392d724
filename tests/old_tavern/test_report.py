from pathlib import Path

from tests.support.driver import command


async def test_the_report_fits_a_screen_and_its_file_has_the_rest(empty, source, put):
    for number in range(40):
        put(f"ROOMS/tavern/messages/2026-05-13/{number + 10}.json", "{")
        put(f"LETTERS/basecamp/shelf{number % 4}/{number}.md", "x")
    put("Chess/game.json", {})
    result = await empty("import", source)
    lines = result["said"].splitlines()
    assert len(lines) <= 20
    assert lines[-1].startswith("Next:")
    assert all(name in result["said"] for name in ("Chess", "shelf3", "sketchbook", "_backup", result["report"]))
    assert "media" not in str(result["left_behind"])
    assert Path(result["report"]).read_text(encoding="utf-8").count("Skipped") == len(result["skipped"]) == 42


async def test_a_pipe_gets_one_line_a_stage_however_many_rooms_there_are(empty, source, put):
    for room in "abc":
        put(f"ROOMS/{room}/messages/1.json", {"ts": "2026-05-13T00:00:00Z", "sender_id": "gemini", "body": "hi"})
    assert command(empty.home, "import", source).stderr.count("Messages") == 1
