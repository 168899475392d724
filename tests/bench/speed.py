"""The speed targets, each beside its yardstick in one run: python -m tests.bench.speed [NAME...].

Messages are about 500 mixed Chinese and English characters, and commits are durable. Linux only.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import quantiles

from mcp import Client, StdioServerParameters

from bot import calls
from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.core.text import fold
from bot.doors.clients.entries import Connection
from bot.people import accounts as people_accounts
from bot.recall import search_index
from storage import triggers
from tests.bench.measuring import QUESTION, TEXTS, UV, fill, live_driver, machine, resident_megabytes, row, side_by_side
from tests.support.bot_process import BotProcess
from tests.support.driver import COMMAND, ROOT, environment
from tests.support.loopback import AGENT, Discord, until

EMPTY_TOOL = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("empty", log_level="ERROR")
@server.tool()
async def post(text: str) -> str:
    return "ok"
server.run()
"""


def key_of(number):
    return f"key{number}" if number % 2 == 0 else f"觸發{number}詞"


async def populated(home, *, keys=0, **settings):
    driver = live_driver(home, **settings)
    await driver.populate()
    async with driver.tavern.write() as tx:
        for number in range(keys):
            key = key_of(number)
            await triggers.add(
                tx,
                {fold(key): key},
                key=key,
                value="Run the tests.",
                mode="word",
                scope="session",
                actor_id=1,
                registered_at=tx.stamp,
            )
    return driver


def post(driver, name, text):
    return calls.call(driver.tavern, Ticket(Door.CLI, name), "post", text=text)


def red_python():
    """Red-DiscordBot, in an environment of its own."""
    folder = ROOT / ".tools" / "red"
    if not (folder / "ready").exists():
        subprocess.run([UV, "venv", "--quiet", "--clear", "--no-project", "--python", "3.11", folder], check=True)
        subprocess.run(
            [UV, "pip", "install", "--quiet", "--no-config", "--python", folder, "Red-DiscordBot"], check=True
        )
        (folder / "ready").touch()
    return folder / "bin" / "python"


async def paid_turn(driver, accounts, turn):
    """A hundred messages. Each is paid for, since each turn has a key of its own."""
    start = time.perf_counter()
    for n in range(turn * 100, turn * 100 + 100):
        assert (await post(driver, f"a{n % accounts}", f"{key_of(turn)} {TEXTS[n % len(TEXTS)]}")).data["fee"] == 1
    return 100, time.perf_counter() - start


async def paid(folder):
    """The two take short turns, since the machine's speed drifts. The first five warm both up."""
    for accounts in (100, 10_000):
        driver = await populated(folder / str(accounts), keys=60, channel_id=20)
        line = [red_python(), ROOT / "tests/bench/red_bank.py", folder / f"red{accounts}", str(accounts)]
        turns = [], []
        async with driver.tavern:
            async with driver.tavern.write() as tx:
                for number in range(accounts):
                    await people_accounts.add_actor(tx, f"a{number}")
            with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as red:
                for turn in range(60):
                    print(file=red.stdin, flush=True)
                    turns[1].append(tuple(map(float, red.stdout.readline().split())))
                    turns[0].append(await paid_turn(driver, accounts, turn))
                red.communicate()
        assert red.returncode == 0
        ours, theirs = (sum(n for n, _time in own[5:]) / sum(time for _n, time in own[5:]) for own in turns)
        row(
            f"Paid messages a second against Red's withdrawals, {accounts:,} accounts",
            f"{ours:.0f} against {theirs:.1f}: {ours / theirs:.2f}×",
            "ahead" if accounts > 100 else None,
            ours > theirs,
        )


