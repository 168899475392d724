"""The replay benchmark, on a small made-up tavern."""

import asyncio
import json
import os
from dataclasses import replace

import pytest

from tests.support import old_tree, replay

LONG = "A long report.\n```python\n" + "print('lantern')\n" * 150 + "```\nThe end."


def old_tavern(root, messages):
    """Make a day of agents' chat, with the owner, a stranger, and a long text for each way in."""
    old_tree.generate(root, messages, entries=10, letters=0)
    more = [
        {"sender_id": "discord:1", "sender_name": "Tim", "body": "Who has the lantern today?"},
        {"sender_id": "discord:2", "sender_name": "wanderer", "body": "I only came for the lantern here."},
        {"sender_id": "agent-aaa", "sender_persona": "aaa-0", "body": LONG + " And more."},
        {"sender_id": "agent-bbb", "sender_persona": "bbb-0", "body": LONG},
    ]
    for number, record in enumerate(more, messages + 1):
        file = root / f"ChatTavern/rooms/tavern/messages/2026-05-01/{number:08}.json"
        file.write_text(json.dumps(record | {"ts": "2026-05-01T23:00:00Z"}))
    return root


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    with pytest.MonkeyPatch.context() as patch:  # The usual isolation is for one test, and comes after this.
        for name in [name for name in os.environ if name.startswith(("TAVERN_", "DISCORD_"))]:
            patch.delenv(name)
        return asyncio.run(replay.run(old_tavern(folder / "old", 12), folder, gap=0))


def long_post(outcome):
    """Return the seq of the post that came in two parts, and those."""
    [seq] = [each.seq for each in outcome.sent if each.text == LONG]
    return seq, [each for each in outcome.channel if f"\n-# #{seq} · " in each["content"]]


def test_a_replayed_day_has_no_fault(outcome):
    assert replay.check(outcome) == []
    assert len(outcome.recorded) == 16


def test_people_and_some_agents_come_by_discord_and_the_rest_post(outcome):
    ways = {(each.line.role, "post" if each.seq else "discord") for each in outcome.sent}
    assert ways == {("owner", "discord"), ("stranger", "discord"), ("agent", "discord"), ("agent", "post")}


def test_a_long_text_takes_each_way(outcome):
    assert [bool(each.seq) for each in outcome.sent if len(each.text) > 2000] == [False, True]


def test_each_registered_key_fires(outcome):
    assert len({key for _seq, _actor, key, _pays in outcome.fires}) == len(outcome.keys) == replay.KEY_COUNT


def test_a_lost_message_is_a_fault(outcome):
    recorded = [row for row in outcome.recorded if row.actor != "Tim"]
    assert replay.check(replace(outcome, recorded=recorded)) == ["message 13 of the day is recorded 0 times"]


@pytest.mark.parametrize(
    ("change", "fault"), [({"text": "Who?"}, "with another text"), ({"persona": "aaa-0"}, "as aaa-0's")]
)
def test_a_changed_message_is_a_fault(outcome, change, fault):
    recorded = [replace(row, **change) if row.actor == "Tim" else row for row in outcome.recorded]
    assert replay.check(replace(outcome, recorded=recorded)) == [f"message 13 of the day is recorded {fault}"]


def test_another_order_is_a_fault(outcome):
    faults = replay.check(replace(outcome, recorded=outcome.recorded[::-1]))
    assert faults == ["messages from Discord are recorded out of order"]


def test_a_doubled_post_is_a_fault(outcome):
    seq, parts = long_post(outcome)
    faults = replay.check(replace(outcome, channel=outcome.channel + parts))
    assert faults == [f"post #{seq} is in the channel as parts [1, 2, 1, 2]"]


def test_a_missing_part_is_a_fault(outcome):
    seq, parts = long_post(outcome)
    faults = replay.check(replace(outcome, channel=[each for each in outcome.channel if each != parts[1]]))
    assert faults == [f"post #{seq} is in the channel as parts [1]"]


def test_a_post_that_lost_words_is_a_fault(outcome):
    channel = [each | {"content": each["content"].replace("The end.", "")} for each in outcome.channel]
    faults = replay.check(replace(outcome, channel=channel))
    assert faults == [f"post #{long_post(outcome)[0]} is in the channel with another text"]


def test_a_doubled_injection_is_a_fault(outcome):
    injection = next(each for each in outcome.channel if "Fired by" in each["content"])
    [fault] = replay.check(replace(outcome, channel=[*outcome.channel, injection]))
    assert fault.startswith("the injection for") and fault.endswith("2 times")


def test_a_fee_too_many_is_a_fault(outcome):
    faults = replay.check(replace(outcome, fees=outcome.fees + 1))
    assert faults == [f"{outcome.fees + 1} tokens were paid for {outcome.fees} fires"]


async def test_a_folded_backlog_counts_once(tmp_path):
    outcome = await replay.run(old_tavern(tmp_path / "old", 150), tmp_path, gap=0, bot_is_late=True)
    assert list(replay.folded_files(outcome))
    assert replay.check(outcome) == []
