import json
import os
import subprocess
from datetime import UTC, datetime

import pytest

from tests.support.driver import COMMAND, command, environment, git


@pytest.fixture
def hook(t, in_process):
    """Send an event from a window, and return what the agent is told."""
    t.tavern.now = lambda: datetime.now(UTC)

    def send(name, window="one", *, run=in_process, **fields):
        event = json.dumps({"hook_event_name": name, "session_id": window, **fields})
        done = run(t.home, "hook", "--as", "ridge", feed=event)
        assert done.returncode == 0
        if not done.stdout:
            return ""
        answer = json.loads(done.stdout)
        assert "decision" not in answer
        text = answer["hookSpecificOutput"]["additionalContext"]
        assert len(text.encode("utf-16-le")) // 2 < 10_000
        return text

    return send


@pytest.fixture
async def checked_in(t, hook):
    """ridge has read its letter in window one, and checked in."""
    await t("sleep 'Measure first.' --as ridge")
    hook("SessionStart", source="startup")
    await t("checkin --reframe a --trap b --as ridge")


def add_the_owl(t):
    with (t.memory() / "persona.md").open("a", encoding="utf-8") as file:
        file.write("End with 🦉\n")


async def awake(t):
    return (await t("who"))["personas"][0]["awake"]


async def test_each_event_is_answered_by_a_process_of_its_own(t, hook):
    await t("trigger register ship 'Run the tests. 🦉'")
    assert "I am ridge" in hook("SessionStart", source="startup", run=command)
    assert "🦉" in hook("UserPromptSubmit", prompt="ship", run=command)
    assert "not checked in" in hook("Stop", run=command)
    assert hook("SessionEnd", run=command) == ""
    assert not await awake(t)


async def test_a_brief_that_the_client_never_got_comes_with_the_next_prompt_once(t, hook):
    await t("sleep 'Measure first.' --as ridge")
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as nobody_reads:
        event = json.dumps({"hook_event_name": "SessionStart", "session_id": "one", "source": "compact"})
        line = [*COMMAND, "hook", "--as", "ridge"]
        subprocess.run(line, input=event.encode(), stdout=nobody_reads, env=environment(t.home))
    assert "Measure first." in hook("UserPromptSubmit", prompt="go on")
    assert "Measure first." not in hook("UserPromptSubmit", prompt="go on")


async def test_a_start_gives_core_memory_and_then_the_letter(t, hook):
    await t("sleep 'Measure first.' --as ridge")
    start = hook("SessionStart", source="startup")
    assert start.index("I am ridge") < start.index("Measure first.")


async def test_a_missing_check_in_holds_the_agent_once(hook):
    hook("SessionStart", source="startup")
    assert "not checked in" in hook("Stop")
    assert hook("Stop") == ""


async def test_an_ordinary_prompt_gets_nothing_added(t, hook, checked_in):
    await t("trigger register ship 'Run the tests.'")
    assert hook("UserPromptSubmit", prompt="hello") == ""


async def test_a_prompt_fires_its_keys_and_is_not_stored(t, hook, checked_in):
    await t("trigger register ship 'Run the tests.'")
    assert "Run the tests.\n\nFee 1" in hook("UserPromptSubmit", prompt="PROMPT ship")
    assert not t.holds("PROMPT")


async def test_a_ding_waits_while_the_agent_is_already_held(t, hook, checked_in):
    await t("ding send ridge DING --as meadow")
    assert hook("Stop", stop_hook_active=True) == ""
    assert "DING" in hook("Stop")


async def test_a_ding_holds_the_agent_once_and_is_not_told_again(t, hook, checked_in):
    await t("ding send ridge DING --as meadow")
    assert "DING" in hook("Stop")
    assert "DING" not in hook("Stop")
    assert "DING" not in hook("UserPromptSubmit", prompt="go on")


async def test_a_members_mention_waits_for_the_next_prompt_and_a_guests_stays_out(t, hook, checked_in):
    await t("actor add stranger")
    await t("actor set stranger --role guest")
    await t("post '@ridge GUEST' --as stranger")
    await t("post '@ridge MEMBER' --as meadow")
    assert hook("Stop") == ""
    news = hook("UserPromptSubmit", prompt="go on")
    assert "MEMBER" in news
    assert "GUEST" not in news


async def test_a_second_window_is_told_of_the_first(hook, checked_in):
    assert "another window" in hook("SessionStart", "two", source="startup")


async def test_uncommitted_memory_is_pointed_out_at_the_next_prompt(t, hook, checked_in):
    add_the_owl(t)
    assert hook("Stop") == ""
    assert "MEMORY COMMIT NEEDED" in hook("UserPromptSubmit", prompt="x")


async def test_a_memory_commit_reaches_each_window_once(t, hook, checked_in):
    hook("SessionStart", "two", source="startup")
    add_the_owl(t)
    git(t.memory(), "commit", "-am", "Owl")
    for window in ("one", "two"):
        assert "🦉" in hook("UserPromptSubmit", window, prompt="x")
        assert "🦉" not in hook("UserPromptSubmit", window, prompt="x")


async def test_a_compaction_is_a_new_wake_that_is_told_everything_again(t, hook, checked_in):
    await t("ding send ridge DING --as meadow")
    hook("Stop")
    hook("SessionStart", "two", source="startup")
    add_the_owl(t)
    git(t.memory(), "commit", "-am", "Owl")
    hook("UserPromptSubmit", prompt="x")
    compacted = hook("SessionStart", source="compact")
    for piece in ("🦉", "DING", "Measure first.", "wake 3"):
        assert piece in compacted