async def process(folder):
    driver = await populated(folder, keys=10)
    await driver.tavern.database.close()

    def runs(line):
        async def run(_number):
            subprocess.run(line, env=environment(folder), stdout=subprocess.DEVNULL, check=True)

        return run

    lines = (
        [Path(sys.executable).with_name("tavernkeep"), "post", TEXTS[0], "--as", "ridge"],
        [sys.executable, "-c", "import pydantic_settings, aiosqlite"],
    )
    ours, theirs = await side_by_side([*map(runs, lines)], 25)
    row(
        "`post` as a process, against two imports",
        f"{ours * 1000:.0f} against {theirs * 1000:.0f} ms: {ours / theirs:.2f}×",
        "at most 1.6×",
        ours <= 1.6 * theirs,
    )


async def hooks(folder):
    driver = await populated(folder, keys=10)
    for number in range(200):
        cues = " ".join(f"--on-command 'tool{number} part{each}*--force'" for each in range(5))
        await driver(f"lesson add {cues} --as ridge", f"第 {number} 號：{TEXTS[number + 1][:260]}")
    assert driver.sql("SELECT count(*) FROM lesson_cues") == [(1000,)]
    await driver.tavern.database.close()
    python, *words = Connection("ridge", folder).hook("claude-code")

    def runs(line, **event):
        async def run(_number):
            feed = json.dumps({"session_id": "one", **event}).encode()
            subprocess.run(line, input=feed, env=environment(folder), stdout=subprocess.DEVNULL, check=True)

        return run

    await runs([python, *words], hook_event_name="SessionStart")(0)
    call = {"tool_name": "Bash", "tool_input": {"command": "git commit -m '修好了' && git push"}}
    bare, prompt, tool, before = await side_by_side(
        [
            runs([python, "-c", "pass"]),
            runs([python, *words], hook_event_name="UserPromptSubmit", prompt=TEXTS[0]),
            runs([python, *words], hook_event_name="PostToolUse", tool_response=TEXTS[:20]),
            runs([python, *words], hook_event_name="PreToolUse", **call),
        ],
        25,
    )

    def figure(took):
        return f"{took * 1000:.0f} against {bare * 1000:.0f} ms: {took / bare:.1f}×"

    row("A hook between tool calls, against a bare Python", figure(tool), "at most 3×", tool <= 3 * bare)
    row("A hook before a call that matches none of 1,000 cues", figure(before), "at most 3×", before <= 3 * bare)
    print(f"| A hook at a prompt, against a bare Python | {figure(prompt)} | | |")


async def mcp(folder):
    driver = await populated(folder, keys=10)
    await driver.tavern.database.close()
    servers = [
        StdioServerParameters(command=sys.executable, args=words, env=environment(folder))
        for words in ([*COMMAND[1:], "mcp", "--as", "ridge"], ["-c", EMPTY_TOOL])
    ]
    async with Client(servers[0]) as tavern, Client(servers[1]) as empty:
        ours, theirs = await side_by_side(
            [lambda n, client=client: client.call_tool("post", {"text": TEXTS[n]}) for client in (tavern, empty)], 500
        )
    assert driver.sql("SELECT count(*) FROM messages") == [(500,)]
    row(
        "`post` over MCP, against an empty tool",
        f"{ours * 1000:.2f} against {theirs * 1000:.2f} ms: {ours / theirs:.2f}×",
        "at most 3×",
        ours <= 3 * theirs,
    )


async def many_triggers(folder):
    many, few = [await populated(folder / str(keys), keys=keys) for keys in (10_000, 10)]
    async with many.tavern, few.tavern:
        slow, fast = await side_by_side(
            [lambda n, driver=driver: post(driver, "ridge", f"key2 {TEXTS[n]}") for driver in (many, few)], 1000
        )
    row(
        "A message with 10,000 triggers, against 10",
        f"{slow * 1000:.2f} against {fast * 1000:.2f} ms: {slow / fast:.2f}×",
        "at most 1.3×",
        slow <= 1.3 * fast,
    )


