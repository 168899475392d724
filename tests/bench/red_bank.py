"""The yardstick for paid messages: Red-DiscordBot's bare withdrawals a second, on its default JSON storage.

It runs in Red's own environment: red_bank.py FOLDER ACCOUNTS. For each line of input it takes a turn, and
prints how many it made in how many seconds.
"""

import asyncio
import sys
import time
from types import SimpleNamespace

from redbot.core import bank, data_manager


async def main(folder, accounts):
    data_manager.basic_config = data_manager.basic_config_default | {
        "DATA_PATH": folder,
        "STORAGE_TYPE": "JSON",
        "STORAGE_DETAILS": {},
    }
    await bank._init()
    await bank._config.is_global.set(True)
    account = {"name": "agent", "balance": 1000, "created_at": 1}
    await bank._config._get_base_group(bank._config.USER).set(
        {str(number): dict(account) for number in range(accounts)}
    )
    members = [SimpleNamespace(id=number, display_name="agent", guild=None) for number in range(accounts)]
    done = 0
    while sys.stdin.readline():
        start, before = time.perf_counter(), done
        while time.perf_counter() - start < 0.3:
            await bank.withdraw_credits(members[done % accounts], 1)
            done += 1
        print(done - before, time.perf_counter() - start, flush=True)
    assert await bank.get_balance(members[0]) < 1000


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
