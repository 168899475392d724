"""Kill the real bot at random moments, among injected errors, while other processes post and pay.

The seed fixes the choices, though not the scheduler's timing. `python -m tests.support.fault_run HOME
NAME SECONDS` is one of those other processes; tests/bench/faults.py runs the whole at any size.
"""

import asyncio
import json
import random
import re
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot.channel.outbound.parts import marker_of
from bot.core import clock
from storage import blocks, conversations
from tests.support.bot_process import BotProcess
from tests.support.driver import ROOT, Driver
from tests.support.loopback import AGENT, CHANNEL, Discord, until

FIRING_SHARE = 10  # every tenth message holds a key of its own
# How far a bot must get before it is killed, and in what share of kills. Left to chance, it would die before it posts,
# since it first catches up.
STAGES = {"starting": 1, "connected": 2, "posting": 7}


def driver_at(home):
    driver = Driver(home, channel_id=CHANNEL)
    driver.tavern.now = lambda: datetime.now(UTC)
    return driver


async def work(home, name, pause):
    """Post and pay until told to stop, and print what was acknowledged."""
    driver, chance, posted, paid = driver_at(home), random.Random(name), [], 0
    async with driver.tavern:
        while not (home / "stop").exists():
            posted.append((await driver(f"post --as {name}", "word " * chance.choice([3, 3, 3, 500])))["seq"])
            paid += (await driver(f"pay Tim 1 --as {name}"))["amount"]
            await asyncio.sleep(chance.uniform(0, 2 * pause))
    sys.stdout.write(json.dumps({"posted": posted, "paid": paid}))


async def run(folder, *, seed, kills, messages, options=()):
    chance, driver, injected = random.Random(seed), driver_at(folder / "home"), Counter()

    def fault(request):
        kind = chance.choices([None, 429, 503, "stored, then 502"], [85, 4, 3, 8 * (request.method == "POST")])[0]
        injected[kind] += 1
        return kind

    async with driver.tavern, Discord() as discord:
        await _prepare(driver, messages)
        bot = BotProcess(driver.home, discord)
        workers = []
        try:
            await bot.start(*options)
            places = [CHANNEL, CHANNEL, CHANNEL, await discord.open_thread()]
            for name in ("meadow", "worker"):
                line = (sys.executable, "-m", "tests.support.fault_run", str(driver.home), name, "0.6")
                workers.append(await asyncio.create_subprocess_exec(*line, cwd=ROOT, stdout=asyncio.subprocess.PIPE))
            discord.fault, sent, before = fault, [], dict.fromkeys(STAGES, 0)
            for kill in range(1, kills + 1):
                life, count = chance.uniform(0.3, 2.5), messages * kill // kills - len(sent)
                stage = chance.choices(list(STAGES), list(STAGES.values()))[0]
                for number in range(count):
                    if number == count // 3 and stage != "starting":
                        await until(lambda: _progress(bot, discord)[stage] > before[stage])  # noqa: B023
                    text = f"in {len(sent)}" + (f" key{len(sent)}" if len(sent) % FIRING_SHARE == 0 else "")
                    sent.append(
                        await discord.say(AGENT, text, channel=chance.choice(places), twice=chance.random() < 0.05)
                    )
                    await asyncio.sleep(life / count)
                await bot.kill()
                await _more_for_the_jobs(driver, kill)
                before = _progress(bot, discord)
                discord.nonces.clear()  # Discord remembers one for only a few minutes.
                await bot.launch(*options)
            (driver.home / "stop").touch()
            acknowledged = [json.loads((await worker.communicate())[0]) for worker in workers]
            discord.fault = lambda request: None
            await bot.kill()
            await bot.start(*options)
            left = "SELECT 1 FROM timed_dings UNION SELECT 1 FROM blocks WHERE NOT alerted"
            await until(lambda: not driver.sql(left), 600)
            await until(lambda: not driver.sql("SELECT 1 FROM outbox WHERE state = 'waiting'"), 600)
            faults = _check(driver, discord, sent, acknowledged, kills) + (await driver("doctor"))["problems"]
        finally:
            (driver.home / "stop").touch()
            await bot.kill()
    del injected[None]
    posts = sum(len(each["posted"]) for each in acknowledged)
    return {
        "faults": faults,
        "kills": kills,
        "inbound": len(sent),
        "posts": posts,
        "outbound": len(discord.ours()),
        "injected": dict(injected),
    }


