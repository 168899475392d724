"""A long brief arrives whole by every door, and nothing of it twice."""

import json
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.operations import Door, bind
from bot.core.runner import Ticket
from bot.doors.dispatch import Request, result_of
from bot.wakes import operations, parts
from tests.support.driver import environment

LINES = [f"L{number:03} {'明天先回覆草地的問題🦉，再把帳目核對一遍。' * 4}" for number in range(440)]


@pytest.fixture
async def long(t):
    t.tavern.now = lambda: datetime.now(UTC)
    await t("remember 'Never email the landlord.' --as ridge")
    await t("sleep --as ridge", "\n".join(LINES))
    return t


def is_whole(text):
    return re.findall(r"L\d{3} .*", text) == LINES and text.count("landlord") == text.count("## Next") == 1


@given(
    st.lists(st.tuples(st.sampled_from("a字🦉"), st.integers(0, 3000)), max_size=12),
    st.sampled_from([parts.IN_A_HOOK, parts.IN_A_RESULT]),
)
def test_splitting_loses_nothing_and_keeps_each_line_that_fits(lines, room):
    room, lines = room._replace(limit=room.limit // 5), [character * count for character, count in lines]
    texts = parts.split("\n".join(lines), room)
    assert "".join(texts).replace("\n", "") == "".join(lines)
    assert all(map(room.holds, texts))
    assert all(any(line in text for text in texts) for line in lines if 0 < room.size(line) < room.limit // 2)


async def test_on_the_command_line_each_part_ends_with_the_command_for_the_next(long, in_process):
    texts = [in_process(long.home, "wake", "--as", "ridge").stdout]
    await long("post '@ridge This would move the cuts.' --as Tim")
    while step := re.search(r"`tavernkeep (brief --part .*)`\.\)\n\Z", texts[-1]):
        texts.append(in_process(long.home, *shlex.split(step[1])).stdout)
    assert (is_whole("".join(texts)), len(texts), max(len(each.encode()) for each in texts) <= 28_000) == (
        True,
        5,
        True,
    )
    assert is_whole(json.loads(in_process(long.home, "brief", "--json", "--as", "ridge").stdout)["brief"])
    assert "no part 9" in in_process(long.home, "brief", "--part", "9", "--as", "ridge").stderr


async def test_news_in_a_part_that_was_never_fetched_stays_new(t, in_process):
    await t("memory write SOUL.md --as ridge", "\n".join(LINES[:90]))
    await t("memory write IDENTITY.md --as ridge", "\n".join(LINES[90:180]))
    await t("ding send ridge DING --as meadow")
    assert "DING" not in in_process(t.home, "wake", "--as", "ridge").stdout
    assert (await t("wait --timeout 0 --as ridge", deliver=False))["dings"]
    assert "DING" in in_process(t.home, "brief", "--part", "2", "--as", "ridge").stdout
    assert not (await t("wait --timeout 0 --as ridge"))["dings"]


async def test_discord_gets_nothing_that_is_marked_private(t):
    await t("memory write MEMORY.md --as ridge", "- OPEN\n- Tim: HIDDEN <!-- private -->\n## A <!-- 私密 -->\n- HIDDEN")
    await t("memory write memory/people/meadow.md --as ridge", "- OPEN\n- HIDDEN <!-- private -->")
    await t("ding send ridge HIDDEN --private --as meadow")
    await t("sleep --as ridge", "OPEN\n\nHIDDEN <!-- private -->")
    for door, count in ((Door.TEXT, 0), (Door.SLASH, 0), (Door.MCP, 5)):
        result = await result_of(t.tavern, Request(Ticket(door, "ridge"), bind(operations.show_brief)))
        assert (result.text.count("OPEN"), result.text.count("HIDDEN"), "HIDDEN" in str(result.data)) == (
            3,
            count,
            bool(count),
        )


def all_hooks(t, name, **fields):
    """Run an event's hooks side by side, as Claude Code does, and return their answers in the order of their ends."""

    def run(option):
        line = [sys.executable, "-m", "bot.hook", *option, "--home", str(t.home)]
        event = json.dumps({"hook_event_name": name, "session_id": "one", **fields})
        done = subprocess.run(
            line, input=event, capture_output=True, encoding="utf-8", env=environment(t.home), check=True
        )
        assert done.stdout.isascii()
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"], time.monotonic()

    options = [["--part", str(number)] for number in range(6, 1, -1)] + [["--parts", "6"]]
    with ThreadPoolExecutor(len(options)) as pool:
        return [text for text, _at in sorted(pool.map(run, options), key=lambda each: each[1]) if text]


async def test_claude_codes_hooks_bring_it_whole_with_a_greeting_and_after_a_compaction(long):
    assert len(all_hooks(long, "SessionStart", source="startup")) == 1
    for texts in (
        all_hooks(long, "UserPromptSubmit", prompt="早安 ridge"),
        all_hooks(long, "SessionStart", source="compact"),
    ):
        assert is_whole("\n".join(texts))
        assert max(len(each.encode("utf-16-le")) // 2 for each in texts) <= 10_000
    assert all_hooks(long, "UserPromptSubmit", prompt="Go on.") == []
    assert list((long.home / "locks/signals").iterdir()) == []


@pytest.fixture
def hook(long, in_process):
    def send(client, name, **fields):
        event = json.dumps({"hook_event_name": name, "session_id": "one", **fields})
        answer = json.loads(
            in_process(long.home, "hook", "--client", client, "--as", "ridge", feed=event).stdout or "{}"
        )
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    return send


@pytest.mark.parametrize(("client", "event"), [("codex", "SessionStart"), ("gemini", "BeforeAgent")])
async def test_one_answer_has_it_whole_where_the_client_allows(hook, client, event):
    assert is_whole(hook(client, event))


async def test_after_a_tool_gemini_gets_as_much_as_its_result_leaves_room_for(hook):
    hook("gemini", "SessionStart")
    assert hook("gemini", "AfterTool", tool_response={"llmContent": "x" * 60_000}) == ""
    texts = list(iter(lambda: hook("gemini", "AfterTool"), ""))
    assert (is_whole("\n".join(texts)), len(texts), max(len(each.encode()) for each in texts) < 65_536) == (
        True,
        2,
        True,
    )


async def test_a_part_that_the_agent_has_fetched_is_not_brought_again(long, hook, in_process):
    texts = [hook("claude-code", "SessionStart"), in_process(long.home, "brief", "--part", "2", "--as", "ridge").stdout]
    assert is_whole("\n".join([*texts, *iter(lambda: hook("claude-code", "PostToolUse"), "")]))


@pytest.mark.parametrize("variables", [{"CODEX_THREAD_ID": "one"}, {}])
async def test_wake_after_the_hook_repeats_nothing_until_the_persona_has_slept(long, hook, in_process, variables):
    hook("codex", "SessionStart")
    wake = (await long("who"))["personas"][0]["wake"]
    assert "L000" not in in_process(long.home, "wake", "--as", "ridge", env=variables).stdout
    assert (await long("who"))["personas"][0]["wake"] == wake
    await long("sleep --as ridge")
    assert "L000" in in_process(long.home, "wake", "--as", "ridge", env=variables).stdout
