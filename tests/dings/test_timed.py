import asyncio

import pytest

from bot.core import clock
from bot.dings import timed
from bot.jobs import supervisor, timetable
from tests.support.driver import Driver


async def inbox(t, name="ridge"):
    return (await t(f"ding list --as {name}"))["dings"]


async def test_a_timed_ding_comes_at_its_time_and_once_with_no_bot(t):
    sent = await t("ding send ridge 'stir the soup' --at 2h --as Tim")
    assert sent["due_at"] == "2026-03-10T14:00:00.000Z"
    t.later(minutes=119)
    assert await inbox(t) == []
    t.later(minutes=1)
    assert [each["id"] for each in (await t("wait --timeout 0 --as ridge"))["dings"]] == [sent["id"]]
    t.later(days=3)
    assert len(await inbox(t)) == 1
    assert (await t("ding list --timed --as Tim"))["timed"] == []


async def test_after_downtime_a_cron_line_leaves_one_ding_in_local_time(t):
    t.set(timezone="Asia/Taipei")
    await t("ding send ridge water --cron '0 9 * * *' --as ridge")
    t.later(days=3)
    others = [Driver(t.home, timezone="Asia/Taipei") for _each in range(3)]
    for other in others:
        other.now = t.now
    await asyncio.gather(*(timed.deliver_due(other.tavern) for other in others))
    for other in others:
        await other.tavern.database.close()
    assert t.sql("SELECT due_at FROM dings") == [("2026-03-13T01:00:00.000Z",)]
    assert "due 3 times, first at 2026-03-11 09:00" in (await t("ding list --as ridge"))["said"]


async def rung(t, hours):
    """Let so many hours pass, and return the local times of the dings that came."""
    before = len(t.sql("SELECT 1 FROM dings"))
    for _hour in range(hours):
        t.later(hours=1)
        await timed.deliver_due(t.tavern)
    return [clock.local(at, t.tavern.settings.zone) for (at,) in t.sql("SELECT at FROM dings")[before:]]


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Berlin", "Asia/Tokyo"])
async def test_after_a_change_of_zone_a_daily_ding_comes_once_a_day(t, zone):
    await t("ding send ridge water --cron '0 9 * * *' --as Tim")
    t.set(timezone=zone)
    assert await rung(t, 54) == ["2026-03-11 09:00", "2026-03-12 09:00"]


async def test_a_clock_that_ran_a_year_ahead_silences_no_ding(t):
    await t("ding send ridge water --cron '0 9 * * *' --as Tim")
    t.later(days=365)
    await inbox(t)
    t.later(days=-365)
    assert await rung(t, 24) == ["2026-03-11 09:00"]
    t.later(hours=-4)
    assert await rung(t, 4) == []


async def test_a_retired_personas_timers_are_named_and_rest(t):
    codes = [
        (await t(f"ding send {to} tick --cron '0 * * * *' --as {by}"))["id"]
        for to, by in (("ridge", "Tim"), ("Tim", "ridge"))
    ]
    [warning] = (await t("persona retire ridge"))["warnings"]
    assert (all(code in warning for code in codes), await rung(t, 4)) == (True, [])
    await t("persona retire ridge --undo")
    assert len(await rung(t, 1)) == 2


async def test_the_bot_delivers_by_a_job(t):
    await t("ding send ridge hello --at 5m --as Tim")
    t.later(minutes=5)
    await supervisor.run_once(
        t.tavern, next(job for job in timetable.jobs(t.tavern.settings) if job.name == "timed-dings")
    )
    assert t.sql("SELECT text FROM dings") == [("hello",)]


async def test_only_its_sender_and_the_owner_list_and_cancel_one(t):
    for canceller in ("meadow", "Tim"):
        code = (await t("ding send ridge SECRET --private --cron '0 9 * * *' --as meadow"))["id"]
        assert (await t("ding list --timed --as ridge"))["timed"] == []
        assert "SECRET" in (await t("ding list --timed --as meadow"))["said"]
        assert "SECRET" not in str(await t("ding list --timed --as Tim"))
        await t.refused("unknown_ding", f"ding cancel {code} --as ridge")
        await t(f"ding cancel {code} --as {canceller}")
    t.later(days=2)
    assert await inbox(t) == []


async def test_a_pause_holds_back_an_agents_timed_ding(t):
    await t("ding send ridge hello --at 5m --as meadow")
    await t("pause")
    t.later(hours=1)
    assert await inbox(t) == []
    await t("resume")
    assert len(await inbox(t)) == 1


@pytest.mark.parametrize(
    "option", ["--at soon", "--at 2020-01-01", "--at ''", "--cron daily", "--cron '0 0 31 2 *'", "--cron '* * * * * *'"]
)
async def test_a_time_that_never_comes_is_refused(t, option):
    await t.refused("bad_time", f"ding send ridge hello {option} --as Tim")
