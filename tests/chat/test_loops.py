import random
from itertools import cycle, islice

import pytest

from tests.support.driver import hear
from tests.support.hearing import woken

PAIR, RING = ["ridge", "meadow"], ["ridge", "meadow", "ridge-001"]


def report(number):
    return " ".join(random.Random(number).choices(["parser", "cache", "passed", "failed", "next", "review"], k=40))


async def talk(t, names, count, text, **pause):
    """Each speaks to the next in turn. Return how many messages woke their reader."""
    wakes = 0
    for number, (speaker, reader) in enumerate(islice(cycle(zip(names, names[1:] + names[:1], strict=True)), count)):
        await t(f"post --as {speaker}", f"@{reader} {text(number)}")
        wakes += len(await woken(t, reader))
        t.later(**pause)
    return wakes


@pytest.mark.parametrize("names", [PAIR, RING])
@pytest.mark.parametrize(
    ("text", "seconds", "wakes"),
    [
        (lambda number: "Ack.", 1, 19),
        (lambda number: "收到", 3600, 19),
        (lambda number: report(0), 600, 19),
        (report, 15, 27),
    ],
    ids=["fast", "slow", "repeated", "long and fast"],
)
async def test_a_loop_is_stopped_and_the_owner_is_told_once(t, names, text, seconds, wakes):
    assert await talk(t, names, 40, text, seconds=seconds) == wakes
    assert len(await woken(t, "Tim")) == 1


async def test_work_at_a_real_pace_goes_on(t):
    for _burst in range(3):
        assert await talk(t, PAIR, 20, lambda number: report(t.now.timestamp()), seconds=9) == 20
        t.later(minutes=10)


async def test_one_agent_may_send_many_short_messages(t):
    for number in range(29):
        await t("post --as ridge", f"@meadow item {number}")
    assert len(await woken(t, "meadow")) == 29


async def test_others_work_does_not_hide_a_loop_and_is_not_stopped_by_it(t):
    for name in ("brook", "cairn"):
        await t(f"persona add {name} --actor gemini")
    wakes = [0, 0]
    for turn in range(15):
        wakes[0] += await talk(t, PAIR, 2, lambda number: "ok", minutes=1)
        wakes[1] += await talk(t, ["brook", "cairn"], 2, lambda number: report(t.now.timestamp() + turn), minutes=1)  # noqa: B023
    assert wakes == [19, 30]


async def test_a_muted_mention_tells_its_sender_pings_nobody_and_ends_no_wait_for_that_name(t):
    t.set(channel_id=20)
    await talk(t, PAIR, 20, lambda number: "ok", minutes=1)
    assert "wakes nobody" in (await t("post '@meadow ok' --as ridge"))["warnings"][0]
    assert t.sql("SELECT json_extract(payload, '$.ping') FROM outbox ORDER BY id DESC LIMIT 1") == [("[]",)]
    assert (await t("wait --timeout 0 --from ridge --as meadow"))["timed_out"]


async def test_real_words_or_a_person_end_the_muting(t):
    await talk(t, PAIR, 22, lambda number: "ok", minutes=1)
    assert await talk(t, PAIR, 1, report, minutes=1) == 1
    await t("post enough --as Tim")
    assert await talk(t, PAIR, 2, lambda number: "ok", minutes=1) == 2


async def test_a_bot_in_the_channel_is_told_once(t):
    t.set(channel_id=20, loop_empty_messages=4)
    await t("actor link claude 300")
    for _turn in range(5):
        await hear(t, "@meadow ok")
        await t("post '@ridge ok' --as meadow")
    assert len(t.sql("SELECT 1 FROM outbox WHERE payload LIKE '%your mention wakes nobody%'")) == 1


async def test_the_guard_can_be_turned_off(t):
    t.set(loop_empty_messages=0, loop_fast_messages=0)
    assert await talk(t, PAIR, 40, lambda number: "ok", seconds=1) == 40