async def history(folder):
    large, small = [await populated(folder / name) for name in ("large", "small")]
    async with large.tavern, small.tavern:
        fill(large, 1_000_000)
        fill(small, 16_000)
        for line in (f"post '{TEXTS[0]}' --as ridge-001", "read --as ridge --peek", "wake --as ridge"):
            slow, fast = await side_by_side(
                [lambda _n, driver=driver, line=line: driver(line) for driver in (large, small)], 200
            )
            row(
                f"`{line.split()[0]}` at a million messages and entries, against 16,000",
                f"{slow * 1000:.2f} against {fast * 1000:.2f} ms: {slow / fast:.2f}×",
                "at most 1.5×",
                slow <= 1.5 * fast,
            )


async def recall(folder):
    large, small = [await populated(folder / name) for name in ("large", "small")]
    async with large.tavern, small.tavern:
        for driver, count in ((large, 160_000), (small, 16_000)):
            fill(driver, count)
            await search_index.index_rows(driver.tavern)
        for query in ("w731", "燈籠", QUESTION):
            slow, fast = await side_by_side(
                [
                    lambda _n, driver=driver, query=query: driver("recall --as ridge", query)
                    for driver in (large, small)
                ],
                7,
            )
            row(
                f"`recall {query}` at 160,000 messages, against 16,000",
                f"{slow * 1000:.0f} against {fast * 1000:.0f} ms: {slow / fast:.1f}×",
                "at most 10×",
                slow <= 10 * fast,
            )


async def bot_memory(folder):
    driver, sizes = await populated(folder / "home", keys=10), []
    async with driver.tavern, Discord() as discord:
        bot = BotProcess(driver.home, discord, forked=False)
        await bot.start()
        try:
            for sent in range(1, 100_001):
                await discord.say(AGENT, TEXTS[sent % len(TEXTS)])
                if sent % 200 == 0:
                    await until(lambda sent=sent: driver.sql("SELECT max(seq) FROM messages") == [(sent,)], 600)
                if sent % 25_000 == 0:
                    sizes.append(resident_megabytes(bot.process.pid))
        finally:
            await bot.kill()
    row(
        "The bot's memory after each 25,000 of 100,000 messages",
        ", ".join(f"{size:.0f}" for size in sizes) + " MB",
        "under 150 MB, and flat",
        max(sizes) < 150 and sizes[-1] < 1.1 * sizes[1],
    )


def cpu_seconds(pid):
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


async def waiting(folder):
    driver = await populated(folder)

    def waiter():
        return asyncio.create_subprocess_exec(
            *COMMAND, "wait", "--as", "ridge", env=environment(folder), stdout=subprocess.PIPE
        )

    async with driver.tavern:
        delays = []
        for number in range(60):
            process = await waiter()
            await until(lambda: driver.sql("SELECT 1 FROM personas WHERE listening_until > seen_at"))
            await asyncio.sleep(0.1 + number % 20 * 0.007)
            start = time.perf_counter()
            await post(driver, "Tim", "@ridge hello")
            await process.stdout.readline()
            delays.append(time.perf_counter() - start)
            await process.wait()
        late = quantiles(delays, n=20)[-1] * 1000
        row("`wait` answers another process's post, 95th percentile", f"{late:.0f} ms", "at most 100 ms", late <= 100)
        idle = [await waiter() for _count in range(20)]
        await asyncio.sleep(20)
        before = sum(cpu_seconds(each.pid) for each in idle)
        await asyncio.sleep(20)
        share = (sum(cpu_seconds(each.pid) for each in idle) - before) / 20
        for each in idle:
            each.kill()
            await each.wait()
        row("20 idle waiters, each a process", f"{share:.1%} of a core", "under 5%", share < 0.05)


BENCHMARKS = {
    each.__name__: each for each in (paid, process, hooks, mcp, many_triggers, history, recall, waiting, bot_memory)
}

if __name__ == "__main__":
    print(machine())
    for name in sys.argv[1:] or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(BENCHMARKS[name](Path(scratch)))