async def test_an_hour_of_work_without_a_letter_holds_the_agent_once(t, hook, checked_in):
    t.sql("UPDATE wakes SET started_at = '2020-01-01T00:00:00.000Z'")
    t.sql("UPDATE windows SET opened_at = '2020-01-01T00:00:00.000Z'")
    assert "an hour" in hook("Stop")
    assert "an hour" not in hook("Stop")


async def test_closing_a_window_commits_memory(t, hook, checked_in):
    (t.memory() / "LEARN.md").write_text("- saved at the end\n")
    assert hook("SessionEnd") == ""
    assert git(t.memory(), "status", "--porcelain").stdout == ""


async def test_the_persona_sleeps_when_its_last_window_closes(t, hook, checked_in):
    hook("SessionStart", "two", source="startup")
    hook("SessionEnd")
    assert await awake(t)
    hook("SessionEnd", "two")
    assert not await awake(t)


async def test_resuming_wakes_the_persona_and_tells_only_what_is_new(t, hook, checked_in):
    (t.memory() / "LEARN.md").write_text("- saved at the end\n")
    hook("SessionEnd")
    resumed = hook("SessionStart", source="resume")
    assert "saved at the end" in resumed
    assert "Measure first." not in resumed
    assert await awake(t)


async def test_large_things_fit_and_say_where_the_rest_is(t, hook):
    await t("memory write --as ridge", "MEMORY.md", "- 🦉🦉🦉🦉🦉🦉\n" * 800)
    await t("sleep --as ridge", "🌙" * 20_000)
    start = hook("SessionStart", source="startup")
    assert '"brief", "--part", "2"' in start
    rest = "".join(iter(lambda: hook("PostToolUse"), ""))
    assert ((start + rest).count("🌙"), rest.count("🦉"), rest.count("## Next")) == (20_000, 4800, 1)
    await t("remember 'one new line' --as ridge")
    for key in "abcd":
        await t("trigger register", key, "🦉" * 4000)
    answer = hook("UserPromptSubmit", prompt="a b c d")
    assert "+- one new line" in answer
    assert answer.count("trigger list --json") == 4


async def test_a_prompt_after_sleep_wakes_the_persona_again(t, hook):
    hook("SessionStart", source="startup")
    await t("sleep 'Good night.' --as ridge")
    assert hook("Stop") == ""
    assert not await awake(t)
    hook("UserPromptSubmit", prompt="one more thing")
    await t("ding send ridge DING --as meadow")
    await t("pause")
    held = hook("Stop")
    assert "DING" in held
    assert "checked in" not in held
    assert await awake(t)


async def test_a_ding_from_someone_who_is_a_guest_now_stays_out(t, hook):
    await t("ding send ridge DING --as meadow")
    await t("actor set gemini --role guest")
    assert "DING" not in hook("SessionStart", source="startup") + hook("Stop")


async def test_news_that_does_not_fit_is_not_marked_as_announced(t, hook):
    hook("SessionStart", source="startup")
    texts = [letter * 5000 for letter in "xyz"]
    for text in texts:
        await t("ding send --as meadow ridge", text)
    first = hook("UserPromptSubmit", prompt="go on")
    assert texts[0] in first
    assert texts[1] not in first
    assert texts[2] not in first
    assert "And 2 more" in first

    await t("trigger register long", "k" * 4000)
    await t("trigger register longer", "l" * 4000)
    crowded = hook("UserPromptSubmit", prompt="long longer")
    assert "yyy" in crowded
    assert texts[1] not in crowded
    assert [ding["text"] for ding in (await t("wait --timeout 0 --as ridge"))["dings"]] == texts[1:]


async def test_news_that_can_never_fit_is_excerpted_once(t, hook):
    hook("SessionStart", source="startup")
    await t("checkin --reframe a --trap b --as ridge")
    await t("ding send --as meadow ridge", "x" * 20_000)
    assert "the rest: `ding list --unread-only --as ridge`" in hook("Stop")
    assert hook("Stop") == ""


@pytest.mark.parametrize(
    "event",
    [
        b"",
        b"[]",
        b"{",
        b"\xff\xfe\xfd",
        b"[" * 100_000,
        b'{"hook_event_name": 1}',
        b'{"hook_event_name": "UserPromptSubmit", "prompt": {"a": 1}, "session_id": "\\ud800"}',
    ],
    ids=lambda event: ascii(event[:20]),
)
async def test_a_malformed_event_never_blocks(t, event):
    done = command(t.home, "hook", "--as", "ridge", feed=event)
    assert done.returncode == 0
    assert "decision" not in json.loads(done.stdout)


PROMPT_EVENT = '{"hook_event_name": "UserPromptSubmit", "prompt": "x"}'


async def test_a_bad_setting_is_reported_as_a_system_message(t):
    done = command(t.home, "hook", "--as", "ridge", feed=PROMPT_EVENT, env={"TAVERN_FIRE_FEE": "x"})
    assert "TAVERN_FIRE_FEE" in json.loads(done.stdout)["systemMessage"]


async def test_a_usage_error_exits_with_1_since_2_would_block(t):
    assert command(t.home, "--as", "ridge", "hook", "--no-such-option", feed=PROMPT_EVENT).returncode == 1


async def test_others_terminal_escapes_do_not_reach_the_context(t, in_process):
    await t("ding send --as meadow", "ridge", "\x1b]0;title\x07")
    await t("remember --as ridge", "\x1b[2J")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    context = json.loads(in_process(t.home, "hook", "--as", "ridge", feed=event).stdout)["hookSpecificOutput"]
    assert context["additionalContext"].count("\\x1b") == 2
