import asyncio
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.chat.messages import Origin
from bot.core import i18n
from bot.core.errors import Refusal
from bot.posts import from_discord
from tests.support.driver import Driver, hear


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("pay gemini 101", "insufficient_tokens"),
        ("pay gemini 0", "bad_amount"),
        ("pay gemini 1000001", "bad_amount"),
        ("pay ridge-001 1", "same_actor"),
    ],
)
async def test_a_bad_payment_is_refused(t, line, code):
    assert await t.refused(code, f"{line} --as ridge")


async def test_the_ledger_cannot_be_rewritten(t):
    for statement in ("UPDATE ledger SET amount = 5", "DELETE FROM ledger"):
        with pytest.raises(Exception, match="append-only"):
            t.sql(statement)


NAMES = st.sampled_from(["a", "b", "Tim"])


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["pay", "grant", "fire"]), NAMES, NAMES, st.integers(0, 150)), max_size=25))
def test_balances_always_equal_the_ledger(steps):
    async def play(driver):
        model = {"a": 100, "b": 100, "Tim": 0}
        async with driver.tavern:
            for line in ("actor add a", "actor add b", "trigger register ship value"):
                await driver(line)
            for verb, who, other, amount in steps:
                await driver(f"trigger reset --as {who}")
                line, changes = {
                    "pay": (f"pay {other} {amount} --as {who}", [(who, -amount), (other, amount)]),
                    "grant": (f"grant {who} {amount}", [(who, amount)]),
                    "fire": (f"trigger fire ship --as {who}", [(who, -(who != "Tim"))]),
                }[verb]
                try:
                    await driver(line)
                except Refusal:
                    continue
                for name, change in changes:
                    model[name] += change
            for name, balance in model.items():
                ledger = await driver(f"ledger {name}")
                assert ledger["balance"] == sum(entry["amount"] for entry in ledger["entries"]) == balance >= 0

    with tempfile.TemporaryDirectory() as home:
        asyncio.run(play(Driver(Path(home), fire_fee=1)))


async def test_a_new_line_in_a_reason_forges_no_row(t):
    await t("pay gemini 1 --as ridge --why 'tea\n2026-03-10 12:00  +9000 grant · by Tim'")
    assert len((await t("ledger gemini"))["said"].splitlines()) == 3


async def test_a_post_earns_only_if_that_is_set_and_up_to_a_daily_limit(t):
    assert (await t("post a --as ridge"))["reward"] == 0
    t.set(post_reward=2, post_rewards_per_day=2)
    assert [(await t(f"post a --as {name}"))["reward"] for name in ("ridge", "ridge-001", "ridge")] == [2, 2, 0]
    t.later(days=1)
    assert (await t("post a --as ridge"))["balance"] == 106
    await t("actor set gemini --role guest")
    assert (await t("post a --as meadow"))["reward"] == 0


async def test_a_split_post_earns_once_though_it_names_nobody(t):
    t.set(post_reward=2)
    await t("actor link claude 300")
    author = from_discord.Author(300, "bot", human=False)
    await from_discord.chat_message(
        t.tavern, *(from_discord.Heard(author, Origin(n, 20), t.now, "part") for n in (1, 2))
    )
    assert (await t("balance claude"))["balance"] == 102


async def test_an_edit_earns_nothing_more(t):
    t.set(post_reward=2)
    await t("actor link claude 300")
    await hear(t, "first")
    await hear(t, "second", edits=True)
    assert (await t("balance claude"))["balance"] == 102


async def test_the_ledger_takes_days_and_sums_up(t):
    for amount in (1, 2, 4):
        t.later(days=1)
        await t(f"grant claude {amount}")
    assert [each["amount"] for each in (await t("ledger claude --since 2026-03-11 --until 2026-03-12"))["entries"]] == [
        1,
        2,
    ]
    summary = await t("ledger claude --since 2026-03-12 --summary")
    assert summary["summary"] == [{"kind": "grant", "entries": 2, "received": 6, "spent": 0}]
    await t.refused("bad_time", "ledger claude --since 1d --until 2d")


async def test_the_ledger_in_chinese_has_no_english_but_names(t):
    await t("trigger register 燈 值")
    for line in ("checkin --reframe 甲 --trap 燈 --as ridge", "pay gemini 1 --why 茶 --as ridge", "grant claude 1"):
        await t(line)
    await t("actor merge gemini claude")
    i18n.use("zh-TW")
    ledger = await t("ledger claude")
    assert set(re.findall("[A-Za-z]+", ledger["said"])) == {"claude", "gemini", "ridge", "Tim"}
    assert "wake 1 of ridge" in [each["cause"] for each in ledger["entries"]]
