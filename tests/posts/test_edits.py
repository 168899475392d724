"""What a later edit of a Discord message does."""

import pytest

from tests.support.driver import hear
from tests.support.hearing import woken


@pytest.fixture(autouse=True)
async def _linked(t):
    t.set(channel_id=20)
    await t("actor link claude 300")


async def read(t, name="meadow", **options):
    return [message["text"] for message in (await t(f"read --as {name}", **options))["messages"]]


def notices(t):
    return [text for (text,) in t.sql("SELECT json_extract(payload, '$.text') FROM outbox WHERE kind = 'notice'")]


@pytest.mark.parametrize("has_read", [False, True])
async def test_a_mention_that_an_edit_adds_wakes_once(t, has_read):
    await hear(t, "is the gate shot?")
    if has_read:
        await read(t)
    await hear(t, "@meadow is the gate shot?", edits=True)
    assert await woken(t, "meadow") == ["@meadow is the gate shot?"]
    await hear(t, "@meadow is the gate shut?", edits=True)
    assert await woken(t, "meadow") == []
    assert await read(t) == ["@meadow is the gate shut?"]


async def test_a_typo_fix_does_not_wake_a_reader_who_has_read_the_mention(t):
    await hear(t, "@meadow shot?")
    await read(t)
    await hear(t, "@meadow shut?", edits=True)
    assert await woken(t, "meadow") == []


async def test_a_changed_text_is_given_until_it_is_delivered_but_not_to_a_newcomer(t):
    await hear(t, "old")
    await read(t)
    await hear(t, "new", edits=True)
    assert [await read(t, deliver=False), await read(t), await read(t)] == [["new"], ["new"], []]
    await t("persona add newcomer --actor gemini")
    assert await read(t, "newcomer") == ["new"]


async def test_a_check_in_that_an_edit_adds_counts_once(t):
    await hear(t, "[persona: ridge]")
    await hear(t, "[persona: ridge] checking in", edits=True)
    await hear(t, "[persona: ridge] checking in, all well", edits=True)
    assert len(notices(t)) == 1
    assert t.sql("SELECT kind, checkin_seq FROM messages, wakes") == [("checkin", 1)]
    assert (await t("balance claude"))["balance"] == 105


async def test_an_edit_repeats_no_warning(t):
    await hear(t, "@ghost one")
    await hear(t, "@ghost and @spectre", edits=True)
    assert notices(t) == ["⚠️ @ghost reaches nobody.", "⚠️ @spectre reaches nobody."]


async def test_edits_use_up_no_writes(t):
    t.set(writes_per_minute=2)
    await hear(t, "0")
    for number in range(5):
        await hear(t, str(number), edits=True)
    await hear(t, "@meadow still heard")
    assert await woken(t, "meadow") == ["@meadow still heard"]
