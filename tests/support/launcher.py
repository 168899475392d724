"""Starts the real program with discord.py pointed at the loopback Discord: launcher.py ADDRESS [OPTION...]."""

import asyncio
import os
import sys

import discord
import yarl

from bot import main


def _drop_the_guard():
    """Leave second copies undeleted, to show that the fault run can fail."""
    from storage.db import outbox

    guarded = outbox.claim

    async def claim(*arguments):
        return await guarded(*arguments) or True

    outbox.claim = claim


def run(address, *options):
    assert address.startswith("127.0.0.1:")
    discord.http.Route.BASE = f"http://{address}/api/v10"
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(f"ws://{address}/gateway")
    discord.Asset.BASE = f"http://{address}/files"
    if "no-guard" in options:
        _drop_the_guard()
    if "quick-sweep" in options:
        from bot.channel import connection

        connection.SWEEP_SECONDS = 1
    if "quick-settle" in options:
        from bot.channel.inbound import settling

        settling.SETTLE_SECONDS = 0.3
    if "impatient" in options:
        from bot.channel import retries

        retries.FEW_SECONDS = 1
    if "windows-signals" in options:  # Its event loop has no signal handlers.
        asyncio.SelectorEventLoop.add_signal_handler = asyncio.AbstractEventLoop.add_signal_handler
    sys.argv[1:] = ["run"]
    sys.exit(main.main())


def run_forked(words, env, folder, log):
    """Run in a process that was forked, and so has yet to take its environment, folder and output."""
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    with open(log, "ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    run(*words)


if __name__ == "__main__":
    run(*sys.argv[1:])