async def _more_for_the_jobs(driver, number):
    """Leave the next bot a timed ding to deliver, and a window that has waited for long to tell of."""
    await driver(f"ding send ridge 'timed {number}' --at 1s --as Tim")
    async with driver.tavern.write() as tx:
        window = await conversations.touch_window(tx, 1, f"window {number}", tx.stamp)
        await blocks.save(
            tx, blocks.Block(window.id, "error", clock.stamp(tx.now - timedelta(hours=1)), "", "", "", 0, "")
        )


def _progress(bot, discord):
    return {"connected": bot.output.count("Connected as"), "posting": len(discord.ours())}


def kill_commands(folder, *, seed, kills):
    """The other half of the fault run: see `command_kills`."""
    line = (sys.executable, "-m", "tests.support.command_kills", folder, str(seed), str(kills))
    return json.loads(subprocess.run(line, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


async def _prepare(driver, messages):
    await driver.populate()
    for line in (
        f"actor link claude {AGENT['id']}",
        "actor add worker",
        "grant claude 999900",
        "grant gemini 999900",
        "grant worker 999900",
    ):
        await driver(line)
    for number in range(0, messages, FIRING_SHARE):
        await driver("trigger register", f"key{number}", "value")


def _check(driver, discord, sent, acknowledged, kills):
    rows = driver.sql("SELECT discord_id, seq, text FROM messages WHERE discord_id ORDER BY seq")
    firing = [seq for _id, seq, text in rows if "key" in text]
    posts, injections, markers = Counter(), Counter(), Counter()
    for message in (message for place in list(discord.messages) for message in discord.ours(place)):
        footers = [each["footer"]["text"] for each in message["embeds"] if "footer" in each]
        marker = marker_of(message["content"], footers[-1] if footers else None)
        markers[marker] += 1
        folded = "".join(
            discord.files[each["id"]].decode() for each in message["attachments"] if each["filename"] == "posts.txt"
        )
        posts.update(map(int, re.findall(r"^#(\d+)(?: · 1/\d+)?$", marker) + re.findall(r"(?m)^#(\d+) ", folded)))
        injections.update(
            map(int, re.findall(r"Fired by \S+ in #(\d+)", message["content"]) + re.findall(r"(?m)^⚡ #(\d+)", folded))
        )
    balances = dict(driver.sql("SELECT name, balance FROM actors"))
    checks = {
        "inbound messages are not recorded once each, in order": [str(row[0]) for row in rows]
        == [each["id"] for each in sent],
        "fires are not paid once each": balances["claude"]
        == 1_000_000 - len(firing)
        == 1_000_000 - len(sent[::FIRING_SHARE]),
        "a part is in the channel twice": set(markers.values()) == {1},
        "a second part is missing": all(marker.replace("1/2", "2/2") in markers for marker in markers),
        "posts are not in the channel once each": posts
        == Counter(seq for each in acknowledged for seq in each["posted"]),
        "injections are not in the channel once each": injections == Counter(firing),
        "payments are lost or doubled": balances["Tim"]
        == sum(each["paid"] for each in acknowledged)
        == 2_000_000 - balances["gemini"] - balances["worker"],
        "timed dings are not delivered once each": driver.sql("SELECT count(*) FROM dings") == [(kills,)],
        "timed dings are not in the channel once each": sum("timed " in str(each["embeds"]) for each in discord.ours())
        == kills,
        "waiting windows are not told of once each": driver.sql("SELECT count(*) FROM messages WHERE text LIKE '⏸%'")
        == [(kills,)],
        "a post broke one of Discord's limits": not discord.violations,
    }
    return [fault for fault, holds in checks.items() if not holds]


if __name__ == "__main__":
    asyncio.run(work(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3])))
